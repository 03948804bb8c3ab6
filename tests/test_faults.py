"""Refunds on real processes that are killed at random. The gateway's own ledger is the judge.
`pytest --services tests/test_faults.py --refunds 200 -s` is the long run."""

import json
import random
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from websockets.exceptions import WebSocketException

from tests.support import eventually, servers
from tests.support.chat import Chat
from tests.support.stripe import FakeStripe

AT_ONCE = 24
SEED = """
from orders.models import Customer
from tests.support.shop import new_order, set_policy
set_policy(shop_daily_cap=10**8)
for n in range({count}):
    customer = Customer.objects.create(external_id=f"f{{n}}")
    new_order(customer, "delivered" if n % 3 else "shipped", number=str(800000 + n), gateway="stripe",
              payment_reference=f"pi_{{n}}")
"""
REPORT = """
import json
from orders.models import Refund
print(json.dumps(list(Refund.objects.values_list("payment_reference", "state"))))
"""


def shop_until_refunded(n, urls, is_over):
    """Behaves as the page does: reconnects, resumes, and sends again what may not have been stored."""
    message, conversation, frames = str(uuid.uuid4()), "latest", []

    def latest(kind):
        return next((frame for frame in reversed(frames) if frame["type"] == kind), {})

    turn_ended = None
    while not is_over.is_set():
        try:
            chat = Chat(random.choice(urls), f"f{n}", greet=False)
            with chat.socket:
                chat.hello(conversation=conversation, after=len(frames))
                conversation = chat.until(("ready", "error"))["conversation"]
                chat.say(f"{'Refund' if n % 3 else 'Cancel'} order {800000 + n}", id=message)
                while not is_over.is_set():
                    if latest("action").get("state") == "proposed":
                        chat.decide(latest("action"))
                    frame = chat.until(("turn", "action", "error"), seconds=5)
                    frames += [f for f in chat.frames if f.get("seq", 0) > len(frames)]
                    assert frame["type"] != "error"
                    if latest("turn").get("state") in ("done", "failed"):
                        turn_ended = turn_ended or time.monotonic()
                        if latest("action").get("refund_state") == "paid":
                            return frames, turn_ended
        except (OSError, WebSocketException, AssertionError, KeyError):
            time.sleep(0.3)
    return frames, None


class Run:
    def __init__(self, deployment, count):
        self.deployment, self.count, self.stripe = deployment, count, FakeStripe()
        self.faults, self.returns, self.is_over = Counter(), [], threading.Event()
        deployment.environment |= {"CSAGENT_DEMO": "1", "CSAGENT_DEMO_DELAY": "0.2"}
        deployment.environment |= {"STRIPE_API_KEY": "sk_test_local", "STRIPE_API_BASE": self.stripe.url}
        deployment.run("migrate")
        deployment.python(SEED.format(count=count))

    def kill_after_paying(self, victims):
        """Arms a SIGKILL for the moment when the gateway has paid and we have not committed."""
        killed, processes = threading.Event(), list(victims)

        def kill(refund):
            for process in processes:
                process.kill()
                process.wait()
            killed.set()
            return False

        self.stripe.after_paying = kill
        return killed

    def wave(self, numbers, urls, cause_faults):
        """Customers shop while the faults happen, and the services then stay up until all are served."""
        with ThreadPoolExecutor(len(numbers)) as pool:
            begin = threading.Event()

            def arrive(place, n):
                begin.wait()
                time.sleep(place * 0.5)
                return shop_until_refunded(n, urls, self.is_over)

            results = [pool.submit(arrive, place, n) for place, n in enumerate(numbers)]
            try:
                cause_faults(begin.set)
                returned = time.monotonic()
                eventually(lambda: all(result.done() for result in results), 180)
            except BaseException:
                self.is_over.set()
                begin.set()
                raise
        for frames, turn_ended in (result.result() for result in results):
            assert [frame["seq"] for frame in frames] == list(range(1, len(frames) + 1))
            assert sum(frame.get("role") == "customer" for frame in frames) == 1
            assert not [frame for frame in frames if frame["type"] == "turn" and frame["state"] == "failed"]
            self.returns.append(turn_ended - returned)

    def check_ledger(self):
        payments = [f"pi_{n}" for n in range(self.count)]
        assert {payment: self.stripe.paid(payment) for payment in payments} == {p: [29900] for p in payments}
        assert sorted(json.loads(self.deployment.python(REPORT))) == sorted([p, "paid"] for p in payments)
        print(f"\n{self.count} refunds, each paid once, through {dict(self.faults)}.")
        print(f"The slowest turn ended {max(self.returns):.0f} s after the services' return.")


@pytest.mark.services
def test_no_refund_is_doubled_or_lost(deployment, request):
    with ExitStack() as stack:
        postgres, redis = servers.Postgres(durable=True), servers.Redis()
        stack.callback(postgres.stop)
        stack.callback(redis.stop)
        deployment.environment |= {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        run, chance = Run(deployment, request.config.option.refunds), random.Random(1)
        run.stripe.lose |= {f"pi_{n}": 1 for n in range(0, run.count, 4)}
        run.faults["lost gateway replies"] = len(run.stripe.lose)
        workers = [deployment.worker(), deployment.worker()]
        deployment.beat()
        webs = [deployment.web(), deployment.web()]

        def kill_web():
            index = chance.randrange(2)
            webs[index].kill()
            webs[index].wait()
            webs[index] = deployment.web(port=webs[index].port, wait=False)

        def kill_worker():
            workers.pop(0).kill()
            workers.append(deployment.worker())

        def restart_redis():
            redis.stop()
            redis.start()

        def crash_postgres():
            postgres.crash()
            postgres.start()

        def cause_faults(let_customers_in):
            killed = run.kill_after_paying(workers)
            let_customers_in()
            assert killed.wait(120)
            run.stripe.after_paying = lambda refund: False
            run.faults["kills between payment and commit"] += 1
            workers[:] = [deployment.worker(), deployment.worker()]
            for fault in chance.sample(
                [kill_web, kill_web, kill_worker, redis.empty, restart_redis, crash_postgres], 6
            ):
                time.sleep(chance.uniform(0.5, 2.5))
                fault()
                run.faults[fault.__name__] += 1
            for web in webs:
                deployment.wait_for(web)

        for start in range(0, run.count, AT_ONCE):
            run.wave(range(start, min(start + AT_ONCE, run.count)), [web.url for web in webs], cause_faults)
        run.check_ledger()


@pytest.mark.embedded
def test_the_embedded_mode_survives_sigkill(deployment):
    run = Run(deployment, 8)
    web = deployment.web()

    def cause_faults(let_customers_in):
        killed = run.kill_after_paying([web])
        let_customers_in()
        assert killed.wait(120)
        run.stripe.after_paying = lambda refund: False
        run.faults["kills between payment and commit"] += 1
        deployment.web(port=web.port)

    run.wave(range(run.count), [web.url], cause_faults)
    run.check_ledger()
