"""Takes each history in, asks its questions, and writes each result down at once, so that a run can be resumed."""

import json
import time
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import httpx
from django.db.models import Sum

from benchmarks.answers.asking import answer_and_judge
from benchmarks.answers.histories import History
from benchmarks.harness.hub import Hub
from benchmarks.harness.report import say
from memories.models.usage import ChatUsage
from memories.providers.chat import ChatModel
from tenants.models import Job
from tenants.models.job import UNFINISHED
from tenants.scope import current_tenant

TENANT = "answers"
MESSAGES_A_CALL = 500


class Run:
    def __init__(self, hub: Hub, model: ChatModel, options: Namespace) -> None:
        self.hub, self.model, self.options = hub, model, options
        self.judge = replace(model, endpoint=replace(model.endpoint, model=options.judge_model or model.name))
        self.api: httpx.Client = hub.node.client(hub.client(TENANT).key)
        self.file: Path = options.folder / "answers.jsonl"
        # What follows the last line break was cut off by the end of an earlier run.
        whole = self.file.read_bytes().rpartition(b"\n")[0].splitlines() if self.file.exists() else []
        self.file.write_bytes(b"".join(line + b"\n" for line in whole))
        self.results = {result["id"]: result for result in map(json.loads, whole)}

    def go_through(self, histories: list[History]) -> None:
        chat_model = {"gather_seconds": 0, "enabled": not self.options.local}
        self.api.patch("/v1/settings", json={"chat_model": chat_model}).raise_for_status()
        total = sum(len(history.questions) for history in histories)
        for number, history in enumerate(histories, 1):
            asked = {f"{number}.{place}": question for place, question in enumerate(history.questions, 1)}
            if waiting := {key: question for key, question in asked.items() if key not in self.results}:
                say(f"History {number} of {len(histories)}: taking in {len(history.turns)} messages")
                self._take_in(f"user-{number}", history)
                self._ask(f"user-{number}", waiting, total)

    def _take_in(self, user: str, history: History) -> None:
        for session, group in groupby(history.turns, lambda turn: turn.session):
            said = [
                {"role": turn.role, "content": turn.text, "created_at": turn.at.isoformat()}
                | ({"name": turn.name} if turn.name else {})
                for turn in group
            ]
            path, who = f"/v1/sessions/{session}", {"user_id": user}
            stored = self.api.get(path, params=who)
            sent = 0 if stored.status_code == 404 else stored.raise_for_status().json()["message_count"]
            for start in range(sent, len(said), MESSAGES_A_CALL):
                body = who | {"messages": said[start : start + MESSAGES_A_CALL]}
                self.api.post(f"{path}/messages", json=body).raise_for_status()
            self.api.post(f"{path}/end", json=who).raise_for_status()
        with self.hub.inside(TENANT):
            shown, unfinished = None, Job.objects.filter(UNFINISHED, tenant=current_tenant()).exclude(subject_id=None)
            while left := unfinished.count():
                if left != shown:
                    say(f"  jobs left: {(shown := left)}")
                time.sleep(1)

    def _ask(self, user: str, questions: dict[str, Any], total: int) -> None:
        def ask(key: str) -> dict[str, Any]:
            question = questions[key]
            body = {"user_id": user, "query": question.text, "max_tokens": self.options.max_tokens, "top_k": 50}
            context = self.api.post("/v1/context", json=body).raise_for_status().json()
            asked = {"id": key, "category": question.category, "question": question.text, "reference": question.answer}
            return asked | answer_and_judge(self.model, self.judge, question, context["messages"])

        with ThreadPoolExecutor(self.options.parallel) as pool, self.file.open("a", encoding="utf-8") as file:
            for result in pool.map(ask, questions):
                print(json.dumps(result), file=file, flush=True)
                self.results[result["id"]] = result
                correct = sum(each["correct"] for each in self.results.values())
                say(f"  answered {len(self.results)} of {total}, {correct} correctly")

    def figures(self) -> dict[str, Any]:
        results, options = list(self.results.values()), self.options
        with self.hub.inside(TENANT):
            used = ChatUsage.objects.aggregate(all=Sum("tokens", default=0), reply=Sum("reply_tokens", default=0))
            jobs = list(Job.objects.filter(tenant=current_tenant()).values_list("status", "result"))
        tokens = {"taking in": [used["all"] - used["reply"], used["reply"]]}
        for step in ("answering", "judging"):
            tokens[step] = [sum(result["tokens"][step][side] for result in results) for side in (0, 1)]
        categories = sorted({result["category"] for result in results})
        return {
            "model": self.model.name,
            "judge": self.judge.name,
            "memories drawn by": "the local judges" if options.local else "the model",
            "questions": len(results),
            "accuracy": _accuracy(results),
            "by category": {name: _accuracy([r for r in results if r["category"] == name]) for name in categories},
            "counted as wrong, with no grade": dict(Counter(result["error"] for result in results if result["error"])),
            "jobs that failed": sum(status == Job.Status.FAILED for status, _ in jobs),
            "jobs done without the model": sum(bool((result or {}).get("without_model")) for _, result in jobs),
            "tokens": {step: {"read": read, "written": written} for step, (read, written) in tokens.items()},
            "cost": _cost(tokens, options) if options.price else "give --price to have it worked out",
        }


def _accuracy(results: list[dict[str, Any]]) -> float | None:
    return round(sum(result["correct"] for result in results) / len(results), 3) if results else None


def _cost(tokens: dict[str, list[int]], options: Namespace) -> dict[str, float]:
    cost = {}
    for step, (read, written) in tokens.items():
        price = (step == "judging" and options.judge_price) or options.price
        cost[step] = (read * price[0] + written * price[1]) / 10**6
    return {step: round(spent, 4) for step, spent in (cost | {"in all": sum(cost.values())}).items()}
