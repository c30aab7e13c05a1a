"""A bound on how far any point of each body has moved."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from evobot.compiled import inlined
from evobot.robot.geometry import Array
from evobot.robot.vectors import length, minus, put, quaternion, vector


class Travel(NamedTuple):
    """By body.

    Attributes:
        centre: Its centre of mass now.
        reach: The furthest that any of its shapes extends from there.
        previous: Its centre and quaternion at the last reading.
        total: No point of it has gone further, in all.
    """

    centre: Array
    reach: Array
    previous: Array
    total: Array

    @classmethod
    def of(cls, model: mujoco.MjModel, data: mujoco.MjData) -> "Travel":
        offsets = model.geom_pos - model.body_ipos[model.geom_bodyid]
        reach = np.zeros(model.nbody)
        np.maximum.at(reach, model.geom_bodyid, np.linalg.norm(offsets, axis=1) + model.geom_rbound)
        return cls(data.xipos, reach, np.zeros((model.nbody, 7)), np.zeros(model.nbody))


@inlined
def track_travel(travel: Travel, body: int, turn: Array) -> None:
    centre, previous = vector(travel.centre[body]), travel.previous[body]
    squares = 0.0
    for k in range(4):
        squares += (turn[k] - previous[3 + k]) ** 2
    # A turn moves a point at unit radius by at most twice the change in the quaternion.
    swing = 2 * math.sqrt(squares) * travel.reach[body]
    travel.total[body] += length(minus(centre, vector(previous))) + swing
    put(previous, centre + quaternion(turn))
