"""Compositional pattern-producing networks (Stanley, 2007), and NEAT's operators on them."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from evobot.encodings.settings import CppnVariation
from evobot.robot.geometry import Array

INPUTS = 7
BIAS_INPUT = INPUTS - 1
"""The input that is always 1. Nodes are numbered: inputs, then outputs, then hidden nodes."""

UPDATES = 10
"""How often a query updates all nodes together, and so the longest path that a signal can take."""

# Each link's chances of being nudged and of being replaced, as in RoboGen.
_SEVERE_CHANCES = 0.7, 0.2
_NEWEST_CHANCES = 0.2, 0.8

FUNCTIONS: dict[str, Callable[[Array, float, float], Array]] = {
    # Of the summed input x, the slope a and the shift b. As a tanh, a sigmoid cannot overflow.
    "signed_sigmoid": lambda x, a, b: np.tanh((a * x + b) / 2),
    "unsigned_sigmoid": lambda x, a, b: (1 + np.tanh((a * x + b) / 2)) / 2,
    "signed_gauss": lambda x, a, b: 2 * np.exp(b - a * x**2) - 1,
    "unsigned_gauss": lambda x, a, b: np.exp(b - a * x**2),
    "signed_sine": lambda x, a, b: np.sin(np.pi * x + b),
    "unsigned_sine": lambda x, a, b: (1 + np.sin(a * x + b)) / 2,
    "signed_step": lambda x, a, b: np.where(x > b, 1.0, -1.0),
    "unsigned_step": lambda x, a, b: np.where(x > 0.5 + b, 1.0, 0.0),
    "tanh": lambda x, a, b: np.tanh(a * x),
    "tanh_cubic": lambda x, a, b: np.tanh(a * x**3),
    "linear": lambda x, a, b: x + b,
    "abs": lambda x, a, b: np.abs(x + b),
    "relu": lambda x, a, b: np.maximum(x, 0),
    "softplus": lambda x, a, b: np.logaddexp(x, 0),
}


class Node(NamedTuple):
    """An output or a hidden node. The latter knows the source and target of the link it `split`."""

    id: int
    function: str
    slope: float
    shift: float
    split: tuple[int, ...] = ()


class CppnLink(NamedTuple):
    """`innovation` is the same in every CPPN that joins these nodes; a newer link's is higher."""

    innovation: int
    source: int
    target: int
    weight: float


class Cppn(NamedTuple):
    """`nodes` are in order of id, and `links` of innovation."""

    nodes: tuple[Node, ...]
    links: tuple[CppnLink, ...]
    outputs: int

    @classmethod
    def from_lists(cls, lists: list[Any], outputs: int) -> "Cppn":
        nodes, links = lists
        return cls(
            tuple(Node._make([*values, tuple(split)]) for *values, split in nodes),
            tuple(map(CppnLink._make, links)),
            outputs,
        )

    def to_lists(self) -> list[Any]:
        """The nodes and the links, as JSON holds them."""
        return [[[*node[:-1], [*node.split]] for node in self.nodes], [*map(list, self.links)]]

    @property
    def hidden(self) -> tuple[Node, ...]:
        return self.nodes[self.outputs :]

    def query(self, inputs: Array) -> Array:
        """Answer many queries at once: (INPUTS, n) values give (outputs, n)."""
        weights = self._weights()
        from_inputs, from_nodes = weights[:, :INPUTS] @ inputs, weights[:, INPUTS:]
        values, last_sums = np.zeros_like(from_inputs), np.full_like(from_inputs, np.nan)
        for _ in range(UPDATES):
            sums = from_inputs + from_nodes @ values
            if not (changed := np.flatnonzero((sums != last_sums).any(axis=1)).tolist()):
                break
            for n in changed:
                node = self.nodes[n]
                values[n] = FUNCTIONS[node.function](sums[n], node.slope, node.shift)
            last_sums = sums
        return values[: self.outputs]

    def _weights(self) -> Array:
        """Into each node (rows), from each input and then each node (columns)."""
        ids = [*range(INPUTS), *(node.id for node in self.nodes)]
        column = {node: index for index, node in enumerate(ids)}
        weights = np.zeros((len(self.nodes), len(ids)))
        for link in self.links:
            weights[column[link.target] - INPUTS, column[link.source]] = link.weight
        return weights


