"""Flags the stored entries that say "you" more often than "I", as `pack_traits` now does for new ones."""

from django.db import migrations

# The flag is bit 13 of the little-endian field at byte 36 of `traits`. A trigger deletes the blocks that this outdates.
FLAG = r"""
    UPDATE memories_entry SET traits = set_byte(traits, 37, get_byte(traits, 37) | 32)
    FROM memories_{kind} item
    WHERE item.id = {kind}_id
        AND (SELECT count(*) FROM regexp_matches(left(item.{text}, 4000), '\m(?:you|your|u|ur)\M|[你您]', 'gi'))
            > (SELECT count(*) FROM regexp_matches(left(item.{text}, 4000), '\m(?:i|my|me|we|our)\M|我', 'gi'))
"""


class Migration(migrations.Migration):
    dependencies = [("memories", "0018_own_names")]

    operations = [
        migrations.RunSQL([FLAG.format(kind=kind, text=text)], migrations.RunSQL.noop)
        for kind, text in (("memory", "content"), ("message", "text"))
    ]
