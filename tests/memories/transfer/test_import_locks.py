"""While a batch of an import is open, it holds up only the people whom it writes for."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from memories.transfer.tenant.restoring import Restorer
from tests.fixtures.racing import BLOCKED_BY_ME
from tests.fixtures.transfer import counts, imported


def during_the_batch(monkeypatch, *calls):
    """Make each call once the batch has written its rows, and fail it if it waits for the batch."""
    write, replies = Restorer.write, []

    def pause(restorer):
        monkeypatch.setattr(Restorer, "write", write)
        pool = ThreadPoolExecutor(1)
        for call in calls:
            running = pool.submit(call)
            with connection.cursor() as cursor:
                while not running.done() and not cursor.execute(BLOCKED_BY_ME).rowcount:
                    cursor.execute("SELECT pg_sleep(0.01)")
            replies.append(running.result().status_code if running.done() else "waited")
        pool.shutdown(wait=False)
        write(restorer)

    monkeypatch.setattr(Restorer, "write", pause)
    return replies


def test_others_write_and_are_erased_meanwhile(api, monkeypatch):
    api.remember("Rows on Sundays", "bob")
    replies = during_the_batch(
        monkeypatch,
        lambda: api.post("/v1/memories", json={"user_id": "cy", "agent_id": "chef", "content": "Grows kale"}),
        lambda: api.post("/v1/memories", json={"user_id": "cy", "access_scope": "global", "content": "Lunch is at 1"}),
        lambda: api.post("/v1/erasures", json={"user_id": "bob"}),
    )
    report = imported(api, "content\nShut on Mondays", user_id="alice", agent_id="chef", access_scope="global")
    assert (replies, counts(report)) == ([201, 201, 202], (1, 0, 0))


def test_a_person_erased_before_the_batch_commits_is_left_out_of_it(api, monkeypatch):
    replies = during_the_batch(monkeypatch, lambda: api.post("/v1/erasures", json={"user_id": "bob"}))
    report = imported(api, "user_id,content\nalice,Keeps bees\nbob,Rows on Sundays")
    assert (replies, counts(report), api.listed()) == ([202], (1, 1, 0), ["Keeps bees"])
