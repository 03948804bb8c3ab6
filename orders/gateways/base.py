from dataclasses import dataclass
from typing import Protocol

from orders.models import Refund


class GatewayError(Exception):
    """There was no clear answer, so the money may or may not have moved."""


@dataclass(frozen=True)
class Outcome:
    state: Refund.State
    reference: str = ""
    error: str = ""


class Gateway(Protocol):
    def refund(self, refund: Refund) -> Outcome:
        """Pay, with `refund.id` as the idempotency key."""

    def find(self, refund: Refund) -> Outcome | None:
        """What became of this refund, or None if the gateway has never accepted it."""
