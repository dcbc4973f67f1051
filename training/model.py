"""The top layers of a judge in torch: the base's frozen weights, low-rank adapters beside them, and a head."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from memories.providers.judges.deberta import ADAPTED, EPSILON, HEAD_WIDTH, SCALE, Base
from memories.providers.judges.network import MAX_TOKENS
from memories.providers.judges.vocabulary import WIDTH
from training.frozen import Frozen, Product

RANK = 12


class Adapted(nn.Module):
    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        super().__init__()
        self.there, self.back, self.bias = Product(weight), Product(weight.T), torch.from_numpy(bias)
        self.down = nn.Parameter(torch.randn(RANK, weight.shape[1]) / weight.shape[1] ** 0.5)
        self.up = nn.Parameter(torch.zeros(weight.shape[0], RANK))

    def forward(self, given: Tensor) -> Tensor:
        flat = given.flatten(0, 1)
        whole = (Frozen.apply(flat, self.there, self.back) + self.bias).addmm_(flat @ self.down.T, self.up.T)
        return whole.unflatten(0, given.shape[:2])


class Layer(nn.Module):
    """It computes what `memories.providers.judges.deberta` builds."""

    def __init__(self, base: Base, number: int) -> None:
        super().__init__()
        self.name = f"encoder.layer.{number}"
        self.linears = nn.ModuleList(Adapted(*base.pair(f"{self.name}.{part}")) for part in ADAPTED)
        norms = (base.pair(f"{self.name}.{part}.LayerNorm") for part in ("attention.output", "output"))
        self.norms = [tuple(map(torch.from_numpy, norm)) for norm in norms]
        self.by_query, self.by_key = map(torch.from_numpy, base.distances(number))

    def forward(self, hidden: Tensor, padding: Tensor) -> Tensor:
        *projections, mix, widen, narrow = self.linears
        attended = attend([part(hidden) for part in projections], self.by_query, self.by_key, padding)
        hidden = self.residual(hidden, mix(attended), 0)
        return self.residual(hidden, narrow(functional.gelu(widen(hidden))), 1)

    def residual(self, hidden: Tensor, added: Tensor, norm: int) -> Tensor:
        return functional.layer_norm(hidden + added, (WIDTH,), *self.norms[norm], EPSILON)


def attend(projected: Sequence[Tensor], by_query: Tensor, by_key: Tensor, padding: Tensor) -> Tensor:
    """Given the queries, keys and values, and the heads' tables of distances."""
    query, key, value = (part.unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2) for part in projected)
    texts, heads, length, _ = query.shape
    places, near = torch.arange(length), slice(MAX_TOKENS - length, MAX_TOKENS + length)
    distances = (places[:, None] - places + length).expand(texts, heads, -1, -1)
    outward = torch.einsum("thld,hdn->thln", query, by_key[..., near]).gather(3, distances)
    inward = torch.einsum("thld,hdn->thln", key, by_query[..., near]).gather(3, distances.mT).mT
    shares = ((query @ key.mT + outward + inward) * SCALE + padding).softmax(-1)
    return (shares @ value).transpose(1, 2).flatten(2)


class Top(nn.Module):
    """Gives each token `scores` scores, and one more for how much it counts. `extra` come first, and are not saved."""

    def __init__(self, base: Base, layers: range, scores: int, extra: int = 0) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(base, number) for number in layers)
        self.head, self.own = nn.Linear(WIDTH, extra + scores + 1), slice(extra, None)
        nn.init.zeros_(self.head.weight)
        self.centre, self.spread = torch.zeros(WIDTH), torch.ones(WIDTH)

    def forward(self, states: Sequence[np.ndarray]) -> Tensor:
        return self.head((self.encode(states) - self.centre) / self.spread)

    def encode(self, states: Sequence[np.ndarray]) -> Tensor:
        hidden = nn.utils.rnn.pad_sequence([torch.from_numpy(one).float() for one in states], batch_first=True)
        beyond = torch.arange(hidden.shape[1]) >= torch.tensor([len(one) for one in states])[:, None]
        for layer in self.layers:
            hidden = layer(hidden, beyond[:, None, None] * -1e4)
        return hidden

    @torch.no_grad()
    def standardise(self, states: Sequence[np.ndarray]) -> None:
        """A few of the base's features are far larger than the rest, and would slow the head's learning."""
        tokens = torch.cat([self.encode([one])[0] for one in states])
        self.centre, self.spread = tokens.mean(0), tokens.std(0)

    @torch.no_grad()
    def trained(self) -> dict[str, np.ndarray]:
        weight = self.head.weight[self.own] / self.spread
        tensors = {"head.weight": weight, "head.bias": self.head.bias[self.own] - weight @ self.centre}
        for layer in self.layers:
            for part, linear in zip(ADAPTED, layer.linears, strict=True):
                tensors |= {f"{layer.name}.{part}.{half}": getattr(linear, half).half() for half in ("down", "up")}
        return {name: tensor.numpy() for name, tensor in tensors.items()}

    @torch.no_grad()
    def resume(self, trained: dict[str, np.ndarray]) -> None:
        """Take up weights that were trained before. A layer that had no adapters starts afresh."""
        weight, bias = (torch.from_numpy(trained[f"head.{part}"]) for part in ("weight", "bias"))
        self.head.weight[self.own], self.head.bias[self.own] = weight * self.spread, bias + weight @ self.centre
        for layer in self.layers:
            for part, linear in zip(ADAPTED, layer.linears, strict=True):
                if (name := f"{layer.name}.{part}") + ".up" in trained:
                    linear.load_state_dict(
                        {half: torch.from_numpy(trained[f"{name}.{half}"]) for half in ("down", "up")}
                    )


def pooled(scores: Tensor) -> Tensor:
    return scores[:, -1].softmax(0) @ scores[:, :-1]


def missed(scores: Tensor, right: Sequence[int]) -> Tensor:
    """The loss when any of several answers is right."""
    return scores.logsumexp(0) - scores[list(right)].logsumexp(0)
