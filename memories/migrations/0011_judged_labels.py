"""The sentence judge's labels. A job gives them to the memories that are stored already."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0010_held_erasure"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="memory",
            name="memory_in_every_context",
        ),
        migrations.AddField(
            model_name="memory",
            name="change",
            field=models.FloatField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="memory",
            name="kind",
            field=models.CharField(blank=True, db_default="", default="", max_length=16),
        ),
        migrations.AddField(
            model_name="memory",
            name="topic",
            field=models.CharField(blank=True, db_default="", default="", max_length=16),
        ),
        migrations.AlterField(
            model_name="decision",
            name="method",
            field=models.CharField(
                choices=[("judges", "Judges"), ("model", "Model"), ("rules", "Rules")], max_length=8
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(
                    ("pinned", True),
                    ("memory_type", "preference"),
                    ("kind__in", ["health", "identity", "instruction"]),
                    _connector="OR",
                ),
                fields=["audience", "status"],
                name="memory_in_every_context",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(condition=models.Q(("kind", "")), fields=["updated_at"], name="memory_unlabelled"),
        ),
    ]
