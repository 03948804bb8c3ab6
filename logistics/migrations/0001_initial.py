import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("orders", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Waybill",
            fields=[
                ("number", models.TextField(primary_key=True, serialize=False)),
                ("carrier", models.TextField()),
                ("asked_at", models.DateTimeField(db_index=True)),
                ("answer", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Shipment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("carrier", models.CharField(max_length=64, verbose_name="carrier")),
                (
                    "tracking_number",
                    models.CharField(db_index=True, max_length=100, verbose_name="tracking number"),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Not yet shipped"),
                            ("in_transit", "In transit"),
                            ("out_for_delivery", "Out for delivery"),
                            ("delivered", "Delivered"),
                            ("exception", "Delivery problem"),
                            ("returning", "Returning to the shop"),
                            ("returned", "Returned to the shop"),
                        ],
                        default="pending",
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                (
                    "estimated_delivery",
                    models.DateField(blank=True, null=True, verbose_name="estimated delivery"),
                ),
                ("shipped_at", models.DateTimeField(blank=True, null=True, verbose_name="shipped at")),
                ("delivered_at", models.DateTimeField(blank=True, null=True, verbose_name="delivered at")),
                (
                    "checked_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="last confirmed"),
                ),
                ("scanned_at", models.DateTimeField(editable=False, null=True)),
                ("tracker_id", models.CharField(db_default="", default="", editable=False, max_length=64)),
                (
                    "order",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shipments",
                        to="orders.order",
                        verbose_name="order",
                    ),
                ),
            ],
            options={
                "verbose_name": "shipment",
                "verbose_name_plural": "shipments",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="TrackingEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(verbose_name="time")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Not yet shipped"),
                            ("in_transit", "In transit"),
                            ("out_for_delivery", "Out for delivery"),
                            ("delivered", "Delivered"),
                            ("exception", "Delivery problem"),
                            ("returning", "Returning to the shop"),
                            ("returned", "Returned to the shop"),
                        ],
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=500, verbose_name="description")),
                ("location", models.CharField(blank=True, max_length=200, verbose_name="location")),
                (
                    "shipment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="logistics.shipment",
                    ),
                ),
            ],
            options={
                "verbose_name": "tracking event",
                "verbose_name_plural": "tracking events",
                "ordering": ["-at", "-id"],
            },
        ),
        migrations.AddConstraint(
            model_name="shipment",
            constraint=models.UniqueConstraint(
                fields=("order", "carrier", "tracking_number"), name="one_row_a_parcel"
            ),
        ),
    ]
