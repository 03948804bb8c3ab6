"""The admin's home page: what needs a person now."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from csagent.actions.models import Action
from orders import refunds
from orders.models import ShopPolicy


def add_queues(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    waiting = Action.objects.filter(state=Action.State.AWAITING_STAFF)
    queues = [
        (_("Requests to approve"), waiting, "state__exact=awaiting_staff"),
        (_("Refunds to pay by hand"), refunds.to_pay_by_hand(), "needs=paying"),
        (_("Refunds with no outcome yet"), refunds.lingering(), "needs=checking"),
    ]
    context["queues"] = [
        {
            "title": title,
            "count": rows.count(),
            "url": f"{reverse(f'admin:{meta.app_label}_{meta.model_name}_changelist')}?{query}",
        }
        for title, rows, query in queues
        if request.user.has_perm(f"{(meta := rows.model._meta).app_label}.view_{meta.model_name}")
    ]
    context["policy"] = ShopPolicy.current()
    return context
