import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

# Until now only the audit log knew of such a request.
FROM_THE_LOG = """
    INSERT INTO memories_helderasure (subject_id, reference, created_at)
    SELECT subject.id, '', min(event.at) FROM audit_event event
    JOIN memories_subject subject ON subject.id = event.subject_id AND subject.erased_at IS NULL
    WHERE event.action = 'user.erasure_held' GROUP BY subject.id
"""


class Migration(migrations.Migration):
    dependencies = [("audit", "0001_initial"), ("memories", "0009_block_item_ids")]

    operations = [
        migrations.CreateModel(
            name="HeldErasure",
            fields=[
                (
                    "subject",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="held_erasure",
                        serialize=False,
                        to="memories.subject",
                    ),
                ),
                ("reference", models.CharField(blank=True, max_length=256)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.RunSQL(FROM_THE_LOG, migrations.RunSQL.noop),
    ]
