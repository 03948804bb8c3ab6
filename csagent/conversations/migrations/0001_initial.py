import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("orders", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Presence",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("guest_is_verified", models.BooleanField(default=False)),
                ("title", models.CharField(blank=True, max_length=120, verbose_name="first message")),
                ("language", models.CharField(default="en", max_length=10, verbose_name="language")),
                (
                    "turn",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("waiting", "Waiting for the customer"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="done",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                ("last_seq", models.PositiveIntegerField(default=0)),
                ("asked_seq", models.PositiveIntegerField(default=0)),
                ("read_seq", models.PositiveIntegerField(default=0)),
                ("open_calls", models.JSONField(default=dict)),
                ("lease", models.UUIDField(null=True)),
                ("runner", models.CharField(blank=True, max_length=32)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                (
                    "desk",
                    models.CharField(
                        choices=[
                            ("agent", "With the agent"),
                            ("queued", "Waiting for staff"),
                            ("claimed", "With staff"),
                        ],
                        default="agent",
                        max_length=10,
                        verbose_name="who answers",
                    ),
                ),
                ("queued_at", models.DateTimeField(null=True)),
                ("summary", models.TextField(blank=True, verbose_name="summary")),
                ("attached_orders", models.JSONField(default=list)),
                ("unanswered_since", models.DateTimeField(null=True)),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                ("rating", models.PositiveSmallIntegerField(null=True, verbose_name="rating")),
                ("seen_seq", models.PositiveIntegerField(default=0)),
                ("unseen_since", models.DateTimeField(null=True)),
                ("staff_are_told", models.BooleanField(default=True)),
                ("is_digested", models.BooleanField(default=True)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="started"),
                ),
                (
                    "updated_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="updated"
                    ),
                ),
                (
                    "claimed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="claimed by",
                    ),
                ),
                (
                    "customer",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="orders.customer",
                        verbose_name="customer",
                    ),
                ),
                (
                    "guest_order",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="orders.order",
                    ),
                ),
            ],
            options={
                "verbose_name": "conversation",
                "verbose_name_plural": "conversations",
                "permissions": [("reply_conversation", "Can take over a conversation")],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
                ("type", models.CharField(max_length=16)),
                ("data", models.JSONField()),
                ("detail", models.JSONField(default=dict)),
                ("message_id", models.UUIDField(null=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="conversations.conversation",
                    ),
                ),
            ],
            options={
                "ordering": ["seq"],
            },
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["customer", "-created_at"], name="conversatio_custome_2dd3fc_idx"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="conversation_due"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("desk", "agent"), _negated=True),
                fields=["queued_at"],
                name="conversation_at_desk",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("unseen_since__isnull", False)),
                fields=["unseen_since"],
                name="conversation_unseen",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("is_digested", False)),
                fields=["updated_at"],
                name="conversation_undigested",
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("conversation", "seq"), name="one_event_a_seq"),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(
                condition=models.Q(("message_id__isnull", False)),
                fields=("conversation", "message_id"),
                name="one_event_a_message",
            ),
        ),
    ]
