"""mem0's filter grammar as a condition on memories. What it does not understand it refuses; it never drops a part."""

import ast
import json
from collections.abc import Callable, Iterator
from functools import reduce
from operator import and_, or_
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, Func, JSONField, Q, TextField, Value
from django.db.models.functions import Cast, Coalesce
from django.db.models.lookups import (
    Contains,
    Exact,
    GreaterThan,
    GreaterThanOrEqual,
    IContains,
    LessThan,
    LessThanOrEqual,
)

from memories.models import Subject
from memories.store.access import Caller
from memories.store.fields import check_json
from memoryhub.compat.mem0.shapes import UNNAMED, period_of
from tenants.errors import Invalid

MAX_CONDITIONS = 2000
MAX_TEXT = 100_000
ENTITIES = {
    "user_id": "owner__external_id",
    "agent_id": "agent__external_id",
    "app_id": "namespace",
    "run_id": "session_id",
}
TIMES = {
    "created_at": "created_at",
    "updated_at": "updated_at",
    "timestamp": "valid_from",
    "expiration_date": "expires_at",
}
ORDERINGS = {"gt": GreaterThan, "gte": GreaterThanOrEqual, "lt": LessThan, "lte": LessThanOrEqual}
OPERATORS = {"eq", "ne", "in", "nin", "contains", "icontains", *ORDERINGS}
NOTHING = Q(id=None)

Test = Callable[[str, Any], Q | None]


def read_literal(text: str, field: str) -> Any:
    """`delete_all` puts its filters in the query string as a Python literal rather than as JSON."""
    for read in (json.loads, ast.literal_eval) if len(text) <= MAX_TEXT else ():
        try:
            return json.loads(json.dumps(read(text)))
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
    raise Invalid(f"{field}: could not be read as an object.")


def condition_of(caller: Caller, filters: Any, *, searching: bool = False) -> Q:
    """The filters must name a user, agent, app or run, unless the key is bound to one."""
    check_json(filters, "filters")
    if filters == {} and caller.bound:
        return Q()
    reader = _Reader(caller, searching)
    condition = reader.node(filters, bool(caller.bound_user))
    if not (caller.bound or _confines(filters, set(ENTITIES))):
        raise Invalid("filters: name a user_id, agent_id, app_id or run_id, in each branch of an OR.")
    return condition


