"""The planner's words. Facts come from tool results, whose `message` is in the customer's language."""

import re
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from csagent.llm.planner.grammar import Request
from csagent.llm.planner.transcript import WRITES, Exchange, Turn
from csagent.llm.types import Choice, Reply


def outcome(turn: Turn) -> Reply:
    """Report the furthest that the turn got with each order, and offer the next thing to do."""
    written = turn.called(*WRITES)
    tracked = turn.called("get_logistics")
    covered = {order_id for exchange in written + tracked for order_id in exchange.order_ids}
    lookups = [
        exchange
        for exchange in turn.called("query_order")
        if not covered or ("order_id" in exchange.arguments and not covered & set(exchange.order_ids))
    ]
    written_ids = {order_id for exchange in written for order_id in exchange.order_ids}
    tracked = [exchange for exchange in tracked if not written_ids & set(exchange.order_ids)]
    lines = [_plain(_describe(exchange)) for exchange in lookups + tracked + written]
    choices = [choice for exchange in written for choice in _next_steps(exchange)]
    return Reply("\n\n".join(dict.fromkeys(lines)), choices=choices)


def gave_up(turn: Turn) -> Reply:
    found = outcome(Turn(turn.text, [e for e in turn.exchanges if "error" not in e.result]))
    stop = _("I couldn't finish that, so I have stopped. Please ask for one thing, with its order number.")
    return Reply(f"{found.text}\n\n{stop}".strip(), choices=[_say(_("Show my orders"))], is_stuck=True)


def small_talk(kinds: set[str]) -> Reply:
    if "thanks" in kinds:
        return Reply(_("You're welcome. Is there anything else I can do?"))
    if kinds & {"stop", "not"} and "word" not in kinds:
        return left_alone()
    return Reply(
        _("I can look up your orders, track a parcel, cancel an order or refund one. What would you like?"),
        choices=[_say(_("Show my orders")), _say(_("Where is my parcel?"))],
    )


def needs_person() -> Reply:
    return Reply(
        _(
            "That needs the shop's staff, so please contact the shop with your order number. "
            "Here I can look up, track, cancel and refund orders."
        )
    )


def left_alone() -> Reply:
    return Reply(_("Understood. I won't start anything. A request above can be stopped on its card."))


def none_match(request: Request) -> Reply:
    if request.writes:
        return Reply(_("None of those orders qualifies, so I have changed nothing."))
    return Reply(_("None of your recent orders is on its way."))


def which_order(orders: list[dict[str, Any]]) -> Reply:
    choices: list[Choice] = [
        {
            "label": " · ".join([order["order_id"], *(item["name"] for item in order["items"][:1])]),
            "text": order["order_id"],
        }
        for order in orders[:6]
    ]
    return Reply(_("Which order do you mean?"), choices=choices, private={"asked": "which"})


def ask_first(request: Request, tool: str, order: dict[str, Any]) -> Reply:
    order_id = order["order_id"]
    if request.doubt == "question":
        text = _plain(order.get("message", "")) + "\n\n" + _(
            "An order can be cancelled until it is delivered, and refunded after that. "
            "I have changed nothing."
        )  # fmt: skip
        offers = {"delivered": [_refund(order_id)], "cancelled": [], "refunded": []}
        return Reply(text.strip(), choices=offers.get(order["status"], [_cancel(order_id)]))
    text = _(
        "I didn't understand all of that, so I have changed nothing. The conditions that I can check are "
        "an arrival day, a shipping day and an order total. Is this what you want for order %(order)s?"
    )
    choices = [_cancel(order_id) if tool == "cancel_order" else _refund(order_id)]
    return Reply(text % {"order": _plain(order_id)}, choices=[*choices, _say(_("No, keep it"))])


def _describe(exchange: Exchange) -> str:
    result = exchange.result
    if "error" in result:
        if result["error"] == "not_found":
            return _("I can't find order %(order)s in your account. Please check the number.") % {
                "order": exchange.arguments.get("order_id", "")
            }
        if result["error"] == "sign_in":
            return _("Please sign in to the shop, so that I can see your orders.")
        return _("I couldn't do that just now. Please try again in a moment.")
    if "orders" not in result:
        return str(result["message"])
    count = len(result["orders"])
    if count == 0:
        return _("I found no such orders.")
    if count == 1:
        return str(result["orders"][0]["message"])
    if result.get("more"):
        return _("These are your latest %(count)d orders. Name a month to see others.") % {"count": count}
    return ngettext("I found %(count)d order.", "I found %(count)d orders.", count) % {"count": count}


def _next_steps(exchange: Exchange) -> list[Choice]:
    code, order_id = exchange.result.get("code"), exchange.result.get("order_id", "")
    day = exchange.arguments.get("if_not_arriving_by")
    if code == "delivered":
        return [_refund(order_id)]
    if code == "not_delivered":
        return [_cancel(order_id)]
    if exchange.result.get("can_watch") and day:
        text = _("Keep an eye on order %(order)s, and cancel it if it can't arrive by %(day)s")
        return [{"label": _("Keep an eye on it"), "text": text % {"order": order_id, "day": day}}]
    return []


def _cancel(order_id: str) -> Choice:
    return _say(_("Cancel order %(order)s") % {"order": order_id})


def _refund(order_id: str) -> Choice:
    return _say(_("Refund all of order %(order)s") % {"order": order_id})


def _say(text: str) -> Choice:
    return {"label": text, "text": text}


def _plain(text: str) -> str:
    """Replies are Markdown, and what orders and carriers say is not."""
    return re.sub(r"([\\`*_\[\]<>~|&])", r"\\\1", " ".join(text.split()))
