"""The planner's next step: to staff, to the help articles, or to the orders."""

from django.utils import timezone, translation

from csagent.llm.planner import replies
from csagent.llm.planner.grammar import EVENTS, Request, general_questions, parse
from csagent.llm.planner.orders import MAX_ORDERS, about_orders, filters, items_named
from csagent.llm.planner.transcript import WRITES, Turn, orders_in_focus, turns
from csagent.llm.types import Prompt, Reply

MAX_QUESTIONS = 3
# Rules make little of more than this, and reading it would hold up other customers' turns.
MAX_CHARACTERS = 1000
ABOUT_ORDERS = EVENTS | {"track", "look", "order"}
# Without one of these, words from a customer in the queue are details for staff.
ASKING = {"ask", "track", "look", "human", "thanks"}


def plan(prompt: Prompt) -> Reply:
    *earlier, turn = turns(prompt.messages)
    reply = _next_step(turn, earlier, prompt.is_queued)
    return reply if reply.calls else replies.with_articles(reply, turn)


def _next_step(turn: Turn, earlier: list[Turn], is_queued: bool) -> Reply:
    # Also when it was the model that wrote, before it went down: a write is never made again.
    if turn.called(*WRITES, "transfer_to_human"):
        return replies.outcome(turn)
    if len(turn.text) > MAX_CHARACTERS:
        return replies.noted() if is_queued else replies.too_long()
    questions, rest = general_questions(turn.text, timezone.localdate())
    request, numbers = _understand(rest, earlier)
    if is_queued and request.words and not (questions or request.writes or request.kinds & ASKING):
        return replies.noted()
    if request.for_staff:
        return _hand_over(request, numbers, turn)
    if questions and request.writes:
        request.doubt = request.doubt or "question"  # The answer may change their mind.

    is_specific = numbers or request.period or request.is_personal or "latest" in request.kinds
    is_about_orders = numbers or request.writes or request.period or request.kinds & ABOUT_ORDERS
    if not is_about_orders or (request.doubt == "question" and not is_specific):
        if not (questions or request.writes or (request.words and "thanks" not in request.kinds)):
            return replies.small_talk(request.kinds)
        return turn.next_calls([("search_help", {"question": turn.text})]) or replies.outcome(turn)
    if calls := turn.next_calls([("search_help", {"question": q}) for q in questions[:MAX_QUESTIONS]]):
        return calls
    reply = about_orders(request, numbers, turn)
    if is_queued and request.kinds == {"number"} and not reply.calls and not orders_in_focus([turn]):
        return replies.noted()  # A phone number or a postcode.
    return reply


def _hand_over(request: Request, numbers: list[str], turn: Turn) -> Reply:
    """The tool attaches the orders that the summary names, or else the ones that were just shown."""
    if not numbers and "staff" in request.kinds:
        if calls := turn.next_calls([("query_order", filters(request))]):
            return calls
        orders = turn.called("query_order")[-1].result.get("orders", [])
        meant = (
            orders[:1] if "latest" in request.kinds else [o for o in orders if items_named(o, request.words)]
        )
        numbers = [order["order_id"] for order in meant]
    unsaid = [f"#{number}" for number in numbers[:MAX_ORDERS] if number not in turn.text]
    summary = " ".join([*unsaid, turn.text])
    return turn.next_calls([("transfer_to_human", {"summary": summary})]) or replies.outcome(turn)


def wrap_up(prompt: Prompt) -> Reply:
    """The reply that ends a runaway turn."""
    with translation.override(prompt.language):
        return replies.gave_up(turns(prompt.messages)[-1])


def _understand(text: str, earlier: list[Turn]) -> tuple[Request, list[str]]:
    """The request, and the orders that it names or refers back to."""
    today = timezone.localdate()
    request = parse(text, today)
    offered = earlier[-1].offered if earlier else []
    focus = orders_in_focus(earlier)
    named = request.numbers or ((offered or focus)[request.nth - 1 : request.nth] if request.nth else [])
    if named and offered and request.kinds <= {"number", "nth", "order", "break"}:
        request = parse(earlier[-1].text, today)
        request.numbers = named
        request.writes = dict.fromkeys(request.writes, named)
    elif offered and request.kinds and request.kinds <= {"word", "latest", "order"}:  # "The backpack"
        return parse(f"{earlier[-1].text} {text}", today), []
    if named:
        return request, named
    about_others = request.period or "latest" in request.kinds or request.products
    about_one = request.writes or request.for_staff or request.kinds & (EVENTS | {"track"})
    if about_one and not about_others and (len(focus) == 1 or "all" in request.kinds):
        return request, focus
    return request, []
