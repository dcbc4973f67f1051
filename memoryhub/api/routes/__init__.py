"""One module of views for each group of `/v1` routes."""

from urllib.parse import quote, unquote

from django.urls import register_converter


class CallerIdConverter:
    """`<caller_id:name>`: any text, with `/` and `%` still encoded when it is matched."""

    regex = "[^/]+"

    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: str) -> str:
        return quote(value, safe="")


register_converter(CallerIdConverter, "caller_id")
