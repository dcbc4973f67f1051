"""Measures a tenant's own recall, on questions whose answers it knows."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import Annotated, Any

from django.utils import timezone
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from memories.recall.engine import recall
from memories.recall.query import MAX_TOP_K, Item, RecallQuery
from memories.store.access import Caller
from memories.store.fields import check_json
from memories.store.filters import MemoryFilter
from memories.text.tokens import normalise
from tenants.errors import Invalid

Text = Annotated[str, Field(pattern=r"\S")]


class Case(BaseModel):
    """Each of `expected` is a memory's or message's id, or words that the item must contain."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    query: Text = Field(validation_alias=AliasChoices("query", "question"))
    expected: Annotated[list[Text], BeforeValidator(lambda v: v if isinstance(v, list) else [v]), Field(min_length=1)]
    user_id: str | None = None
    agent_id: str | None = None
    namespace: str | None = None
    as_of: datetime | None = None


@dataclass(frozen=True)
class Miss:
    query: str
    expected: str
    rank: int | None
    """Where it came instead, or None if not among the first hundred."""
    first: str | None
    """What came first."""


@dataclass(frozen=True)
class Evaluation:
    questions: int
    top_k: int
    recall: float
    """The mean share of a question's expected items among its first `top_k`."""
    mean_reciprocal_rank: float
    misses: list[Miss]


def evaluate(caller: Caller, cases: list[Case], top_k: int, rerank: bool = False) -> Evaluation:
    """These recalls are not logged, so they strengthen no memory."""
    shares, reciprocals, misses = [], [], []
    for case in cases:
        items = recall(caller, _query(case, top_k, rerank)).items
        ranks = {wanted: _rank(wanted, items) for wanted in case.expected}
        missed = [wanted for wanted, rank in ranks.items() if rank is None]
        shares.append(1 - len(missed) / len(ranks))
        reciprocals.append(max(1 / rank if rank else 0 for rank in ranks.values()))
        deeper = recall(caller, _query(case, MAX_TOP_K, rerank)).items if missed else []
        misses += [Miss(case.query, each, _rank(each, deeper), items[0].content if items else None) for each in missed]
    return Evaluation(len(cases), top_k, round(fmean(shares), 4), round(fmean(reciprocals), 4), misses)


def cases_of(values: Iterable[Any], user_id: str | None = None) -> list[Case]:
    """`user_id` serves for the cases that name no one."""
    cases = []
    for number, value in enumerate(values, 1):
        check_json(value, place := f"Question {number}")
        try:
            case = Case.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            raise Invalid(f"{': '.join([place, *map(str, first['loc'][:1])])}: {first['msg']}.") from None
        if case.user_id is None and case.agent_id is None:
            if user_id is None:
                raise Invalid(f"{place}: give it a user_id or an agent_id, or pass --user-id.")
            case.user_id = user_id
        cases.append(case)
    if not cases:
        raise Invalid("The file holds no questions.")
    return cases


def _query(case: Case, top_k: int, rerank: bool) -> RecallQuery:
    as_of = timezone.make_aware(case.as_of) if case.as_of and timezone.is_naive(case.as_of) else case.as_of
    filters = MemoryFilter(namespace=case.namespace)
    return RecallQuery(
        case.query, case.user_id, case.agent_id, top_k, filters=filters, as_of=as_of, rerank=rerank, log=False
    )


def _rank(wanted: str, items: list[Item]) -> int | None:
    wanted = normalise(wanted)
    for rank, item in enumerate(items, 1):
        if wanted in map(str, [item.id, *item.source_message_ids]) or wanted in normalise(item.content):
            return rank
    return None
