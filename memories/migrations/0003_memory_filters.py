import django.contrib.postgres.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0002_merged_session"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("namespace", ""), _negated=True),
                fields=["namespace", "status", "created_at", "id"],
                name="memory_by_namespace",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["entities"], name="memory_by_tag", opclasses=["jsonb_path_ops"]
            ),
        ),
    ]
