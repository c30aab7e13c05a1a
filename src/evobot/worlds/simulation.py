"""Robots in motion, in either world: the one object that everything steps."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float32]
Senders: TypeAlias = NDArray[np.int32]
State: TypeAlias = dict[str, NDArray[Any]]
"""Copies of all that changes, in arrays that `numpy.savez` can store without pickling."""

AnyReadings: TypeAlias = Any
"""A world's named tuple of what its robots measured, in arrays of steps × robots."""

NOBODY = -1
"""The sender of a robot that hears no radio."""
NO_POWER = -2
"""The sender of a robot that has run out of energy, and so neither hears nor is heard."""

_ROBOT_STEPS_A_BLOCK = 2**14


class Simulation(Protocol):
    """Several robots, each alone or all in one scene. Time is counted in control steps.

    Two short advances equal one long one. Stepping with the actions that the robots' own brains
    would give is the same as advancing.
    """

    @property
    def robots(self) -> int: ...

    @property
    def steps(self) -> int:
        """How many control steps have been taken."""

    @property
    def counts(self) -> Mapping[str, int]:
        """Events for a run's summary, such as "rescues"."""

    def observe(self) -> Floats:
        """What each brain would be given now, noise included: robots × sensors."""

    def step(self, actions: ArrayLike) -> AnyReadings:
        """Take one step under commands from outside: robots × motors, each from −1 to 1."""

    def advance(self, steps: int) -> AnyReadings:
        """Take so many steps under the robots' own brains, in compiled code."""

    def install(self, genomes: Floats) -> None:
        """Give each robot a row of genes, as their `GeneSpace` has them. Neurons keep state."""

    def listen(self) -> Senders:
        """For each robot, the one other whose radio it hears now; or `NOBODY`, or `NO_POWER`."""

    def state(self) -> State: ...

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Go on from the `state` of a simulation that was opened in the same way."""


class RewardFunction(Protocol):
    """Rewards the robots of one simulation. It may remember the blocks that it has been shown."""

    def __call__(self, readings: AnyReadings) -> Floats:
        """From the next block of readings to rewards, steps × robots."""

    def fresh(self) -> "RewardFunction":
        """The same reward for another simulation, remembering nothing."""

    def state(self) -> State: ...

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None: ...


def joined(parts: Mapping[str, State]) -> State:
    """Several things' states as one, from which `part` takes each by its name."""
    return {f"{owner}.{name}": state[name] for owner, state in parts.items() for name in state}


def part(state: Mapping[str, NDArray[Any]], owner: str) -> State:
    prefix = f"{owner}."
    return {name.removeprefix(prefix): state[name] for name in state if name.startswith(prefix)}


def fits(name: str, saved: NDArray[Any], own: NDArray[Any]) -> bool:
    """Whether one of a state's arrays is like another. One named "growing" may have any length."""
    first = int(".growing." in name)
    return (saved.shape[first:], saved.dtype) == (own.shape[first:], own.dtype)


def in_blocks(simulation: Simulation, steps: int) -> Iterator[AnyReadings]:
    """Advance so many steps, in blocks whose readings stay in the processor's cache."""
    block = max(1, _ROBOT_STEPS_A_BLOCK // simulation.robots)
    for done in range(0, steps, block):
        yield simulation.advance(min(block, steps - done))
