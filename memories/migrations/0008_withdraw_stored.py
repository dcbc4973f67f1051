"""Opens a withdrawal for all that was deleted, corrected, superseded or said off the record. A routine traces them."""

from django.db import migrations


def withdrawal_id(key: str) -> str:
    """As `memories.visibility.withdrawing.withdrawal_id`."""
    return f"encode(substring(sha256(convert_to({key}, 'UTF8')) FOR 16), 'hex')::uuid"


OF_MEMORIES = f"""
    INSERT INTO memories_withdrawal (id, owner_id, cause, memory_id, version, since, created_at)
    SELECT {withdrawal_id("memory.id::text || cause || ended.version")}, owner_id, cause, memory.id, ended.version,
        since, least(since, now())
    FROM memories_memory memory, LATERAL (
        SELECT 'deleted', 0, deleted_at WHERE deleted_at < coalesce(expires_at, 'infinity')
        UNION ALL SELECT 'superseded', 0, valid_to
            WHERE valid_to IS NOT NULL AND EXISTS (SELECT FROM memories_message WHERE owner_id = memory.owner_id)
        UNION ALL SELECT 'expired', 0, expires_at WHERE expires_at IS NOT NULL
            AND EXISTS (SELECT FROM memories_source WHERE memory_id = memory.id AND message_id IS NOT NULL)
        UNION ALL SELECT 'corrected', old.number, new.created_at
            FROM memories_version old JOIN memories_version new
                ON new.memory_id = old.memory_id AND new.number = old.number + 1
            WHERE old.memory_id = memory.id AND old.content <> new.content
                AND lower(old.content) <> lower(memory.content)
    ) AS ended (cause, version, since)
    WHERE origin NOT IN ('summary', 'derived')
"""
# A source with no memory is what an emptied trash leaves.
OF_PASSAGES = f"""
    WITH said AS (
        SELECT DISTINCT message.id, message.owner_id, message.received_at, span.start, span."end"
        FROM memories_message message JOIN (
            SELECT message_id, start, "end" FROM memories_source WHERE memory_id IS NULL
            UNION SELECT message_id, start, "end" FROM memories_decision WHERE reason = 'off_record'
        ) span ON span.message_id = message.id
        WHERE message.role = 'user' AND span.start < span."end"
    ), opened AS (
        INSERT INTO memories_withdrawal (id, owner_id, cause, version, since, created_at)
        SELECT DISTINCT {withdrawal_id("id::text")}, owner_id, 'forgotten', 0, received_at, now() FROM said
    )
    INSERT INTO memories_hiddenpassage
        (id, owner_id, withdrawal_id, message_id, start, "end", kind, released, created_at)
    SELECT gen_random_uuid(), owner_id, {withdrawal_id("id::text")}, id, start, "end", 'said', false, now() FROM said
"""


class Migration(migrations.Migration):
    dependencies = [("memories", "0007_withdrawals")]
    operations = [migrations.RunSQL([OF_MEMORIES, OF_PASSAGES], migrations.RunSQL.noop)]
