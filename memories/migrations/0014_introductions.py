"""Flags the stored entries that give somebody or something a name, as `pack_traits` now does for new ones."""

from django.db import migrations

# The flag is bit 12 of the little-endian field at byte 36 of `traits`. A trigger deletes the blocks that this outdates.
FLAG = r"""
    UPDATE memories_entry SET traits = set_byte(traits, 37, get_byte(traits, 37) | 16)
    FROM memories_{kind} item
    WHERE item.id = {kind}_id AND length(item.{text}) <= 80
        AND item.{text} ~* '叫|名字|是我|我的.{{1,6}}是|\m(called|named|name is|is my|is our)\M'
"""


class Migration(migrations.Migration):
    dependencies = [("memories", "0013_passage_models")]

    operations = [
        migrations.RunSQL([FLAG.format(kind=kind, text=text)], migrations.RunSQL.noop)
        for kind, text in (("memory", "content"), ("message", "text"))
    ]
