"""Serializers and fields that take nothing on trust: no unknown field, and no type turned into another."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from typing import Any

from django.http import QueryDict
from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from memories.models.subject import MAX_ID_LENGTH
from memories.store.fields import MAX_DEPTH, check_json
from tenants.errors import Invalid

# With the ids, these pick out a row or a person. They are refused, not mended, so that two never become one.
NAMING_FIELDS = ("namespace", "namespace_prefix", "key", "filters")
# A smaller number is more likely a duration than a time. A larger one is in milliseconds, as `Date.now()` gives.
EARLIEST_UNIX_TIME, LATEST_UNIX_TIME = 10**9, 10**11
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Strict(serializers.Serializer[Any]):
    """The base of every request's serializer. The fields named in `unchecked` are checked item by item elsewhere."""

    unchecked: tuple[str, ...] = ()

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping):
            raise serializers.ValidationError({"non_field_errors": ["Must be a JSON object."]})
        # As a plain dict, DRF does not take a missing flag for false, or an empty value for a missing one.
        values = dict(data.items())
        for name, value in values.items():
            if name not in self.fields:
                known = f"Known here: {', '.join(self.fields)}." if self.fields else "None is known here."
                place = f"{self.field_name}." if self.field_name else ""
                raise Invalid(f"{place}{name[:64]}: unknown field. {known}", "unknown_field")
            if isinstance(data, QueryDict) and len(data.getlist(name)) > 1:
                raise Invalid(f"{name}: give this only once.")
            if name in self.unchecked:
                continue
            if name in NAMING_FIELDS or name.endswith(("_id", "_ids")):
                check_json(value, name)
            elif not isinstance(getattr(self.fields[name], "child", self.fields[name]), Strict):
                values[name] = mended(value, name)
        return super().to_internal_value(values)


def mended(value: Any, field: str, depth: int = 0) -> Any:
    """With U+FFFD for what PostgreSQL can't store: a NUL, or the half of an emoji that JavaScript's `slice` leaves."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict) and depth < MAX_DEPTH:
        return {mended(name, field): mended(item, field, depth + 1) for name, item in value.items()}
    if isinstance(value, list) and depth < MAX_DEPTH:
        return [mended(item, field, depth + 1) for item in value]
    check_json(value, field, depth)
    return value


class SharedFields(Strict):
    """For a JSON body on a hot path. Copying the fields for each request is slow, and checking changes none of them."""

    @cached_property
    def fields(self) -> Any:
        first = _first_of(type(self))
        return super().fields if self is first else first.fields


@cache
def _first_of(kind: type) -> Any:
    return kind()


def _from_query(field: serializers.Field[Any, Any, Any, Any]) -> bool:
    return isinstance(getattr(field.root, "initial_data", None), QueryDict)


class Text(serializers.CharField):
    """Text, kept exactly as sent."""

    default_error_messages = {"invalid": "Must be text.", "blank": "Must not be empty."}

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, **kwargs)
        # `Strict` has dealt with NUL and surrogates already, and far faster than DRF's own validators would.
        self.validators = [check for check in self.validators if hasattr(check, "limit_value")]

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return data


class CallerId(Text):
    """A caller's own id for a user, an agent, a session or a team."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"max_length": MAX_ID_LENGTH, "required": False, "allow_null": True, **kwargs})


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool) or (isinstance(data, str) and not _from_query(self)):
            self.fail("invalid")
        number = super().to_internal_value(data)
        check_json(number, self.field_name or "")
        return number


class Whole(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if isinstance(data, bool) or (isinstance(data, str) and not _from_query(self)):
            self.fail("invalid")
        return super().to_internal_value(data)


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not (isinstance(data, bool) or _from_query(self)):
            self.fail("invalid", input=None)
        return super().to_internal_value(data)


class Id(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            self.fail("invalid", value=None)
        return super().to_internal_value(data)


class Choice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str) or data not in self.choices:
            raise serializers.ValidationError(f"Choose one of {', '.join(self.choices)}.")
        return data


class Time(serializers.DateTimeField):
    """ISO 8601 or Unix time. With no offset it is in the tenant's zone, and with one it keeps it. Shown in UTC."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(default_timezone=UTC, **kwargs)

    def to_internal_value(self, value: Any) -> datetime:
        if isinstance(value, str) and re.fullmatch(r"[0-9]{10}|[0-9]{13}", value):  # as a query string gives one
            value = int(value)
        if (time := unix_time(value)) and value >= EARLIEST_UNIX_TIME:
            return time
        try:
            # A "+" that was not encoded in a query string arrives as a space.
            time = datetime.fromisoformat(re.sub(r"(T[\d:.]+) (\d\d:?\d\d)$", r"\1+\2", value).upper())
        except (TypeError, ValueError):
            raise serializers.ValidationError(
                "Must be an ISO 8601 time, such as 2025-03-01T09:30:00Z, or seconds or milliseconds since 1970."
            ) from None
        if abs(time.utcoffset() or timedelta()) >= timedelta(hours=16):
            raise serializers.ValidationError("No time zone is 16 hours or more from UTC.")
        if not 1 < time.year < 9999:
            time = min(max(time.replace(tzinfo=UTC), EARLIEST), LATEST)
        return time if time.tzinfo else time.replace(tzinfo=timezone.get_current_timezone())


def unix_time(value: Any) -> datetime | None:
    """The time in the tenant's zone, if the value is a number of seconds or of milliseconds since 1970."""
    if type(value) not in (int, float) or not 0 <= value < LATEST_UNIX_TIME * 1000:
        return None
    return datetime.fromtimestamp(value if value < LATEST_UNIX_TIME else value / 1000, timezone.get_current_timezone())


# The calendar's first and last days overflow when moved between zones, so "never" (9999-12-31) is brought inside them.
EARLIEST, LATEST = datetime(1, 1, 3, tzinfo=UTC), datetime(9999, 12, 29, tzinfo=UTC)


@extend_schema_field({"type": "object", "additionalProperties": True})
class JsonObject(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Must be a JSON object.")
        return data

    def to_representation(self, value: Any) -> Any:
        return value


class Items(serializers.ListField):
    """A list whose length is checked before its items are."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, list) and self.max_length is not None and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)


def validated(serializer: type[serializers.BaseSerializer[Any]], data: Any) -> dict[str, Any]:
    checked = serializer(data=data)
    if data is None:
        raise Invalid("body: must be a JSON object.")
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)
