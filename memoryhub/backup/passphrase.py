"""Where a backup's passphrase comes from. It is never an argument, which other users could read."""

import getpass
import os
import sys
from argparse import ArgumentParser
from pathlib import Path

from memoryhub.runtime.errors import StartupError

VARIABLE = "MEMORYHUB_BACKUP_PASSPHRASE"


def add_passphrase_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--passphrase-file", type=Path, metavar="FILE", help=f"read the passphrase here, not in {VARIABLE}"
    )


def given_passphrase(file: Path | None) -> str | None:
    if file is None:
        return os.environ.get(VARIABLE) or None
    try:
        passphrase = file.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeDecodeError):
        raise StartupError(f"Cannot read {file} as UTF-8 text.") from None
    if not passphrase:
        raise StartupError(f"{file} is empty.")
    return passphrase


def ask_passphrase(*, twice: bool) -> str:
    if not sys.stdin.isatty():
        raise StartupError(f"An encrypted backup needs its passphrase: set {VARIABLE}, or pass --passphrase-file.")
    passphrase = getpass.getpass("Passphrase: ")
    if not passphrase or (twice and getpass.getpass("Again: ") != passphrase):
        raise StartupError("The passphrase is empty, or the two differ.")
    return passphrase
