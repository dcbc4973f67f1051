from collections import Counter
from dataclasses import replace

from audit.inventory import Inventory
from memories.models import Memory
from memories.privacy.inventory import erasure_order, personal_tables, rows_of, tables


def unclassified():
    """Every table or field that erasure and export could overlook."""
    for model in tables():
        inventory = getattr(model, "inventory", None)
        if not isinstance(inventory, Inventory):
            yield f"{model._meta.label} has no inventory"
            continue
        classed = Counter((*inventory.text, *inventory.personal, *inventory.derived, *inventory.plain))
        fields = Counter(field.name for field in (*model._meta.concrete_fields, *model._meta.many_to_many))
        yield from (f"{model._meta.label}.{name} is not classed" for name in fields - classed)
        yield from (f"{model._meta.label}.{name} is classed twice, or is no field" for name in classed - fields)
        if (inventory.text or inventory.personal) and not inventory.person:
            yield f"{model._meta.label} holds personal data and does not say whose"


def test_every_field_of_every_model_is_classed():
    assert list(unclassified()) == []


def test_a_field_that_nobody_classed_is_reported(monkeypatch):
    monkeypatch.setattr(Memory, "inventory", replace(Memory.inventory, text=Memory.inventory.text[1:]))
    assert list(unclassified()) == ["memories.Memory.content is not classed"]


def test_each_kind_names_one_table():
    kinds = [model.inventory.kind for model in tables()]
    assert len(kinds) == len(set(kinds))


def test_every_personal_table_can_find_a_subjects_rows(in_acme):
    assert [rows_of(model, [in_acme.id]).count() for model in personal_tables()] == [0] * len(personal_tables())


def test_children_are_erased_before_their_parents():
    order = [model.inventory.kind for model in erasure_order()]
    assert order.index("index_entries") < order.index("messages") < order.index("sessions")
    assert order.index("sources") < order.index("memories")
