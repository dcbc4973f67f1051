"""The training loop, which the judges share."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from torch import Tensor

from memories.providers.judges.network import Network, by_length
from training.model import Top

TOKENS_IN_A_STEP = 448
ADAPTER_RATE, HEAD_RATE, WARM_UP = 1.2e-3, 1e-3, 0.06


@dataclass(frozen=True)
class Lesson:
    """A row of token ids, and the loss of the scores that its tokens are given."""

    ids: list[int]
    loss: Callable[[Tensor], Tensor]


def fit(top: Top, trunk: Network, epochs: Sequence[list[Lesson]], random: Random, pace: float = 1) -> None:
    """`trunk` is the frozen layers below `top`, in int8 as the server runs them. It reads each row only once.

    `pace` scales the learning rates.
    """
    groups: list[dict[str, Any]] = [
        {"params": top.layers.parameters(), "lr": ADAPTER_RATE * pace},
        {"params": top.head.parameters(), "lr": HEAD_RATE * pace},
    ]
    optimiser, states = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True), {}
    steps = [step for lessons in epochs for step in in_steps(lessons, random)]
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda done: min((done + 1) / (WARM_UP * len(steps)), (1 - done / len(steps)) / (1 - WARM_UP))
    )
    started, losses = time.monotonic(), []
    for done, step in enumerate(steps, 1):
        unread = [tuple(lesson.ids) for lesson in step if tuple(lesson.ids) not in states]
        states |= {ids: state.astype("float16") for ids, state in zip(unread, trunk.run(unread, 1), strict=True)}
        scores = top([states[tuple(lesson.ids)] for lesson in step])
        loss = torch.stack([one.loss(own[: len(one.ids)]) for one, own in zip(step, scores, strict=True)]).sum()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(top.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item() / len(step))
        if done % 50 == 0 or done == len(steps):
            recent, spent = sum(losses[-50:]) / len(losses[-50:]), time.monotonic() - started
            print(f"Step {done} of {len(steps)}: loss {recent:.3f} after {spent:.0f} s", flush=True)


def in_steps(lessons: list[Lesson], random: Random) -> list[list[Lesson]]:
    lessons = random.sample(lessons, len(lessons))
    groups = list(by_length([len(lesson.ids) for lesson in lessons], TOKENS_IN_A_STEP))
    return [[lessons[place] for place in group] for group in random.sample(groups, len(groups))]
