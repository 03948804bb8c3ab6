"""A turn's time with ten times the data, and what the model is sent: python -m benchmarks.growth"""

import asyncio
import json
import statistics
from contextlib import contextmanager
from itertools import islice, pairwise

from benchmarks.rig import Shopper, conversations, rig, spread

ROUNDS, TURNS = 5, 20
CONVERSATIONS = """
from benchmarks.desk import add_conversations
add_conversations({count})
"""


def compare(what, small, large):
    """Each is a function that times some turns. They alternate, so that both meet the same noise."""
    small(), large()
    rounds = [[statistics.median(side()) * 1000 for side in (small, large)] for _ in range(ROUNDS)]
    before, after = zip(*rounds, strict=True)
    change = statistics.median(after) / statistics.median(before) - 1
    print(f"{what}: {spread(before)}, then {spread(after)}: {change:+.0%}")


@contextmanager
def shop_with(orders, transcripts):
    with rig() as shop:
        shop.start()
        late = iter(shop.orders(orders))
        shop.deployment.python(CONVERSATIONS.format(count=transcripts))
        yield lambda: asyncio.run(conversations(shop.web.url, islice(late, TURNS), at_once=1))


def conversations_of(shop, messages):
    """Turns in conversations that already have this many messages, or up to a tenth more."""

    async def talk(customer, conversation, numbers):
        shopper = await Shopper().open(shop.web.url, customer, conversation)
        async with shopper.socket:
            return shopper.conversation, [(await shopper.turn(number))[1] for number in numbers]

    filler, timed = messages // 2, max(messages // 20, 1)
    count = -(-(ROUNDS + 1) * TURNS // timed)
    orders, ready = iter(shop.orders(count * (filler + timed), each=filler + timed)), []
    for _ in range(count):
        customers, numbers = zip(*islice(orders, filler + timed), strict=True)
        conversation = asyncio.run(talk(customers[0], None, numbers[:filler]))[0]
        ready += [(customers[0], conversation, [number]) for number in numbers[filler:]]
    return lambda: [asyncio.run(talk(*ready.pop(0)))[1][0] for _ in range(TURNS)]


def growth():
    with shop_with(10_000, 10_000) as small:
        with shop_with(100_000, 10_000) as large:
            compare("10,000 orders, then 100,000", small, large)
        with shop_with(10_000, 100_000) as large:
            compare("10,000 conversations, then 100,000", small, large)
    with rig() as shop:
        shop.start()
        for few in (10, 100):
            sides = (conversations_of(shop, messages) for messages in (few, 10 * few))
            compare(f"{few} messages in the conversation, then {10 * few}", *sides)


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
