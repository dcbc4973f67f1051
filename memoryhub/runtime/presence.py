"""Which of the installation's processes are running, on any node, as their database connections tell."""

import hmac
from dataclasses import dataclass

from memoryhub.runtime.external import connect
from memoryhub.runtime.postgres import database_url

LABELS = """
    SELECT DISTINCT application_name FROM pg_stat_activity
    WHERE datname = current_database() AND application_name ~ '^memoryhub (web|worker) '
"""


@dataclass(frozen=True)
class Presence:
    web: bool
    worker: bool
    strangers: bool  # whether some node has another secret key


def connection_label(role: str, secret_key: str) -> str:
    return f"memoryhub {role} {hmac.new(secret_key.encode(), b'presence', 'sha256').hexdigest()[:8]}"


def presence(secret_key: str) -> Presence:
    with connect(database_url()) as connection:
        labels = {label for (label,) in connection.execute(LABELS)}
    ours = {connection_label(role, secret_key) for role in ("web", "worker")}
    roles = {label.split()[1] for label in labels}
    return Presence("web" in roles, "worker" in roles, strangers=bool(labels - ours))
