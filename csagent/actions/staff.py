"""What staff decide about requests, and start themselves. A refusal here is worded for staff."""

from decimal import Decimal
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from csagent.actions import admission, cancellation, terms
from csagent.actions.case import Case, case_of, open_case
from csagent.actions.models import Action
from csagent.background import enqueue
from csagent.conversations.models import Conversation
from orders import money, shop
from orders.errors import Refusal
from orders.models import Order, ShopPolicy
from orders.services import audit

State = Action.State


def approve(action: Action, actor: str, note: str = "") -> None:
    """Lifts the policy's limits. The customer's condition and the order's balance still hold."""
    with case_of(action) as case:
        _require_waiting(action)
        admission.require_idle(case, action)
        action.decided_by, action.staff_note = actor, note
        if action.under_way:  # There is no going back, so the customer gets what is left now.
            left = terms.of_all_that_is_left(case.order)
            action.lines, action.amount = left.lines, left.amount
        admission.admit(case, action, actor)


def approve_after_return(action: Action, actor: str, note: str = "") -> None:
    """Give the customer the return address. `approve` finishes it when the goods are back."""
    address = ShopPolicy.current().return_address.strip()
    if not address:
        raise Refusal("no_address", gettext("Set the return address in the shop policy first."))
    with case_of(action) as case:
        _require_waiting(action)
        try:
            admission.recheck(case, action)
        except Refusal as refusal:
            case.move(action, State.REFUSED, actor, refusal)
            return
        action.return_address, action.staff_note = address, note
        action.save()
        audit(case.order, actor, "return.asked", action=str(action.id))
        case.announce(action)


def reject(action: Action, actor: str, note: str) -> None:
    with case_of(action) as case:
        _require_waiting(action)
        action.decided_by, action.staff_note = actor, note
        text = gettext("Staff have turned down your request for order %(order)s.") % {"order": case.order}
        case.move(action, State.REFUSED, actor, Refusal("rejected", text))


def answer_for_shop(action: Action, actor: str, answer: shop.Answer) -> None:
    """For a shop that never answers: staff look at its records instead."""
    with case_of(action) as case:
        if not action.waits_for_shop:
            raise Refusal("decided", gettext_lazy("The shop has already answered."))
        action.due_at = timezone.now()
        cancellation.record_shop_answer(case, action, answer, actor)
        enqueue("csagent.actions.tasks.run_action", str(action.id))


def cancel(order: Order, actor: str, key: UUID, note: str = "") -> Action:
    """`key` comes with the form, so that sending a form twice acts once."""
    with open_case(order.customer_id, order.pk) as case:
        if earlier := case.order.actions.filter(pk=key).first():
            return earlier
        # The customer's own request would otherwise wait on, for an order that is cancelled.
        if case.order.actions.filter(tool=Action.Tool.CANCEL, state=State.AWAITING_STAFF).exists():
            raise Refusal(
                "waiting", gettext("The customer has asked for this. Approve their request instead.")
            )
        return _start(case, Action.Tool.CANCEL, terms.of_cancellation(case.order), actor, key, note)


def refund(order: Order, actor: str, key: UUID, amount: Decimal, note: str = "") -> Action:
    with open_case(order.customer_id, order.pk) as case:
        if earlier := case.order.actions.filter(pk=key).first():
            return earlier
        order = case.order
        if not 0 < amount <= order.balance or amount != money.rounded(amount, order.currency):
            text = gettext("Give an amount that can be paid, from %(least)s to %(most)s.")
            least = money.display(money.smallest_unit(order.currency), order.currency)
            raise Refusal(
                "amount", text % {"least": least, "most": money.display(order.balance, order.currency)}
            )
        return _start(case, Action.Tool.REFUND, terms.Terms([], amount), actor, key, note)


def withdraw_cards(conversation_id: UUID, actor: str) -> None:
    """When staff take over, the agent's unanswered offers go with it."""
    for action in Action.objects.filter(conversation_id=conversation_id, state=State.PROPOSED):
        with case_of(action) as case:
            if action.state == State.PROPOSED:
                text = gettext("Staff have taken over, and order %(order)s is unchanged.") % {
                    "order": case.order
                }
                case.move(action, State.EXPIRED, actor, Refusal("taken_over", text))


def _start(case: Case, tool: str, agreed: terms.Terms, actor: str, key: UUID, note: str) -> Action:
    order = case.order
    # A guest hears of it where they are. Everyone else does in their latest conversation.
    with_guest = Conversation.objects.filter(guest_order=order, desk=Conversation.Desk.CLAIMED).first()
    action = Action(
        id=key,
        conversation=with_guest,
        customer_id=order.customer_id,
        order=order,
        tool=tool,
        lines=agreed.lines,
        amount=agreed.amount,
        currency=order.currency,
        request={},
        asked_seq=0,
        consent=Action.Consent.STAFF,
        decided_by=actor,
        staff_note=note,
    )
    admission.require_idle(case, action)
    admission.admit(case, action, actor)
    return action


def _require_waiting(action: Action) -> None:
    if action.state != State.AWAITING_STAFF:
        # Lazy, because the customer's language is active here.
        raise Refusal("decided", gettext_lazy("This request no longer waits for staff."))
