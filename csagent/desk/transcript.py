"""A conversation as staff read it: the chat, with each tool call's arguments and result in place."""

import json
from typing import Any

from csagent.actions.models import Action
from csagent.agent.history import call_key
from csagent.conversations.models import Conversation, Event
from csagent.conversations.text import render_markdown
from csagent.llm.wire import json_object


def entries(conversation: Conversation) -> list[dict[str, Any]]:
    events = list(conversation.events.filter(type__in=["message", "step", "tool", "action"]))
    answers = {e.data["call"]: e for e in events if e.type == "tool" and "result" in e.detail}
    shown: list[dict[str, Any]] = []
    for event in events:
        entry = {"type": event.type, "at": event.at, "seq": event.seq, **event.data}
        if event.type == "step":
            calls = event.detail["message"].get("tool_calls", [])
            entry |= event.detail
            entry["calls"] = [
                _call(call, answers.get(call_key(event.seq, n))) for n, call in enumerate(calls)
            ]
        elif event.type == "action":
            entry["tool_label"] = Action.Tool(entry["tool"]).label
            entry["state_label"] = Action.State(entry["state"]).label
        elif entry.get("role") == "assistant":
            entry["html"] = render_markdown(entry["text"])
        if event.type != "tool":
            shown.append(entry)
    return shown


def pretty(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _call(call: dict[str, Any], answer: Event | None) -> dict[str, Any]:
    arguments = call["function"]["arguments"]
    parsed = json_object(arguments)
    return {
        "name": call["function"]["name"],
        "arguments": arguments if parsed is None else json.dumps(parsed, ensure_ascii=False),
        "state": answer.data["state"] if answer else "running",
        "result": pretty(answer.detail["result"]) if answer else "",
        "ms": answer.detail["ms"] if answer else None,
    }
