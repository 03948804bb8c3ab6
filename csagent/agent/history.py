"""The model's history, rebuilt from events and trimmed by whole turns."""

import json
from collections.abc import Iterable

from csagent import rows
from csagent.conversations.models import Conversation, Event
from csagent.llm.types import Message

MAX_EVENTS = 300
MAX_CHARACTERS = 24_000
# What the model should know and need not answer.
ASIDES = {
    "notice": "[Shop notice, not from the customer]",
    "staff": "[Shop notice: staff wrote to the customer]",
    "customer": "[Shop notice: the customer wrote to staff]",
}
HANDED_BACK = "[Shop notice] Staff have dealt with everything above. Don't transfer again for any of it."


def load(conversation: Conversation) -> list[Message]:
    since = min(conversation.asked_seq, conversation.last_seq - MAX_EVENTS)
    events = rows.find(
        Event, conversation=conversation.pk, seq__gte=since, type__in=["message", "step", "tool", "desk"]
    )
    return _trimmed(messages(events))


def messages(events: Iterable[Event]) -> list[Message]:
    results: dict[str, str] = {}
    placed: list[tuple[float, Event]] = []
    for event in events:
        if event.type == "tool" and "result" in event.detail:
            results[event.data["call"]] = json.dumps(event.detail["result"], ensure_ascii=False)
        elif event.type == "step":
            # A reply goes after what it had seen. A message that came while it was written goes after it.
            placed.append((event.detail["saw"] + 0.5, event))
        elif (
            event.type == "message" and event.data["role"] != "assistant" and "decision" not in event.detail
        ) or (
            event.type == "desk" and event.data["state"] == "agent" and event.detail["cause"] != "customer"
        ):
            placed.append((event.seq, event))

    history: list[Message] = []
    for _, event in sorted(placed, key=lambda pair: pair[0]):
        if event.type == "step":
            if event.detail.get("problem", {}).get("kind") == "filtered":
                _withhold_latest(history)
            history.append(reply := event.detail["message"])
            for index, call in enumerate(reply.get("tool_calls", [])):
                content = results.get(call_key(event.seq, index), "{}")
                history.append({"role": "tool", "tool_call_id": call["id"], "content": content})
        elif event.data.get("role") == "customer" and "to_staff" not in event.detail:
            history.append({"role": "user", "content": event.data["text"]})
        else:
            content = (
                HANDED_BACK if event.type == "desk" else f"{ASIDES[event.data['role']]} {event.data['text']}"
            )
            history.append({"role": "user", "content": content, "private": {"notice": True}})
    return history


def call_key(step_seq: int, index: int) -> str:
    """Servers omit and repeat ids, so calls have keys of our own."""
    return f"{step_seq}.{index}"


def is_from_customer(message: Message) -> bool:
    return message["role"] == "user" and not message.get("private", {}).get("notice")


def current_turn(history: list[Message]) -> list[Message]:
    start = max(index for index, message in enumerate(history) if is_from_customer(message))
    return history[start:]


def _withhold_latest(history: list[Message]) -> None:
    """Mark what the content filter had not yet passed: everything since the last reply."""
    for message in reversed(history):
        if message["role"] == "assistant":
            break
        message.setdefault("private", {})["withheld"] = True


def _trimmed(history: list[Message]) -> list[Message]:
    start, size = None, 0
    for index in reversed(range(len(history))):
        size += len(history[index]["content"] or "") + len(str(history[index].get("tool_calls", "")))
        if is_from_customer(history[index]):
            if start is not None and size > MAX_CHARACTERS:
                break
            start = index
    return history[start:]
