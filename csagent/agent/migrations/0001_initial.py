from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Preamble",
            fields=[
                ("digest", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("system", models.TextField()),
                ("tools", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="TokenUse",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
                ("tokens", models.BigIntegerField(default=0)),
            ],
        ),
    ]
