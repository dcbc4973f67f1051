"""How a later statement bears on an earlier one by the same speaker. In doubt, both are left standing."""

import re
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum

from memories.conversations.extraction.claims import Claim, Clause, Phrase, phrases
from memories.conversations.extraction.contrast import contrasts
from memories.conversations.extraction.cues import is_chinese, meanings
from memories.conversations.extraction.values import Value, find_values
from memories.text.patterns import cue
from memories.text.sentences import Span

# With no word of change, two statements this far apart are taken as a change in the world, and closer ones as a clash.
TIME_TO_CHANGE = timedelta(days=1)

# "The database is down" and "my boss is a pain" describe the thing; they do not say which it is.
_STATE = cue("""
    an?(?= )|on|in|at|off|down|up|very|really|too|so|being|getting|[a-z]+(?:ed|ing)
    slow|broken|wrong|fine|ready|great|full
    个|一[个名位]|很|太|挺|.*[人的]$
""")
_PLACE = re.compile(
    r"(?:(?:is|be)(?: now)?(?: held)? (?:in|at)|moved to) (?:the )?(?P<place>[A-Z][\w ]{1,40}?)(?: now)?\W*$"
)
_PURPOSE = re.compile(" for |^(?!我们?(?:现在|平时|一直)?改?在?用).{2,}用")


class Bearing(Enum):
    REPLACES = "replaces"
    UNCLEAR = "unclear"


@dataclass(frozen=True, slots=True)
class Conflict:
    bearing: Bearing
    earlier: Clause
    later: Clause
    # Where the two clauses hold the values that differ, if the later one only makes sense in the earlier one's words.
    swap: tuple[Span, Span] | None = None
    # The later statement does not name its subject in full, so it can be about one earlier statement at most.
    vague: bool = False


@dataclass(frozen=True, slots=True)
class _Pair:
    old: Clause
    new: Clause
    marked: bool
    rejected: str
    apart: bool
    adjacent: bool

    @property
    def signalled(self) -> bool:
        return self.marked or bool(self.rejected) or self.new.changed or (self.old.order and self.new.order)

    def conflict(self, swap: tuple[Span, Span] | None = None, *, vague: bool = False) -> Conflict:
        could_change = self.apart and not meanings.FIXED.search(self.old.text) and not self.old.allergic
        bearing = Bearing.REPLACES if self.signalled or could_change else Bearing.UNCLEAR
        return Conflict(bearing, self.old, self.new, swap, vague)


def compare(earlier: Claim, later: Claim, gap: timedelta, *, adjacent: bool = False) -> Conflict | None:
    """The conflict between two statements, or None if both can hold. `adjacent`: said in one stretch of talk."""
    correction = later.correction
    for new in later.clauses:
        for old in earlier.clauses:
            pair = _Pair(old, new, correction.marked, correction.rejected, gap >= TIME_TO_CHANGE, adjacent)
            if conflict := _between(pair):
                return conflict
    return None


def _between(pair: _Pair) -> Conflict | None:
    if pair.old.who != pair.new.who and (pair.new.frame or not pair.adjacent):
        return None
    if pair.rejected and (conflict := _named_as_wrong(pair)):
        return conflict
    if pair.old.narrative and not pair.marked:
        return None
    if pair.old.negated != pair.new.negated or pair.old.allergic != pair.new.allergic:
        return _opposite(pair)
    if pair.new.added or pair.old.negated:
        return None
    rules = (_same_slot, _other_value, _other_filler, _other_place, _other_of_a_sort, _in_contrast)
    return next(filter(None, (rule(pair) for rule in rules)), None)


