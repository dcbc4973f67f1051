"""Reading and writing JSON bodies."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import IO, Any
from uuid import UUID

from pydantic_core import to_json
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import JSONRenderer
from rest_framework.utils.encoders import JSONEncoder

from tenants.errors import Invalid, TooLarge

# Ten megabytes of tiny values would take seconds and hundreds of megabytes to read, only to be refused.
MAX_VALUES = 1_000_000


def parse_json(body: bytes) -> Any:
    """NaN and lone surrogates pass here, to be refused by the field that holds them: a batch's other items stand."""
    if sum(map(body.count, (b"{", b"[", b","))) > MAX_VALUES:
        raise TooLarge(f"The body holds more than {MAX_VALUES:,} commas and brackets.")
    try:
        return json.loads(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Invalid(f"The body is not UTF-8: see byte {error.start}.", "malformed_json") from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Invalid(f"The body is not valid JSON: {error.msg} ({where}).", "malformed_json") from None
    except RecursionError:
        raise Invalid("The body is nested too deeply.", "malformed_json") from None
    except ValueError:
        raise Invalid("The body holds a number with too many digits.", "malformed_json") from None


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        return parse_json(stream.read())


class _Encoder(JSONEncoder):
    def default(self, obj: Any) -> Any:
        if isinstance(obj, UUID):  # by far the commonest, and far down DRF's list
            return str(obj)
        return super().default(obj.astimezone(UTC) if isinstance(obj, datetime) else obj)


class JsonRenderer(JSONRenderer):
    """Times come back in UTC."""

    encoder_class = _Encoder

    def get_indent(self, accepted_media_type: str, renderer_context: Mapping[str, Any]) -> None:
        return None


class StoredJsonRenderer(JsonRenderer):
    """Quicker, for a reply whose times all come from the database, and so are in UTC already."""

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return to_json(data).replace("\u2028".encode(), b"\\u2028").replace("\u2029".encode(), b"\\u2029")


class AlwaysJson(BaseContentNegotiation):
    """A body is JSON unless it is an upload, whatever it is labelled: `curl -d` labels it a form."""

    def select_parser(self, request: Any, parsers: Any) -> BaseParser | None:
        upload = request.content_type.startswith("multipart/")
        return next((parser for parser in parsers if parser.media_type.startswith("multipart/") == upload), None)

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type
