"""Fresh trials in the arena as arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.worlds.arena.arrays import Floats
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.settings import ArenaSettings
from evobot.worlds.arena.simulation import ArenaSimulation


class ArenaRecording(NamedTuple):
    """One trial of a controller. Every array has a row for each frame, as a control step begins.

    Attributes:
        times: In seconds, from 0 to the trial's end.
        positions: Frames × (x, y), in metres from the map's bottom left corner.
        headings: In degrees, anticlockwise from X.
        sensors: Frames × inputs: what the controller is given, noise included, in the order of
            the `sensors` that `inspect` lists.
        commands: Frames × (left, right): what it then asks of the wheels, from −1 to 1.
        translation: The forward speed that this achieves, from −1 to 1; less when blocked.
        rotation: Likewise the turning speed; positive to the left.
        energy: From 0 to 1; always 1 in a world without `energy`.
        collected: How many items the robot has picked up so far.
        item_positions: Frames × items × (x, y); NaN for an item that is away.
    """

    times: NDArray[np.float64]
    positions: Floats
    headings: Floats
    sensors: Floats
    commands: Floats
    translation: Floats
    rotation: Floats
    energy: Floats
    collected: NDArray[np.int64]
    item_positions: Floats

    def __repr__(self) -> str:
        return f"<ArenaRecording: {len(self.times)} frames of {', '.join(self._fields)}>"


def recordings_of(simulation: ArenaSimulation, steps: int, stride: int) -> list[ArenaRecording]:
    """Record each of a new simulation's lone robots, every `stride` steps and at the last."""
    chosen = [*range(0, steps, stride), steps]
    collected, frames = np.zeros(simulation.robots, np.int64), []
    for step, gap in zip(chosen, np.diff(chosen, append=steps + 1).tolist(), strict=True):
        times = np.full(simulation.robots, round(step * simulation.arena.control_step, 9))
        places, energy, items = simulation.places, simulation.energy, simulation.items
        seen = times, places[:, :2], places[:, 2], simulation.observe()
        after = simulation.advance(gap)
        done = after.commands[0].copy(), after.translation[0].copy(), after.rotation[0].copy()
        frames.append((*seen, *done, energy, collected, items))
        collected = collected + after.collected.sum(axis=0, dtype=np.int64)
    columns = [np.stack(column, axis=1) for column in zip(*frames, strict=True)]
    return list(map(ArenaRecording._make, zip(*columns, strict=True)))


def frame_size(controller: Controller, arena: ArenaSettings) -> int:
    """The bytes of one frame of an `ArenaRecording`."""
    items = arena.settled.items
    return 16 + 4 * (8 + controller.shape.inputs + 2 * (items.count if items else 0))
