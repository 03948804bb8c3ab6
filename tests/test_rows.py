"""The shortcuts give what the ORM gives."""

from decimal import Decimal

import pytest

from csagent import rows
from csagent.actions.models import Action
from csagent.conversations.models import Conversation, Event
from logistics.models import Shipment, TrackingEvent
from orders.models import AuditEntry, Order, OrderItem, Refund
from tests.support import eventually
from tests.support.shop import new_order

ODD = "\\N\t'%s\"\n水壶"


def values(found):
    return [
        {name: (value, type(value)) for name, value in vars(row).items() if name != "_state"} for row in found
    ]


def test_every_kind_of_row_is_read_as_the_orm_reads_it(chat, customer):
    order = new_order(customer, items=[(ODD, 2, "0.10"), ("Mug", 1, 3)])
    chat.confirm(f"Cancel order {order.number} if it can't arrive tomorrow")
    keys = {model: {"order": order.pk} for model in (OrderItem, Shipment, Action, Refund)}
    keys |= {Order: {"pk": order.pk}, TrackingEvent: {"shipment": order.shipments.get().pk}}
    keys |= {Conversation: {"pk": chat.conversation, "lease": None}}
    keys |= {Event: {"conversation": chat.conversation, "seq__gt": 2, "type__in": ["step", "tool"]}}
    for model, where in keys.items():
        assert eventually(
            lambda m=model, w=where: values(rows.find(m, **w)) == values(m.objects.filter(**w)) != []
        )
    assert rows.find(Order, pk__in=[]) == []


@pytest.mark.parametrize("count", [1, 60])
def test_many_rows_are_stored_whole(customer, count):
    order = new_order(customer, items=[])
    items = [
        OrderItem(order=order, line=n, name=ODD, quantity=1, unit_price=Decimal("0.125"))
        for n in range(count)
    ]
    rows.insert_many(OrderItem, items)
    rows.insert_many(AuditEntry, [AuditEntry(order=order, detail={ODD: [None, 1]}) for _ in range(count)])
    assert list(order.items.values_list("name", "sku", "unit_price")) == [(ODD, "", Decimal("0.125"))] * count
    assert list(order.audit.values_list("detail", flat=True)) == [{ODD: [None, 1]}] * count
