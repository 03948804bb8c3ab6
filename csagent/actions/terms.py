"""Whether an order can be cancelled or refunded, and for how much. The model has no say in the amount."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal

from django.utils.translation import gettext as _

from csagent import rows
from csagent.actions.models import Action
from orders.errors import Refusal
from orders.models import Order, OrderItem
from orders.pricing import Line, Remainder, price

Status = Order.Status


@dataclass(frozen=True)
class Terms:
    lines: list[Line]
    amount: Decimal


def of_cancellation(order: Order) -> Terms:
    _require_open(order)
    if order.status == Status.DELIVERED:
        text = _("Order %(order)s has been delivered, so it can't be cancelled. It can be refunded instead.")
        raise Refusal("delivered", text % {"order": order})
    return of_all_that_is_left(order)


def of_all_that_is_left(order: Order) -> Terms:
    items = rows.find(OrderItem, order=order.pk)
    return Terms(_lines(items, {i.line: i.quantity - i.refunded_quantity for i in items}), order.balance)


def of_refund(order: Order, wanted: Mapping[int, int], *, other_than: Action | None = None) -> Terms:
    """`wanted` is units by line, and empty for all that is left."""
    _require_open(order)
    if order.status != Status.DELIVERED:
        text = _("Order %(order)s has not been delivered. Cancel it instead, and any payment is returned.")
        raise Refusal("not_delivered", text % {"order": order})
    items = rows.find(OrderItem, order=order.pk)
    left = _unclaimed(order, items, other_than)
    if left.amount <= 0:
        text = _("All of order %(order)s is already refunded, or has a refund under way. Nothing is left.")
        raise Refusal("nothing_left", text % {"order": order})
    for line, units in wanted.items():
        if units > left.units.get(line, 0):
            text = _(
                "Only %(left)d of that item can still be refunded. Please choose again from order %(order)s."
            )
            raise Refusal("too_many", text % {"order": order, "left": left.units.get(line, 0)})
    wanted = wanted or left.units
    amount = price(order, items, wanted, left)
    if amount <= 0:
        raise Refusal("free_item", _("Nothing was paid for that item. For a replacement, contact the shop."))
    return Terms(_lines(items, wanted), amount)


def require_unchanged(action: Action, order: Order) -> None:
    """The terms that the customer agreed to can still be met."""
    if action.tool == Action.Tool.CANCEL:
        # Stopping an order at the shop makes the shop report it as cancelled, and the money is still owed.
        stopped = action.decided_by and order.status == Status.CANCELLED
        if not (action.is_committed or stopped):
            of_cancellation(order)
        holds = order.balance == action.amount
    else:
        if action.consent != Action.Consent.STAFF:  # Staff refund amounts, not items.
            of_refund(order, {line["line"]: line["quantity"] for line in action.lines}, other_than=action)
        holds = action.amount <= order.balance
    if not holds:
        text = _("Order %(order)s has changed since this request, so nothing was done. Please ask again.")
        raise Refusal("changed", text % {"order": order})


def _require_open(order: Order) -> None:
    if order.status == Status.CANCELLED:
        text = _("Order %(order)s is already cancelled, so there is nothing more to do.")
        raise Refusal("already_cancelled", text % {"order": order})
    if order.status == Status.REFUNDED:
        text = _("Order %(order)s is already refunded in full, so there is nothing more to do.")
        raise Refusal("already_refunded", text % {"order": order})


def _unclaimed(order: Order, items: list[OrderItem], other_than: Action | None) -> Remainder:
    """Requests that wait for staff count as taken, so that the same goods can't be asked for twice."""
    amount = order.balance
    units = Counter({item.line: item.quantity - item.refunded_quantity for item in items})
    for waiting in order.actions.filter(tool=Action.Tool.REFUND, state=Action.State.AWAITING_STAFF):
        if waiting != other_than:
            amount -= waiting.amount
            units.subtract({line["line"]: line["quantity"] for line in waiting.lines})
    return Remainder(amount, dict(units))


def _lines(items: Iterable[OrderItem], units: Mapping[int, int]) -> list[Line]:
    return [
        {"line": item.line, "name": item.name, "quantity": units[item.line]}
        for item in items
        if units.get(item.line, 0) > 0
    ]
