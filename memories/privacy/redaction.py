"""Replacing a stretch of text in every copy: one person's at once, or the whole tenant's as a job."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db import transaction

from audit.actor import Actor
from audit.log import Log, audited
from memories.models import Memory, Message, Origin, Session, Source, Subject
from memories.models.privacy import SoughtText
from memories.models.withdrawal import HiddenPassage
from memories.privacy import ledger
from memories.privacy.copies import Copy, count_rows, find_copies, rewrite_copies
from memories.privacy.exports import withdraw_exports
from memories.privacy.inventory import Table
from memories.privacy.lineage import (
    all_ids,
    descendants,
    erased_so_far,
    remove_memories,
    remove_summaries,
    with_former_ids,
)
from memories.privacy.paraphrases import former_paraphrases, paraphrases
from memories.privacy.remnants import hide_paraphrases
from memories.privacy.restrictions import Person, lock_unheld, ref_of
from memories.privacy.signals import redacting
from memories.privacy.spans import Cut, Finder, finder_of
from memories.store.fields import check_json
from memories.store.policy import PersonalDataPolicy, findings_in
from memories.store.subjects import Name, find_subject, lock_subjects
from memories.text.personal_data import placeholder
from memories.visibility.rule import withdrawn
from tenants.encryption import encrypt
from tenants.errors import Invalid
from tenants.jobs import enqueue
from tenants.models import Job

MIN_LENGTH, MAX_LENGTH = 2, 10_000
SUBJECTS_AT_A_TIME = 100
MAX_EXCERPTS = 200
AROUND = 60


@dataclass(frozen=True)
class Excerpt:
    """A copy's first occurrence, with the words around it."""

    kind: str
    row_id: Any
    before: str
    match: str
    after: str


@dataclass(frozen=True)
class Redaction:
    """`counts` gives the rows by kind. Only a preview has `excerpts`. `doubtful` may say it in other words."""

    counts: dict[str, int]
    occurrences: int
    excerpts: Sequence[Excerpt] = ()
    doubtful: Sequence[HiddenPassage] = ()

    @classmethod
    def of(cls, copies: Sequence[Copy], excerpts: Sequence[Excerpt] = ()) -> "Redaction":
        """Call it before the copies are rewritten."""
        erased = len(paraphrases(copies))
        counts = count_rows(copies) | ({"reworded_memories": erased} if erased else {})
        return cls(counts, sum(len(hit.cuts) for copy in copies for hit in copy.hits), excerpts)


def _checked_finder(text: str) -> Finder:
    if not MIN_LENGTH <= len(text.strip()) <= MAX_LENGTH:
        raise Invalid(f"text: must have {MIN_LENGTH} to {MAX_LENGTH:,} characters.")
    check_json(text, "text")
    return finder_of(text)


def policy_finder(kinds: Sequence[str]) -> Finder:
    def find(text: str, label: str) -> list[Cut]:
        return [Cut(one.start, one.end, placeholder(one.kind)) for one in findings_in(text, tuple(kinds), label)]

    return find


def preview_redaction(person: Person | None, text: str) -> Redaction:
    """What `redact` would change, or with no person what `redact_everywhere` would."""
    find = _checked_finder(text)
    if person is None:
        copies = [copy for subject_ids in subject_pages() for copy in find_copies(subject_ids, find)]
    else:
        subject = find_subject(ref_of(person))
        copies = list(find_copies([subject.id], find)) if subject else []
    return Redaction.of(copies, [_excerpt(copy) for copy in copies[:MAX_EXCERPTS]])


def _excerpt(copy: Copy) -> Excerpt:
    text, cut = copy.hits[0].text, copy.hits[0].cuts[0]
    before, after = text[max(0, cut.start - AROUND) : cut.start], text[cut.end : cut.end + AROUND]
    return Excerpt(copy.model.inventory.kind, copy.row_id, before, text[cut.start : cut.end], after)


def redact(actor: Actor, person: Person, text: str) -> Redaction:
    find = _checked_finder(text)
    _announce(person, text)
    subject = find_subject(ref_of(person))
    if subject is None:
        return Redaction({}, 0)
    with audited(actor) as log:
        lock_unheld([subject.id])
        copies = list(find_copies([subject.id], find))
        done = Redaction.of(copies)
        if copies:
            places = places_of(copies)
            replace_copies(log, copies, find)
            ledger.record("redaction", subjects=with_former_ids(subject), places=places, erased=erased_so_far(log))
        else:
            # An export can be older than the last copy's deletion.
            withdraw_exports([subject.id])
    return replace(done, doubtful=hide_paraphrases(actor, subject.id, text, copies))


def _announce(person: Person, text: str) -> None:
    """An import may hold the text, even for a person of whom nothing is stored yet."""
    with transaction.atomic():
        owner, subject = ref_of(person), find_subject(ref_of(person))
        if subject:
            lock_unheld([subject.id])
            owner = Name(subject.kind, subject.external_id or "")
        if isinstance(owner, Name):
            redacting.send(Redaction, owner=owner, text=text)


