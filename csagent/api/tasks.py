from celery import shared_task

from csagent.api import uploads


@shared_task
def run_upload(upload_id: str) -> None:
    uploads.run(int(upload_id))


@shared_task
def sweep() -> None:
    uploads.sweep()
