"""Asking carriers, and storing what they say. No transaction is open during a carrier's call."""

import logging

from django.db import transaction
from django.utils import timezone

from logistics import carriers
from logistics.carriers.base import CarrierError, Update
from logistics.models import Shipment
from logistics.signals import tracking_changed
from orders.models import Order
from orders.services import audit, lock_order, set_status

log = logging.getLogger(__name__)

Status = Shipment.Status


def refresh(order_id: int) -> bool:
    """Bring the order's parcels up to date. False if a carrier did not answer."""
    answered = True
    for shipment in Shipment.objects.filter(order_id=order_id):
        carrier = carriers.for_name(shipment.carrier)
        if carrier is None or shipment.has_arrived:
            continue
        try:
            update = carrier.track(shipment)
        except CarrierError as error:
            log.warning("Could not track shipment %s: %s", shipment.pk, error)
            answered = False
            continue
        if update:
            record(shipment, update, f"carrier:{shipment.carrier}")
        else:
            Shipment.objects.filter(pk=shipment.pk).update(checked_at=timezone.now())
    return answered


def can_recall(shipment: Shipment) -> bool:
    return shipment.status != Status.OUT_FOR_DELIVERY and carriers.for_name(shipment.carrier) is not None


def recall(shipment: Shipment) -> bool:
    """Whether the parcel is now coming back. Raises CarrierError if that is not known."""
    carrier = carriers.for_name(shipment.carrier)
    if carrier is None or not can_recall(shipment) or not carrier.recall(shipment):
        return False
    with transaction.atomic():
        lock_order(shipment.order_id)
        shipment.refresh_from_db()
        if shipment.status == Status.DELIVERED:  # While we were asking.
            return False
        record(shipment, Update(Status.RETURNING), f"carrier:{shipment.carrier}")
    return True


@transaction.atomic
def record(shipment: Shipment, update: Update, actor: str) -> None:
    """Store a parcel's news, and move its order along."""
    order = lock_order(shipment.order_id)
    now = timezone.now()
    shipment.refresh_from_db()
    shipment.status = update.status
    shipment.estimated_delivery = update.estimated_delivery
    shipment.checked_at = now
    if update.status != Status.PENDING:
        shipment.shipped_at = shipment.shipped_at or now
    shipment.delivered_at = (shipment.delivered_at or now) if update.status == Status.DELIVERED else None
    shipment.save()
    shipment.events.create(
        at=now, status=update.status, description=update.description, location=update.location
    )
    audit(
        order,
        actor,
        f"shipment.{update.status}",
        tracking_number=shipment.tracking_number,
        estimated_delivery=str(update.estimated_delivery or ""),
    )
    if order.status in (Order.Status.PAID, Order.Status.SHIPPED):
        statuses = set(order.shipments.values_list("status", flat=True))
        if statuses == {Status.DELIVERED}:
            set_status(order, Order.Status.DELIVERED, actor)
        elif statuses != {Status.PENDING}:
            set_status(order, Order.Status.SHIPPED, actor)
    transaction.on_commit(lambda: tracking_changed.send(Shipment, order_id=order.pk), robust=True)
