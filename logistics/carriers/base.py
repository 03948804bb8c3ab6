from dataclasses import dataclass
from datetime import date
from typing import Protocol

from logistics.models import Shipment


class CarrierError(Exception):
    """The carrier gave no usable answer."""


@dataclass(frozen=True)
class Update:
    status: str
    estimated_delivery: date | None = None
    description: str = ""
    location: str = ""


class Carrier(Protocol):
    def track(self, shipment: Shipment) -> Update | None:
        """The parcel's news, or None if the stored row still holds."""

    def recall(self, shipment: Shipment) -> bool:
        """Whether the carrier will bring the parcel back. Asking twice gives the same answer."""
