from celery import shared_task

from csagent.agent import calls


@shared_task
def execute_call(conversation_id: str, key: str) -> None:
    calls.execute(conversation_id, key)
