"""What part of the payment belongs to which items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TypedDict

from orders import money
from orders.models import Order, OrderItem


class Line(TypedDict):
    line: int
    name: str
    quantity: int


@dataclass(frozen=True)
class Remainder:
    """The money, and the units of each line, that no refund has claimed."""

    amount: Decimal
    units: Mapping[int, int]


def price(order: Order, items: Sequence[OrderItem], wanted: Mapping[int, int], left: Remainder) -> Decimal:
    """The share of the payment for `wanted` units, with discounts and shipping spread by list price.

    Rounding the running total, not each part, keeps the error under one minor unit, and the last units
    take whatever is left. So the parts add up to exactly what was paid.
    """
    if all(wanted.get(line, 0) == units for line, units in left.units.items()):
        return left.amount
    all_free = not any(item.unit_price for item in items)
    weights = {item.line: Decimal(1) if all_free else item.unit_price for item in items}
    whole = sum(weights[item.line] * item.quantity for item in items)
    before = sum(weights[item.line] * (item.quantity - left.units[item.line]) for item in items)
    after = before + sum(weights[line] * units for line, units in wanted.items())

    def share(weight: Decimal | int) -> Decimal:
        return money.rounded(order.total * weight / whole, order.currency)

    return min(share(after) - share(before), left.amount)