def redact_everywhere(actor: Actor, text: str) -> Job:
    _checked_finder(text)
    with audited(actor) as log:
        redacting.send(Redaction, owner=None, text=text)
        sought = SoughtText.objects.create(encrypted=encrypt(text))
        job = enqueue("redact_everywhere", {"sought_id": sought.id}, actor=actor)
        log.add("redaction.started", job.id)
    return job


def apply_policy(actor: Actor) -> Job:
    """Mask, in what is already stored, every kind of personal data that the tenant now masks or rejects."""
    kinds = PersonalDataPolicy.current().kinds("mask", "reject")
    with audited(actor) as log:
        job = enqueue("apply_policy", {"kinds": kinds}, actor=actor)
        log.add("redaction.started", job.id, kinds=kinds)
    return job


def subject_pages(after: UUID | str | None = None) -> Iterator[list[UUID]]:
    subjects = Subject.objects.filter(erased_at=None).order_by("id").values_list("id", flat=True)
    while page := list((subjects.filter(id__gt=after) if after else subjects)[:SUBJECTS_AT_A_TIME]):
        yield page
        after = page[-1]


def redact_page(job: Job, subject_ids: Collection[UUID], find: Finder) -> Counter[str]:
    """Redact for these subjects, one transaction each. Those under a legal hold are counted as `held`, and left."""
    counts = Counter[str]()
    for owner_id in sorted({copy.owner_id for copy in find_copies(subject_ids, find)}):
        with audited(Actor(job.actor_kind, job.actor_id)) as log:  # type: ignore[arg-type]
            owner = lock_subjects([owner_id]).get(owner_id)
            if owner and owner.hold:
                counts["held"] += 1
            elif owner and (copies := list(find_copies([owner_id], find))):
                counts.update(Redaction.of(copies).counts)
                _redact_for_job(log, job, owner, copies, find)
    return counts


def _redact_for_job(log: Log, job: Job, owner: Subject, copies: Sequence[Copy], find: Finder) -> None:
    if "kinds" in job.args:
        kind, details = "policy", {"subjects": with_former_ids(owner), "kinds": job.args["kinds"]}
    else:
        kind, details = "redaction", {"subjects": None, "request": job.id, "places": places_of(copies)}
    replace_copies(log, copies, find)
    ledger.record(kind, **details, erased=erased_so_far(log))


def replace_copies(log: Log, copies: Sequence[Copy], find: Finder) -> None:
    """With their owners locked. Summaries and reflections may put the text in other words, so they are made anew."""
    reworded, former = paraphrases(copies), former_paraphrases(copies)
    rewrite_copies(log, [*copies, *(copy for own in former.values() for copy in own)], find)
    # Left behind, these would keep the rest of their passages out of recall.
    Source.objects.filter(memory__in=reworded).exclude(withdrawn()).delete()
    changed = [copy.row_id for copy in copies if copy.model is Memory and copy.field == "content"]
    derived = Memory.objects.filter(id__in=descendants([*changed, *former]), origin=Origin.DERIVED)
    remove_memories(log, reworded | set(derived.values_list("id", flat=True)))
    message_ids = [copy.row_id for copy in copies if copy.model is Message and copy.field == "text"]
    remove_summaries(log, set(Message.objects.filter(id__in=message_ids).values_list("session_id", flat=True)))
    owner_ids = {copy.owner_id for copy in copies}
    withdraw_exports(owner_ids)
    for owner_id in sorted(owner_ids):
        own = [copy for copy in copies if copy.owner_id == owner_id]
        log.add("user.redacted", owner_id, owner_id, rows=count_rows(own))


def version_fields(model: Table) -> list[str]:
    """The columns that move whenever a row's text does. A table with none is written once."""
    return [field.name for field in model._meta.fields if field.name.endswith(("version", "updated_at"))]


def places_of(copies: Sequence[Copy]) -> list[dict[str, Any]]:
    """Where each copy's first occurrence is, for the ledger. Call it before the copies are rewritten."""
    versions: dict[tuple[Table, Any], list[str]] = {}
    for model in {copy.model for copy in copies}:
        rows = model._base_manager.filter(pk__in=[copy.row_id for copy in copies if copy.model is model])
        versions |= {(model, pk): list(map(str, rest)) for pk, *rest in rows.values_list("pk", *version_fields(model))}
    sessions = all_ids(Session, {copy.row_id for copy in copies if copy.model is Session})
    return [
        {
            "table": copy.model.inventory.kind,
            "row": copy.row_id,
            "merged": sessions[copy.row_id][1:] if copy.model is Session else [],
            "field": copy.field,
            "version": versions.get((copy.model, copy.row_id)),
            "leaf": copy.hits[0].leaf,
            "length": len(copy.hits[0].text),
            "start": copy.hits[0].cuts[0].start,
            "end": copy.hits[0].cuts[0].end,
        }
        for copy in copies
    ]
