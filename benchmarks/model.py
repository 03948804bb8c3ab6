"""A streaming model for the first reference conversation: three tool steps, then 60 chunks without pauses.

It uses only the standard library, and runs as a process of its own: python -m benchmarks.model PORT
The model's name sets how it behaves. With "slow" each step takes a second, and with "eager" it looks up and
acts in one step. GET / gives the requests since the last one, if the name has "kept".
"""

import asyncio
import json
import re
import sys
import uuid

REPLY_CHUNKS = 60
kept = []


def chunk(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


def step(request):
    messages = request["messages"]
    asked = max(index for index, message in enumerate(messages) if message["role"] == "user")
    order, day = re.search(r"order (\w+).* by ([\d-]+)", str(messages[asked]["content"])).groups()
    lookup, tracking = (("query_order", {"order_id": order}), ("get_logistics", {"order_id": order}))
    cancel = ("cancel_order", {"order_id": order, "if_not_arriving_by": day})
    plan = [[lookup, tracking, cancel]] if "eager" in request["model"] else [[lookup], [tracking], [cancel]]
    done = sum(message["role"] == "assistant" for message in messages[asked:])
    yield chunk({"role": "assistant"})
    if done < len(plan):
        for index, (name, arguments) in enumerate(plan[done]):
            call = {"index": index, "id": f"call_{uuid.uuid4().hex}", "type": "function"}
            yield chunk(
                {"tool_calls": [call | {"function": {"name": name, "arguments": json.dumps(arguments)}}]}
            )
    else:
        yield from (chunk({"content": f"word{n} "}) for n in range(REPLY_CHUNKS))
    yield chunk({}, "tool_calls" if done < len(plan) else "stop")
    yield chunk({}) | {
        "choices": [],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


async def serve(reader, writer):
    try:
        while head := await reader.readuntil(b"\r\n\r\n"):
            if head.startswith(b"GET"):
                body = json.dumps(kept).encode()
                kept.clear()
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
                continue
            request = json.loads(
                await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            )
            if "kept" in request["model"]:
                kept.append(request)
            if "slow" in request["model"]:
                await asyncio.sleep(1)
            writer.write(
                b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
            )
            events = [f"data: {data}\n\n".encode() for data in [*map(json.dumps, step(request)), "[DONE]"]]
            writer.write(b"".join(b"%x\r\n%s\r\n" % (len(event), event) for event in [*events, b""]))
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main(port):
    await (await asyncio.start_server(serve, "127.0.0.1", port, backlog=2048)).serve_forever()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
