"""Picks one tenant's part out of the SQL that pg_dump wrote."""

import re
from collections.abc import Iterable, Iterator

from tenants.models import Job, Tenant

# pg_dump puts such a comment before each object. Users' text can't imitate one, since rows are skipped to their end.
_HEADING = re.compile(rb"-- (?:Data for )?Name: (.*); Type: ([A-Z ]+); Schema: (\S+); Owner: .*\n")
_COPY = re.compile(rb"COPY (\S+) \((.*)\) FROM stdin;\n")
_END_OF_ROWS = b"\\.\n"
_JOBS = f"public.{Job._meta.db_table}".encode()


def has_tenant(chunks: Iterable[bytes], tenant: Tenant) -> bool:
    return f"CREATE SCHEMA {tenant.schema_name};\n".encode() in _lines(chunks)


def part_of(chunks: Iterable[bytes], tenant: Tenant) -> Iterator[bytes]:
    """The settings at the dump's start, all that is in the tenant's schema, and its jobs."""
    schema, lines, wanted = tenant.schema_name.encode(), _lines(chunks), True
    for line in lines:
        if heading := _HEADING.fullmatch(line):
            wanted = schema == heading[1 if heading[2] == b"SCHEMA" else 3]
        elif copy := _COPY.fullmatch(line):
            rows: Iterable[bytes] = iter(lines.__next__, _END_OF_ROWS)
            if copy[1] == _JOBS:
                column = copy[2].split(b", ").index(b"tenant_id")
                rows = [row for row in rows if row[:-1].split(b"\t")[column] == str(tenant.id).encode()]
            elif not wanted:
                for _ in rows:
                    pass
                continue
            yield line
            yield from rows
            yield _END_OF_ROWS
        elif wanted and line != b"SET transaction_timeout = 0;\n":  # servers before 17 do not know it
            yield line


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        for line in whole:
            yield line + b"\n"
