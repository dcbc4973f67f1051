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
    profile,
    redaction,
    reveal,
    review,
    secret,
    shaping,
    skills,
    teams,
    upkeep,
    webhooks,
)

MODULES = (
    *(audit, bulk, corrections, entities, hidden, imports, jobs, keys, members, memories, memory, overview, people),
    *(documents, playground, policies, privacy, redaction, reveal, review, secret, skills, teams, upkeep, webhooks),
    *(profile, shaping),
)
urlpatterns = [pattern for module in MODULES for pattern in module.urlpatterns]
