"""The one gate into `running`, whether a customer, staff or a watch sends an action there."""

from django.utils import timezone
from django.utils.translation import gettext as _

from csagent.actions import conditions, policy, terms
from csagent.actions.case import Case
from csagent.actions.models import Action
from csagent.background import enqueue
from orders import refunds
from orders.errors import Refusal
from orders.models import ShopPolicy

State = Action.State


def consent(case: Case, action: Action, how: str, actor: str) -> None:
    action.consent = how
    if not action.watch_until:
        admit(case, action, actor)
        return
    try:
        require_writable(ShopPolicy.current())
    except Refusal as refusal:
        case.move(action, State.REFUSED, actor, refusal)
        return
    for older in case.actions(State.WATCHING):
        case.move(older, State.EXPIRED, actor, _replaced(case))
    case.move(action, State.WATCHING, actor)


def admit(case: Case, action: Action, actor: str) -> None:
    """Check everything again under the locks, reserve the amount, and hand the action to a worker."""
    try:
        recheck(case, action)
        if not action.decided_by:
            # Locked, so that requests from different customers can't slip under the shop's cap together.
            shop = ShopPolicy.current(lock=True)
            action.staff_reason = _staff_reason(case, action, shop)
    except Refusal as refusal:
        case.move(action, State.REFUSED, actor, refusal)
        return
    if action.tool == Action.Tool.CANCEL:
        _replace_waiting(case, action, actor)
    if not action.decided_by:
        if action.staff_reason:
            case.move(action, State.AWAITING_STAFF, actor)
            return
        policy.count(action, shop)
    elif action.amount and case.order.refunds_may_overlap:
        case.order.refunds_may_overlap = False  # Every form that staff decide on stands under its warning.
        case.order.save(update_fields=["refunds_may_overlap"])
    make_room(case, action)
    if action.tool == Action.Tool.REFUND:
        action.refund = refunds.grant(case.order, action.amount, action.lines, actor)
    action.attempts = 0
    case.move(action, State.RUNNING, actor)
    enqueue("csagent.actions.tasks.run_action", str(action.id))


def recheck(case: Case, action: Action) -> None:
    terms.require_unchanged(action, case.order)
    if not action.is_committed:
        conditions.require(case.check(action), case.order)


def require_writable(shop: ShopPolicy) -> None:
    if shop.read_only:
        text = _("I can't cancel or refund orders at the moment. Please try later, or contact the shop.")
        raise Refusal("read_only", text)


def require_idle(case: Case, action: Action) -> None:
    if any(other != action for other in case.actions(State.RUNNING)):
        text = _("Another request for order %(order)s is under way. Please try again in a moment.")
        raise Refusal("busy", text % {"order": case.order})


def make_room(case: Case, action: Action) -> None:
    """An order has one card at most, and it would no longer be true."""
    for card in set(case.actions(State.PROPOSED)) - {action}:
        case.move(card, State.EXPIRED, "system", _replaced(case))


def has_lapsed(action: Action) -> bool:
    return action.state == State.PROPOSED and action.due_at is not None and action.due_at <= timezone.now()


def expire_if_lapsed(case: Case, action: Action) -> None:
    if has_lapsed(action):
        text = _("The request for order %(order)s expired unanswered, so nothing was changed.")
        case.move(action, State.EXPIRED, "system", Refusal("lapsed", text % {"order": case.order}))


def _replace_waiting(case: Case, action: Action, actor: str) -> None:
    for older in case.actions(State.AWAITING_STAFF):
        is_outranked = action.asker == Action.Asker.GUEST and older.asker != Action.Asker.GUEST
        if older != action and older.tool == action.tool and not older.is_committed and not is_outranked:
            case.move(older, State.EXPIRED, actor, _replaced(case))


def _staff_reason(case: Case, action: Action, shop: ShopPolicy) -> str:
    if shop.read_only and action.watch_until:
        return Action.StaffReason.READ_ONLY  # The customer is not there to ask again.
    require_writable(shop)
    return policy.staff_reason(action, case.order, case.parcels, shop)


def _replaced(case: Case) -> Refusal:
    return Refusal(
        "replaced", _("A newer request for order %(order)s replaces this one.") % {"order": case.order}
    )
