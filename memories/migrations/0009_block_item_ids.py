"""Blocks gain their entries' memory and message ids. The old ones are dropped, and recalls have them packed anew."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0008_withdraw_stored")]

    operations = [
        migrations.RunSQL("TRUNCATE memories_block", migrations.RunSQL.noop),
        migrations.AddField("block", "item_ids", models.BinaryField(default=b""), preserve_default=False),
        migrations.RunSQL("ALTER TABLE memories_block ALTER item_ids SET STORAGE EXTERNAL", migrations.RunSQL.noop),
    ]
