"""Marks for rebuilding each summary's memory that may repeat what was said in another namespace or to another agent."""

from django.db import migrations

OUTDATE = """
    UPDATE memories_memory memory SET stale = true FROM memories_session session
    WHERE session.summary_memory_id = memory.id AND EXISTS (
        SELECT FROM memories_message message WHERE message.session_id = session.id AND message.extract
            AND (message.namespace <> memory.namespace
                OR memory.agent_id IS NOT NULL AND message.agent_id IS DISTINCT FROM memory.agent_id)
    )
"""


class Migration(migrations.Migration):
    dependencies = [("memories", "0011_judged_labels")]
    operations = [migrations.RunSQL(OUTDATE, migrations.RunSQL.noop)]