def _named_as_wrong(pair: _Pair) -> Conflict | None:
    """The speaker named the old value: "100, not 80", "switched from tea to coffee"."""
    old, new = pair.old, pair.new
    if old.negated:
        return None
    for wrong in find_values(pair.rejected):
        held = next((value for value in old.values if _same_figure(value, old.text, wrong, pair.rejected)), None)
        right = next((value for value in reversed(new.values) if _could_replace(value, wrong)), None)
        frame = new.frame - set(_words(phrases(pair.rejected)))
        if held and right and (_nested(frame, old.frame) or (pair.adjacent and not _rivals(frame, old.frame))):
            return pair.conflict(None if old.frame <= frame else (held.span, right.span), vague=True)
    wrong_words = phrases(pair.rejected)
    if find_values(pair.rejected) or not wrong_words or not all(_ends_a_phrase(words, old) for words in wrong_words):
        return None
    rest, new_words = set(_words(old.topic)) - set(_words(wrong_words)), set(_words(new.topic))
    start = old.text.rfind(pair.rejected)
    elliptical = len(new.topic) == 1 and not new.stances and not new.slots and not rest & new_words
    if elliptical and rest and pair.adjacent and start >= 0 and (answer := _bare_answer(new)):
        return pair.conflict((Span(start, start + len(pair.rejected)), answer), vague=True)
    shared_slot = {slot.name for slot in old.slots} & {slot.name for slot in new.slots}
    if (old.slots or (new.slots and "like" in old.stances)) and not shared_slot and not rest & new_words:
        return None
    related = shared_slot or rest & new_words or not rest or (old.stances and (new.stances or new.changed))
    return pair.conflict() if related or _leaves_a_name(pair) else None


def _leaves_a_name(pair: _Pair) -> bool:
    """The speaker only says that they went from one named thing to another: "I switched from Acme to Globex"."""
    old, new = pair.old, pair.new
    start = old.text.find(pair.rejected)
    named = start > 0 and old.written[start].isupper() and old.text.startswith(("i ", "i'", "we ", "we'", "我"))
    return named and new.changed and len(new.topic) == 2 and not old.values and not old.narrative


def _opposite(pair: _Pair) -> Conflict | None:
    """One denies what the other affirms: "I take oat milk", "I've gone off oat milk"."""
    old, new = pair.old, pair.new
    if old.allergic != new.allergic:
        allergy, other = (old, new) if old.allergic else (new, old)
        clash = (
            not allergy.negated
            and not other.negated
            and other.stances & {"like", "consume"}
            and _covers(allergy, other)
        )
        return Conflict(Bearing.UNCLEAR, old, new) if clash else None
    denial, claim = (old, new) if old.negated else (new, old)
    if claim.narrative or (denial.conditional and denial.topic != claim.topic) or not _covers(denial, claim):
        return _diet(pair)
    if old.order and new.order:
        return pair.conflict()
    if denial.stances and claim.stances and not denial.stances & claim.stances:
        tastes = denial.stances | claim.stances <= {"like", "consume"}
        return pair.conflict() if tastes and pair.signalled else None
    extra = len(_words(claim.topic)) - len(_words(denial.topic))
    leads = claim.topic[0][: len(denial.topic[0])] == denial.topic[0] and not claim.copula
    if not claim.stances and extra and (denial.stances or not (leads or pair.signalled)):
        return None
    if not (denial.stances or denial.ended or leads) and extra:
        return None
    return pair.conflict() if claim.stances or leads or extra <= 0 or (denial.ended and claim.slots) else None


def _diet(pair: _Pair) -> Conflict | None:
    return _same_slot(pair) if pair.old.slots and pair.new.slots else None


def _covers(denial: Clause, claim: Clause) -> bool:
    """Whether all that is denied is in the claim. An ending need only name the thing: "off oat milk in my coffee"."""
    needed = denial.topic[:1] if denial.ended and denial.stances and claim.stances else denial.topic
    if denial.ended and len(needed) == 1 and _reorders(needed[0], claim):
        return True
    return bool(needed) and all(_ends_a_phrase(phrase, claim) or _is_verb_of(phrase, claim) for phrase in needed)


def _same_slot(pair: _Pair) -> Conflict | None:
    for new in pair.new.slots:
        for old in pair.old.slots:
            held, given = old.value.meaning, new.value.meaning
            if old.name != new.name or (not held.isdigit() and (held in given or given in held)) or held == given:
                continue
            if new.name == "home" and held.startswith(("a ", "an ")) != given.startswith(("a ", "an ")):
                continue  # "a flat" may well be in "Leeds"
            if new.name.startswith("reply"):
                swap = (old.value.span, new.value.span) if len(pair.old.slots) > len(pair.new.slots) else None
                return Conflict(Bearing.REPLACES, pair.old, pair.new, swap)
            return pair.conflict()
    return None


