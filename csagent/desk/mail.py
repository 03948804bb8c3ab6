"""Mail to staff about what waits for them, and to a customer who has left. A failed mail is tried again."""

import logging
from datetime import timedelta
from smtplib import SMTPRecipientsRefused
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.db.models import Model, QuerySet
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from csagent.actions.models import Action
from csagent.conversations.handoff import at_desk
from csagent.conversations.models import Conversation
from csagent.desk.groups import REPLY

log = logging.getLogger(__name__)

# A customer who is in the chat says so well within this.
GRACE = timedelta(seconds=45)
# What is older is not sent, also when mail is set up later.
TOO_OLD = timedelta(days=2)
BATCH = 20
HANDOFF = gettext_noop("A customer is waiting for a person")
APPROVAL = gettext_noop("A request is waiting for approval")


def send_due() -> None:
    now = timezone.now()
    queued = at_desk().filter(desk="queued", staff_are_told=False)
    for conversation in queued.filter(updated_at__gt=now - TOO_OLD)[:BATCH]:
        _tell_staff(queued, conversation, REPLY, _both(HANDOFF), conversation.summary)
    waiting = Action.objects.filter(state=Action.State.AWAITING_STAFF, staff_are_told=False)
    for action in waiting.select_related("order")[:BATCH]:
        text = f"{action} · {action.order}\n{action.get_staff_reason_display()}"
        _tell_staff(waiting, action, "actions.change_action", _both(APPROVAL), text)
    unseen = Conversation.objects.filter(unseen_since__range=(now - TOO_OLD, now - GRACE))
    for conversation in unseen.select_related("customer", "guest_order")[:BATCH]:
        _tell_customer(conversation)


def _both(subject: str) -> str:
    """Staff's language is known only from their browsers."""
    with translation.override("zh-hans"):
        return f"{subject} / {_(subject)}"


def _tell_staff(untold: QuerySet[Any], row: Model, permission: str, subject: str, text: str) -> None:
    if not untold.filter(pk=row.pk).update(staff_are_told=True):
        return  # Another worker has it.
    backend = "django.contrib.auth.backends.ModelBackend"
    staff = User.objects.with_perm(permission, backend=backend).filter(is_staff=True).exclude(email="")
    page = reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])
    if not _send(subject, f"{text}\n\n{settings.PUBLIC_URL}{page}", [user.email for user in staff]):
        untold.model.objects.filter(pk=row.pk).update(staff_are_told=False)


def _tell_customer(conversation: Conversation) -> None:
    row = Conversation.objects.filter(pk=conversation.pk)
    unchanged = row.filter(last_seq=conversation.last_seq, unseen_since=conversation.unseen_since)
    if not unchanged.update(unseen_since=None, seen_seq=conversation.last_seq):
        return
    news = conversation.events.filter(seq__range=(conversation.seen_seq + 1, conversation.last_seq))
    texts = [event.data["text"] for event in news.filter(type="message", data__is_news=True)]
    owner = conversation.customer or conversation.guest_order
    if not texts or owner is None or not owner.email:
        return
    with translation.override(conversation.language):
        closing = _("To answer, open the chat on our site. Replies to this mail are not read there.")
        if not _send(_("News about your request"), "\n\n".join([*texts, closing]), [owner.email]):
            row.update(unseen_since=conversation.unseen_since, seen_seq=conversation.seen_seq)


def _send(subject: str, text: str, addresses: list[str]) -> bool:
    """False if it is worth trying again. No customer's words reach a header."""
    try:
        EmailMessage(f"{settings.SHOP_NAME or 'csagent'}: {subject}", text, to=addresses).send()
    except (ValueError, SMTPRecipientsRefused):
        log.exception("An address was refused")
    except OSError:
        log.exception("A mail could not be sent")
        return False
    return True
