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
    return sum(message["role"] == "assistant" for message in _since_last_reply(history)) >= MAX_STEPS


def is_runaway(history: list[Message], reply: Reply) -> bool:
    made = Counter(
        _identity(call["function"]["name"], call["function"]["arguments"])
        for message in _since_last_reply(history)
        for call in message.get("tool_calls", [])
    )
    repeats = any(made[_identity(call.name, call.arguments)] >= MAX_SAME_CALL for call in reply.calls)
    return repeats or len(reply.calls) > MAX_CALLS_A_STEP


def _since_last_reply(history: list[Message]) -> list[Message]:
    """A guest's question is answered again once they have found their order, with fresh caps."""
    turn = current_turn(history)
    replies = [
        n
        for n, message in enumerate(turn)
        if message["role"] == "assistant" and not message.get("tool_calls")
    ]
    return turn[replies[-1] + 1 :] if replies else turn


def _identity(name: str, arguments: str) -> str:
    return json.dumps([name, json_object(arguments)], sort_keys=True)
