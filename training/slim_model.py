"""A judge in torch that can lose heads and neurons as it trains, and that keeps count of how much each one matters."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from memories.providers.judges.deberta import ADAPTED, EPSILON, HEAD_WIDTH, HEADS, Base, kept_of
from memories.providers.judges.vocabulary import WIDTH
from training.frozen import Frozen, Product
from training.model import attend

RANK, NEURONS = 24, 4 * WIDTH
# A layer keeps at least so many heads and neurons, and a whole number of such blocks of neurons.
LEAST_HEADS, LEAST_NEURONS, BLOCK = 2, 128, 32


class Narrowed(nn.Module):
    """Some rows and columns of a frozen weight. Its adapter starts as the teacher's."""

    def __init__(self, base: Base, name: str, teacher: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self.name, (self.weight, bias) = name, base.pair(name)
        outputs, inputs = self.weight.shape
        self.bias, self.shift = torch.from_numpy(bias), nn.Parameter(torch.zeros(outputs))
        self.down = nn.Parameter(torch.randn(RANK, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, RANK))
        if f"{name}.up" in teacher:
            down, up = (torch.from_numpy(teacher[f"{name}.{half}"]) for half in ("down", "up"))
            self.down.data[: len(down)], self.up.data[:, : len(down)] = down, up
        self.keep(np.arange(outputs), np.arange(inputs))

    def keep(self, rows: np.ndarray, columns: np.ndarray) -> None:
        weight = self.weight[rows][:, columns]
        self.rows, self.columns, self.there, self.back = rows, columns, Product(weight), Product(weight.T)

    def stand_in_for(self, columns: np.ndarray, means: Tensor) -> None:
        """The bias takes over what these inputs gave on average."""
        whole = torch.from_numpy(self.weight[:, columns]) + self.up.data @ self.down.data[:, columns]
        self.shift.data += whole @ means[columns]

    def forward(self, given: Tensor) -> Tensor:
        flat = given.flatten(0, 1)
        whole = Frozen.apply(flat, self.there, self.back) + (self.bias + self.shift)[self.rows]
        return whole.addmm_(flat @ self.down[:, self.columns].T, self.up[self.rows].T).unflatten(0, given.shape[:2])

    def trained(self) -> dict[str, np.ndarray]:
        parts = {"down": self.down[:, self.columns], "up": self.up[self.rows], "shift": self.shift[self.rows]}
        return {f"{self.name}.{name}": part.detach().half().contiguous().numpy() for name, part in parts.items()}


class Units:
    """A layer's heads, or its neurons. Each is worth what the loss would change by if it were held at its mean."""

    def __init__(self, count: int, width: int) -> None:
        self.kept, self.width, self.seen = np.arange(count), width, 0
        self.worth, self.means = torch.zeros(count), torch.zeros(count * width)

    def watch(self, outputs: Tensor, columns: np.ndarray, real: Tensor) -> None:
        self.seen += 1
        self.means[columns] += max(1 / self.seen, 0.03) * (outputs.detach()[real].mean(0) - self.means[columns])
        centred = outputs.detach() - self.means[columns]

        def count(gradient: Tensor) -> None:
            by_text = (gradient * centred).sum(1).unflatten(1, (-1, self.width)).sum(2)
            self.worth[self.kept] += by_text.square().sum(0).sqrt()

        outputs.register_hook(count)

    def keep_best(self, count: int) -> None:
        self.kept = np.sort(self.kept[np.argsort(-self.worth[self.kept].numpy())[:count]])
        self.worth *= 0.3


class SlimLayer(nn.Module):
    def __init__(self, base: Base, number: int, teacher: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self.name = f"encoder.layer.{number}"
        self.parts = [Narrowed(base, f"{self.name}.{part}", teacher) for part in ADAPTED]
        self.linears = nn.ModuleList(self.parts)
        norms = (base.pair(f"{self.name}.{part}.LayerNorm") for part in ("attention.output", "output"))
        self.norms = [tuple(map(torch.from_numpy, norm)) for norm in norms]
        self.tables = [torch.from_numpy(table) for table in base.distances(number)]
        self.heads, self.neurons = Units(HEADS, HEAD_WIDTH), Units(NEURONS, 1)

    def forward(self, hidden: Tensor, real: Tensor, watching: bool) -> Tensor:
        *projections, mix, widen, narrow = self.parts
        by_query, by_key = (table[self.heads.kept] for table in self.tables)
        attended = attend([part(hidden) for part in projections], by_query, by_key, (~real)[:, None, None] * -1e4)
        hidden = functional.layer_norm(hidden + mix(attended), (WIDTH,), *self.norms[0], EPSILON)
        widened = functional.gelu(widen(hidden))
        if watching:
            self.heads.watch(attended, mix.columns, real)
            self.neurons.watch(widened, narrow.columns, real)
        return functional.layer_norm(hidden + narrow(widened), (WIDTH,), *self.norms[1], EPSILON)

    def keep(self, heads: int, neurons: int) -> None:
        self.heads.keep_best(max(heads, LEAST_HEADS))
        self.neurons.keep_best(max(round(neurons / BLOCK) * BLOCK, LEAST_NEURONS))
        for name, part in zip(ADAPTED, self.parts, strict=True):
            rows, columns = kept_of(name, self.heads.kept, self.neurons.kept)
            means = (self.heads if name.startswith("attention") else self.neurons).means
            part.stand_in_for(np.setdiff1d(part.columns, columns), means)
            part.keep(rows, columns)

    def trained(self) -> dict[str, np.ndarray]:
        kept = {f"{self.name}.heads": self.heads.kept, f"{self.name}.neurons": self.neurons.kept}
        weights = {name: tensor for part in self.parts for name, tensor in part.trained().items()}
        return weights | {name: places.astype(np.int16) for name, places in kept.items()}


def prune(layers: Sequence[SlimLayer], of_heads: float, of_neurons: float) -> None:
    """Keep these shares of all that the layers once had, from whichever layers need them most."""
    heads = _allotted([layer.heads for layer in layers], of_heads)
    neurons = _allotted([layer.neurons for layer in layers], of_neurons)
    for layer, *counts in zip(layers, heads, neurons, strict=True):
        layer.keep(*counts)


def _allotted(units: Sequence[Units], share: float) -> list[int]:
    worths = [own.worth[own.kept] for own in units]
    best = torch.cat(worths).sort(descending=True).values[: round(share * sum(len(own.worth) for own in units))]
    return [int((own >= best[-1]).sum()) for own in worths]
