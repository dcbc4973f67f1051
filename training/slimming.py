"""Prunes a judge that ingest waits for, while it learns to give the same scores as before."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from memories.providers.judges import files
from memories.providers.judges.deberta import EPSILON, Base
from memories.providers.judges.labels import CHANGE_SCORE, LABEL_SCORES, TOPIC_SCORES
from memories.providers.judges.network import Network
from memories.providers.judges.vocabulary import PAD, WIDTH, Vocabulary
from training.fitting import Lesson, in_steps
from training.slim_model import SlimLayer, prune

# Heads and neurons go in rounds, over the first part of the training.
ROUNDS, PRUNING = 10, 0.2
PASSES, RATE, WARM_UP = 3, 1e-3, 80
# What counts in the loss: the teacher's scores, its last layer's state, and the lessons' own labels.
BY_SCORES, BY_STATE, BY_LABELS = 0.5, 2.0, 8.4


class Plan(NamedTuple):
    """The shares of the heads and of the neurons that stay, and how far a step's scores are from the teacher's."""

    of_heads: float
    of_neurons: float
    off: Callable[[Tensor, Tensor, Tensor], Tensor]


def _off_by_token(scores: Tensor, wanted: Tensor, real: Tensor) -> Tensor:
    errors = (scores - wanted).square()
    off = errors[..., LABEL_SCORES].mean(-1) + 0.3 * errors[..., TOPIC_SCORES].mean(-1)
    off = off + 0.25 * errors[..., CHANGE_SCORE:].sum(-1)
    # The tokens that count most in the teacher's verdicts count most here.
    counts = 0.7 * (wanted[..., -1] / 2 - 1e4 * ~real).softmax(1) * real.sum(1, keepdim=True) + 0.3 * real
    return (off * counts).sum()


def _off_by_row(scores: Tensor, wanted: Tensor, real: Tensor) -> Tensor:
    """A pair has one verdict. Its chances are softened, so that the unlikely ones teach too."""
    own, taught = (
        (((one[..., -1:] - 1e4 * ~real[..., None]).softmax(1) * one[..., :-1]).sum(1) / 2).log_softmax(1)
        for one in (scores, wanted)
    )
    by_token = (scores - wanted).square().mean(-1)[real].sum()
    return 200 * functional.kl_div(own, taught, reduction="sum", log_target=True) + 0.1 * by_token


PLANS = {files.SENTENCES: Plan(0.42, 0.315, _off_by_token), files.PAIRS: Plan(0.375, 0.25, _off_by_row)}


class Student(nn.Module):
    """`states` are some of the teacher's, by which the features are put on one scale."""

    def __init__(self, base: Base, layers: int, teacher: Mapping[str, np.ndarray], states: Tensor) -> None:
        super().__init__()
        self.stack = [SlimLayer(base, number, teacher) for number in range(layers)]
        self.layers = nn.ModuleList(self.stack)
        self.norm = tuple(map(torch.from_numpy, base.pair("embeddings.LayerNorm")))
        self.weight, self.bias = (torch.from_numpy(teacher[f"head.{part}"]) for part in ("weight", "bias"))
        self.centre, self.spread = states.mean(0), states.std(0)
        self.turn, self.shift = nn.Parameter(torch.zeros_like(self.weight)), nn.Parameter(torch.zeros_like(self.bias))

    def forward(self, words: Tensor, real: Tensor, watching: bool) -> Tensor:
        hidden = functional.layer_norm(words, (WIDTH,), *self.norm, EPSILON)
        for layer in self.stack:
            hidden = layer(hidden, real, watching)
        return hidden

    def head(self) -> tuple[Tensor, Tensor]:
        """The teacher's, and a slowly learned change to it."""
        turn = 0.1 * self.turn / self.spread
        return self.weight + turn, self.bias + 0.1 * self.shift - turn @ self.centre

    def trained(self) -> dict[str, np.ndarray]:
        head = dict(zip(("head.weight", "head.bias"), (part.detach().numpy() for part in self.head()), strict=True))
        return head | {name: tensor for layer in self.stack for name, tensor in layer.trained().items()}


def slim(
    plan: Plan, student: Student, teacher: Network, vocabulary: Vocabulary, lessons: list[Lesson], random: Random
) -> None:
    """`teacher` gives its last layer's state, and reads each row only once."""
    steps = [step for _ in range(PASSES) for step in in_steps(lessons, random)]
    optimiser = torch.optim.AdamW(student.parameters(), RATE, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda done: min((done + 1) / WARM_UP, 1, (1 - done / len(steps)) / 0.6)
    )
    between, states = max(round(PRUNING * len(steps) / ROUNDS), 1), {}
    for done, step in enumerate(steps, 1):
        unread = [tuple(lesson.ids) for lesson in step if tuple(lesson.ids) not in states]
        states |= {ids: state.astype("float16") for ids, state in zip(unread, teacher.run(unread, 1), strict=True)}
        taught = [torch.from_numpy(states[tuple(lesson.ids)]).float() for lesson in step]
        ids = nn.utils.rnn.pad_sequence([torch.tensor(lesson.ids) for lesson in step], batch_first=True)
        pruning = done <= ROUNDS * between
        hidden = student(torch.from_numpy(vocabulary.vectors(ids.numpy())), ids != PAD, pruning)
        loss = _loss(plan, student, step, hidden, nn.utils.rnn.pad_sequence(taught, batch_first=True), ids != PAD)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(student.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if pruning and done % between == 0:
            left = (1 - done / between / ROUNDS) ** 2
            prune(student.stack, *(share + (1 - share) * left for share in (plan.of_heads, plan.of_neurons)))
        if done % 100 == 0 or done == len(steps):
            print(f"Step {done} of {len(steps)}: loss {loss.item():.3f}", flush=True)


def _loss(plan: Plan, student: Student, step: Sequence[Lesson], hidden: Tensor, taught: Tensor, real: Tensor) -> Tensor:
    scores, wanted = functional.linear(hidden, *student.head()), functional.linear(taught, student.weight, student.bias)
    astray = ((hidden - taught) / student.spread).square().mean(-1)[real].sum()
    labels = sum(lesson.loss(own[: len(lesson.ids)]) for lesson, own in zip(step, scores, strict=True))
    return (BY_SCORES * plan.off(scores, wanted, real) + BY_STATE * astray + BY_LABELS * labels) / real.sum()
