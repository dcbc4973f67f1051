"""Lays out part of an entity graph for a page to draw as SVG."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from memories.knowledge.entities import Entity, Graph
from memoryhub.console.knowledge.words import PREDICATES

WIDTH, HEIGHT, MARGIN_X, MARGIN_Y = 940, 660, 70, 45
MAX_NODES = 24
ROUNDS = 300
ARROW_GAP = 15


@dataclass(frozen=True)
class Node:
    entity: Entity | None
    """None is the person whose graph it is."""
    x: int
    y: int


@dataclass(frozen=True)
class Edge:
    start: tuple[int, ...]
    end: tuple[int, ...]
    middle: tuple[int, ...]
    label: str
    """Empty for two entities that only share a memory."""
    ended: bool


@dataclass(frozen=True)
class Drawing:
    nodes: list[Node]
    edges: list[Edge]
    width: int = WIDTH
    height: int = HEIGHT


def draw(graph: Graph, centre: Entity | None = None) -> Drawing:
    """The entities most linked and mentioned, or else those around `centre`."""
    linked = {end for link in graph.links for end in (link.subject, link.object)}
    near = [centre, *(each.entity for each in graph.neighbours(centre))] if centre else None
    entities = (near or sorted(graph.entities, key=lambda entity: entity not in linked))[:MAX_NODES]
    links = [link for link in graph.links if {link.subject, link.object} <= {None, *entities}]
    has_person = centre is None or any(None in (link.subject, link.object) for link in links)
    members: list[Entity | None] = [*([None] if has_person else []), *entities]
    row = {member: number for number, member in enumerate(members)}
    # The links are newest first, and the newest between two entities names their edge.
    pairs: dict[frozenset[int], tuple[int, int, str, bool]] = {}
    for link in links:
        ends = row[link.subject], row[link.object]
        pairs.setdefault(frozenset(ends), (*ends, str(PREDICATES.get(link.predicate, link.predicate)), link.ended))
    for first, second in combinations(entities, 2):
        if first.memory_ids & second.memory_ids and len(pairs) < 2 * MAX_NODES:
            pairs.setdefault(frozenset((row[first], row[second])), (row[first], row[second], "", False))
    places = _spread(len(members), [pair[:2] for pair in pairs.values()])
    nodes = [Node(member, *_whole(places[number])) for member, number in row.items()]
    return Drawing(nodes, [_edge(places[a], places[b], label, ended) for a, b, label, ended in pairs.values()])


def _spread(count: int, pairs: list[tuple[int, int]]) -> NDArray[np.float64]:
    """Stress majorisation: each two nodes are drawn about as far apart as the path between them is long."""
    steps = np.full((count, count), np.inf)
    np.fill_diagonal(steps, 0)
    for first, second in pairs:
        steps[first, second] = steps[second, first] = 1
    for via in range(count):
        steps = np.minimum(steps, steps[:, [via]] + steps[[via], :])
    steps[np.isinf(steps)] = max(np.sqrt(count) * 0.7, 1.5)
    weights = 1 / (steps**2 + np.eye(count)) - np.eye(count)
    places = np.random.default_rng(0).normal(size=(count, 2))
    for _ in range(ROUNDS if count > 1 else 0):
        apart = places[:, None] - places[None]
        wanted = places[None] + steps[..., None] * apart / (np.linalg.norm(apart, axis=2, keepdims=True) + 1e-9)
        places = (places + (weights[..., None] * wanted).sum(1) / weights.sum(1, keepdims=True)) / 2
    places -= places.mean(0)
    places = places @ np.linalg.svd(places)[2].T
    room = np.array([WIDTH - 2 * MARGIN_X, HEIGHT - 2 * MARGIN_Y])
    scale = np.minimum(room / (np.ptp(places, axis=0) + 1e-9), (280, 220))
    return (places - (places.max(0) + places.min(0)) / 2) * scale + (WIDTH / 2, HEIGHT / 2)


def _edge(start: NDArray[np.float64], end: NDArray[np.float64], label: str, ended: bool) -> Edge:
    step = (end - start) / max(float(np.linalg.norm(end - start)), 1) * ARROW_GAP
    return Edge(_whole(start + step), _whole(end - step), _whole((start + end) / 2), label, ended)


def _whole(point: NDArray[np.float64]) -> tuple[int, int]:
    return int(point[0]), int(point[1])
