import re
from typing import Annotated, Any

from django.utils.translation import gettext_lazy
from pydantic import Field

from csagent.agent import Context, ToolError, tool
from csagent.agent.calls import HANDLED
from csagent.conversations import handoff
from csagent.conversations.journal import Desk, Journal, journal
from csagent.tools.arguments import Text, own_orders
from orders.numbers import order_key


@tool(label=gettext_lazy("Asking for our staff"))
def transfer_to_human(
    context: Context,
    summary: Annotated[Text, Field(description="What the customer needs, with any order number.")],
) -> Any:
    """Pass the conversation to staff: when the customer asks for a person, or needs what no tool can do,
    such as a new address, an exchange, an invoice, faster shipping or a lost parcel."""
    with journal(context.conversation_id) as book:
        if context.call in book.calls:
            asked = book.conversation.events.get(seq=book.conversation.asked_seq).data["text"]
            _refuse_old_reason(book, summary, asked)
            message = handoff.ask(book, "agent", summary[:1000], _orders_named(context, f"{summary} {asked}"))
            book.answer(context.call, {"state": "queued", "message": message})
    return HANDLED


def _refuse_old_reason(book: Journal, summary: str, asked: str) -> None:
    """The summary that staff have already handed back, unless the customer has just said it again."""
    conversation = book.conversation
    if (
        conversation.desk == Desk.AGENT
        and summary in conversation.summary.splitlines()
        and asked not in summary
    ):
        raise ToolError("That was passed to staff before. Answer the customer's latest message.", "handled")


def _orders_named(context: Context, text: str) -> list[str]:
    if context.customer is None and context.guest_order is None:
        return []
    keys = {
        order_key(word) for word in re.findall(r"[A-Za-z\dＡ-Ｚａ-ｚ][A-Za-z\dＡ-Ｚａ-ｚ_-]+", text)[:200]
    }
    return list(own_orders(context).filter(key__in=keys).values_list("number", flat=True))
