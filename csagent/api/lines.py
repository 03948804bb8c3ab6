"""An order's new list of items, laid over the stored one."""

from collections.abc import Callable, Sequence
from typing import Any

from csagent.api.schema import Item
from orders.models import OrderItem

# From the surest sign that two lines are the same goods to the weakest.
LIKENESSES: list[Callable[[Any], object]] = [
    lambda item: (item.sku or "", item.name, item.unit_price),
    lambda item: (item.sku or "", item.name),
    lambda item: item.sku,
    lambda item: item.name,
]


def content(items: Sequence[OrderItem]) -> list[tuple[object, ...]]:
    return [(item.line, item.sku, item.name, item.quantity, item.unit_price) for item in items]


def numbered(items: Sequence[Item]) -> list[OrderItem]:
    return [_row(item, line) for line, item in enumerate(items, 1)]


def merged(stored: Sequence[OrderItem], items: Sequence[Item]) -> list[OrderItem]:
    """Refunds and requests name lines by number, so each line keeps its own, and refunded units stay."""
    unmatched = list(stored)
    matches: dict[int, OrderItem] = {}
    for likeness in LIKENESSES:
        for index, item in enumerate(items):
            if index in matches or not (sign := likeness(item)):
                continue
            if old := next((old for old in unmatched if likeness(old) == sign), None):
                matches[index] = old
                unmatched.remove(old)

    rows = [old for old in unmatched if old.refunded_quantity]
    last_line = max((old.line for old in stored), default=0)
    for index, item in enumerate(items):
        if old := matches.get(index):
            rows.append(_row(item, old.line, old.refunded_quantity))
        else:
            last_line += 1
            rows.append(_row(item, last_line))
    return sorted(rows, key=lambda row: row.line)


def _row(item: Item, line: int, refunded: int = 0) -> OrderItem:
    return OrderItem(
        line=line,
        sku=item.sku or "",
        name=item.name,
        quantity=max(item.quantity, refunded),
        unit_price=item.unit_price,
        refunded_quantity=refunded,
    )
