"""Signed requests to the shop's own server. docs/go-live.md gives the protocol."""

import json
from typing import Any, Literal
from uuid import UUID

import httpx2
from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, ValidationError
from standardwebhooks import Webhook

from csagent import rows
from orders.models import Order

TIMEOUT_SECONDS = 10


class NoAnswer(Exception):
    """The shop may or may not have acted."""


class Answer(BaseModel, coerce_numbers_to_str=True):
    status: Literal["done", "refused", "pending"]
    reason: str | None = None
    reference: str | None = None


def is_simulated(order: Order, carriers: list[str]) -> bool:
    """An order on the demo's gateway or carrier has no shop to ask."""
    return settings.DEMO and "demo" in (order.gateway, *carriers)


def ask(request_id: UUID, kind: str, order: Order, **details: Any) -> Answer:
    """The id stays the same on every try, so asking again is also how an answer is found out."""
    now = timezone.now()
    data = {"id": str(request_id), "order": order.number, **details}
    body = json.dumps({"type": kind, "timestamp": now.isoformat(), "data": data})
    headers = {
        "content-type": "application/json",
        "webhook-id": str(request_id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(settings.SHOP_SECRET).sign(str(request_id), now, body),
    }
    rows.release_connection()
    try:
        response = httpx2.post(settings.SHOP_URL, content=body, headers=headers, timeout=TIMEOUT_SECONDS)
        if not response.is_success:
            raise NoAnswer(f"The shop answered HTTP {response.status_code}.")
        answer = Answer.model_validate_json(response.content)
    except httpx2.HTTPError as error:
        raise NoAnswer(f"The shop did not answer: {type(error).__name__}.") from error
    except ValidationError:
        raise NoAnswer("The shop's answer is not JSON with a status of done, refused or pending.") from None
    answer.reason, answer.reference = _short(answer.reason, 500), _short(answer.reference, 200)
    return answer


def _short(text: str | None, length: int) -> str:
    return (text or "").replace("\x00", "")[:length]
