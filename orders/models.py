import uuid
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from csagent import rows
from orders import money
from orders.numbers import order_key


def money_field(label: Any, **options: Any) -> "models.DecimalField[Decimal, Decimal]":
    # Three places hold every currency; orders.money rounds to each one's own.
    return models.DecimalField(
        label, max_digits=14, decimal_places=3, validators=[MinValueValidator(0)], **options
    )


class Customer(models.Model):
    external_id = models.CharField(_("id in the shop"), max_length=200, unique=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    email = models.EmailField(_("email"), blank=True)
    phone = models.CharField(_("phone"), max_length=40, blank=True)
    is_demo = models.BooleanField(_("demo data"), default=False)
    # Their details are gone at their request, and no later import brings them back.
    is_erased = models.BooleanField(_("erased"), default=False)

    class Meta:
        verbose_name = _("customer")
        verbose_name_plural = _("customers")

    def __str__(self) -> str:
        return self.name or self.external_id


class Order(models.Model):
    class Status(models.TextChoices):
        UNPAID = "unpaid", _("Unpaid")
        PAID = "paid", _("Paid")
        SHIPPED = "shipped", _("Shipped")
        DELIVERED = "delivered", _("Delivered")
        CANCELLED = "cancelled", _("Cancelled")
        REFUNDED = "refunded", _("Refunded")

    number = models.CharField(_("number"), max_length=64)
    key = models.CharField(max_length=64, unique=True, editable=False)
    customer = models.ForeignKey(
        Customer, models.PROTECT, related_name="orders", verbose_name=_("customer"), db_index=False
    )
    status = models.CharField(_("status"), max_length=16, choices=Status)
    currency = models.CharField(_("currency"), max_length=3)
    total = money_field(_("total"))
    # Every refund counts here from the moment it is granted, whether or not its money has moved.
    granted = money_field(_("refunds granted"), default=Decimal(0))
    # Of a cancelled order: whether we had seen it paid. If not, there is nothing to refund.
    was_paid = models.BooleanField(default=False)
    refunded_elsewhere = money_field(_("refunded elsewhere"), default=Decimal(0))
    # A file shows refunds and so do we. They may be the same ones, so staff check the next.
    refunds_may_overlap = models.BooleanField(default=False)
    # What a guest must know to reach the order.
    email = models.EmailField(_("email"), blank=True)
    phone = models.CharField(_("phone"), max_length=40, blank=True)
    gateway = models.CharField(_("gateway"), max_length=32, default="manual")
    payment_reference = models.CharField(_("payment reference"), max_length=200, blank=True)
    placed_at = models.DateTimeField(_("placed"))
    # When the shop last gave us the order, and the time that it put on that version.
    loaded_at = models.DateTimeField(_("loaded"), default=timezone.now)
    shop_updated_at = models.DateTimeField(null=True)
    is_demo = models.BooleanField(_("demo data"), default=False)

    class Meta:
        verbose_name = _("order")
        verbose_name_plural = _("orders")
        indexes = [models.Index(fields=["customer", "-placed_at"]), models.Index(fields=["-placed_at"])]
        constraints = [
            models.CheckConstraint(
                name="refunds_within_payment", condition=Q(granted__gte=0, granted__lte=F("total"))
            )
        ]

    def __str__(self) -> str:
        return self.number

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = order_key(self.number)
        super().save(*args, **kwargs)

    @property
    def balance(self) -> Decimal:
        """What could still be refunded."""
        paid = self.total if self.holds_payment else 0
        return max(paid - self.granted - self.refunded_elsewhere, Decimal(0))

    @property
    def holds_payment(self) -> bool:
        if self.status == self.Status.CANCELLED:
            return self.was_paid
        return self.status not in (self.Status.UNPAID, self.Status.REFUNDED)


class OrderItem(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="items", db_index=False)
    line = models.PositiveIntegerField(_("line"))
    sku = models.CharField(_("SKU"), max_length=100, blank=True)
    name = models.CharField(_("name"), max_length=300)
    quantity = models.PositiveIntegerField(_("quantity"))
    unit_price = money_field(_("unit price"))
    refunded_quantity = models.PositiveIntegerField(_("refunded quantity"), default=0)

    class Meta:
        verbose_name = _("item")
        verbose_name_plural = _("items")
        ordering = ["line"]
        constraints = [
            models.UniqueConstraint(name="one_item_a_line", fields=["order", "line"]),
            models.CheckConstraint(
                name="refunds_within_quantity", condition=Q(refunded_quantity__lte=F("quantity"))
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Refund(models.Model):
    class State(models.TextChoices):
        PENDING = "pending", _("Pending")
        OWED = "owed", _("Owed")
        PAID = "paid", pgettext_lazy("a refund", "Paid")
        FAILED = "failed", _("Failed")
        UNKNOWN = "unknown", _("Unknown")

    # Also the idempotency key that the gateway sees.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    order = models.ForeignKey(Order, models.CASCADE, related_name="refunds", verbose_name=_("order"))
    amount = money_field(_("amount"))
    currency = models.CharField(_("currency"), max_length=3)
    lines = models.JSONField(_("items"), default=list)
    state = models.CharField(_("state"), max_length=16, choices=State, db_index=True)
    gateway = models.CharField(_("gateway"), max_length=32)
    payment_reference = models.CharField(_("payment reference"), max_length=200, blank=True)
    reference = models.CharField(_("refund reference"), max_length=200, blank=True)
    error = models.TextField(_("last error"), blank=True)
    attempts = models.PositiveIntegerField(_("attempts"), default=0)
    # When the gateway is next asked. Moving it forward is how a worker claims the refund.
    due_at = models.DateTimeField(null=True, db_index=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    paid_at = models.DateTimeField(_("paid at"), null=True, blank=True)

    class Meta:
        verbose_name = _("refund")
        verbose_name_plural = _("refunds")
        constraints = [models.CheckConstraint(name="refund_is_positive", condition=Q(amount__gt=0))]

    def __str__(self) -> str:
        return money.display(self.amount, self.currency)


class AuditEntry(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, null=True, related_name="audit", verbose_name=_("order"))
    at = models.DateTimeField(_("time"), default=timezone.now)
    # `customer:<id>`, `staff:<username>`, `carrier:<name>`, `gateway:<name>`, `agent`, `watch`, `guest`,
    # `shop`, `import` or `system`.
    actor = models.CharField(_("actor"), max_length=220)
    change = models.CharField(_("change"), max_length=64)
    detail = models.JSONField(_("detail"), default=dict)

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")

    def __str__(self) -> str:
        return self.change


class ShopPolicy(models.Model):
    # The demo's generous limits have a row of their own, so a shop that began as a demo never inherits them.
    is_demo = models.BooleanField(unique=True, editable=False)
    confirm_writes = models.BooleanField(
        _("customers confirm each request"),
        default=True,
        help_text=_(
            "Turned off, the agent cancels and refunds without showing a card. Nothing then catches a "
            "condition that the model leaves out, or a request that it misreads."
        ),
    )
    read_only = models.BooleanField(
        _("read-only"),
        default=False,
        help_text=_("The agent looks up and tracks orders, and starts no cancellation or refund."),
    )
    return_window_days = models.PositiveSmallIntegerField(
        _("return window, in days"), default=30, help_text=_("After it, a refund waits for staff.")
    )
    refund_limit = money_field(
        _("largest refund without staff"),
        default=Decimal(0),
        help_text=_("For delivered goods. All the refunds of one order count together."),
    )
    customer_daily_cap = money_field(
        _("daily cap for a customer"),
        default=Decimal(2000),
        help_text=_("The money returned in a day without staff, by cancellations and refunds together."),
    )
    shop_daily_cap = money_field(_("daily cap for the shop"), default=Decimal(20000))
    # What has counted against the shop's cap on that day, so that a busy day is never added up again.
    spent = money_field("spent", default=Decimal(0), editable=False)
    spent_on = models.DateField(null=True, editable=False)
    return_address = models.TextField(
        _("return address"), blank=True, help_text=_("Shown to a customer who is asked to send goods back.")
    )

    retention_days = models.PositiveSmallIntegerField(
        _("keep conversations for, in days"),
        default=0,
        help_text=_(
            "Older ones are deleted, and 0 keeps them. Orders, refunds and the audit log always stay."
        ),
    )

    class Meta:
        verbose_name = _("shop policy")
        verbose_name_plural = _("shop policy")

    def __str__(self) -> str:
        return str(_("Shop policy"))

    @classmethod
    def current(cls, *, lock: bool = False) -> "ShopPolicy":
        for policy in rows.find(cls, is_demo=settings.DEMO, lock=lock):
            return policy
        cls.objects.get_or_create(is_demo=settings.DEMO, defaults=DEMO_POLICY if settings.DEMO else {})
        return cls.current(lock=lock)

    @property
    def spent_today(self) -> Decimal:
        return self.spent if self.spent_on == timezone.localdate() else Decimal(0)


DEMO_POLICY = {
    "refund_limit": Decimal(1000),
    "customer_daily_cap": Decimal(10_000),
    "shop_daily_cap": Decimal(500_000),
    "return_address": "Maple & Pine Returns, 1 Example Road, Hangzhou / 杭州市示例路 1 号 退货组",
}


class DemoPayout(models.Model):
    """The demo gateway's own ledger: one row for each refund that it has accepted."""

    key = models.UUIDField(primary_key=True)
    order = models.ForeignKey(Order, models.CASCADE, related_name="+")
    amount = money_field(_("amount"))

    def __str__(self) -> str:
        return str(self.key)
