"""Which requests the agent may finish by itself. Each function gives the reason for staff, or ""."""

from collections.abc import Sequence

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from csagent import rows
from csagent.actions.models import Action
from logistics.models import Shipment
from logistics.services import can_recall
from orders import shop
from orders.days import start_of
from orders.models import Order, ShopPolicy

Reason = Action.StaffReason


def staff_reason(action: Action, order: Order, parcels: Sequence[Shipment], policy: ShopPolicy) -> str:
    if action.asker == Action.Asker.GUEST:
        return Reason.GUEST
    if action.amount and order.refunds_may_overlap:
        return Reason.OVERLAP
    if action.amount and order.currency != settings.CURRENCY:
        return Reason.CURRENCY
    if action.tool == Action.Tool.CANCEL:
        return for_cancellation(order, parcels) or _for_caps(action, policy)
    return _for_refund(action, order, parcels, policy) or _for_caps(action, policy)


def for_cancellation(order: Order, parcels: Sequence[Shipment]) -> str:
    if any(parcel.status == Shipment.Status.DELIVERED for parcel in parcels):
        return Reason.PARTLY_DELIVERED
    untracked = order.status == Order.Status.SHIPPED and all(
        parcel.status == Shipment.Status.PENDING for parcel in parcels
    )
    if untracked or any(parcel.is_on_its_way and not can_recall(parcel) for parcel in parcels):
        return Reason.NO_RECALL
    # Without a URL nothing tells the warehouse, and nobody may hear "cancelled" of goods that will ship.
    can_stop = settings.SHOP_URL or shop.is_simulated(order, [parcel.carrier for parcel in parcels])
    return "" if can_stop else Reason.SHOP


def _for_refund(action: Action, order: Order, parcels: Sequence[Shipment], policy: ShopPolicy) -> str:
    delivered = max((p.delivered_at for p in parcels if p.delivered_at), default=order.placed_at)
    if (timezone.localdate() - timezone.localdate(delivered)).days > policy.return_window_days:
        return Reason.WINDOW
    # Earlier refunds count, or a large one could be had in small parts.
    return Reason.LIMIT if order.total - order.balance + action.amount > policy.refund_limit else ""


def _for_caps(action: Action, policy: ShopPolicy) -> str:
    if not action.amount:
        return ""
    midnight = start_of(timezone.localdate())
    own = Action.objects.filter(customer=action.customer_id, automatic_at__gte=midnight).order_by()
    if sum(own.values_list("amount", flat=True)) + action.amount > policy.customer_daily_cap:
        return Reason.CUSTOMER_CAP
    return Reason.SHOP_CAP if policy.spent_today + action.amount > policy.shop_daily_cap else ""


def count(action: Action, policy: ShopPolicy) -> None:
    """Count it against the daily caps. The caller holds the policy's lock."""
    action.automatic_at = timezone.now()
    policy.spent, policy.spent_on = policy.spent_today + action.amount, timezone.localdate()
    rows.save(policy, "spent", "spent_on")


def uncount(action: Action) -> None:
    if action.automatic_at:
        that_day = ShopPolicy.objects.filter(
            is_demo=settings.DEMO, spent_on=timezone.localdate(action.automatic_at)
        )
        that_day.update(spent=F("spent") - action.amount)
        action.automatic_at = None
