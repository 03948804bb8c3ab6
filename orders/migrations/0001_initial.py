import uuid
from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Customer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=200, unique=True, verbose_name="id in the shop")),
                ("name", models.CharField(blank=True, max_length=200, verbose_name="name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email")),
                ("phone", models.CharField(blank=True, max_length=40, verbose_name="phone")),
                ("is_demo", models.BooleanField(default=False, verbose_name="demo data")),
                ("is_erased", models.BooleanField(default=False, verbose_name="erased")),
            ],
            options={
                "verbose_name": "customer",
                "verbose_name_plural": "customers",
            },
        ),
        migrations.CreateModel(
            name="ShopPolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_demo", models.BooleanField(editable=False, unique=True)),
                (
                    "confirm_writes",
                    models.BooleanField(
                        default=True,
                        help_text="Turned off, the agent cancels and refunds without showing a card. Nothing then catches a condition that the model leaves out, or a request that it misreads.",
                        verbose_name="customers confirm each request",
                    ),
                ),
                (
                    "read_only",
                    models.BooleanField(
                        default=False,
                        help_text="The agent looks up and tracks orders, and starts no cancellation or refund.",
                        verbose_name="read-only",
                    ),
                ),
                (
                    "return_window_days",
                    models.PositiveSmallIntegerField(
                        default=30,
                        help_text="After it, a refund waits for staff.",
                        verbose_name="return window, in days",
                    ),
                ),
                (
                    "refund_limit",
                    models.DecimalField(
                        decimal_places=3,
                        default=Decimal("0"),
                        help_text="For delivered goods. All the refunds of one order count together.",
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="largest refund without staff",
                    ),
                ),
                (
                    "customer_daily_cap",
                    models.DecimalField(
                        decimal_places=3,
                        default=Decimal("2000"),
                        help_text="The money returned in a day without staff, by cancellations and refunds together.",
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="daily cap for a customer",
                    ),
                ),
                (
                    "shop_daily_cap",
                    models.DecimalField(
                        decimal_places=3,
                        default=Decimal("20000"),
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="daily cap for the shop",
                    ),
                ),
                (
                    "spent",
                    models.DecimalField(
                        decimal_places=3,
                        default=Decimal("0"),
                        editable=False,
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="spent",
                    ),
                ),
                ("spent_on", models.DateField(editable=False, null=True)),
                (
                    "return_address",
                    models.TextField(
                        blank=True,
                        help_text="Shown to a customer who is asked to send goods back.",
                        verbose_name="return address",
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="Older ones are deleted, and 0 keeps them. Orders, refunds and the audit log always stay.",
                        verbose_name="keep conversations for, in days",
                    ),
                ),
            ],
            options={
                "verbose_name": "shop policy",
                "verbose_name_plural": "shop policy",
            },
        ),
        migrations.CreateModel(
            name="Order",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.CharField(max_length=64, verbose_name="number")),
                ("key", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("unpaid", "Unpaid"),
                            ("paid", "Paid"),
                            ("shipped", "Shipped"),
                            ("delivered", "Delivered"),
                            ("cancelled", "Cancelled"),
                            ("refunded", "Refunded"),
                        ],
                        max_length=16,
                        verbose_name="status",
                    ),
                ),
                ("currency", models.CharField(max_length=3, verbose_name="currency")),
                (
                    "total",
                    models.DecimalField(
                        decimal_places=3,
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="total",
                    ),
                ),
                (
                    "granted",
                    models.DecimalField(
                        decimal_places=3,
                        default=Decimal("0"),
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="refunds granted",
                    ),
                ),
                ("was_paid", models.BooleanField(default=False)),
                (
                    "refunded_elsewhere",
                    models.DecimalField(
                        decimal_places=3,
                        default=Decimal("0"),
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="refunded elsewhere",
                    ),
                ),
                ("refunds_may_overlap", models.BooleanField(default=False)),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email")),
                ("phone", models.CharField(blank=True, max_length=40, verbose_name="phone")),
                ("gateway", models.CharField(default="manual", max_length=32, verbose_name="gateway")),
                (
                    "payment_reference",
                    models.CharField(blank=True, max_length=200, verbose_name="payment reference"),
                ),
                ("placed_at", models.DateTimeField(verbose_name="placed")),
                ("loaded_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="loaded")),
                ("shop_updated_at", models.DateTimeField(null=True)),
                ("is_demo", models.BooleanField(default=False, verbose_name="demo data")),
                (
                    "customer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="orders",
                        to="orders.customer",
                        verbose_name="customer",
                    ),
                ),
            ],
            options={
                "verbose_name": "order",
                "verbose_name_plural": "orders",
            },
        ),
        migrations.CreateModel(
            name="DemoPayout",
            fields=[
                ("key", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "amount",
                    models.DecimalField(
                        decimal_places=3,
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="amount",
                    ),
                ),
                (
                    "order",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="orders.order"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="time")),
                ("actor", models.CharField(max_length=220, verbose_name="actor")),
                ("change", models.CharField(max_length=64, verbose_name="change")),
                ("detail", models.JSONField(default=dict, verbose_name="detail")),
                (
                    "order",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audit",
                        to="orders.order",
                        verbose_name="order",
                    ),
                ),
            ],
            options={
                "verbose_name": "audit entry",
                "verbose_name_plural": "audit log",
            },
        ),
        migrations.CreateModel(
            name="OrderItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.PositiveIntegerField(verbose_name="line")),
                ("sku", models.CharField(blank=True, max_length=100, verbose_name="SKU")),
                ("name", models.CharField(max_length=300, verbose_name="name")),
                ("quantity", models.PositiveIntegerField(verbose_name="quantity")),
                (
                    "unit_price",
                    models.DecimalField(
                        decimal_places=3,
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="unit price",
                    ),
                ),
                (
                    "refunded_quantity",
                    models.PositiveIntegerField(default=0, verbose_name="refunded quantity"),
                ),
                (
                    "order",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="orders.order",
                    ),
                ),
            ],
            options={
                "verbose_name": "item",
                "verbose_name_plural": "items",
                "ordering": ["line"],
            },
        ),
        migrations.CreateModel(
            name="Refund",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "amount",
                    models.DecimalField(
                        decimal_places=3,
                        max_digits=14,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="amount",
                    ),
                ),
                ("currency", models.CharField(max_length=3, verbose_name="currency")),
                ("lines", models.JSONField(default=list, verbose_name="items")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("owed", "Owed"),
                            ("paid", "Paid"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        db_index=True,
                        max_length=16,
                        verbose_name="state",
                    ),
                ),
                ("gateway", models.CharField(max_length=32, verbose_name="gateway")),
                (
                    "payment_reference",
                    models.CharField(blank=True, max_length=200, verbose_name="payment reference"),
                ),
                ("reference", models.CharField(blank=True, max_length=200, verbose_name="refund reference")),
                ("error", models.TextField(blank=True, verbose_name="last error")),
                ("attempts", models.PositiveIntegerField(default=0, verbose_name="attempts")),
                ("due_at", models.DateTimeField(db_index=True, editable=False, null=True)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="created"),
                ),
                ("paid_at", models.DateTimeField(blank=True, null=True, verbose_name="paid at")),
                (
                    "order",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="refunds",
                        to="orders.order",
                        verbose_name="order",
                    ),
                ),
            ],
            options={
                "verbose_name": "refund",
                "verbose_name_plural": "refunds",
            },
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(fields=["customer", "-placed_at"], name="orders_orde_custome_7b68ab_idx"),
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(fields=["-placed_at"], name="orders_orde_placed__c426b5_idx"),
        ),
        migrations.AddConstraint(
            model_name="order",
            constraint=models.CheckConstraint(
                condition=models.Q(("granted__gte", 0), ("granted__lte", models.F("total"))),
                name="refunds_within_payment",
            ),
        ),
        migrations.AddConstraint(
            model_name="orderitem",
            constraint=models.UniqueConstraint(fields=("order", "line"), name="one_item_a_line"),
        ),
        migrations.AddConstraint(
            model_name="orderitem",
            constraint=models.CheckConstraint(
                condition=models.Q(("refunded_quantity__lte", models.F("quantity"))),
                name="refunds_within_quantity",
            ),
        ),
        migrations.AddConstraint(
            model_name="refund",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gt", 0)), name="refund_is_positive"
            ),
        ),
    ]
