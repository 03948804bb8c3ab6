from celery import shared_task

from csagent.demo import seeding


@shared_task
def keep_dates_current() -> None:
    seeding.keep_dates_current()
