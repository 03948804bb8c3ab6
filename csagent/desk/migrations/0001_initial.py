import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("conversations", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Digest",
            fields=[
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="conversations.conversation",
                    ),
                ),
                ("day", models.DateField(db_index=True)),
                ("seq", models.PositiveIntegerField(default=0)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("answered", "Answered"),
                            ("cancelled", "Cancelled"),
                            ("refunded", "Refunded"),
                            ("open", "Request open"),
                            ("unchanged", "Request not carried out"),
                            ("failed", "Failed"),
                        ],
                        default="answered",
                        max_length=10,
                        verbose_name="outcome",
                    ),
                ),
                ("rating", models.PositiveSmallIntegerField(null=True, verbose_name="rating")),
                ("was_handed_off", models.BooleanField(default=False)),
                ("needed_staff", models.BooleanField(default=False)),
                ("is_flagged", models.BooleanField(default=False)),
                ("tool_errors", models.PositiveIntegerField(default=0)),
                ("tokens", models.BigIntegerField(default=0)),
                ("waits", models.PositiveIntegerField(default=0)),
                ("waited_ms", models.BigIntegerField(default=0)),
                ("reviewed_by", models.CharField(blank=True, max_length=220, verbose_name="reviewed by")),
                ("text", models.TextField(blank=True)),
                ("asked_at", models.DateTimeField(null=True)),
                ("facts", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.CharField(max_length=220)),
                ("text", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notes",
                        to="conversations.conversation",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
    ]
