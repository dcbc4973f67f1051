"""What must hold of a tenant when the faults are over."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.soak.workload import USERS, Workload, letters

JOBS_SECONDS = 300  # with no job ending
CROWD = 100


def check_crowd(work: Workload) -> None:
    """Write for many users in concurrent batches that overlap in opposite orders, and recall each one's own."""
    users = [f"crowd{letters(number)}" for number in range(CROWD)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work.write_batch, [users[:50], users[50:], users[::-2], users[::2]]))
        for user, recalled in zip(users, pool.map(work.recall, users), strict=True):
            work.expect(recalled == set(work.memories[user]), f"{user} did not recall exactly their own")


def check_jobs(work: Workload) -> Counter[str]:
    """Every job ends. Only a conversation's may fail, for its model, or an erased user's, which may also be gone."""
    outcomes: Counter[str] = Counter()
    deadline = time.monotonic() + JOBS_SECONDS
    for job_id, purpose in work.jobs.items():
        while (status := _status(work, job_id)) in ("queued", "running") and time.monotonic() < deadline:
            time.sleep(0.3)
        if status not in ("queued", "running"):  # the queue is moving, however slowly
            deadline = time.monotonic() + JOBS_SECONDS
        outcomes[f"{purpose}: {status}"] += 1
        allowed = ("succeeded",) if purpose in ("erasure", "import") else ("succeeded", "failed", "gone")
        work.expect(status in allowed, f"the {purpose} job {job_id} is {status}")
    return outcomes


def check_data(work: Workload) -> None:
    for user in USERS:
        memories = work.listed("/v1/memories", user_id=user)
        work.marks_in(memories, user)
        written = [memory for memory in memories if not memory["source_message_ids"]]
        _check_same(work, work.memories[user], work.marks_in(written, user), f"{user}'s memories")
        if work.messages[user]:
            messages = work.listed("/v1/sessions/talk/messages", user_id=user)
            _check_same(work, work.messages[user], work.marks_in(messages, user), f"{user}'s messages")
    for user in work.erased:
        left = work.listed("/v1/memories", user_id=user) + work.listed("/v1/sessions", user_id=user)
        work.expect(not left and not work.recall(user), f"the erased {user} is back")
    work.expect(work.call("GET", "/v1/audit/verify")["valid"], "the audit chain does not verify")


def _check_same(work: Workload, promised: list[str], found: list[str], what: str) -> None:
    lost, extra = Counter(promised) - Counter(found), Counter(found) - Counter(promised)
    work.expect(not lost, f"{lost.total()} of {what} were lost")
    work.expect(not extra, f"{extra.total()} of {what} were doubled")


def _status(work: Workload, job_id: str) -> str:
    reply = work.client.get(f"/v1/jobs/{job_id}")
    return "gone" if reply.status_code == 404 else reply.json()["status"]
