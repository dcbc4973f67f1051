"""Running pg_dump and psql against the installation's database."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.postgres import client_program, database_url


@contextmanager
def running(program: str, *arguments: str, **pipes: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Raises if the program fails. If the block raises, the program is killed before it can commit anything."""
    parameters = conninfo_to_dict(database_url())
    # On the command line, the password would show in the list of processes.
    password = {"PGPASSWORD": str(parameters.pop("password"))} if "password" in parameters else {}
    command = [str(client_program(program)), "--no-password", f"--dbname={make_conninfo('', **parameters)}", *arguments]
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, env=os.environ | password, stderr=errors, **pipes)
        try:
            # A broken pipe means that the program has failed, and it says why below.
            with suppress(BrokenPipeError), process:
                try:
                    yield process
                except BrokenPipeError:
                    raise
                except BaseException:
                    process.kill()
                    raise
        finally:
            process.wait()
        if process.returncode:
            errors.seek(0)
            lines = errors.read().decode(errors="replace").splitlines() or ["it gave no reason"]
            raise StartupError(
                f"{program} failed: {next((line for line in lines if 'error' in line.lower()), lines[0])}"
            )
