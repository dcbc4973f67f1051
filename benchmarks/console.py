"""How much longer the console's pages take in a tenant with 100,000 memories than in one with 1,000."""

import argparse
import random
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import httpx

from benchmarks.harness.hub import Hub, running_hub
from benchmarks.harness.report import percentile, say, show, timed

SMALL, USERS, LABELS, BATCH = 1000, 100, 200, 2000
ROUNDS = 15
WORDS = [f"{start}{end}" for start in ("bar", "cel", "dor", "fen", "gil", "mor", "tav", "wex") for end in range(500)]
TYPES = ("fact", "preference", "event", "project")
PAGES = {
    "overview": "",
    "list": "memories/",
    "list, second page": "memories/{next}",
    "list by importance": "memories/?sort=-importance",
    "list of one type": "memories/?memory_type=event",
    "list of one user": "memories/?user_id=user-7",
    "list of one tag": "memories/?entity=tag-7",
    "list of one namespace": "memories/?namespace=space-7",
    "search": "memories/?q=tav123+cel45",
    "search with a word that every memory has": "memories/?q=tav123+invoice",
    "search of one user": "memories/?q=tav123+invoice&user_id=user-7",
    "search box": "search/?q=user-7",
    "a memory": "memories/{memory}/",
    "people": "people/",
    "a person": "people/{person}/",
    "a person as of a date": "people/{person}/?as_of=2999-01-01",
    "playground": "playground/?user_id=user-7&query=tav123+invoice",
    "review": "review/",
    "audit": "audit/",
    "audit of one memory": "audit/?object={memory}",
    "audit of a quiet day": "audit/?since=2020-01-01&until=2020-01-01",
    "jobs": "jobs/",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench console", description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the loaded installation here for another run")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with running_hub(options.keep) as hub, httpx.Client(base_url=hub.node.url, trust_env=False, timeout=120) as client:
        for slug, size in (("small", SMALL), ("large", options.memories)):
            with hub.inside(slug):
                fill(size)
        sign_in(hub, client)
        spent = measure(client, {slug: addresses(client, slug) for slug in ("small", "large")})
    show({name: compare(times) for name, times in spent.items()}, options.json)


def fill(size: int) -> None:
    """Rows, versions, audit events and the index, in bulk. The vectors are random."""
    import numpy as np
    from django.db import connection

    from audit.actor import COMMAND
    from audit.log import audited
    from memories.models import Memory, Subject
    from memories.providers.embedder import get_embedder
    from memories.store.index import Vectors, index_memories
    from memories.store.versions import add_versions

    chance, embedder = random.Random(1), get_embedder(wait=True)
    assert embedder, "The default embedder could not be loaded."
    width, noise = embedder.embed(["a"]).shape[1], np.random.default_rng(1)
    users = [Subject.objects.get_or_create(kind="user", external_id=f"user-{n}")[0] for n in range(USERS)]
    for first in range(Memory.objects.count(), size, BATCH):
        say(f"Writing memory {first:,} of {size:,}")
        memories = []
        for number in range(first, min(first + BATCH, size)):
            owner, content = users[number % USERS], " ".join(["invoice", *chance.sample(WORDS, 7)])
            traits = {"memory_type": chance.choice(TYPES), "importance": round(chance.random(), 1), "upkeep_at": None}
            traits |= {
                "kind": "fact",  # or the judge would be reading them all while the pages are timed
                "entities": [f"tag-{chance.randrange(LABELS)}"],
                "namespace": f"space-{chance.randrange(LABELS)}",
            }
            memories.append(Memory(owner=owner, audience=owner, content=content, **traits))
        rows = noise.standard_normal((len(memories), 1, width), np.float32) / np.float32(width**0.5)
        with audited(COMMAND) as log:
            add_versions(log, Memory.objects.bulk_create(memories), "created")
            index_memories(memories, [Vectors(embedder.model_id, row) for row in rows])
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def sign_in(hub: Hub, client: httpx.Client) -> None:
    for slug in ("small", "large"):
        hub.installation.ask("staff", "create", "bench@example.com", "--tenant", slug, "--role", "owner")
    password = hub.installation.ask("staff", "reset-password", "bench@example.com")["password"]
    token = client.get("/accounts/login/").cookies["csrftoken"]
    client.post(
        "/accounts/login/", data={"login": "bench@example.com", "password": password, "csrfmiddlewaretoken": token}
    )


def addresses(client: httpx.Client, slug: str) -> dict[str, str]:
    listed = client.get(f"/console/{slug}/memories/").raise_for_status().text
    patterns = {
        "memory": r"memories/([\w-]{36})/",
        "person": r"people/([\w-]{36})/",
        "next": r'rel="next" href="(.+?)"',
    }
    found = {name: re.findall(pattern, listed)[0] for name, pattern in patterns.items()}
    return {name: f"/console/{slug}/{path.format(**found)}" for name, path in PAGES.items()}


def measure(client: httpx.Client, tenants: dict[str, dict[str, str]]) -> dict[str, dict[str, list[float]]]:
    """The tenants take turns, so that a busy spell on the machine falls on both."""
    spent: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in PAGES:
        for _ in range(ROUNDS):
            for slug, pages in tenants.items():
                spent[name][slug].append(timed(lambda url: client.get(url).raise_for_status(), pages[name]))
    return spent


def compare(times: dict[str, list[float]]) -> dict[str, Any]:
    small, large = percentile(times["small"]), percentile(times["large"])
    return {
        "small_ms": small,
        "large_ms": large,
        "ratio": round(large / small, 2),
        "first_ms": round(times["large"][0]),
    }


if __name__ == "__main__":
    main()