def _confines(node: Any, fields: set[str]) -> bool:
    """Whether everything that the node matches has met a test, not negated, of one of these fields."""
    if not isinstance(node, dict):
        return False
    both, either = _listed(node.get("AND")), _listed(node.get("OR"))
    by_id = "memory_ids" in node
    return bool(
        by_id
        or fields & node.keys()
        or any(_confines(part, fields) for part in both)
        or (either and all(_confines(part, fields) for part in either))
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


class _Reader:
    def __init__(self, caller: Caller, searching: bool) -> None:
        self.caller, self.searching, self.count = caller, searching, 0

    def node(self, node: Any, personal: bool) -> Q:
        """`personal` is true where a user or a run has been named."""
        if not isinstance(node, dict) or not node:
            raise Invalid("filters: each filter must be an object with at least one condition.")
        personal = personal or _confines(node, {"user_id", "run_id"})
        return reduce(and_, (self._part(name, value, personal) for name, value in node.items()))

    def _part(self, name: str, value: Any, personal: bool) -> Q:
        if name in ("AND", "OR", "NOT"):
            if not _listed(value):
                raise Invalid(f"filters.{name}: must hold at least one filter.")
            parts = [self.node(part, personal or name == "NOT") for part in _listed(value)]
            return reduce(and_, parts) if name == "AND" else reduce(or_, parts) if name == "OR" else ~reduce(or_, parts)
        if name in ENTITIES:
            condition = self._tests(name, value, lambda operator, operand: self._entity(name, operator, operand))
            # A search that names no user must not put users' private memories into someone else's prompt.
            return condition & Q(owner__kind=Subject.Kind.AGENT) if self.searching and not personal else condition
        if name in TIMES:
            return self._tests(name, value, lambda operator, operand: _time(name, operator, operand))
        if name == "metadata":
            return self._metadata(value)
        if name in OTHERS:
            return self._tests(name, value, OTHERS[name])
        known = ", ".join(["AND", "OR", "NOT", *ENTITIES, *TIMES, "metadata", *OTHERS])
        raise Invalid(f"filters.{name[:64]}: unknown filter. Known here: {known}.", "unknown_field")

    def _tests(self, field: str, value: Any, test: Test) -> Q:
        operators = value if isinstance(value, dict) else {"in" if isinstance(value, list) else "eq": value}
        if not operators:
            raise Invalid(f"filters.{field}: must not be empty.")
        return reduce(and_, (self._test(field, operator, operand, test) for operator, operand in operators.items()))

    def _test(self, field: str, operator: str, operand: Any, test: Test) -> Q:
        self.count += 1
        if self.count > MAX_CONDITIONS:
            raise Invalid(f"filters: more than {MAX_CONDITIONS:,} conditions.")
        if operator in ("ne", "nin"):
            return ~self._test(field, "eq" if operator == "ne" else "in", operand, test)
        if operator == "in":
            if not isinstance(operand, list):
                raise Invalid(f"filters.{field}: in and nin take a list.")
            return Q(NOTHING, *(self._test(field, "eq", each, test) for each in operand), _connector=Q.OR)
        condition = test(operator, operand)
        if condition is None:
            raise Invalid(f"filters.{field}: the operator {operator[:64]} is unknown, or can't take this value.")
        return condition

    def _entity(self, field: str, operator: str, operand: Any) -> Q | None:
        if operator != "eq" or not isinstance(operand, str) or not operand:
            return None
        column = ENTITIES[field]
        is_user = Q(owner__kind=Subject.Kind.USER) if field == "user_id" else Q()
        if operand == "*":
            return (
                is_user
                & Q(**{f"{column}__isnull": False})
                & ~Q(**{column: ""})
                & ~Q(**{f"{column}__startswith": UNNAMED})
            )
        if field in ("user_id", "agent_id"):
            (self.caller.user if field == "user_id" else self.caller.agent)(operand)
        return is_user & Q(**{column: operand})

    def _metadata(self, wanted: Any) -> Q:
        if not isinstance(wanted, dict) or not wanted:
            raise Invalid("filters.metadata: must be an object with at least one key.")
        return reduce(and_, self._metadata_tests((), wanted))

    def _metadata_tests(self, path: tuple[str, ...], wanted: dict[str, Any]) -> Iterator[Q]:
        for key, value in wanted.items():
            if key in OPERATORS and (path or isinstance(value, dict)):
                yield self._test("metadata", key, value, lambda operator, operand: _json(path, operator, operand))
            elif isinstance(value, dict) and value:
                yield from self._metadata_tests((*path, key), value)
            else:
                yield from self._metadata_tests((*path, key), {"eq": value})


def _time(field: str, operator: str, operand: Any) -> Q | None:
    start, end = period_of(operand, f"filters.{field}")
    # An expiry is stored as the end of its day, so it belongs to the day that it closes.
    after, before = ("gt", "lte") if field == "expiration_date" else ("gte", "lt")
    bounds = {
        "eq": {after: start, before: end},
        "gte": {after: start},
        "gt": {after: end},
        "lte": {before: end},
        "lt": {before: start},
    }.get(operator)
    return None if bounds is None else Q(**{f"{TIMES[field]}__{lookup}": at for lookup, at in bounds.items()})


def _json(path: tuple[str, ...], operator: str, operand: Any) -> Q | None:
    """A missing key fails every test, rather than making it unknown, so that a negated test matches."""
    found = (
        Func("metadata", *map(Value, path), function="jsonb_extract_path", output_field=JSONField())
        if path
        else "metadata"
    )
    wanted = Cast(Value(json.dumps(operand)), JSONField())
    kind = Func(found, function="jsonb_typeof", output_field=TextField())
    text = Func(found, template="(%(expressions)s #>> '{}')", output_field=TextField())
    holds = Func(found, wanted, arg_joiner=" @> ", template="(%(expressions)s)", output_field=BooleanField())
    test: Any
    if operator == "eq":
        test = holds if not path else ~Q(Exact(kind, "null")) if operand == "*" else Exact(found, wanted)
    elif operator == "contains":
        test = Q(holds) | Q(Exact(kind, "string"), Contains(text, operand)) if isinstance(operand, str) else holds
    elif operator == "icontains" and isinstance(operand, str):
        test = IContains(text, operand)
    elif operator in ORDERINGS and type(operand) in (int, float, str):
        test = Q(Exact(kind, "string" if isinstance(operand, str) else "number"), ORDERINGS[operator](found, wanted))
    else:
        return None
    return Q(Coalesce(test, False, output_field=BooleanField()))


def _category(operator: str, operand: Any) -> Q | None:
    lookup = {"eq": "exact", "contains": "contains", "icontains": "icontains"}.get(operator)
    if operand == "*" and operator == "eq":
        return ~Q(memory_type="general")
    return Q(**{f"memory_type__{lookup}": operand}) if lookup and isinstance(operand, str) else None


def _keyword(operator: str, operand: Any) -> Q | None:
    lookup = {"eq": "icontains", "contains": "contains", "icontains": "icontains"}.get(operator)
    return Q(**{f"content__{lookup}": operand}) if lookup and isinstance(operand, str) else None


def _memory_id(operator: str, operand: Any) -> Q | None:
    try:
        return Q(id=UUID(operand)) if operator == "eq" and isinstance(operand, str) else None
    except ValueError:
        return None


OTHERS: dict[str, Test] = {"categories": _category, "keywords": _keyword, "memory_ids": _memory_id}
