from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from csagent.desk.admin.base import STATE_LABELS, Command, ReadOnlyAdmin, link
from orders import refunds
from orders.models import Refund
from orders.pricing import Line


class PaidForm(forms.Form):
    reference = forms.CharField(label=_("Your payment's reference"), required=False, max_length=200)


def mark_paid(refund: Refund, actor: str, reference: str) -> str:
    refunds.mark_paid(refund, reference, actor)
    return gettext("The refund is marked as paid, and the customer has been told.")


def list_items(lines: list[Line]) -> str:
    return ", ".join(f"{line['name']} × {line['quantity']}" for line in lines) or "-"


class NeedsStaff(admin.SimpleListFilter):
    title = _("needs staff")
    parameter_name = "needs"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("paying", _("To pay by hand")), ("checking", _("Open at the gateway for too long"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Refund]) -> QuerySet[Refund]:
        chosen = {"paying": refunds.to_pay_by_hand, "checking": refunds.lingering}.get(self.value() or "")
        return queryset & chosen() if chosen else queryset


@admin.register(Refund)
class RefundAdmin(ReadOnlyAdmin):
    list_display = ["money", "order", "status", "gateway", "created_at", "paid_at"]
    list_filter = [NeedsStaff, "state"]
    list_select_related = ["order"]
    ordering = ["-created_at"]
    search_fields = ["=order__number", "=reference"]
    fields = [
        ("of_order", "money", "state"),
        "goods",
        ("gateway", "payment_reference", "reference"),
        ("created_at", "paid_at", "attempts"),
        "error",
    ]
    commands = [
        Command(
            "paid",
            _("Mark as paid"),
            "orders.change_refund",
            PaidForm,
            mark_paid,
            applies=lambda refund: refund.state in refunds.BY_HAND,
            help=_("Pay the customer first. This moves no money: it tells the customer that you have."),
        )
    ]

    @display(description=_("amount"), ordering="amount")
    def money(self, refund: Refund) -> str:
        return str(refund)

    @display(description=_("state"), label=STATE_LABELS, ordering="state")
    def status(self, refund: Refund) -> tuple[str, str]:
        return refund.state, refund.get_state_display()

    @display(description=_("order"))
    def of_order(self, refund: Refund) -> str:
        return link(refund.order)

    @display(description=_("items"))
    def goods(self, refund: Refund) -> str:
        return list_items(refund.lines)
