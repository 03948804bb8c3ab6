"""A turn's time with ten times the data, and what the model is sent: python -m benchmarks.growth"""

import asyncio
import json
import statistics
from itertools import pairwise

from benchmarks.rig import Shopper, conversations, rig

TURNS = 60
CONVERSATIONS = """
from benchmarks.desk import add_conversations
add_conversations({count})
"""


def turn_ms(shop):
    seconds = asyncio.run(conversations(shop.web.url, shop.orders(TURNS), at_once=1))
    return statistics.median(seconds) * 1000


async def turn_ms_after(shop, messages):
    """In one conversation that already has this many messages."""
    orders = shop.orders(messages // 2 + TURNS, each=messages // 2 + TURNS)
    shopper = await Shopper().open(shop.web.url, orders[0][0])
    seconds = [(await shopper.turn(number))[1] for _, number in orders]
    await shopper.socket.close()
    return statistics.median(seconds[-TURNS:]) * 1000


def report(what, small, large):
    print(f"{what}: {small:.0f} ms, then {large:.0f} ms ({large / small - 1:+.0%})")


def growth():
    with rig() as shop:
        shop.start()
        shop.orders(10_000)
        shop.deployment.python(CONVERSATIONS.format(count=10_000))
        turn_ms(shop)
        small = turn_ms(shop)
        shop.orders(90_000)
        report("10,000 orders, then 100,000", small, large := turn_ms(shop))
        shop.deployment.python(CONVERSATIONS.format(count=90_000))
        report("10,000 conversations, then 100,000", large, turn_ms(shop))
        lengths = [asyncio.run(turn_ms_after(shop, messages)) for messages in (100, 1000)]
        report("100 messages in the conversation, then 1,000", *lengths)
        report("A new conversation, then one of 1,000 messages", turn_ms(shop), lengths[1])


def shared_start(first, second):
    return next(n for n, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])


def prompts(model_name):
    """Tools come first, as they do in providers' prompts. A token is taken as four characters."""
    with rig(model_name) as shop:
        shop.start()
        asyncio.run(conversations(shop.web.url, shop.orders(1)))
        sent = [json.dumps([r["tools"], r["messages"]], ensure_ascii=False) for r in shop.model_requests()]
    shares = [shared_start(before, prompt) / len(prompt) for before, prompt in pairwise(sent)]
    print(
        f"{len(sent)} model calls: {[len(prompt) // 4 for prompt in sent]} prompt tokens, of which "
        f"{', '.join(f'{share:.0%}' for share in shares)} repeat the call before"
    )


if __name__ == "__main__":
    prompts("kept")
    prompts("kept eager")
    growth()
