"""Looks an installation over, changing nothing of its data, and names the remedy for whatever is wrong."""

from collections.abc import Iterator

from memoryhub.doctor import database, machine, work
from memoryhub.doctor.finding import Finding
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.postgres import running_database


def examine() -> Iterator[Finding]:
    yield machine.disk()
    yield machine.storage()
    yield machine.embedder()
    yield machine.judges()
    try:
        with running_database():
            for foundation in (database.server, database.extension, database.migrations):
                yield (finding := foundation())
                if finding.status == "fail":  # the other checks stand on these
                    return
            yield from (database.erasure(), database.purges())
            for check in (work.worker, work.jobs, work.backlog, work.chat_models, work.chains):
                yield check()
    except StartupError as error:
        yield Finding("database", "fail", str(error))
