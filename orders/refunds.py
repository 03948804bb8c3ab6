"""A refund is a committed row before it is a call to a gateway."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from csagent import rows
from orders import gateways, money
from orders.errors import Refusal
from orders.gateways.base import GatewayError, Outcome
from orders.models import Order, OrderItem, Refund
from orders.pricing import Line
from orders.services import audit, lock_order, set_status
from orders.signals import refund_changed

log = logging.getLogger(__name__)

State = Refund.State
UNSETTLED = (State.PENDING, State.UNKNOWN)
BY_HAND = (State.OWED, State.FAILED)
# Longer than a gateway's two calls can take, so that one worker at a time has the refund.
CLAIM = timedelta(seconds=25)
LINGERING = timedelta(minutes=15)


def grant(order: Order, amount: Decimal, lines: Sequence[Line], actor: str) -> Refund:
    """Reserve the amount and the items. The caller holds the order's lock."""
    order.granted += amount
    rows.save(order, "granted")
    units = {line["line"]: line["quantity"] for line in lines}
    for item in rows.find(OrderItem, order=order.pk, line__in=units):
        item.refunded_quantity += units[item.line]
        rows.save(item, "refunded_quantity")
    automatic = gateways.for_name(order.gateway) is not None
    refund = Refund(
        order=order,
        amount=amount,
        currency=order.currency,
        lines=list(lines),
        gateway=order.gateway if automatic else "manual",
        payment_reference=order.payment_reference,
        state=State.PENDING if automatic else State.OWED,
        due_at=timezone.now() if automatic else None,
    )
    rows.insert(refund)
    audit(order, actor, "refund.granted", refund=str(refund.id), amount=money.plain(amount, order.currency))
    return refund


def pay(refund_id: UUID) -> None:
    """Ask the gateway to pay, or find out what became of an earlier try. Safe to call at any time."""
    now = timezone.now()
    refund = rows.get(Refund, pk=refund_id)
    refund.due_at, refund.attempts = now + CLAIM, refund.attempts + 1
    unclaimed = {"state__in": UNSETTLED, "due_at__lte": now, "attempts": refund.attempts - 1}
    if not rows.save(refund, "due_at", "attempts", **unclaimed):
        return
    rows.release_connection()
    try:
        outcome = _ask_gateway(refund)
    except GatewayError as error:
        log.warning("Refund %s has an unknown outcome: %s", refund.id, error)
        outcome = Outcome(State.UNKNOWN, refund.reference, str(error))
    with transaction.atomic():
        order = lock_order(refund.order_id)
        rows.reload(refund)
        if refund.state in UNSETTLED:
            _record(order, refund, outcome, f"gateway:{refund.gateway}")


def _ask_gateway(refund: Refund) -> Outcome:
    gateway = gateways.for_name(refund.gateway)
    if gateway is None:
        raise GatewayError(f"The {refund.gateway} gateway is not configured.")
    # Gateways forget idempotency keys, so every try after the first looks before it pays.
    earlier = gateway.find(refund) if refund.attempts > 1 else None
    return earlier or gateway.refund(refund)


@transaction.atomic
def mark_paid(refund: Refund, reference: str, actor: str) -> None:
    """Record that staff have paid by hand."""
    order = lock_order(refund.order_id)
    refund.refresh_from_db()
    if refund.state == State.PAID:
        raise Refusal("already_paid", _("This refund is already paid."))
    if refund.state in UNSETTLED:
        raise Refusal("unsettled", _("The gateway may still pay this refund. Wait for its answer."))
    _record(order, refund, Outcome(State.PAID, reference), actor)


@transaction.atomic
def record_elsewhere(order_id: int, amount: Decimal, actor: str) -> None:
    """What staff found that the shop has refunded by itself, when a file could not tell."""
    order = lock_order(order_id)
    most = order.total - order.granted
    if not 0 <= amount <= most or amount != money.rounded(amount, order.currency):
        text = _("Give an amount that can be paid, from %(least)s to %(most)s.")
        least = money.display(Decimal(0), order.currency)
        raise Refusal("amount", text % {"least": least, "most": money.display(most, order.currency)})
    order.refunded_elsewhere, order.refunds_may_overlap = amount, False
    rows.save(order, "refunded_elsewhere", "refunds_may_overlap")
    audit(order, actor, "refund.elsewhere", amount=money.plain(amount, order.currency))


def _record(order: Order, refund: Refund, outcome: Outcome, actor: str) -> None:
    now = timezone.now()
    changed = refund.state != outcome.state
    refund.state, refund.reference, refund.error = outcome.state, outcome.reference, outcome.error
    refund.due_at = next_try(refund.created_at) if refund.state in UNSETTLED else None
    refund.paid_at = now if refund.state == State.PAID else None
    rows.save(refund, "state", "reference", "error", "due_at", "paid_at")
    if not changed:
        return
    audit(order, actor, f"refund.{refund.state}", refund=str(refund.id), reference=refund.reference)
    all_granted = order.status in (Order.Status.SHIPPED, Order.Status.DELIVERED) and not order.balance
    if all_granted and not order.refunds.exclude(state=State.PAID).exists():
        set_status(order, Order.Status.REFUNDED, actor)
    transaction.on_commit(lambda: refund_changed.send(Refund, refund_id=refund.id), robust=True)


def next_try(since: datetime) -> datetime:
    """The wait grows with age, not attempts: a short outage is followed by a quick retry."""
    now = timezone.now()
    return now + min(max((now - since) / 10, timedelta(seconds=3)), timedelta(hours=1))


def to_pay_by_hand() -> QuerySet[Refund]:
    return Refund.objects.filter(state__in=BY_HAND)


def lingering() -> QuerySet[Refund]:
    return Refund.objects.filter(state__in=UNSETTLED, created_at__lt=timezone.now() - LINGERING)
