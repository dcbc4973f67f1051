"""Whatever is written, shared, unshared and tidied, nobody is shown what they have no right to."""

import os
import random
import re

import pytest

from tests.fixtures.api import run_jobs
from tests.fixtures.upkeep import run_upkeep, steps_of

USERS, TEAMS = ("ann", "ben", "cy"), ("red", "blue")
# Few enough that duplicates, topics and recurring themes all arise. Each user has names of their own to leak.
FORMS = ("Had lunch with {}", "I had lunch with {}!", "Went to pottery with {}", "{} runs Atlas")
NAME = re.compile(r"Zq[a-z]+")
TURNS = 45
SEEDS = int(os.environ.get("RIGHTS_SEEDS", "1"))


class World:
    """Acts at random through the API, and keeps its own account of who may see each name."""

    def __init__(self, api, seed, wait_days):
        self.api, self.chance, self.wait_days = api, random.Random(seed), wait_days
        self.members = dict.fromkeys(TEAMS, frozenset())
        self.written = {}

    def place(self, user):
        places = [{"access_scope": "team", "team_id": team} for team in TEAMS if user in self.members[team]]
        return self.chance.choice([*places * 2, *[{"access_scope": "private"}] * 3, {"access_scope": "global"}])

    def write(self):
        user = self.chance.choice(USERS)
        place = self.place(user)
        for _ in range(4):
            name, session = f"Zq{user}{self.chance.choice('abcdefghijkl')}", f"s{self.chance.randrange(9)}"
            fields = {"memory_type": "event", "importance": 0.4, "session_id": session, "dedupe": False}
            memory = self.api.remember(self.chance.choice(FORMS).format(name), user, **fields, **place)
            self.written[memory["memory_id"]] = (user, name, place)

    def move(self):
        if self.written:
            memory_id, (user, name, _) = self.chance.choice(list(self.written.items()))
            place = self.place(user)
            reply = self.api.patch(f"/v1/memories/{memory_id}", json=place)
            assert reply.status_code in (200, 409)
            if reply.is_success:
                self.written[memory_id] = (user, name, place)

    def regroup(self):
        team, users = self.chance.choice(TEAMS), self.chance.sample(USERS, self.chance.randrange(1, 4))
        self.api.ok("PUT", f"/v1/teams/{team}/members", {"user_ids": users})
        self.members[team] = frozenset(users)

    def tidy(self):
        self.wait_days(self.chance.choice([0, 100, 100]))
        run_upkeep(self.api)

    def undo(self):
        run_jobs()
        if steps := steps_of(self.api):
            reply = self.api.post(f"/v1/upkeep/steps/{self.chance.choice(steps)['step_id']}/undo")
            assert reply.status_code in (200, 409)

    def may_see(self, reader):
        def allows(owner, place):
            if place["access_scope"] == "team":
                return reader in self.members[place["team_id"]]
            return place["access_scope"] == "global" or owner == reader

        return {name for owner, name, place in self.written.values() if allows(owner, place)}


def shown_to(client, thorough):
    replies = [client.post("/v1/memories/retrieve", json={"query": "lunch, pottery and Atlas", "top_k": 100})]
    if thorough:
        replies += [client.post("/v1/context", json={"query": "Who runs Atlas?", "max_tokens": 4000})]
        replies += [client.get("/v1/profile"), listed := client.get("/v1/entities?limit=200")]
        replies += [client.get(f"/v1/entities/{each['entity_id']}") for each in listed.json()["items"][:1]]
    assert all(reply.is_success for reply in replies)
    return {name for reply in replies for name in NAME.findall(reply.text)}


@pytest.mark.parametrize("seed", range(1, 1 + SEEDS))
def test_no_recall_reaches_outside_the_readers_rights(api, client_for, acme, wait_days, seed):
    world, readers = World(api, seed, wait_days), {user: client_for(acme, ["read"], user_id=user) for user in USERS}
    acts = [world.write, world.move, world.regroup, world.tidy, world.undo]
    shared = 0
    for act in [world.regroup, *world.chance.choices(acts, [6, 5, 3, 3, 1], k=TURNS)]:
        act()
        for user, client in readers.items() if act != world.write else ():
            shown = shown_to(client, thorough=world.chance.random() < 0.3)
            assert shown <= world.may_see(user), (act.__name__, user)
            shared += any(not name.startswith(f"Zq{user}") for name in shown)
    assert shared
    assert {"merge", "distil", "reflect"} & {step["kind"] for step in steps_of(api, limit=200)}
