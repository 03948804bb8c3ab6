"""Carrying out a running action. Each step is stored, and safe to run again."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from csagent import rows
from csagent.actions import cancellation
from csagent.actions.case import case_of
from csagent.actions.models import Action
from orders import refunds
from orders.models import Refund

State = Action.State

CLAIM = timedelta(seconds=25)


def run(action_id: UUID | str) -> None:
    now = timezone.now()
    action = rows.get(Action, pk=action_id)
    action.due_at, action.attempts = now + CLAIM, action.attempts + 1
    if not rows.save(action, "due_at", "attempts", state=State.RUNNING, due_at__lte=now):
        return
    if action.tool == Action.Tool.CANCEL and not cancellation.run(action):
        return
    if action.refund_id:
        refunds.pay(action.refund_id)
    with case_of(action) as case:
        if action.state == State.RUNNING:
            action.refund_state = rows.get(Refund, pk=action.refund_id).state if action.refund_id else ""
            case.move(action, State.DONE, "system")


def report_refund(action: Action) -> None:
    """Tell the customer when the money of a finished action moves."""
    with case_of(action) as case:
        if action.state == State.DONE and action.refund and action.refund.state != action.refund_state:
            action.refund_state = action.refund.state
            action.save(update_fields=["refund_state"])
            case.announce(action)


def on_refund_changed(refund_id: UUID, **signal: Any) -> None:
    for action in rows.find(Action, refund=refund_id, state=State.DONE):
        report_refund(action)
