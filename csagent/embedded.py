"""A real Celery worker and its schedule inside the web process, for one machine without Redis."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from celery import beat

from csagent.celery import app


@contextmanager
def embedded_worker() -> Iterator[None]:
    celery: Any = app
    celery.loader.import_default_modules()
    # A new worker closes its thread's database connections, which Django forbids on the event loop.
    with ThreadPoolExecutor(1) as thread:
        quiet = {"without_heartbeat": True, "without_mingle": True, "without_gossip": True}
        worker = thread.submit(celery.WorkController, hostname="embedded", **quiet).result()
    schedule: Any = beat.EmbeddedService(app, thread=True)
    threading.Thread(target=worker.start, name="worker", daemon=True).start()
    schedule.start()
    try:
        yield
    finally:
        # Tasks that have begun are finished. The queue is lost, and the next start's sweep finds its work.
        schedule.service.stop(wait=False)
        worker.stop()
