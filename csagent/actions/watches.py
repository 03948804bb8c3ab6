"""Standing instructions: confirmed once, checked again and again, and acted on once at most."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from csagent import rows
from csagent.actions import admission, conditions, terms
from csagent.actions.case import Case, case_of
from csagent.actions.models import Action
from csagent.actions.wording import sentences
from csagent.background import enqueue
from logistics import services as logistics
from orders.days import start_of
from orders.errors import Refusal

State = Action.State

INTERVAL = timedelta(minutes=30)
CLAIM = timedelta(seconds=25)


def check(action_id: UUID | str) -> None:
    now = timezone.now()
    watching = Action.objects.filter(pk=action_id, state=State.WATCHING)
    if not watching.filter(due_at__lte=now).update(due_at=now + CLAIM):
        return
    action = Action.objects.get(pk=action_id)
    logistics.refresh(action.order_id)
    with case_of(action) as case:
        if action.state != State.WATCHING:
            return
        try:
            admission.require_idle(case, action)
        except Refusal:
            return  # The claim runs out, and it is checked again.
        if ending := _reason_to_end(case, action):
            case.move(action, State.EXPIRED, "watch", ending)
        elif conditions.all_true(action.evidence):
            admission.admit(case, action, "watch")
        else:
            midnight = start_of(timezone.localdate() + timedelta(days=1))
            action.due_at = min(now + INTERVAL, midnight)
            action.save(update_fields=["due_at", "evidence"])


def _reason_to_end(case: Case, action: Action) -> Refusal | None:
    ended = _("I have stopped watching order %(order)s.") % {"order": case.order}
    checks = case.check(action)
    try:
        terms.require_unchanged(action, case.order)
    except Refusal as refusal:
        return Refusal(refusal.code, sentences(ended, refusal.message))
    if not conditions.may_come_true(checks):
        evidence = [found["evidence"] for found in checks if found["verdict"] != "true"]
        return Refusal("condition_false", sentences(ended, *evidence))
    if action.watch_until and action.watch_until < timezone.localdate():
        return Refusal("lapsed", sentences(ended, _("Its time is up, and the order is unchanged.")))
    return None


def on_tracking_changed(order_id: int, **signal: Any) -> None:
    for action in rows.find(Action, order=order_id, state=State.WATCHING):
        action.due_at = timezone.now()
        if rows.save(action, "due_at", state=State.WATCHING):
            enqueue("csagent.actions.tasks.check_watch", str(action.pk))
