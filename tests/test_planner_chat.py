"""The planner behind the real socket, where other parts of the product act on what it returns."""

import pytest

from csagent.conversations.models import Conversation
from tests.support.shop import new_order, parcel, state_of


def test_a_guests_question_is_answered_once_the_form_is_filled_in(connect, customer):
    order = new_order(customer, email="guest@example.com")
    chat = connect()
    assert "form" in chat.ask("Where is my parcel?")
    chat.send(type="find_order", number=order.number, contact="guest@example.com")
    assert f"Parcel {order.shipments.get()} should arrive" in chat.finish()


def test_three_messages_that_it_cannot_read_fetch_a_person_and_greetings_do_not(chat):
    for text in ("hello", "hi", "你好", "blorp", "zzyzx"):
        chat.ask(text)
    assert chat.of("desk") == []
    chat.ask("qwfp")
    assert [frame["state"] for frame in chat.of("desk")] == ["queued"]


def test_the_order_just_discussed_goes_to_staff_with_the_request(chat, customer):
    order, _ = new_order(customer, "paid"), new_order(customer)
    chat.ask(f"Show {order}")
    chat.ask("Please change the address")
    conversation = Conversation.objects.get(pk=chat.conversation)
    assert (conversation.desk, conversation.attached_orders) == ("queued", [order.number])
    assert "Please change the address" in conversation.summary
    assert state_of(order) == ("paid", [])


@pytest.mark.parametrize(
    ("text", "status", "state"),
    [
        ("Cancel {} if it can't arrive tomorrow", "shipped", "watching"),
        ("{}明天到不了就取消", "shipped", "watching"),
        ("{}取消", "delivered", "done"),
        ("{}退款", "paid", "done"),
        ("{}可以取消吗", "paid", "done"),
    ],
)
def test_it_understands_its_own_buttons(chat, customer, text, status, state):
    order = new_order(customer, status, parcels=[parcel(due=1)] if status == "shipped" else None)
    chat.ask(text.format(order))
    [button] = chat.of("message", role="assistant")[-1]["choices"]
    assert chat.confirm(button["text"])["state"] == state


def test_in_the_queue_details_are_noted_for_staff(chat):
    chat.ask("Talk to a person")
    assert chat.ask("It's 12 Baker Street") == "Noted. Our staff will see that when they join."
