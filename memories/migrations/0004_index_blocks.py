"""Packed copies of the index's entries, and the triggers that keep a copy from outliving what it was made of."""

import django.db.models.deletion
from django.db import migrations, models

COPIED = "{0}.audience_id, {0}.current_until, {0}.traits, {0}.text_key, {0}.terms_key"

STATEMENTS = [
    "ALTER TABLE memories_block SET UNLOGGED",
    "ALTER TABLE memories_block "
    + ", ".join(f"ALTER {column} SET STORAGE EXTERNAL" for column in ("ids", "traits", "sketches", "words", "vectors")),
    # Writers share this lock and a packer takes it alone, so no block is made while a change to it is uncommitted.
    # Audiences share 64 locks, which bounds how many one transaction can hold.
    """
    CREATE FUNCTION memories_block_lock(audience uuid) RETURNS bigint LANGUAGE sql STABLE
    RETURN ('memories_block'::regclass::oid::bigint << 32) + (get_byte(uuid_send(audience), 15) & 63)
    """,
    """
    CREATE FUNCTION memories_drop_block(audience uuid, owner uuid, entry bigint) RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM pg_advisory_xact_lock_shared(memories_block_lock(audience));
        IF EXISTS (SELECT FROM memories_block WHERE audience_id = audience AND last_id >= entry AND first_id <= entry)
        THEN
            -- One owner's writers take turns already. Those of a shared audience could cross over two blocks.
            IF audience <> owner THEN
                PERFORM pg_advisory_xact_lock('memories_block'::regclass::oid::bigint);
            END IF;
            DELETE FROM memories_block WHERE audience_id = audience AND last_id >= entry AND first_id <= entry;
        END IF;
    END $$
    """,
    """
    CREATE FUNCTION memories_entry_changed() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
    BEGIN
        IF TG_OP <> 'INSERT' THEN
            PERFORM memories_drop_block(OLD.audience_id, OLD.owner_id, OLD.id);
        END IF;
        IF TG_OP = 'INSERT' OR NEW.audience_id <> OLD.audience_id THEN
            PERFORM memories_drop_block(NEW.audience_id, NEW.owner_id, NEW.id);
        END IF;
        RETURN NULL;
    END $$
    """,
    """
    CREATE TRIGGER came_or_went AFTER INSERT OR DELETE ON memories_entry
    FOR EACH ROW EXECUTE FUNCTION memories_entry_changed()
    """,
    # New vectors of the same text leave a block true for its own model.
    f"""
    CREATE TRIGGER changed AFTER UPDATE ON memories_entry FOR EACH ROW
    WHEN (({COPIED.format("OLD")}) IS DISTINCT FROM ({COPIED.format("NEW")}))
    EXECUTE FUNCTION memories_entry_changed()
    """,
]
UNDO = ["DROP FUNCTION memories_entry_changed, memories_drop_block, memories_block_lock CASCADE"]


class Migration(migrations.Migration):
    dependencies = [("memories", "0003_memory_filters")]

    operations = [
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(models.F("audience"), models.F("id") + 0, name="entry_by_audience"),
        ),
        migrations.AlterField(
            model_name="entry",
            name="audience",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memories.subject",
            ),
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("audience_id", models.UUIDField()),
                ("first_id", models.BigIntegerField()),
                ("last_id", models.BigIntegerField()),
                ("model_key", models.BigIntegerField()),
                ("ends_at", models.DateTimeField()),
                ("ids", models.BinaryField()),
                ("traits", models.BinaryField()),
                ("sketches", models.BinaryField()),
                ("words", models.BinaryField(null=True)),
                ("vectors", models.BinaryField(null=True)),
            ],
        ),
        migrations.AddIndex(
            model_name="block",
            index=models.Index(fields=["audience_id", "last_id"], name="block_by_range"),
        ),
        migrations.RunSQL(STATEMENTS, UNDO),
    ]
