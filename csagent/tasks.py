"""The task that `csagent doctor` sends through a worker."""

import socket
from typing import Any

from celery import shared_task
from django.conf import settings
from django.db import DatabaseError
from django.db.migrations.recorder import MigrationRecorder

from csagent.celery import app


def surroundings() -> dict[str, Any]:
    """Two processes share a database if they agree on the instant at which it was first migrated."""
    try:
        first = MigrationRecorder.Migration.objects.values_list("applied", flat=True).order_by("pk").first()
    except DatabaseError:
        first = None
    return {"host": socket.gethostname(), "database": str(first), "demo": settings.DEMO}


@shared_task
def report_back(queue: str) -> None:
    with app.connection_for_write() as broker, broker.SimpleQueue(queue) as replies:
        replies.put(surroundings())
