"""What the extraction prompt and its answer gain for a tenant with categories or profile fields of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from memories.providers.prompts.extraction import Extraction, Fact
from memories.text.context_block import quote

_CATEGORIES = """\
The organisation has categories of its own. Keep whatever the speaker says that fits one, even if it is passing or a \
request, and give that category's name as memory_type. An instruction stays an instruction."""
_FIELDS = """\
profile_field: the name of the field below whose value the fact gives, or "". Give each value a fact of its own."""


class FactWithField(Fact):
    profile_field: str = ""


class ExtractionWithFields(Extraction):
    memories: list[FactWithField]  # type: ignore[assignment]


def with_shapes(
    prompt: list[dict[str, str]], categories: Sequence[Mapping[str, Any]], fields: Sequence[Mapping[str, Any]]
) -> tuple[list[dict[str, str]], type[Extraction]]:
    """The prompt and the shape of its answer. With neither categories nor fields, both are as they were."""
    system, *rest = prompt
    more = [f"{words}\n{quote(shapes)}" for words, shapes in ((_CATEGORIES, categories), (_FIELDS, fields)) if shapes]
    system = system | {"content": "\n\n".join([system["content"], *more])}
    return [system, *rest], ExtractionWithFields if fields else Extraction
