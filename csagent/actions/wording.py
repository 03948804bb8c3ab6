"""What the customer is told about an action. Cards, notices and tool results all say the same thing."""

from datetime import date
from typing import Any

from babel.dates import format_skeleton
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from csagent.actions.models import Action
from orders import money
from orders.models import Refund

State = Action.State
Reason = Action.StaffReason

LARGE = gettext_lazy("An amount like this needs a check by staff.")
WHY_STAFF: dict[str, Any] = {
    Reason.SHOP: gettext_lazy("Staff need to stop the order at the warehouse."),
    Reason.PARTLY_DELIVERED: gettext_lazy("Part of the order has already been delivered."),
    Reason.NO_RECALL: gettext_lazy("The parcel can't be recalled automatically."),
    Reason.RECALL_UNKNOWN: gettext_lazy("The carrier has not confirmed the recall."),
    Reason.WINDOW: gettext_lazy("The return window has passed."),
    Reason.LIMIT: LARGE,
    Reason.CUSTOMER_CAP: LARGE,
    Reason.SHOP_CAP: LARGE,
    Reason.CURRENCY: gettext_lazy("An order in another currency needs a check by staff."),
    Reason.READ_ONLY: gettext_lazy("Automatic changes are paused."),
    Reason.OVERLAP: gettext_lazy("This order's earlier refunds need a check by staff."),
    Reason.GUEST: gettext_lazy("Without a sign-in or an emailed code, staff need to check who is asking."),
    Reason.SHOP_REFUSED: gettext_lazy("The warehouse could not stop the order."),
    Reason.CHANGED: gettext_lazy("The order changed while it was being stopped."),
}
MONEY: dict[str, Any] = {
    Refund.State.PAID: gettext_lazy("%(amount)s has been refunded."),
    Refund.State.PENDING: gettext_lazy("The payment provider is processing your %(amount)s."),
    Refund.State.OWED: gettext_lazy("The shop owes you %(amount)s, and will tell you here once it is paid."),
    Refund.State.FAILED: gettext_lazy("Paying your %(amount)s failed, so staff will pay it by hand."),
    Refund.State.UNKNOWN: gettext_lazy(
        "The payment provider has not confirmed your %(amount)s yet. We are checking, and will tell you here."
    ),
}


def day_text(day: date) -> str:
    return str(format_skeleton("MMMEd", day, locale="zh" if get_language() == "zh-hans" else "en"))


def sentences(*parts: Any) -> str:
    return ("" if get_language() == "zh-hans" else " ").join(str(part) for part in parts if part)


def describe(action: Action) -> str:
    values = {"order": action.order.number, "amount": money.display(action.amount, action.currency)}
    note = action.staff_note and _("From the shop: %(note)s") % {"note": action.staff_note}
    match action.state:
        case State.PROPOSED:
            return _("Nothing happens to order %(order)s until you confirm on its card.") % values
        case State.DECLINED:
            return _("All right. Order %(order)s stays as it is.") % values
        case State.WITHDRAWN:
            return _("Your request for order %(order)s is withdrawn.") % values
        case State.WATCHING:
            text = _(
                "I am watching order %(order)s until %(day)s, and will cancel it if your condition is met."
            )
            return text % {**values, "day": day_text(action.watch_until or action.created_at.date())}
        case State.RUNNING if action.waits_for_shop:
            text = _(
                "The shop has yet to confirm that order %(order)s is stopped. Its answer will appear here."
            )
            return text % values
        case State.RUNNING:
            return _("Your request for order %(order)s is under way. The outcome will appear here.") % values
        case State.AWAITING_STAFF:
            return sentences(_awaiting(action, values), note)
        case State.DONE:
            return sentences(_granted(action, values), note)
    return sentences(action.explanation, note)


def _awaiting(action: Action, values: dict[str, str]) -> str:
    if action.return_tracking:
        text = _("Staff will finish your request for order %(order)s when parcel %(number)s reaches them.")
        return text % {**values, "number": action.return_tracking}
    if action.return_address:
        text = _("Your request for order %(order)s is accepted once the goods are back. Send them to: %(to)s")
        return text % {**values, "to": action.return_address}
    text = _("Your request for order %(order)s is with our staff, and their answer will appear here.")
    return sentences(WHY_STAFF[action.staff_reason], text % values)


def _granted(action: Action, values: dict[str, str]) -> str:
    if action.tool == Action.Tool.CANCEL:
        what = _("Order %(order)s is cancelled.")
    else:
        what = _("Your refund for order %(order)s is approved.")
    return sentences(what % values, action.refund_state and MONEY[action.refund_state] % values)
