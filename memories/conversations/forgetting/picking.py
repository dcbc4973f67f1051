"""A request that picks from a list, or points at what the assistant has just recalled: "delete the second one"."""

from collections.abc import Sequence
from dataclasses import replace

from memories.conversations.forgetting import wording
from memories.conversations.forgetting.matching import Wanted
from memories.conversations.forgetting.requests import Request
from memories.conversations.forgetting.targets import Reach, Targets, find_targets
from memories.models import Message
from memories.providers.judges import judge_breadth
from memories.text.folding import fold
from memories.text.lists import COUNTS, PICKS, is_list, items_of, places_picked
from memories.text.patterns import cue
from memories.text.sentences import Span
from memories.visibility.meaning import Meaning

LOOK_BACK, READ_CHARACTERS, MAX_ITEMS = 6, 2000, 20

# The chance from which a turn asked what is remembered, or a request is about the assistant's own words.
LIKELY = 0.5

_OF_MEMORY = cue("forget|remember|memory|stor(?:e|ed)|said|told|[忘记说]")
_SEVERAL = cue("rest|others?|those|these|them|lot|list|both|[这那]些|其[他它余]|剩下|别的|几[条个]")
_RESENTS = cue("""
    (?:why|how|who|stop|quit|keep)(?: [a-z']+){0,3} (?:you|u|[a-z]+ing)|you (?:just|still)|want you to
    [你您].{0,6}[提记说知]|[咋谁]|怎么
""")
_KEEPS = cue("""
    (?:keep|leave|except|apart from) (?:(?!forget|delete|drop|lose|remove)[^,.;!?])*
    [^,。;!?]{0,20}(?:留着|留下|保留)|除了[^,。;!?]*
""")


def picked(reach: Reach, message: Message, request: Request, meaning: Meaning) -> Targets | None:
    """None if it is no such request."""
    asks = " ".join(clause.text for clause in request.asks)
    breadth = request.breadth
    is_listed = breadth.listed >= LIKELY and (request.says(wording.TOTAL) or request.says(_SEVERAL))
    if not is_listed and wording.topics_of(PICKS.sub(" ", asks)):
        return None
    picks, latest = bool(PICKS.search(_KEEPS.sub(" ", asks))), _latest(reach, message)
    for said, before in zip(latest, [*latest[1:], None], strict=False):
        text = said.text[:READ_CHARACTERS]
        items = items_of(text)[:MAX_ITEMS]
        if said.role == "user":
            is_listing = is_list(text) or (request.says(COUNTS) and len(items) > 2)
            if picks and is_listing and (chosen := _chosen(request, items)):
                targets = Targets()
                targets.add(said, chosen)
                return targets
        elif before and (picks or said is latest[0]):
            earlier = replace(reach, request=before)
            if is_listed or judge_breadth(before.text[:READ_CHARACTERS]).recite >= LIKELY:
                return _stated(earlier, [item.of(text) for item in _chosen(request, items)], meaning) or None
            if breadth.raised >= LIKELY and any(_RESENTS.search(one.text) for one in request.clauses):
                return _stated(earlier, [text], meaning) or None
    # "Delete the last one" after a packing list is about that list.
    is_an_edit = picks and latest and is_list(latest[0].text[:READ_CHARACTERS]) and not request.says(_OF_MEMORY)
    return Targets() if is_an_edit else None


def _chosen(request: Request, items: Sequence[Span]) -> list[Span]:
    """If it picks none, it means all but those that it spares."""
    asks = _KEEPS.sub(" ", " ".join(clause.text for clause in request.asking))
    places = places_picked(asks, len(items))
    if not PICKS.search(asks):
        kept = [*_KEEPS.findall(fold(request.said)), *request.exceptions]
        places = set(range(len(items))) - places_picked(". ".join(kept), len(items))
    return [items[place] for place in sorted(places)]


def _stated(reach: Reach, recalled: Sequence[str], meaning: Meaning) -> Targets:
    """Where the user said what the assistant recalls in these words."""
    targets = Targets()
    for words in recalled:
        if topics := wording.topics_of(words):
            targets.update(find_targets(reach, Wanted(words, topics), meaning))
    return targets


def _latest(reach: Reach, message: Message) -> list[Message]:
    earlier = reach.messages().filter(session=message.session_id, role__in=("user", "assistant"))
    return list(earlier.defer("payload").order_by("-position")[:LOOK_BACK])
