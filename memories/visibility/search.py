"""Searches messages for the echoes of one withdrawn statement. It reads and may embed; it writes nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from memories.models import Message, Source, Status
from memories.models.passage import Passage
from memories.text.folding import fold
from memories.text.key_words import key_words
from memories.text.sentences import Span
from memories.text.small_talk import without_small_talk
from memories.visibility import background, nearby
from memories.visibility.allusions import Allusions
from memories.visibility.clues import MAX_SKETCHES, READ_CHARACTERS, Clues, hashed, turn_key
from memories.visibility.echoes import BY_CHANCE, Echo, Matcher, Sentence, Tie, read_sentences
from memories.visibility.meaning import Meaning
from memories.visibility.rule import blanked, taken_back

# Of the messages that only share words with the statement, this many are also compared by meaning.
COMPARED_BY_MEANING = 100
STAYING_CHARACTERS = 4000
# So much of what the user wrote is compared clause by clause, though it has none of the statement's words.
EMBEDDED_CHARACTERS = 4000


@dataclass
class Statement:
    """`texts` are its wordings, `said` where it was said, and `requests` the messages that asked to forget it."""

    owner_id: UUID
    texts: list[str]
    said: list[Passage] = field(default_factory=list)
    requests: list[UUID] = field(default_factory=list)
    memory_id: UUID | None = None
    shared: bool = False
    # What took its place.
    later: str = ""
    lapsed: bool = False
    began: datetime = field(default_factory=timezone.now)
    ended: datetime = field(default_factory=timezone.now)

    def as_one(self) -> str:
        """Each wording once, unless another holds it."""
        texts = list(dict.fromkeys(text.strip(" .。") for text in self.texts[:MAX_SKETCHES]))
        return " ".join(
            text for text in texts if not any(text != other and fold(text) in fold(other) for other in texts)
        )


class Found(NamedTuple):
    message: Message
    echo: Echo


class Reader:
    """Reads each message once, however many statements it is compared with."""

    def __init__(self) -> None:
        self.meaning = Meaning()
        self._sentences: dict[tuple[UUID, str], list[Sentence]] = {}

    def sentences(self, message: Message) -> list[Sentence]:
        if (key := (message.id, message.text)) not in self._sentences:
            self._sentences[key] = read_sentences(message.text)
        return self._sentences[key]


def clues_of(statement: Statement, reader: Reader) -> Clues:
    turns = [] if statement.lapsed else _turn_keys({passage.message_id for passage in statement.said})
    owner_id, names = statement.owner_id, background.speakers(statement.owner_id)
    texts = [without_small_talk(text[:READ_CHARACTERS], names) for text in statement.texts[:MAX_SKETCHES]]
    clues = Clues.of(texts, reader.meaning, statement.later, turns)
    if statement.lapsed:
        return replace(
            clues, everyday=sorted(hashed(background.words_still_held(owner_id, texts, statement.memory_id)))
        )
    clues = replace(clues, everyday=sorted(hashed(background.everyday_words(owner_id, texts, reader.meaning))))
    return replace(clues, raised=_raised(statement, clues, reader)) if clues.sketches else clues


def _raised(statement: Statement, clues: Clues, reader: Reader) -> float:
    """The longer a history, the more of it is like any statement by chance. Other sessions show how much."""
    told_in = Message.objects.filter(id__in=[passage.message_id for passage in statement.said]).values("session")
    elsewhere = ~Q(role="user") & ~Q(session__in=told_in)
    if not Message.objects.filter(elsewhere, owner=statement.owner_id)[BY_CHANCE:].exists():
        return 0
    nearest = _load(nearby.by_meaning(statement.owner_id, statement.texts[0]), elsewhere)
    return Matcher(clues, reader.meaning).raised_among([reader.sentences(message) for message in nearest])


def search_stored(statement: Statement, clues: Clues, reader: Reader) -> list[Found]:
    """Its echoes in all that is stored."""
    if not clues.statements:
        return []
    said_in = {passage.message_id for passage in statement.said}
    reader_id = None if statement.shared else statement.owner_id
    served = nearby.served_into(statement.memory_id, said_in, statement.began, reader_id)
    worded = nearby.by_words([statement.owner_id], statement.texts)
    closest = {*said_in, *worded[:COMPARED_BY_MEANING]}
    nearest = [] if statement.lapsed else nearby.by_meaning(statement.owner_id, statement.texts[0])
    closest.update(nearest)
    search = Search(statement, clues, reader, served, by_words_alone=set(worded) - closest)
    own = [] if statement.lapsed else _load({*worded, *closest}, Q(role="user"))
    found = search.in_users_words(own, near=_within_reason([*said_in, *nearest], own))
    return found + search.in_replies(_load({*worded, *closest, *nearby.following(search.knew)}, ~Q(role="user")))


class Search:
    """What it finds in the user's words counts as said, so look there before looking in the replies."""

    def __init__(
        self,
        statement: Statement,
        clues: Clues,
        reader: Reader,
        served: Sequence[nearby.Place],
        by_words_alone: Collection[UUID] = (),
        judged: bool = True,
    ) -> None:
        self.statement, self.reader, self.by_words_alone = statement, reader, by_words_alone
        allusions = Allusions(statement.as_one(), statement.later) if judged else None
        self.matcher = Matcher(clues, reader.meaning, lapsed=statement.lapsed, allusions=allusions)
        self._wording = Matcher(replace(clues, sketches=[]), reader.meaning, lapsed=statement.lapsed)
        self.said: dict[UUID, list[Span]] = defaultdict(list)
        for message_id, start, end in statement.said:
            self.said[message_id].append(Span(start, end))
        carriers = Message.objects.filter(id__in=[*self.said, *statement.requests]).order_by("-created_at")
        self.knew: list[nearby.Place] = [*carriers.values_list("session", "position"), *served]

    def in_users_words(
        self, messages: Iterable[Message], near: Collection[UUID], replayed: Collection[UUID] = ()
    ) -> list[Found]:
        """What the user says after the withdrawal is stated afresh, and what another memory rests on is that one's."""
        messages = [one for one in messages if one.id in replayed or one.created_at <= self.statement.ended]
        supported = _supporting([one.id for one in messages if one.id not in replayed], self.statement.memory_id)
        found = [
            Found(message, echo)
            for message in messages
            if message.owner_id == self.statement.owner_id
            for echo in self._matcher_for(message).in_own_words(self.reader.sentences(message), near=message.id in near)
            if not echo.span.overlaps([*_saying(supported[message.id], echo, message), *self.said.get(message.id, ())])
        ]
        return self._as_said(found)

    def in_checks(self, messages: Iterable[Message]) -> list[Found]:
        found = [Found(one, echo) for one in messages for echo in self.matcher.in_checks(self.reader.sentences(one))]
        return self._as_said(found)

    def _as_said(self, found: list[Found]) -> list[Found]:
        for message, echo in found:
            self.said[message.id].append(echo.span)
            self.knew.append((message.session_id, message.position))
        return found

    def in_replies(self, messages: Sequence[Message]) -> list[Found]:
        prompts = self._what_stays({*self.said, *(message.prompt_id for message in messages)})  # type: ignore[attr-defined]
        beside = "\n".join(prompts.get(message_id, "") for message_id in self.said)[:STAYING_CHARACTERS]
        found: list[Found] = []
        ties = {message: self._tie(message, message.prompt_id) for message in messages}  # type: ignore[attr-defined]
        # The judge can't read them all, so the likeliest go first.
        for message, tie in sorted(ties.items(), key=lambda pair: (-pair[1], pair[0].created_at, pair[0].position)):
            prompt_id = message.prompt_id  # type: ignore[attr-defined]
            prompt, later = prompts.get(prompt_id, ""), message.created_at >= self.statement.ended
            if later and not self.statement.later and self.matcher.clues.are_all_in(prompt):
                continue
            staying = beside if self.statement.lapsed and later else f"{prompt}\n{beside}"
            echoes = self._matcher_for(message).in_reply(self.reader.sentences(message), tie, staying, later=later)
            found += (Found(message, echo) for echo in echoes)
        return found

    def _tie(self, message: Message, prompt_id: UUID | None) -> Tie:
        if prompt_id in self.said and message.role == "assistant":
            return Tie.REPLY
        knew = any(
            session == message.session_id and 0 <= message.position - at <= nearby.FOLLOWING
            for session, at in self.knew
        )
        return Tie.KNEW if knew else Tie.NONE

    def _matcher_for(self, message: Message) -> Matcher:
        return self._wording if message.id in self.by_words_alone else self.matcher

    def _what_stays(self, message_ids: set[UUID]) -> dict[UUID, str]:
        texts = dict(Message.objects.filter(id__in=message_ids, role="user").values_list("id", "text"))
        hidden = taken_back(texts)
        return {
            message_id: blanked(text, [*hidden.get(message_id, ()), *self.said.get(message_id, ())])[
                :STAYING_CHARACTERS
            ]
            for message_id, text in texts.items()
        }


