"""Where an installation keeps its data, its secrets and its downloads."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from memoryhub.runtime.errors import StartupError

SYSTEM_CACHE = Path("/var/cache/memoryhub")


def home_dir() -> Path:
    """The folder of data, secrets and logs, made if missing."""
    default = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "memoryhub"
    return _folder("MEMORYHUB_HOME", default, mode=0o700)


def cache_dir() -> Path:
    """The folder of downloaded programs and models, shared between homes and made if missing."""
    # PostgreSQL refuses to run as root, and no other account can reach into root's home.
    own = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "memoryhub"
    return _folder("MEMORYHUB_CACHE", SYSTEM_CACHE if os.geteuid() == 0 else own, mode=0o755)


def home_subdir(name: str) -> Path:
    """A private folder inside the home, made if missing."""
    path = home_dir() / name
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def serving_lock() -> Path:
    """The lock that every running `serve`, `web` and `worker` of this home shares."""
    return home_subdir("locks") / "serving"


def secret_key() -> str:
    """MEMORYHUB_SECRET_KEY, or else the home's own key, which the first caller makes."""
    if key := os.environ.get("MEMORYHUB_SECRET_KEY"):
        return key
    path = home_dir() / "secret_key"
    if not path.exists():
        _write_once(path, secrets.token_urlsafe(50))
    return path.read_text().strip()


def _folder(variable: str, default: Path, mode: int) -> Path:
    path = Path(os.environ.get(variable) or default).expanduser().resolve()
    try:
        path.mkdir(mode=mode, parents=True, exist_ok=True)
    except OSError as error:
        raise StartupError(f"Cannot use {path} ({error.strerror}): set {variable} to a writable folder.") from error
    return path


def _write_once(path: Path, text: str) -> None:
    """Create a private file whole. Of two processes that try at once, the first wins."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
