"""The central pattern generator: which CPG neurons are coupled. `robot.network` runs them."""

import functools
from collections import defaultdict
from collections.abc import Container, Mapping

import numpy as np

from evobot.robot.body import Body
from evobot.robot.brain import Brain, Kind, Layout, Singles

_UNCOUPLED = np.zeros(0, np.float32)


def couplings(body: Body, layout: Layout) -> Singles:
    """Row by row, each neuron's share in the pull on every CPG; empty if there is no CPG.

    A CPG is pulled equally by its neighbours: the others on its own part, and those that the body
    leads to without passing a part that has one.
    """
    return _couplings(body, layout) if Kind.CPG in layout.kinds else _UNCOUPLED


@functools.lru_cache(maxsize=256)
def _couplings(body: Body, layout: Layout) -> Singles:
    on_part, joined = defaultdict(list), defaultdict(list)
    for number, (address, kind) in enumerate(zip(layout.targets, layout.kinds, strict=True)):
        if kind is Kind.CPG:
            on_part[address.part].append(number)
    for part in body.parts[1:]:
        joined[part.id].append(str(part.parent))
        joined[str(part.parent)].append(part.id)
    pulls = np.zeros((len(layout.kinds),) * 2, np.float32)
    for host, own in on_part.items():
        near = [n for other in _reached(host, joined, on_part) for n in on_part.get(other, ())]
        pulls[np.ix_(own, near)] = 1 / max(len(near) - 1, 1)
    np.fill_diagonal(pulls, 0)
    return pulls.ravel()


def _reached(start: str, joined: Mapping[str, list[str]], ends: Container[str]) -> set[str]:
    """The parts that can be reached from one, itself included, without going on from an end."""
    found, pending = {start}, [start]
    while pending:
        new = [part for part in joined[pending.pop()] if part not in found]
        found.update(new)
        pending += [part for part in new if part not in ends]
    return found


def with_cpgs(brain: Brain) -> Brain:
    """Turn each oscillator into a CPG of the same rhythm, whose drive changes its amplitude."""
    neurons = [
        one._replace(kind=Kind.CPG, to_amplitude=1.0) if one.kind is Kind.OSCILLATOR else one
        for one in brain.neurons
    ]
    motors = len(brain.layout.outputs)
    return Brain.of(brain.layout.inputs, neurons[:motors], neurons[motors:], brain.connections)
