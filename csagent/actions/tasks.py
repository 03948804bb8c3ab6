from uuid import UUID

from celery import shared_task
from django.db.models import F
from django.utils import timezone

from csagent.actions import admission, execution, watches
from csagent.actions.case import case_of
from csagent.actions.models import Action
from csagent.background import enqueue
from orders import refunds
from orders.models import Refund

State = Action.State

BATCH = 500


@shared_task
def run_action(action_id: str) -> None:
    execution.run(action_id)


@shared_task
def check_watch(action_id: str) -> None:
    watches.check(action_id)


@shared_task
def pay_refund(refund_id: str) -> None:
    refunds.pay(UUID(refund_id))


@shared_task
def sweep() -> None:
    """Find, in the database alone, all work that is due or that a crash has dropped."""
    now = timezone.now()
    for action in Action.objects.filter(due_at__lte=now).order_by("due_at")[:BATCH]:
        if action.state == State.RUNNING:
            enqueue(run_action.name, str(action.pk))
        elif action.state == State.WATCHING:
            enqueue(check_watch.name, str(action.pk))
        else:
            with case_of(action) as case:
                admission.expire_if_lapsed(case, action)

    unsettled = Refund.objects.filter(due_at__lte=now).exclude(action__state=State.RUNNING)
    for refund_id in unsettled.order_by("due_at").values_list("pk", flat=True)[:BATCH]:
        enqueue(pay_refund.name, str(refund_id))

    unpaid = Action.objects.filter(refund_state__in=set(Refund.State) - {Refund.State.PAID})
    for action in unpaid.exclude(refund_state=F("refund__state"))[:BATCH]:
        execution.report_refund(action)
