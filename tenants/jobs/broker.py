"""django-q2's broker on the ORM, woken by PostgreSQL. Asking often enough for jobs to start at once slows recalls."""

from typing import Any

from django.db import connection
from django_q.brokers.orm import ORM

CHANNEL = "memoryhub_tasks"
# A task whose lock runs out is announced by nobody, and the cluster can stop only between waits.
LONGEST_WAIT = 0.5


class Broker(ORM):
    def enqueue(self, task: str) -> int:
        task_id: int = super().enqueue(task)
        _execute(f"NOTIFY {CHANNEL}")
        return task_id

    def dequeue(self) -> Any:
        self.get_connection()  # replaces one that was lost
        _execute(f"LISTEN {CHANNEL}")
        tasks = super().dequeue()
        list(connection.connection.notifies(timeout=0 if tasks else LONGEST_WAIT, stop_after=None if tasks else 1))
        return tasks


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)
