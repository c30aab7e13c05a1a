"""The only outside help in a life: standing a robot up again, which is counted."""

import math

import numpy as np

from evobot.elementary import angle_of
from evobot.robot.geometry import Frame, quaternion_of
from evobot.worlds.modular.agent import IN_TROUBLE, LOST, NOTHING, Agent, Batch
from evobot.worlds.modular.group import span
from evobot.worlds.modular.placement import place
from evobot.worlds.modular.rigging import WorldCopy
from evobot.worlds.modular.scenery import movable_box
from evobot.worlds.modular.settings import Start


def rescue(batch: Batch, copy: WorldCopy, group: list[Agent], number: int) -> None:
    """Meet the request of one of a world's robots."""
    agent, body = group[number], copy.robots[number].body
    if agent["request"] == IN_TROUBLE:
        _put_everything_back(batch, copy, group)
        return
    is_lost = agent["request"] == LOST
    frame = copy.placement.frames[number] if is_lost else _upright(copy, agent, number)
    position, room = frame.position.copy(), span(body)
    others = np.delete([other["last_position"] for other in group], number, axis=0)
    is_near = np.linalg.norm(others[:, :2] - position[:2], axis=1) < room
    position[2] = (others[is_near, 2] + room).max(initial=position[2])
    _stand(batch, agent, Frame(position, frame.axes))


def _put_everything_back(batch: Batch, copy: WorldCopy, group: list[Agent]) -> None:
    """Nothing can be trusted once the solver has failed."""
    movable = (movable_box(box) for box in copy.placement.obstacles if box.is_movable)
    for member, box in zip(group[0].boxes, movable, strict=True):
        batch.scene.place(member, box.position, box.orientation)
    for agent, frame in zip(group, copy.placement.frames, strict=True):
        _stand(batch, agent, frame)
    batch.scene.worlds["trouble"][group[0]["world"]] = 0


def _upright(copy: WorldCopy, agent: Agent, number: int) -> Frame:
    """Where it lies, and facing the same way."""
    w, x, y, z = agent["last_orientation"].tolist()
    ahead, left = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z)
    heading = math.degrees(angle_of(abs(ahead) + 1e-12, left))
    position = tuple(agent["last_position"][:2].tolist())
    heading = heading if ahead >= 0 else 180 - heading
    here = Start.model_construct(position=position, heading=heading)
    scenery = {"on_overlap": "elevate", "obstacles": copy.placement.obstacles}
    return place(copy.robots[number].body, copy.world.model_copy(update=scenery), here).frame


def _stand(batch: Batch, agent: Agent, frame: Frame) -> None:
    """As it was assembled, and at rest. Its odometer does not count being carried."""
    orientation = quaternion_of(frame.axes)
    batch.scene.place(int(agent["member"]), frame.position, orientation)
    batch.scene.wake(int(agent["world"]))
    agent.put(last_position=frame.position, last_orientation=orientation)
    agent.put(rescues=agent["rescues"] + 1, steps_on_back=0, request=NOTHING)
