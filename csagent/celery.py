"""The Celery app: `celery -A csagent worker` and `celery -A csagent beat`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "csagent.settings")

app = Celery("csagent")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()