def _within_reason(likeliest: Sequence[UUID], messages: Sequence[Message]) -> set[UUID]:
    """The first of them, as far as `EMBEDDED_CHARACTERS` go."""
    sizes = {message.id: len(message.text) for message in messages}
    ordered = [message_id for message_id in dict.fromkeys(likeliest) if message_id in sizes]
    before = accumulate((min(sizes[one], EMBEDDED_CHARACTERS // 4) for one in ordered), initial=0)
    return {one for one, used in zip(ordered, before, strict=False) if used < EMBEDDED_CHARACTERS}


def _load(message_ids: Collection[UUID], which: Q) -> list[Message]:
    return list(nearby.with_prompts(Message.objects.filter(which, id__in=message_ids)))


def _supporting(message_ids: Collection[UUID], but: UUID | None) -> dict[UUID, list[tuple[Span, str]]]:
    sources = Source.objects.filter(
        message__in=message_ids, memory__status=Status.ACTIVE, corrected=False, end__gt=F("start")
    )
    spans = defaultdict(list)
    for message_id, start, end, text in sources.exclude(memory=but).values_list(
        "message", "start", "end", "memory__content"
    ):
        spans[message_id].append((Span(start, end), text))
    return spans


def _saying(supporting: Iterable[tuple[Span, str]], echo: Echo, message: Message) -> list[Span]:
    """A memory may cite more than it says. The statement's very words are its own only if it has some of them."""
    words = key_words(echo.span.of(message.text))
    return [span for span, text in supporting if not echo.certain or words & key_words(text)]


def _turn_keys(message_ids: Collection[UUID]) -> Iterator[int]:
    for message in Message.objects.filter(id__in=message_ids, role="user").only("session", "position")[:20]:
        yield from (key for key, _ in neighbouring_keys(message.session_id, message.position, message.position))


def neighbouring_keys(session_id: UUID, first: int, last: int) -> Iterator[tuple[int, list[UUID]]]:
    """A key for each run of turns that touches these positions and is too long to recur by chance, with its ids."""
    near = Message.objects.filter(session=session_id, position__range=(first - 2, last + 2))
    turns = list(near.order_by("position").values_list("position", "id", "text"))
    for size in (2, 3):
        for start in range(len(turns) - size + 1):
            positions, ids, texts = zip(*turns[start : start + size], strict=True)
            long_enough = size == 3 or min(len(text.encode()) for text in texts) >= 16
            if long_enough and positions[0] <= last and first <= positions[-1]:
                yield turn_key(*texts), list(ids)
