from django.conf import settings

from logistics.carriers.base import Carrier
from logistics.carriers.demo import DemoCarrier


def for_name(name: str) -> Carrier | None:
    """The carrier that can be asked, or None where the stored rows are all that is known."""
    return DemoCarrier() if name == "demo" and settings.DEMO else None
