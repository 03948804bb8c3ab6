"""Between the agent and a person. The agent still answers in the queue, and is silent from the claim on."""

import uuid
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from csagent.conversations.journal import Desk, Journal, Turn, journal
from csagent.conversations.models import Conversation, Presence

PATIENCE = timedelta(minutes=5)
FORGOTTEN = timedelta(minutes=30)
MAX_FAILURES = 3
TAKEN_OVER = {"state": "interrupted", "message": "Staff took over. Look the order up before you rely on it."}


class DeskError(Exception):
    """Worded for staff."""

    def __init__(self, message: StrOrPromise) -> None:
        super().__init__()
        self.message = message


def at_desk() -> QuerySet[Conversation]:
    """Queued or claimed. Worded as the partial index is, so that it is used."""
    return Conversation.objects.exclude(desk=Desk.AGENT)


def ask(book: Journal, cause: str, summary: str = "", orders: list[str] | None = None) -> str:
    """Join the queue, or keep one's place in it. Returns what to tell the customer."""
    conversation = book.conversation
    if conversation.desk == Desk.AGENT:
        conversation.queued_at, conversation.staff_are_told = timezone.now(), False
        conversation.summary, conversation.attached_orders, conversation.failures = "", [], 0
    summary = summary or conversation.summary or _latest_words(conversation)
    if summary not in conversation.summary:
        conversation.summary = f"{conversation.summary}\n{summary}".strip()[-2000:]
    attached = [*conversation.attached_orders, *(orders or _orders_just_shown(conversation))]
    conversation.attached_orders = list(dict.fromkeys(attached))
    if conversation.desk == Desk.AGENT:
        _move(book, Desk.QUEUED, cause)
    with translation.override(conversation.language):
        return _waiting_text()


def ask_by_button(conversation_id: uuid.UUID) -> None:
    with journal(conversation_id) as book:
        if book.conversation.desk == Desk.AGENT:
            book.say("notice", ask(book, "button"))


def count_turn(book: Journal, *, failed: bool) -> None:
    conversation = book.conversation
    conversation.failures = min(conversation.failures + 1, MAX_FAILURES) if failed else 0
    if conversation.failures == MAX_FAILURES and conversation.desk == Desk.AGENT:
        book.say("notice", ask(book, "failures"))


def leave_queue(conversation_id: uuid.UUID) -> None:
    with journal(conversation_id) as book, translation.override(book.conversation.language):
        if book.conversation.desk == Desk.QUEUED:
            _move(book, Desk.AGENT, "customer")
            book.say("notice", _("You have left the queue, and are back with the assistant."))


def claim(conversation_id: uuid.UUID, user: User) -> None:
    """Taking the lease is what drops a reply in flight, and closing the calls what stops a queued tool."""
    with journal(conversation_id) as book, translation.override(book.conversation.language):
        conversation = book.conversation
        if conversation.desk == Desk.CLAIMED:
            _require_holder(conversation, user)
            return
        conversation.lease, conversation.read_seq, conversation.attempts = None, conversation.last_seq, 0
        for key in list(book.calls):
            book.answer(key, TAKEN_OVER)
        book.set_turn(Turn.DONE)
        conversation.queued_at = (
            conversation.queued_at if conversation.desk == Desk.QUEUED else timezone.now()
        )
        conversation.claimed_by, conversation.unanswered_since = user, timezone.now()
        _move(book, Desk.CLAIMED, f"staff:{user.get_username()}")
        book.say("notice", _("A member of staff has joined the conversation."))


def reply(conversation_id: uuid.UUID, user: User, message_id: uuid.UUID, text: str) -> None:
    with journal(conversation_id) as book:
        if book.has_message(message_id):
            return
        _require_holder(book.conversation, user)
        book.bring_news("staff", text, name=user.first_name)
        book.events[-1].message_id, book.events[-1].detail = message_id, {"by": user.get_username()}
        book.conversation.unanswered_since = None


def hand_back(conversation_id: uuid.UUID, user: User) -> None:
    with journal(conversation_id) as book, translation.override(book.conversation.language):
        _require_holder(book.conversation, user)
        _finish(book, f"staff:{user.get_username()}")


def hand_back_forgotten() -> None:
    answered = at_desk().filter(desk=Desk.CLAIMED, unanswered_since=None)
    quiet = answered.filter(updated_at__lt=timezone.now() - FORGOTTEN)
    for conversation_id in quiet.values_list("pk", flat=True):
        with journal(conversation_id) as book, translation.override(book.conversation.language):
            if quiet.filter(pk=conversation_id).exists():
                _finish(book, "quiet")


def _finish(book: Journal, cause: str) -> None:
    book.conversation.failures = 0
    _move(book, Desk.AGENT, cause)
    book.say("notice", _("Staff have finished, and you are back with the assistant."))


def requeue_unanswered() -> None:
    """A claim that is left unanswered goes back to its old place in the queue."""
    late = at_desk().filter(unanswered_since__lt=timezone.now() - PATIENCE)
    for conversation_id in late.values_list("pk", flat=True):
        with journal(conversation_id) as book, translation.override(book.conversation.language):
            if late.filter(pk=conversation_id).exists():
                book.conversation.staff_are_told = False
                _move(book, Desk.QUEUED, "unanswered")
                book.say("notice", _waiting_text())


def anyone_on_duty() -> bool:
    return Presence.objects.filter(until__gt=timezone.now()).exists()


def _move(book: Journal, desk: str, cause: str) -> None:
    conversation = book.conversation
    conversation.desk = desk
    if desk != Desk.CLAIMED:
        conversation.claimed_by, conversation.unanswered_since = None, None
    detail = {"cause": cause, "summary": conversation.summary, "orders": conversation.attached_orders}
    book.add("desk", {"state": desk}, detail)


def _require_holder(conversation: Conversation, user: User) -> None:
    if conversation.claimed_by_id != user.pk:
        # Lazy, because the customer's language may be active here.
        raise DeskError(gettext_lazy("This conversation is not with you. A colleague may have claimed it."))


def _waiting_text() -> str:
    if anyone_on_duty():
        return _("I have passed this to our staff, and someone will join you here.")
    return _(
        "I have passed this to our staff. Nobody is on duty right now, so their answer will appear here "
        "later. I can still help in the meantime."
    )


def _latest_words(conversation: Conversation) -> str:
    said = conversation.events.filter(type="message", data__role="customer").order_by("-seq")[:3]
    return " / ".join(event.data["text"][:300] for event in reversed(said))


def _orders_just_shown(conversation: Conversation) -> list[str]:
    for event in conversation.events.filter(type__in=["card", "action"]).order_by("-seq")[:5]:
        if numbers := event.order_numbers:
            return numbers
    return []
