"""Installs PostgreSQL and pgvector from conda-forge into the cache, once."""

import asyncio
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.home import SYSTEM_CACHE, cache_dir
from memoryhub.runtime.locks import file_lock
from memoryhub.runtime.processes import child_environment, module_command

MAJOR_VERSION = "18"
READY_MARKER = ".ready"
# conda rewrites the paths inside binaries in place, and they have room for 255 bytes.
MAX_CACHE_PATH = 200


def programs_dir(major: str = MAJOR_VERSION) -> Path:
    """The folder with `postgres`, `initdb` and `pg_dump` of that major version, installed if missing."""
    prefix = _install_root() / f"postgresql-{major}"
    if not (prefix / READY_MARKER).exists():
        with file_lock(prefix.with_suffix(".lock")):
            if not (prefix / READY_MARKER).exists():
                _install_in_child(prefix, major)
    return prefix / "bin"


def open_to_others(folder: Path) -> bool:
    """Whether any account can enter `folder`."""
    return all(part.stat().st_mode & stat.S_IXOTH for part in (folder, *folder.parents))


def _install_root() -> Path:
    cache = cache_dir()
    fits = len(bytes(cache)) <= MAX_CACHE_PATH
    if os.geteuid() == 0 and not (fits and open_to_others(cache)):
        # The unprivileged account that runs PostgreSQL for root must be able to reach its programs.
        SYSTEM_CACHE.mkdir(parents=True, exist_ok=True)
        SYSTEM_CACHE.chmod(0o755)
        return SYSTEM_CACHE
    if not fits:
        raise StartupError(f"PostgreSQL cannot live in so long a path: keep MEMORYHUB_CACHE to {MAX_CACHE_PATH} bytes.")
    return cache


def _install_in_child(prefix: Path, major: str) -> None:
    """The installer can abort as its interpreter exits, so it runs apart and only its marker counts."""
    print(f"Installing PostgreSQL {major} and pgvector into {prefix} (first start only)...", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    command = module_command("memoryhub.runtime.programs", str(prefix), major)
    result = subprocess.run(command, env=child_environment(), umask=0o022, stdout=subprocess.PIPE, text=True)
    if not (prefix / READY_MARKER).exists():
        cause = result.stdout.strip().partition("\n")[0] or f"exit code {result.returncode}"
        raise StartupError(
            f"Could not install PostgreSQL from conda-forge ({cause}): check the network and try again, "
            "or set DATABASE_URL to a PostgreSQL that has pgvector."
        )


async def _install(prefix: Path, major: str) -> None:
    import rattler

    downloads = prefix.with_name(f"{prefix.name}-downloads")
    records = await rattler.solve(
        [os.environ.get("MEMORYHUB_CONDA_CHANNEL") or "conda-forge"],
        [f"postgresql {major}.*", "pgvector >=0.8.1"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())
    shutil.rmtree(downloads, ignore_errors=True)
    (prefix / READY_MARKER).touch()


if __name__ == "__main__":
    try:
        asyncio.run(_install(Path(sys.argv[1]), sys.argv[2]))
    except Exception as error:
        print(error, flush=True)
    os._exit(0)
