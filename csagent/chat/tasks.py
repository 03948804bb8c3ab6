from uuid import UUID

from celery import shared_task
from django.utils import timezone

from csagent.chat import guests
from csagent.chat.models import Attempt


@shared_task
def mail_code(conversation_id: str) -> None:
    guests.mail_code(UUID(conversation_id))


@shared_task
def forget_attempts() -> None:
    Attempt.objects.filter(expires_at__lt=timezone.now()).delete()
