"""Signed notes of where a chain stood, kept outside the database.

Whoever controls the database can cut a chain short or rewrite it with fresh hashes, but can't sign a checkpoint.
A checkpoint is written only if the chain still runs on from the last one, so the newest vouches for all before it.
"""

import logging
from contextlib import suppress
from typing import Any

from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from audit import files
from audit.chain import PAGE, Verdict, hash_of, record_of, verify_chain
from audit.models import GENESIS, Event, Head
from audit.signing import BadSignature, check_signature, public_key, sign

logger = logging.getLogger(__name__)

FORMAT = "memoryhub.checkpoint"
KEPT = 20


class BrokenChain(Exception):
    def __init__(self, problem: str, seq: int) -> None:
        super().__init__(problem)
        self.problem, self.seq = problem, seq


def chain_name() -> str:
    return connection.schema_name  # type: ignore[attr-defined]


def _folder() -> str:
    # A new secret key starts a new series: the old one's signatures can no longer be told from forgeries.
    return f"checkpoints/{chain_name()}/{public_key()[:16]}"


def latest_checkpoint() -> dict[str, Any] | None:
    """The current chain's newest checkpoint. Raises `BrokenChain` if it is not what this installation signed."""
    names = files.file_names(_folder())
    if not names:
        return None
    try:
        checkpoint = files.read_json(names[-1])
        check_signature(checkpoint, FORMAT, public_key())
        if checkpoint["chain"] != chain_name():
            raise BadSignature("It belongs to another chain.")
    except (BadSignature, ValueError) as error:
        cause = error if isinstance(error, BadSignature) else "It is not JSON."
        raise BrokenChain(f"The checkpoint {names[-1]} can't be trusted. {cause}", 1) from None
    return checkpoint


def checkpoint_due() -> bool:
    names = files.file_names(_folder())
    seq = Head.objects.values_list("seq", flat=True).first()
    return f"-{seq:012}" not in names[-1] if names else bool(seq)


def write_checkpoint() -> dict[str, Any]:
    """Sign the chain's head. Call it outside a transaction. Raises `BrokenChain` rather than vouch for a break."""
    last = latest_checkpoint()
    head = Head.objects.get()
    seq, last_hash = (last["seq"], last["hash"]) if last else (0, GENESIS)
    _check_holds(last)
    _check_links(seq, last_hash, head)
    if last and seq == head.seq:
        return last
    return _save(head, last["epoch"] if last else 0)


def try_checkpoint() -> None:
    """For work that must go on whether or not the chain holds. Verification reports the break."""
    try:
        write_checkpoint()
    except (BrokenChain, OSError):
        logger.exception("No checkpoint was written for chain %s", chain_name())


def next_epoch() -> int:
    names = files.file_names(_folder())
    return int(names[-1].rpartition("/")[2].partition("-")[0]) + 1 if names else 1


def open_epoch(epoch: int) -> dict[str, Any]:
    """After a restore, sign the shorter chain as the start of a new epoch, so that it does not read as truncation."""
    return _save(Head.objects.get(), epoch)


def verify_with_checkpoints() -> Verdict:
    """Check every link, and that the chain still holds what was last signed. A chain that holds is signed anew."""
    verdict = verify_chain()
    if not verdict.valid:
        return verdict
    try:
        if connection.in_atomic_block:
            _check_holds(latest_checkpoint())
        else:
            write_checkpoint()
    except BrokenChain as broken:
        return Verdict(min(verdict.events, broken.seq - 1), broken.problem, broken.seq)
    return verdict


def _check_holds(checkpoint: dict[str, Any] | None) -> None:
    if checkpoint is None or checkpoint["seq"] == 0:
        return
    seq, signed = checkpoint["seq"], f"the checkpoint signed at {checkpoint['at']}"
    found = Event.objects.filter(seq=seq).values_list("hash", flat=True).first()
    if found is None:
        last = Event.objects.values_list("seq", flat=True).last() or 0
        raise BrokenChain(f"The chain was cut short: it ends at event {last}, and {signed} has {seq}.", last + 1)
    if found != checkpoint["hash"]:
        raise BrokenChain(f"The chain was rewritten at or before event {seq}: it differs from {signed}.", seq)


def _check_links(seq: int, previous: str, head: Head) -> None:
    while page := list(Event.objects.filter(seq__gt=seq, seq__lte=head.seq)[:PAGE]):
        for event in page:
            seq += 1
            if (event.seq, event.previous_hash, event.hash) != (seq, previous, hash_of(record_of(event))):
                raise BrokenChain(f"Event {seq} is missing or was changed.", seq)
            previous = event.hash
    if (seq, previous) != (head.seq, head.hash):
        raise BrokenChain(f"The chain's head is not its last event, {seq}.", seq + 1)


def _save(head: Head, epoch: int) -> dict[str, Any]:
    at = timezone.now().isoformat(timespec="seconds")
    checkpoint = sign(FORMAT, {"chain": chain_name(), "epoch": epoch, "seq": head.seq, "hash": head.hash, "at": at})
    prefix = f"{_folder()}/{epoch:06}-"
    files.write_json(f"{prefix}{head.seq:012}.json", checkpoint)
    # An epoch's first stays, as the record of the restore that opened it.
    for name in [name for name in files.file_names(_folder()) if name.startswith(prefix)][1:-KEPT]:
        with suppress(Exception):  # write-once storage refuses, each kind with an error of its own
            default_storage.delete(name)
    return checkpoint
