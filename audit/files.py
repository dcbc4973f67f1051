"""Small JSON files in Django's storage, for the records that must not live in the database."""

import fcntl
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage

DRAFT = ".draft"


def write_json(name: str, document: Any) -> None:
    """The file is whole and on disk when this returns. A crash leaves no part of it under `name`."""
    content = ContentFile(json.dumps(document, ensure_ascii=False).encode())
    if not isinstance(default_storage, FileSystemStorage):
        default_storage.save(name, content)
        return
    path = Path(default_storage.path(name))
    draft = Path(default_storage.path(default_storage.save(f"{name}{DRAFT}", content)))
    sync_to_disk(draft)
    draft.replace(path)
    sync_to_disk(path.parent)


def read_json(name: str) -> Any:
    with default_storage.open(name) as file:
        return json.load(file)


def file_names(folder: str) -> list[str]:
    """The full names of the folder's finished files, sorted."""
    try:
        names = default_storage.listdir(folder)[1]
    except FileNotFoundError:
        return []
    return sorted(f"{folder}/{name}" for name in names if not name.endswith(DRAFT))


def sync_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if hasattr(fcntl, "F_FULLFSYNC"):  # on a Mac, fsync stops at the drive's cache
            with suppress(OSError):  # not every file system can
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)
