"""The daily token budget. Once it is spent, the planner answers until the shop's next day."""

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from csagent.agent.models import TokenUse
from csagent.llm.problems import problem
from csagent.llm.types import Problem


def exhausted() -> Problem | None:
    budget = settings.DAILY_TOKENS
    if budget and TokenUse.objects.filter(day=timezone.localdate(), tokens__gte=budget).exists():
        return problem("budget", f"Today's budget of {budget} tokens is spent.")
    return None


def spend(tokens: int) -> None:
    if settings.DAILY_TOKENS and tokens:
        today = TokenUse.objects.get_or_create(day=timezone.localdate())[0]
        TokenUse.objects.filter(pk=today.pk).update(tokens=F("tokens") + tokens)
