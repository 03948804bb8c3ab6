"""What the tools' arguments share. An order is only ever found among the connected customer's own."""

import re
from datetime import date
from typing import Annotated, Any

from django.db.models import QuerySet
from pydantic import AfterValidator, BeforeValidator, Field

from csagent.agent import Context, ToolError
from csagent.conversations.text import storable
from orders.models import Order
from orders.numbers import order_key


def _iso_day(value: Any) -> Any:
    # Left to itself, pydantic reads a number as a timestamp.
    if not isinstance(value, str) or not re.fullmatch(r"2\d{3}-\d\d-\d\d", value):
        raise ValueError("give a day of this millennium as YYYY-MM-DD")
    return value


Day = Annotated[date, BeforeValidator(_iso_day)]
Text = Annotated[str, AfterValidator(storable)]
OrderId = Annotated[Text, Field(description="The order number, as the customer or a tool gave it.")]


def own_orders(context: Context) -> QuerySet[Order]:
    if context.customer is None:
        raise ToolError("The customer is not signed in. Ask them to sign in to the shop.", "sign_in")
    return Order.objects.filter(customer__external_id=context.customer)


def own_order(context: Context, order_id: str) -> Order:
    """Another customer's order gives the same answer as one that does not exist."""
    order = own_orders(context).filter(key=order_key(order_id[:200])).first()
    if order is None:
        raise ToolError(
            "This customer has no such order. Check the number, or list their orders.", "not_found"
        )
    return order
