"""The two ways in which work leaves the event loop: a database thread, or a Celery task."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import close_old_connections, transaction
from kombu.exceptions import OperationalError

from csagent.celery import app

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

# Django's default runs every socket's queries on one thread, where a slow one stalls them all.
_threads = ThreadPoolExecutor(settings.DATABASE_THREADS, thread_name_prefix="database")


async def run_db(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run one whole unit of database work, and give the connection back."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        finally:
            close_old_connections()

    return await sync_to_async(run, thread_sensitive=False, executor=_threads)()


def enqueue(task: str, *args: str) -> None:
    """Hurry along work that is already stored. If the broker is down, a sweep finds the work later."""

    def send() -> None:
        try:
            app.send_task(task, args, retry=False, ignore_result=True)
        except OperationalError as error:
            log.warning("Could not queue %s: %s", task, error)

    transaction.on_commit(send, robust=True)
