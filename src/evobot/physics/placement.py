"""Putting a robot at a start, and settling what becomes of things that are in its way."""

import functools
from dataclasses import dataclass

import numpy as np

from evobot.physics.world import LIGHT_RADIUS, Light, Obstacle, Start, World
from evobot.robot.assembly import solids_of
from evobot.robot.body import Body
from evobot.robot.geometry import Array, Frame, Solids, Z, rotation

DROP = 0.002
"""The robot starts this far above the highest ground there could be."""


@dataclass(frozen=True, eq=False)
class Placement:
    """The root's frame and the scenery of one trial; `blocked` if the trial must fail instead."""

    frame: Frame
    obstacles: tuple[Obstacle, ...]
    lights: tuple[Light, ...]
    blocked: bool = False


def place(body: Body, world: World, start: Start) -> Placement:
    turn = rotation(Z, start.heading)
    own_lows, own_highs = solids_of(body)[0].extents(turn)
    low, high = own_lows.min(axis=0), own_highs.max(axis=0)
    origin = np.array([*start.position, world.terrain.height + DROP - low[2]])
    lows, highs = _scenery_boxes(world)
    in_the_way = np.all((lows <= high + origin) & (low + origin <= highs), axis=1)
    if not in_the_way.any():
        return Placement(Frame(origin, turn), world.obstacles, world.lights)
    if world.on_overlap == "remove":
        count = len(world.obstacles)
        obstacles = tuple(world.obstacles[n] for n in np.flatnonzero(~in_the_way[:count]))
        lights = tuple(world.lights[n] for n in np.flatnonzero(~in_the_way[count:]))
        return Placement(Frame(origin, turn), obstacles, lights)
    if world.on_overlap == "elevate":
        origin[2] = highs[in_the_way, 2].max() + DROP - low[2]
    return Placement(Frame(origin, turn), world.obstacles, world.lights, world.on_overlap == "fail")


@functools.lru_cache(maxsize=4)
def _scenery_boxes(world: World) -> tuple[Array, Array]:
    """The low and high corners of the boxes around all obstacles, then all lights."""
    lights = np.array([light.position for light in world.lights]).reshape(-1, 3)
    lows, highs = Solids.of([obstacle.shape for obstacle in world.obstacles]).extents()
    return np.vstack([lows, lights - LIGHT_RADIUS]), np.vstack([highs, lights + LIGHT_RADIUS])
