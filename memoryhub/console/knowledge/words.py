"""Plain words for the codes of upkeep, topics and the entity graph."""

from django.utils.translation import gettext_lazy as _

STEPS = {
    "expire": _("Expired"),
    "fade": _("Faded"),
    "cap": _("Over the cap"),
    "merge": _("Duplicates merged"),
    "distil": _("Distilled"),
    "reflect": _("Reflected"),
}
FATES = {
    "expire": _("Would go to the trash"),
    "fade": _("Would fade"),
    "cap": _("Would be over the cap"),
    "distil": _("Could be distilled"),
}
TOPICS = {
    "health": _("Health"),
    "communication": _("How to talk to them"),
    "family": _("Family and friends"),
    "identity": _("Who they are"),
    "food": _("Food and drink"),
    "work": _("Work"),
    "learning": _("Learning"),
    "home": _("Home life"),
    "travel": _("Travel"),
    "interests": _("Interests"),
    "technology": _("Technology"),
    "money": _("Money"),
    "other": _("Other topics"),
}
KINDS = {
    "person": _("Individual"),
    "organisation": _("Organisation"),
    "project": _("Project"),
    "place": _("Place"),
    "thing": _("Thing"),
}
PREDICATES = {
    "advises": _("advises"),
    "child_of": _("child of"),
    "customer_of": _("customer of"),
    "depends_on": _("depends on"),
    "founded": _("founded"),
    "friend_of": _("friend of"),
    "knows": _("knows"),
    "leads": _("leads"),
    "lives_in": _("lives in"),
    "located_in": _("located in"),
    "manages": _("manages"),
    "owns": _("owns"),
    "parent_of": _("parent of"),
    "part_of": _("part of"),
    "partner_of": _("partner of"),
    "pet_of": _("pet of"),
    "relative_of": _("relative of"),
    "sibling_of": _("sibling of"),
    "studied_at": _("studied at"),
    "supplies": _("supplies"),
    "uses": _("uses"),
    "works_at": _("works at"),
    "works_on": _("works on"),
    "works_with": _("works with"),
}
