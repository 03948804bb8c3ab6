"""Changes to an order. Each one runs in the caller's transaction, on an order that the caller has locked."""

from typing import Any

from csagent import rows
from orders.models import AuditEntry, Order


def lock_order(order_id: int) -> Order:
    return rows.get(Order, pk=order_id, lock=True)


def audit(order: Order | None, actor: str, change: str, **detail: Any) -> None:
    rows.insert(AuditEntry(order=order, actor=actor, change=change, detail=detail))


def set_status(order: Order, status: str, actor: str) -> None:
    if order.status == status:
        return
    audit(order, actor, f"order.{status}", was=order.status)
    order.status, order.was_paid = status, order.holds_payment
    rows.save(order, "status", "was_paid")
