import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0016_connections")]

    operations = [
        migrations.RemoveIndex("memory", "memory_by_audience"),
        migrations.AddIndex(
            "memory",
            models.Index(
                fields=["audience", "status"],
                include=["id", "valid_from", "valid_to", "expires_at", "stale"],
                name="memory_by_audience",
            ),
        ),
        migrations.AddIndex("message", models.Index(fields=["owner", "created_at", "id"], name="message_by_owner")),
        migrations.AlterField(
            "message",
            "owner",
            models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="messages",
                to="memories.subject",
            ),
        ),
    ]
