"""`memoryhub receipt`"""

import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from audit.signing import BadSignature, public_key
from memories.privacy.receipts import check_receipt
from memoryhub.management.base import ActionCommand


class Command(ActionCommand):
    help = "Check an erasure's receipt. It needs no database and no network."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        verify = self.action("verify", "Check a receipt's signature. Exits 1 unless it holds.")
        verify.add_argument("file", type=Path)
        verify.add_argument("--public-key", metavar="HEX", help="the signer's key; by default this installation's")
        self.action("key", "Print this installation's public key.")

    def do_key(self, **_: Any) -> None:
        self.report({"public_key": public_key()}, public_key())

    def do_verify(self, file: Path, **options: Any) -> None:
        try:
            receipt = check_receipt(json.loads(file.read_bytes()), options["public_key"] or public_key())
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        except (ValueError, RecursionError):
            raise CommandError(f"{file} is not JSON.") from None
        except BadSignature as error:
            if self.as_json:
                self.report({"valid": False, "problem": str(error)}, "")
            raise CommandError(f"The receipt is not valid. {error}") from None
        removed = ", ".join(f"{kind} {count}" for kind, count in sorted(receipt["removed"].items()))
        self.report(
            {"valid": True, "receipt": receipt},
            f"The receipt is valid. Tenant {receipt['tenant']} completed the erasure at {receipt['completed_at']}, "
            f"as event {receipt['audit']['seq']} of its audit chain.\nRemoved: {removed}.",
        )
