"""`memoryhub eval`."""

from argparse import ArgumentParser
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from audit.actor import COMMAND
from memories.providers.embedder import get_embedder
from memories.providers.reranker import get_reranker
from memories.recall.evaluation import Evaluation, Miss, cases_of, evaluate
from memories.store.access import Caller
from memories.transfer.files.encodings import detect_encoding
from memories.transfer.files.json_items import json_items
from memories.transfer.files.text import Text
from memories.transfer.records import Position, UnreadableFile
from memoryhub.management.base import ReportCommand
from tenants.provision import get_tenant
from tenants.scope import tenant_scope

MAX_FILE_BYTES = 50 * 2**20


class Command(ReportCommand):
    help = (
        "Measure a tenant's recall on its own questions. FILE is JSON Lines, or a JSON array, of "
        '{"query", "user_id", "expected"}, where "expected" lists ids, or words that a recalled item must contain.'
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--tenant", metavar="SLUG", required=True)
        parser.add_argument("--user-id", help="for the questions that name no one")
        parser.add_argument("--top-k", type=int, default=10, help="how many results count (default: %(default)s)")
        parser.add_argument("--rerank", action="store_true", help="ask with the cross-encoder")
        parser.add_argument("--fail-under", type=float, default=0, metavar="RECALL", help="exit 1 below this")

    def handle(self, *args: Any, file: Path, tenant: str, top_k: int, rerank: bool, **options: Any) -> None:
        cases = cases_of(_read_json(file), options["user_id"])
        if get_embedder(wait=True) is None:
            self.stderr.write("There is no embedder, so this measures recall by keywords only.")
        if rerank and get_reranker(wait=True) is None:
            raise CommandError("The reranker is not available.")
        with tenant_scope(get_tenant(tenant)):
            found = evaluate(Caller(COMMAND), cases, top_k, rerank)
        self.report(asdict(found), _describe(found))
        if found.recall < options["fail_under"]:
            raise CommandError(f"Recall is below {options['fail_under']}.")


def _read_json(path: Path) -> list[Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise CommandError(f"The file is larger than the limit of {MAX_FILE_BYTES // 2**20} MB.")
        return [item.value for item in json_items(Text(BytesIO(data), detect_encoding(BytesIO(data))), Position())]
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except UnreadableFile as error:
        raise CommandError(str(error)) from None


def _describe(found: Evaluation) -> str:
    figures = f"Recall@{found.top_k}: {found.recall:.3f} over {found.questions:,} questions"
    return "\n".join(
        [*map(_describe_miss, found.misses), f"{figures} (mean reciprocal rank {found.mean_reciprocal_rank:.3f})"]
    )


def _describe_miss(miss: Miss) -> str:
    """Texts are quoted, so that none can send control codes to the terminal."""
    place = f"came at rank {miss.rank}" if miss.rank else "was not found"
    first = f"first was {miss.first[:100]!r}" if miss.first else "nothing was recalled"
    return f"Missed: {miss.query[:200]!r}\n  {miss.expected!r} {place}; {first}"
