"""A request that picks from a list, or points at what the assistant has just recalled: "delete the second one"."""

from collections.abc import Sequence
from dataclasses import replace

from memories.conversations.forgetting import wording
from memories.conversations.forgetting.matching import Wanted
from memories.conversations.forgetting.requests import Request
from memories.conversations.forgetting.targets import Reach, Targets, find_targets
from memories.models import Message
from memories.text.folding import fold
from memories.text.lists import COUNTS, PICKS, is_list, items_of, places_picked
from memories.text.patterns import cue
from memories.text.sentences import Span
from memories.visibility.meaning import Meaning

LOOK_BACK, READ_CHARACTERS, MAX_ITEMS = 6, 2000, 20

_OF_MEMORY = cue("forget|remember|memory|stor(?:e|ed)|said|told|[忘记说]")
# After either of these, "that" is what the assistant has just said.
_RESENTS = cue("""
    (?:stop|keep|quit) (?:mentioning|bringing)|you (?:still|even) (?:know|remember)
    (?:why|how) (?:do|did|would) you (?:know|remember|bring|mention)
    (?:咋|怎么|居然|竟然|为什么|为啥)[还又]?(?:记[得着]|知道|提)|(?:别|不要)[老总]是?提
""")
_ASKS_WHAT_IS_KNOWN = cue("""
    (?:you|u|you've)(?: [a-z]+)? (?:remember|know|saved|stored|kept|got|have) (?:about|of|on) me
    do (?:you|u)(?: still)? (?:remember|know) (?:what|where|who|my)
    what(?: [a-z]+){1,2} (?:you|u) (?:remember|saved|stored)
    (?:show|list|what)(?: [a-z']+){0,4} (?:my|your) (?:saved |stored )?memor(?:y|ies)
    [你您][都还]?记[得了着住].{0,8}(?:什么|啥|哪|多少|吗)|对我的?(?:了解|知道)|知道我(?:什么|哪些|些啥)|我的记忆|关于我的记
""")


def picked(reach: Reach, message: Message, request: Request, meaning: Meaning) -> Targets | None:
    """None if it is no such request."""
    asks = " ".join(clause.text for clause in request.asks)
    if wording.topics_of(PICKS.sub(" ", asks)):
        return None
    picks, latest = bool(PICKS.search(wording.EXCEPT.sub(" ", asks))), _latest(reach, message)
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
            if _ASKS_WHAT_IS_KNOWN.search(fold(before.text[:READ_CHARACTERS])):
                return _stated(earlier, [item.of(text) for item in _chosen(request, items)], meaning) or None
            if any(_RESENTS.search(clause.text) for clause in request.clauses):
                return _stated(earlier, [text], meaning) or None
    # "Delete the last one" after a packing list is about that list.
    is_an_edit = picks and latest and is_list(latest[0].text[:READ_CHARACTERS]) and not request.says(_OF_MEMORY)
    return Targets() if is_an_edit else None


def _chosen(request: Request, items: Sequence[Span]) -> list[Span]:
    """If it picks none, it means all but those that it spares."""
    asks = wording.EXCEPT.sub(" ", " ".join(clause.text for clause in request.asks))
    places = places_picked(asks, len(items))
    if not PICKS.search(asks):
        places = set(range(len(items))) - places_picked(". ".join(request.exceptions), len(items))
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
