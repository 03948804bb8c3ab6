"""What the planner reads from the history. It keeps no state of its own."""

import json
from dataclasses import dataclass
from typing import Any

from csagent.llm.types import Message
from csagent.llm.wire import json_object

WRITES = ("cancel_order", "refund_order")


@dataclass(frozen=True)
class Exchange:
    """A tool call with its result."""

    name: str
    arguments: dict[str, Any]
    result: dict[str, Any]

    @property
    def order_ids(self) -> list[str]:
        orders = self.result.get("orders", [self.result])
        return [order["order_id"] for order in orders if "order_id" in order]


@dataclass
class Turn:
    text: str
    exchanges: list[Exchange]
    asked_which: bool = False

    def called(self, *names: str) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.name in names]


def turns(messages: list[Message]) -> list[Turn]:
    """A turn runs from a customer's message to a reply in words, or to a message that follows a write."""
    found: list[Turn] = []
    calls: dict[str, Any] = {}
    is_open = False
    for message in messages:
        private = message.get("private", {})
        if message["role"] == "user" and not private.get("notice"):
            if is_open and not found[-1].called(*WRITES):
                found[-1].text += "\n" + message["content"]
            else:
                found.append(Turn(message["content"], []))
            is_open = True
        elif message["role"] == "assistant" and found:
            calls = {call["id"]: call["function"] for call in message.get("tool_calls", [])}
            is_open = bool(calls)
            found[-1].asked_which = private.get("asked") == "which"
        elif message["role"] == "tool":
            function = calls[message["tool_call_id"]]
            arguments = json_object(function["arguments"]) or {}
            found[-1].exchanges.append(Exchange(function["name"], arguments, json.loads(message["content"])))
    return found


def orders_in_focus(earlier: list[Turn]) -> list[str]:
    """What "it" or "them" refers to: the orders of the latest turn that touched any."""
    for turn in reversed(earlier):
        for exchanges in (turn.called(*WRITES, "get_logistics"), turn.exchanges):
            if ids := [order_id for exchange in exchanges for order_id in exchange.order_ids]:
                return list(dict.fromkeys(ids))
    return []
