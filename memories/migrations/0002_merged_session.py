import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="MergedSession",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "into",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="merged", to="memories.session"
                    ),
                ),
            ],
        ),
    ]
