import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("conversations", "0001_initial"),
        ("orders", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Action",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "asker",
                    models.CharField(
                        choices=[
                            ("customer", "The signed-in customer"),
                            ("guest", "A guest who knows the order's email or phone"),
                            ("verified_guest", "A guest who gave the emailed code"),
                        ],
                        default="customer",
                        max_length=16,
                        verbose_name="asked by",
                    ),
                ),
                (
                    "tool",
                    models.CharField(
                        choices=[("cancel_order", "Cancellation"), ("refund_order", "Refund")],
                        max_length=20,
                        verbose_name="kind",
                    ),
                ),
                ("lines", models.JSONField(verbose_name="items")),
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
                ("conditions", models.JSONField(default=dict)),
                ("watch_until", models.DateField(null=True, verbose_name="watched until")),
                ("reason", models.CharField(blank=True, max_length=500, verbose_name="customer's reason")),
                ("request", models.JSONField()),
                ("asked_seq", models.PositiveIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Waiting for the customer"),
                            ("declined", "Declined"),
                            ("expired", "Expired"),
                            ("watching", "Watching"),
                            ("withdrawn", "Withdrawn"),
                            ("awaiting_staff", "Waiting for staff"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("refused", "Refused"),
                        ],
                        db_index=True,
                        max_length=16,
                        verbose_name="state",
                    ),
                ),
                ("evidence", models.JSONField(default=list)),
                ("code", models.CharField(blank=True, max_length=32)),
                ("explanation", models.TextField(blank=True, verbose_name="explanation")),
                (
                    "staff_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("shop", "The warehouse must stop the order"),
                            ("partly_delivered", "Part of the order is delivered"),
                            ("no_recall", "The parcel can't be recalled"),
                            ("recall_unknown", "The carrier did not answer the recall"),
                            ("window", "Past the return window"),
                            ("limit", "Over the refund limit"),
                            ("customer_cap", "Over the customer's daily cap"),
                            ("shop_cap", "Over the shop's daily cap"),
                            ("currency", "Not in the shop's currency"),
                            ("read_only", "The agent is read-only"),
                            ("overlap", "The shop's file shows refunds too, which may or may not be ours"),
                            ("guest", "A guest who has not given the emailed code"),
                            ("shop_refused", "The shop refused it after staff had approved it"),
                            ("changed", "The order changed while it was being stopped"),
                        ],
                        max_length=20,
                        verbose_name="why it needs staff",
                    ),
                ),
                (
                    "consent",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("card", "The customer, on the card"),
                            ("typed", "The customer, in words"),
                            ("policy", "Not asked: confirmation is off"),
                            ("staff", "Started by staff"),
                        ],
                        max_length=8,
                        verbose_name="consent",
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=220, verbose_name="decided by")),
                ("staff_note", models.TextField(blank=True, verbose_name="note to the customer")),
                ("return_address", models.TextField(blank=True, verbose_name="return address")),
                (
                    "return_tracking",
                    models.CharField(blank=True, max_length=100, verbose_name="return tracking number"),
                ),
                ("automatic_at", models.DateTimeField(null=True)),
                ("under_way", models.BooleanField(default=False)),
                ("shop_answer", models.CharField(blank=True, max_length=8, verbose_name="the shop's answer")),
                ("shop_asked_at", models.DateTimeField(null=True)),
                ("staff_are_told", models.BooleanField(default=True)),
                ("refund_state", models.CharField(blank=True, db_index=True, max_length=16)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                (
                    "created_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="created"
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="conversations.conversation",
                        verbose_name="conversation",
                    ),
                ),
                (
                    "customer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="orders.customer",
                        verbose_name="customer",
                    ),
                ),
                (
                    "order",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="actions",
                        to="orders.order",
                        verbose_name="order",
                    ),
                ),
                (
                    "refund",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="orders.refund",
                        verbose_name="refund",
                    ),
                ),
            ],
            options={
                "verbose_name": "request",
                "verbose_name_plural": "requests",
                "ordering": ["-created_at"],
                "indexes": [
                    models.Index(fields=["customer", "automatic_at"], name="actions_act_custome_e84f9f_idx")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state__in", ["proposed", "running"])),
                        fields=("order",),
                        name="one_live_action_an_order",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("consent", ""),
                            ("state__in", ["watching", "awaiting_staff", "running", "done"]),
                            _negated=True,
                        ),
                        name="no_write_without_consent",
                    ),
                ],
            },
        ),
    ]
