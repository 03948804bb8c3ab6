"""What each frame does in the database."""

from uuid import UUID

from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from csagent.actions import customer as decisions
from csagent.actions.models import Action
from csagent.chat.frames import Decide, FrameError, Hello, Message, ReturnTracking
from csagent.chat.identity import Identity
from csagent.conversations.journal import journal
from csagent.conversations.models import Conversation
from orders.models import Customer

NO_CONVERSATION = _("That conversation was not found. Please start a new one.")


def open_conversation(identity: Identity, hello: Hello, language: str) -> Conversation:
    """Another customer's conversation gives the same answer as one that does not exist."""
    customer = Customer.objects.get_or_create(external_id=identity.subject)[0] if identity.subject else None
    own = Conversation.objects.filter(customer=customer)
    if isinstance(hello.conversation, UUID):
        if found := own.filter(pk=hello.conversation).first():
            return found
        raise FrameError("conversation_not_found", NO_CONVERSATION)
    # Guests can't be told apart, so a guest has no latest conversation.
    if hello.conversation and customer and (found := own.order_by("-created_at").first()):
        return found
    with transaction.atomic(), translation.override(language):
        conversation = Conversation.objects.create(customer=customer, language=language)
        if customer:
            with journal(conversation.pk) as book:
                decisions.show_open_requests(book, customer.pk)
            conversation = book.conversation
    return conversation


def receive_message(conversation_id: UUID, message: Message) -> None:
    text = message.text.strip()
    if decisions.decide_in_words(conversation_id, message.id, text, message.after):
        return
    with journal(conversation_id) as book:
        if not book.has_message(message.id):
            book.hear(message.id, text)


def decide(identity: Identity, frame: Decide) -> None:
    decisions.decide(_own_action(identity, frame.action), frame.approve)


def give_return_tracking(identity: Identity, frame: ReturnTracking) -> None:
    if not decisions.give_return_tracking(_own_action(identity, frame.action), frame.number):
        raise FrameError("no_return", _("That request is not waiting for a return."), frame.action)


def _own_action(identity: Identity, action_id: UUID) -> Action:
    action = Action.objects.filter(pk=action_id, customer__external_id=identity.subject or "").first()
    if action is None:
        raise FrameError("action_not_found", _("That request was not found."), action_id)
    return action