def _other_value(pair: _Pair) -> Conflict | None:
    """The same thing is given another figure, date or address."""
    old, new = pair.old, pair.new
    held = {value.meaning for value in old.values}
    given = {value.meaning for value in new.values}
    for right in reversed(new.values):
        wrong = [value for value in old.values if value.kind == right.kind and value.meaning not in given]
        if right.meaning in held or len(wrong) != 1:
            continue
        if old.frame == new.frame and new.frame:
            counted = right.kind == "number" and "use" in old.stances & new.stances
            stated = (old.copula and new.copula) or counted or pair.signalled
            return pair.conflict() if stated and not (new.narrative and not pair.marked) else None
        if pair.signalled and new.frame < old.frame and (_is_head(new, old) or pair.adjacent):
            fits = new.frame or pair.marked or "make" in new.text or not new.stances
            return pair.conflict((wrong[0].span, right.span), vague=True) if fits else None
        if pair.marked and pair.adjacent and old.frame and old.frame < new.frame:
            return Conflict(Bearing.UNCLEAR, old, new)
    return None


def _other_filler(pair: _Pair) -> Conflict | None:
    """An attribute that has one value is given another word or name: "the decision maker is ..."."""
    old, new = pair.old, pair.new
    if not (old.copula and new.copula) or bool(old.values) != bool(new.values):
        return None
    if not ((_single(old) and _single(new)) or _is_exchanged(pair)):
        return None
    old_key, new_key = _attribute(old), _attribute(new)
    former, answer = _bare_answer(old), _bare_answer(new)
    if not (new_key and former and answer):
        return None
    held, given = former.of(old.text), answer.of(new.text)
    if held in given or given in held or _is_name(old) != _is_name(new) or _STATE.match(held) or _STATE.match(given):
        return None
    if not (old.values or _is_name(old) or pair.signalled or "favourite" in old_key):
        return None
    if {value.meaning for value in old.values} & {value.meaning for value in new.values}:
        return None
    names_a_person = bool(old.who) and old_key <= {old.who, *old.who}
    if old_key == new_key and (not names_a_person or (_is_name(old) and len(given.split()) < 3)):
        return pair.conflict()
    return pair.conflict((former, answer), vague=True) if new_key < old_key and pair.signalled else None


def _is_exchanged(pair: _Pair) -> bool:
    """What is changed to another thing, or now has another name, has one value, whatever it is called."""
    new = pair.new
    if new.who or not new.copula or _attribute(pair.old) != _attribute(new):
        return False
    verb = new.copula.of(new.text)
    if is_chinese(new.text):
        return verb.startswith(("换", "改"))
    return "changed" in verb or (_is_name(new) and (pair.marked or " now" in new.text))


def _other_place(pair: _Pair) -> Conflict | None:
    """Something is now somewhere else: "the offsite is now in Porto"."""
    old, new = pair.old, pair.new
    former, answer = (_PLACE.search(clause.written) for clause in (old, new))
    if not (pair.signalled and former and answer and _attribute(new)) or former["place"] == answer["place"]:
        return None
    return pair.conflict() if _attribute(old) == _attribute(new) and not old.who else None


def _other_of_a_sort(pair: _Pair) -> Conflict | None:
    """The speaker has taken up another of the same sort: "I take soy milk now", "we switched to Postgres"."""
    old, new = pair.old, pair.new
    if not (pair.signalled and (old.stances or old.topic[:1] == new.topic[:1]) and old.topic and new.topic) or (
        new.stances and not new.stances & old.stances
    ):
        return None
    if set(_words(new.topic)) <= set(_words(old.topic)) or set(_words(old.topic)) <= set(_words(new.topic)):
        return None
    exclusive = pair.marked or any(word in new.text for word in ("prefer", "instead", "switch", "改", "换", "更"))
    if "like" in old.stances and not exclusive:
        return None
    same_sort = any(sort.search(old.text) and sort.search(new.text) for sort in meanings.SORTS.values())
    head = 2 if is_chinese(new.text) else 1
    same_head = min(len(old.topic[0]), len(new.topic[0])) > head and old.topic[0][-head:] == new.topic[0][-head:]
    same_purpose = len(new.topic) > 1 and old.topic[1:] == new.topic[1:] and not is_chinese(new.text)
    if same_sort and (_other_purposes(old, new) or any(slot.name == "employer" for slot in old.slots + new.slots)):
        return None
    if (same_sort or ((same_head or same_purpose) and new.stances)) and len(old.topic) <= len(new.topic) + 1:
        return pair.conflict()
    return None


