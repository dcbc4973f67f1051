"""A chain as JSON Lines that can be checked with no database: a signed head, then every event."""

import json
from collections.abc import Iterable, Iterator

from django.utils import timezone

from audit.chain import Verdict, records, verify_records
from audit.checkpoints import BrokenChain, chain_name, write_checkpoint
from audit.signing import BadSignature, check_signature, sign

FORMAT = "memoryhub.audit_export"


def export_lines() -> Iterator[bytes]:
    """The current chain. Read it to the end inside the tenant's scope.

    A broken chain is still exported, as evidence, with the problem in its signed head.
    """
    try:
        checkpoint = write_checkpoint()
        head = {name: checkpoint[name] for name in ("epoch", "seq", "hash")}
    except BrokenChain as broken:
        head = {"seq": 2**62, "problem": broken.problem}
    at = timezone.now().isoformat(timespec="seconds")
    yield _line(sign(FORMAT, {"chain": chain_name(), "at": at, **head}))
    yield from map(_line, records(head["seq"]))


def _line(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def verify_export(lines: Iterable[bytes], trusted_key: str) -> Verdict:
    documents = (json.loads(line) for line in lines if line.strip())
    try:
        head = next(documents, None)
        check_signature(head, FORMAT, trusted_key)
        assert head is not None
        if "problem" in head:
            return Verdict(0, f"The chain was broken when it was exported. {head['problem']}", 1)
        return verify_records(documents, head["seq"], head["hash"])
    except BadSignature as error:
        return Verdict(0, f"The export's first line can't be trusted. {error}", 1)
    except (KeyError, TypeError, ValueError, RecursionError):
        return Verdict(0, "The file is not an audit export in UTF-8, or one of its lines is damaged.", 1)