class Innovations:
    """Numbers new links and nodes, so that the same change matches in whichever genotype it arises.

    It knows only what living CPPNs hold, so nothing need be saved, or grows with a run's length.
    """

    def __init__(self, living: Collection[Cppn]) -> None:
        self._links = {
            (link.source, link.target): link.innovation for cppn in living for link in cppn.links
        }
        self._splits = {node.id: node.split for cppn in living for node in cppn.hidden}
        self._new_links = itertools.count(max(self._links.values(), default=-1) + 1)
        self._new_nodes = itertools.count(max((c.nodes[-1].id for c in living), default=0) + 1)

    def link(self, source: int, target: int, weight: float) -> CppnLink:
        if (source, target) not in self._links:
            self._links[source, target] = next(self._new_links)
        return CppnLink(self._links[source, target], source, target, weight)

    def node_id(self, split: tuple[int, int], cppn: Cppn) -> int:
        """The id for a node that splits a link of `cppn`, which may have split that link before."""
        known = {node for node, its_split in self._splits.items() if its_split == split}
        if unused := known - {node.id for node in cppn.hidden}:
            return min(unused)
        node = next(self._new_nodes)
        self._splits[node] = split
        return node


class CppnOperators:
    """The operators, among some `living` CPPNs. A mutation that has nowhere to act returns None."""

    def __init__(self, settings: CppnVariation, living: Collection[Cppn], rng: Generator) -> None:
        self._settings = settings
        self._innovations = Innovations(living)
        self._rng = rng

    def minimal(self, outputs: int) -> Cppn:
        """Every input linked to every output, and no hidden node."""
        slope, shift = sum(self._settings.slope_bounds) / 2, sum(self._settings.shift_bounds) / 2
        ids = range(INPUTS, INPUTS + outputs)
        nodes = tuple(Node(output, "unsigned_sigmoid", slope, shift) for output in ids)
        links = tuple(self._new_link(source, target) for target in ids for source in range(INPUTS))
        return Cppn(nodes, links, outputs)

    def crossed(self, fitter: Cppn, other: Cppn) -> Cppn:
        """The fitter's structure. Links that both have take either's weight, or all the mean."""
        theirs = {(link.source, link.target): link.weight for link in other.links}
        pairs = np.array([(k.weight, theirs.get(k[1:3], k.weight)) for k in fitter.links])
        if self._rng.random() < self._settings.multipoint_rate:
            return _reweighted(fitter, np.where(self._rng.random(len(pairs)) < 0.5, *pairs.T))
        return _reweighted(fitter, pairs.mean(axis=1))

    def mutated(self, cppn: Cppn) -> tuple[Cppn, tuple[str, ...]]:
        """Apply one mutation, drawn from those that can act. Returns its name too, if any could."""
        odds = self._settings.mutations.possible
        while odds:
            name = self._drawn(odds)
            mutation: Callable[[Cppn], Cppn | None] = getattr(self, name)
            if mutant := mutation(cppn):
                return mutant, (name,)
            del odds[name]
        return cppn, ()

    def mutate_weights(self, cppn: Cppn) -> Cppn:
        settings, count = self._settings, len(cppn.links)
        nudge, replace = self._weight_chances(count).T
        lot, change = self._rng.random(count), self._rng.triangular(-1, 0, 1, count)
        old = np.array([link.weight for link in cppn.links])
        changed = old + change * settings.max_nudge, change * settings.max_replacement
        new = np.select([lot < nudge, lot < nudge + replace], changed, old)
        return _reweighted(cppn, new.clip(-settings.max_weight, settings.max_weight))

    def add_link(self, cppn: Cppn) -> Cppn | None:
        if not (pairs := _linkable(cppn)):
            return None
        link = self._new_link(*pairs[self._rng.integers(len(pairs))])
        return cppn._replace(links=tuple(sorted([*cppn.links, link])))

    def add_node(self, cppn: Cppn) -> Cppn | None:
        if not (splittable := [link for link in cppn.links if link.source != BIAS_INPUT]):
            return None
        settings, old = self._settings, splittable[self._rng.integers(len(splittable))]
        split = old.source, old.target
        node = Node(
            self._innovations.node_id(split, cppn),
            self._drawn(settings.functions.possible),
            self._rng.uniform(*settings.slope_bounds),
            self._rng.uniform(*settings.shift_bounds),
            split,
        )
        links = [link for link in cppn.links if link != old]
        links.append(self._innovations.link(old.source, node.id, min(1.0, settings.max_weight)))
        links.append(self._innovations.link(node.id, old.target, old.weight))
        return Cppn(tuple(sorted([*cppn.nodes, node])), tuple(sorted(links)), cppn.outputs)

    def remove_link(self, cppn: Cppn) -> Cppn | None:
        """A hidden node goes with its last link."""
        if len(cppn.links) == 1:
            return None
        links = list(cppn.links)
        del links[self._rng.integers(len(links))]
        ends = {end for link in links for end in (link.source, link.target)}
        hidden = tuple(node for node in cppn.hidden if node.id in ends)
        return Cppn(cppn.nodes[: cppn.outputs] + hidden, tuple(links), cppn.outputs)

    def change_function(self, cppn: Cppn) -> Cppn | None:
        if not cppn.hidden:
            return None
        nodes, odds = list(cppn.nodes), self._settings.functions.possible
        index = self._rng.integers(cppn.outputs, len(nodes))
        odds.pop(nodes[index].function, None)
        if not odds:
            return None
        nodes[index] = nodes[index]._replace(function=self._drawn(odds))
        return cppn._replace(nodes=tuple(nodes))

    def _weight_chances(self, links: int) -> Array:
        """For each link, the oldest first: its chance of a nudge, and of replacement."""
        if self._rng.random() < self._settings.severe_rate:
            return np.tile(_SEVERE_CHANCES, (links, 1))
        chances = np.tile((self._settings.nudge_rate, self._settings.replacement_rate), (links, 1))
        chances[links - int(self._settings.newest_share * links) :] = _NEWEST_CHANCES
        return chances

    def _new_link(self, source: int, target: int) -> CppnLink:
        weight = self._rng.triangular(-1, 0, 1) * min(1.0, self._settings.max_weight)
        return self._innovations.link(source, target, weight)

    def _drawn(self, odds: Mapping[str, float]) -> str:
        chances = np.array(list(odds.values()))
        return list(odds)[self._rng.choice(len(odds), p=chances / chances.sum())]


def _reweighted(cppn: Cppn, weights: Array) -> Cppn:
    pairs = zip(cppn.links, weights.tolist(), strict=True)
    return cppn._replace(links=tuple(CppnLink(*link[:3], weight) for link, weight in pairs))


def _linkable(cppn: Cppn) -> list[tuple[int, int]]:
    """Each source and target that a new link could join, without leaving an output or looping."""
    fed_by: dict[int, set[int]] = defaultdict(set)
    for link in cppn.links:
        fed_by[link.target].add(link.source)
    pairs = []
    for source in (*range(INPUTS), *(node.id for node in cppn.hidden)):
        upstream = _upstream(source, fed_by)
        targets = (node.id for node in cppn.nodes if node.id not in upstream)
        pairs += [(source, target) for target in targets if source not in fed_by[target]]
    return pairs


def _upstream(node: int, fed_by: Mapping[int, set[int]]) -> set[int]:
    """The node, and all from which a signal reaches it."""
    found, unvisited = {node}, [node]
    while unvisited:
        new = fed_by.get(unvisited.pop(), set()) - found
        found |= new
        unvisited += new
    return found
