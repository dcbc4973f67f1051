"""Helps a short follow-up, such as "and its budget?", to find what it is about."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from memories.conversations.context.turns import Turn
from memories.providers.chat import ChatError, get_chat_model
from memories.providers.prompts.query import SearchQuery, query_prompt
from memories.store.policy import screen
from memories.text.entities import Kind, find_entities
from memories.text.token_count import fits, trim_to_tokens
from memories.text.tokens import normalise, terms

logger = logging.getLogger(__name__)

LONGEST_FOLLOW_UP = 30
EARLIER_TURNS = 2
TURN_TOKENS = 100
QUERY_TOKENS = 500
REWRITE_TIMEOUT = 8.0

_LEANS_BACK = re.compile(
    r"^(?:and|also|but|so|then|what about|how about)\b"
    r"|\b(?:it|its|that|those|these|they|them|their|he|him|his|she|her|same|the (?:other|last|first) one)\b"
    r"|\b(?:this|there|one)\W*$"
    r"|^(?:那|还有|然后|另外)|(?<!其)[它他她]|[这那](?:个|些|家|位|件|次|里|边|款|份|本)|该(?:项目|公司|客户)|上面|刚才|呢\W*$"
)
# Not "him", or "her" on its own: in "what did Lin tell her?" that is someone else.
_OF_A_PERSON = re.compile(r"\b(?:he|she|his|their|her(?= (?!(?:about|to|for|that|the|a|an|in|on|at|with)\b)\w))\b")


def stands_alone(query: str) -> bool:
    if not fits(query, LONGEST_FOLLOW_UP):
        return True
    return bool(terms(query)) and not _LEANS_BACK.search(normalise(_without_own_pronouns(query)))


def _without_own_pronouns(query: str) -> str:
    """In "did Lin finish her report?" the query itself says who is meant."""
    names = find_entities(query).names if _OF_A_PERSON.search(query) else ()
    end = min((name.end for name in names if name.kind in (Kind.PERSON, Kind.THING)), default=len(query))
    return query[:end] + _OF_A_PERSON.sub("", query[end:])


def follow_up_hint(query: str, turns: Sequence[Turn]) -> str:
    """The turns that `query` leans on, or nothing if it stands alone: they would drag a new topic back to the old."""
    if stands_alone(query):
        return ""
    return "\n".join(trim_to_tokens(turn.text, TURN_TOKENS) for turn in _before(query, turns)[-EARLIER_TURNS:])


def rewritten_query(query: str, turns: Sequence[Turn]) -> str | None:
    """The chat model's version of `query` that stands alone. None with no model, no earlier turns, or no answer."""
    model, earlier = get_chat_model(), _before(query, turns)[-3 * EARLIER_TURNS :]
    if model is None or not earlier:
        return None
    shown = [{"from": turn.role, "text": trim_to_tokens(turn.text, TURN_TOKENS)} for turn in earlier]
    prompt = query_prompt(shown, screen(trim_to_tokens(query, QUERY_TOKENS), reject=False).value)
    try:
        answer = replace(model, timeout=REWRITE_TIMEOUT).ask(prompt, SearchQuery)
    except ChatError as error:
        logger.warning("A query could not be rewritten: %s", error.code)
        return None
    return trim_to_tokens(answer.query.replace("\x00", "").strip(), QUERY_TOKENS) or None


def _before(query: str, turns: Sequence[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.role != "tool" and turn.text and turn.text.strip() != query.strip()]
