"""A running action's steps: recall parcels, cancel, refund. Each is stored, and safe to run again."""

import logging
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from csagent.actions import admission, policy
from csagent.actions.case import Case, case_of
from csagent.actions.models import Action
from logistics import services as logistics
from logistics.carriers.base import CarrierError
from logistics.models import Shipment
from orders import refunds
from orders.errors import Refusal
from orders.models import Order, ShopPolicy
from orders.services import set_status

log = logging.getLogger(__name__)

State = Action.State
Reason = Action.StaffReason

CLAIM = timedelta(seconds=25)
RECALL_ATTEMPTS = 3


def run(action_id: UUID | str) -> None:
    now = timezone.now()
    due = Action.objects.filter(pk=action_id, state=State.RUNNING, due_at__lte=now)
    if not due.update(due_at=now + CLAIM, attempts=F("attempts") + 1):
        return
    action = Action.objects.get(pk=action_id)
    if action.tool == Action.Tool.CANCEL and not _cancel(action):
        return
    if action.refund_id:
        refunds.pay(action.refund_id)
    with case_of(action) as case:
        if action.state == State.RUNNING:
            action.refund_state = action.refund.state if action.refund else ""
            case.move(action, State.DONE, "system")


def _cancel(action: Action) -> bool:
    """True once the order is cancelled. Otherwise the action has moved on, or is due again."""
    if not action.under_way:
        logistics.refresh(action.order_id)
    while True:
        with case_of(action) as case:
            parcel = _next_recall(case, action) if action.state == State.RUNNING else None
            if parcel is None:
                return action.state == State.RUNNING
        try:
            if not logistics.recall(parcel):
                _hand_to_staff(action, Reason.NO_RECALL)
                return False
        except CarrierError as error:
            log.warning("Could not recall shipment %s: %s", parcel.pk, error)
            if action.attempts >= RECALL_ATTEMPTS:
                _hand_to_staff(action, Reason.RECALL_UNKNOWN)
            else:
                Action.objects.filter(pk=action.pk, state=State.RUNNING).update(due_at=timezone.now())
            return False


def _next_recall(case: Case, action: Action) -> Shipment | None:
    """The parcel to recall next. With none left, cancel the order."""
    order = case.order
    if action.under_way and order.status == Order.Status.CANCELLED:
        return None  # An earlier try got this far.
    try:
        admission.recheck(case, action)
        if not action.decided_by and not action.under_way:
            admission.require_writable(ShopPolicy.current())
    except Refusal as refusal:
        case.move(action, State.REFUSED, "system", refusal)
        return None
    # Staff who approve a cancellation have dealt with its parcels.
    if not action.decided_by and (reason := policy.for_cancellation(order, case.parcels)):
        action.staff_reason = reason
        case.move(action, State.AWAITING_STAFF, "system")
        return None
    parcel = None if action.decided_by else next((p for p in case.parcels if p.is_on_its_way), None)
    action.under_way = True
    if parcel is None:
        actor = action.decided_by or f"customer:{action.customer.external_id}"
        if action.amount:
            action.refund = refunds.grant(order, action.amount, action.lines, actor)
        set_status(order, Order.Status.CANCELLED, actor)
    action.save(update_fields=["under_way", "refund", "evidence"])
    return parcel


def _hand_to_staff(action: Action, reason: str) -> None:
    with case_of(action) as case:
        if action.state == State.RUNNING and case.order.status != Order.Status.CANCELLED:
            recalled = any(parcel.status == Shipment.Status.RETURNING for parcel in case.parcels)
            action.under_way = recalled or reason == Reason.RECALL_UNKNOWN
            action.staff_reason = reason
            case.move(action, State.AWAITING_STAFF, "system")


def report_refund(action: Action) -> None:
    """Tell the customer when the money of a finished action moves."""
    with case_of(action) as case:
        if action.state == State.DONE and action.refund and action.refund.state != action.refund_state:
            action.refund_state = action.refund.state
            action.save(update_fields=["refund_state"])
            case.announce(action)


def on_refund_changed(refund_id: UUID, **signal: Any) -> None:
    for action in Action.objects.filter(refund_id=refund_id, state=State.DONE):
        report_refund(action)
