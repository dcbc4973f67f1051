"""One module for each part of the console. Its `urlpatterns` go under /console/SLUG/, its `navigation` in the menus."""

from memoryhub.console.pages import (
    audit,
    bulk,
    corrections,
    documents,
    entities,
    hidden,
    imports,
    jobs,
    keys,
    members,
    memories,
    memory,
    overview,
    people,
    playground,
    policies,
    privacy,
    redaction,
    reveal,
    review,
    secret,
    skills,
    teams,
    upkeep,
    webhooks,
)

MODULES = (
    *(audit, bulk, corrections, entities, hidden, imports, jobs, keys, members, memories, memory, overview, people),
    *(documents, playground, policies, privacy, redaction, reveal, review, secret, skills, teams, upkeep, webhooks),
)
urlpatterns = [pattern for module in MODULES for pattern in module.urlpatterns]
navigation = [entry for module in MODULES for entry in getattr(module, "navigation", ())]
