"""Plays `story.yaml` into a tenant through the functions that the API calls. Extraction finds what it finds."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import yaml
from django.utils import timezone

from audit.actor import COMMAND
from memories.conversations.compaction import compact_session
from memories.conversations.context import ContextRequest, build_context
from memories.conversations.messages import NewMessage, add_messages
from memories.conversations.state import write_state
from memories.models import AccessScope
from memories.privacy import erase_person
from memories.recall import RELEVANT, RecallQuery, flush_recalls, recall
from memories.store import subjects
from memories.store.access import Caller
from memories.store.create import create_memory
from memories.store.drafts import Draft
from memories.store.edit import edit_memory
from memories.store.feedback import give_feedback
from memories.store.keys import issue_key
from memories.store.lifecycle import archive_memories
from memories.store.reviews import flag_contradiction
from memoryhub.console.lookups import people
from tenants.errors import Conflict
from tenants.jobs.worker import run_here
from tenants.models import Job, Scope

Entry = dict[str, Any]
STAFF = Caller(COMMAND)


def play_story() -> bool:
    """Fill the empty tenant in scope. False if it has the story already."""
    story = yaml.safe_load(Path(__file__).with_name("story.yaml").read_text(encoding="utf-8"))
    if subjects.find_subject(subjects.user(story["people"][0]["user_id"])):
        return False
    if people().exists():
        raise Conflict("This tenant holds data, and the story's shared memories would reach its users. Name a new one.")
    agents = {name: _agent(name) for name in sorted({person["agent_id"] for person in story["people"]})}
    for fields in story["shared"]:
        agent = subjects.agent(fields.pop("agent_id"))
        create_memory(STAFF, Draft(owner=agent, agent=agent, access_scope=AccessScope.GLOBAL, **fields))
    for person in story["people"]:
        _play_person(agents[person["agent_id"]], person)
    flush_recalls()
    return True


def _agent(name: str) -> Caller:
    """The key's secret is thrown away: it is there to give the agent's calls a name."""
    return Caller.of_key(issue_key(COMMAND, [Scope.READ, Scope.WRITE], name=name)[0])


def _play_person(agent: Caller, person: Entry) -> None:
    ids = {"user_id": person["user_id"], "agent_id": person["agent_id"]}
    for conversation in person["conversations"]:
        _talk(agent, ids, conversation)
    for memory in person.get("memories", []):
        _write(agent, ids, memory)
    for question in person.get("questions", []):
        recall(agent, RecallQuery(question, min_score=RELEVANT, **ids))
        build_context(agent, ContextRequest(query=question, **ids))
    if person.get("erased"):
        erasure = erase_person(COMMAND, subjects.user(person["user_id"]), reference="TICKET-1042")
        if erasure.job_id:
            run_here(Job.objects.get(id=erasure.job_id))


def _talk(agent: Caller, ids: Entry, conversation: Entry) -> None:
    began = timezone.now() - timedelta(days=conversation["days_ago"], hours=conversation["days_ago"] % 5)
    messages = [
        NewMessage({"role": ("user", "assistant")[turn % 2], "content": line}, began + timedelta(minutes=turn))
        for turn, line in enumerate(conversation["lines"])
    ]
    added = add_messages(agent, session_id=conversation["session_id"], messages=messages, **ids)
    run_here(added.job)
    if "state" in conversation:
        write_state(agent, session_id=conversation["session_id"], state=conversation["state"], **ids)
    run_here(compact_session(agent.actor, added.session))


def _write(agent: Caller, ids: Entry, fields: Entry) -> None:
    correction, wrong, archived = (fields.pop(name, None) for name in ("correction", "wrong", "archived"))
    disputed_by, party = fields.pop("disputed_by", None), agent.party(**ids)
    memory = create_memory(agent, Draft(owner=party.owner, agent=party.agent, **fields)).memory
    if correction:
        edit_memory(STAFF, memory.id, {"content": correction["content"]}, correction["reason"])
    if disputed_by:
        later = create_memory(agent, Draft(owner=party.owner, agent=party.agent, **fields | {"content": disputed_by}))
        flag_contradiction(STAFF, later.memory.id, memory.id)
    if wrong:
        give_feedback(agent, memory.id, "wrong")
    if archived:
        archive_memories(STAFF, [memory.id])
