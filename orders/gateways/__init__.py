from django.conf import settings

from orders.gateways.base import Gateway
from orders.gateways.demo import DemoGateway


def for_name(name: str) -> Gateway | None:
    """The gateway that pays by itself, or None where staff pay by hand."""
    if name == "demo" and settings.DEMO:
        return DemoGateway()
    if name == "stripe" and settings.STRIPE_API_KEY:
        from orders.gateways.stripe import StripeGateway  # The SDK is an optional extra.

        return StripeGateway()
    return None
