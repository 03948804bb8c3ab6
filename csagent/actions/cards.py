"""An action as the browser and the model see it. Both come from the row, never from the model's words."""

from typing import Any

from csagent.actions.models import Action
from csagent.actions.wording import WHY_STAFF, describe
from orders import money


def as_result(action: Action) -> dict[str, Any]:
    result = {
        "order_id": action.order.number,
        "state": action.state,
        "amount": money.plain(action.amount, action.currency),
        "currency": action.currency,
        "refund_state": action.refund_state or None,
        "message": describe(action),
    }
    return result | {"code": action.code} if action.code else result


def as_frame(action: Action) -> dict[str, Any]:
    proposed = action.state == Action.State.PROPOSED
    return {
        **as_result(action),
        "id": str(action.id),
        "tool": action.tool,
        "amount_text": money.display(action.amount, action.currency),
        "items": action.lines,
        "conditions": action.evidence,
        "watch_until": action.watch_until and action.watch_until.isoformat(),
        "expires_at": action.due_at.isoformat() if proposed and action.due_at else None,
        "needs_staff": str(WHY_STAFF[action.staff_reason]) if proposed and action.staff_reason else None,
        "can_withdraw": action.can_withdraw,
        "wants_return": action.state == Action.State.AWAITING_STAFF and bool(action.return_address),
        "return_tracking": action.return_tracking,
    }
