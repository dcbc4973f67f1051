"""Indexes the names that speakers have given themselves in stored messages, as `indexed_message` does for new ones."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models.functions import Left

from memories.store.traits import hash64, own_name_term
from memories.text.own_names import READ, own_name


def post_own_names(apps: Apps, schema_editor: object) -> None:
    Entry, Posting, Block = (apps.get_model("memories", name) for name in ("Entry", "Posting", "Block"))
    said = Entry.objects.filter(message__role="user")
    for entry_id, audience_id, text in said.values_list("id", "audience_id", Left("message__text", READ)).iterator():
        if name := own_name(text):
            term = hash64(own_name_term(name))
            Posting.objects.get_or_create(term=term, entry_id=entry_id, audience_id=audience_id, count=1)
            Block.objects.filter(audience_id=audience_id).delete()


class Migration(migrations.Migration):
    dependencies = [("memories", "0017_dated_indexes")]
    operations = [migrations.RunPython(post_own_names, migrations.RunPython.noop)]
