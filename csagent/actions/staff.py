"""What staff decide about a request that waits for them. A refusal here is worded for staff."""

from django.utils.translation import gettext, gettext_lazy

from csagent.actions import admission
from csagent.actions.case import case_of
from csagent.actions.models import Action
from orders.errors import Refusal
from orders.models import ShopPolicy
from orders.services import audit

State = Action.State


def approve(action: Action, actor: str, note: str = "") -> None:
    """Lifts the policy's limits. The customer's condition and the order's balance still hold."""
    with case_of(action) as case:
        _require_waiting(action)
        admission.require_idle(case, action)
        action.decided_by, action.staff_note = actor, note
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


def _require_waiting(action: Action) -> None:
    if action.state != State.AWAITING_STAFF:
        # Lazy, because the customer's language is active here.
        raise Refusal("decided", gettext_lazy("This request no longer waits for staff."))
