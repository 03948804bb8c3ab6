"""The caps that end a runaway turn."""

import json
from collections import Counter

from csagent.agent.history import current_turn
from csagent.llm.types import Message, Reply
from csagent.llm.wire import json_object

MAX_STEPS = 8
MAX_CALLS_A_STEP = 20
MAX_SAME_CALL = 2


def out_of_steps(history: list[Message]) -> bool:
    return sum(message["role"] == "assistant" for message in current_turn(history)) >= MAX_STEPS


def is_runaway(history: list[Message], reply: Reply) -> bool:
    made = Counter(
        _identity(call["function"]["name"], call["function"]["arguments"])
        for message in current_turn(history)
        for call in message.get("tool_calls", [])
    )
    repeats = any(made[_identity(call.name, call.arguments)] >= MAX_SAME_CALL for call in reply.calls)
    return repeats or len(reply.calls) > MAX_CALLS_A_STEP


def _identity(name: str, arguments: str) -> str:
    return json.dumps([name, json_object(arguments)], sort_keys=True)