def _in_contrast(pair: _Pair) -> Conflict | None:
    return Conflict(Bearing.REPLACES, pair.old, pair.new) if contrasts(pair.old, pair.new) else None


def _other_purposes(old: Clause, new: Clause) -> bool:
    """Whether each says what its tool is for, and they differ: "MySQL for billing", "now Postgres for search"."""
    if not all("use" in clause.stances and _PURPOSE.search(clause.text) for clause in (old, new)):
        return False
    one, other = (
        {word for phrase in clause.topic if not _is_of_a_sort(phrase, clause) for word in phrase}
        for clause in (old, new)
    )
    return bool(one - other and other - one)


def _is_of_a_sort(phrase: Phrase, clause: Clause) -> bool:
    named = (match[0] for sort in meanings.SORTS.values() for match in sort.finditer(clause.text))
    return any(set(_words(phrases(name))) & set(phrase) for name in named)


def _words(topic: list[Phrase]) -> list[str]:
    return [word for phrase in topic for word in phrase]


def _ends_a_phrase(phrase: Phrase, clause: Clause) -> bool:
    """A phrase's last word is its head: "milk" speaks of "oat milk", but "coffee" does not of "coffee table"."""
    return any(own[-len(phrase) :] == phrase for own in clause.topic)


def _reorders(phrase: Phrase, clause: Clause) -> bool:
    """Whether the clause has the same words around the same head: "Acme account", "an account with Acme"."""
    english = not is_chinese(clause.text)
    return english and _ends_a_phrase(phrase[-1:], clause) and set(phrase) <= set(_words(clause.topic))


def _is_verb_of(phrase: Phrase, clause: Clause) -> bool:
    return not clause.stances and bool(clause.topic) and clause.topic[0][: len(phrase)] == phrase


def _is_head(new: Clause, old: Clause) -> bool:
    return bool(new.frame) and (len(old.frame) <= 2 * len(new.frame) or _single(new) or bool(new.copula))


def _nested(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one and other) and (one <= other or other <= one)


def _rivals(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two frames name different things, sharing no word."""
    return bool(one and other) and not one & other


def _same_figure(value: Value, text: str, wrong: Value, rejected: str) -> bool:
    """Whether two values are one, allowing for a unit left off: "not 80" after "80k"."""
    written, named = value.span.of(text).lstrip("$€£¥"), wrong.span.of(rejected)
    return value.meaning == wrong.meaning or (written.startswith(named) and written[len(named) :].strip().isalpha())


def _could_replace(value: Value, wrong: Value) -> bool:
    return value.kind == wrong.kind and value.meaning != wrong.meaning


def _attribute(clause: Clause) -> frozenset[str]:
    before = clause.text[: clause.copula.start] if clause.copula else ""
    favourite = ["favourite"] if meanings.STANCES["like"].search(before) else []
    return frozenset(_words(phrases(before)) + favourite)


def _single(clause: Clause) -> bool:
    """Whether the words before the verb end in an attribute that has one value."""
    before = meanings.LIGHT.sub(" ", clause.text[: clause.copula.start] if clause.copula else "").strip()
    return any(match.end() == len(before) for match in meanings.SINGLE.finditer(before))


def _is_name(clause: Clause) -> bool:
    answer = _bare_answer(clause)
    return answer is not None and not answer.of(clause.written)[:1].islower()


def _bare_answer(clause: Clause) -> Span | None:
    """What follows the verb, or all of a clause that has none."""
    start = clause.copula.end if clause.copula else 5 if clause.text.startswith("it's ") else 0
    answer = clause.text[start:].rstrip(" .!。了").removesuffix(" now")
    for lead in (" ", "now ", "actually "):
        start, answer = start + len(answer) - len(answer.removeprefix(lead)), answer.removeprefix(lead)
    return Span(start, start + len(answer)) if answer else None
