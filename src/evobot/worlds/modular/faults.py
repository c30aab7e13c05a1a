"""What a world's faults do when they strike. No brain is told."""

import math

from evobot.engine.datatypes import Table, where
from evobot.engine.lanes import stage
from evobot.errors import located
from evobot.robot.robot import Robot, motor_kinds
from evobot.worlds.modular.agent import Agent, Batch, Strike, body_of, step_of
from evobot.worlds.modular.model import TORQUE
from evobot.worlds.modular.settings import ModularSettings

_JAMMED = 100.0
"""The torque that a jammed motor holds, in N·m: far more than any robot can put on it."""
_LIMP = 0.01
"""What a limp motor's gears still hold, as a share of its strength."""

_MOTOR, _SENSOR, _FRICTION = range(3)
_NO_STRIKES = Strike.table(0)


def timetable(robot: Robot, world: ModularSettings, number: int) -> Table[Strike]:
    """For the robot that has this number in its world."""
    if not world.faults:
        return _NO_STRIKES
    rows: list[tuple[int, int, int, float]] = []
    for place, fault in enumerate(world.faults):
        with located(f"world.faults.{place}.part"):
            victims = fault.victims(robot) if fault.robot in (None, number) else []
        step = fault.striking_step(world.control_step)
        if fault.friction is not None:
            rows.append((step, _FRICTION, 0, fault.friction))
        elif fault.kind == "dead-sensor":
            rows += [(step, _SENSOR, sensor, 0.0) for sensor in victims]
        else:
            limp = [_LIMP * world.motor_strength * TORQUE[kind] for kind in motor_kinds(robot)]
            rows += [
                (step, _MOTOR, n, _JAMMED if fault.kind == "jam" else limp[n]) for n in victims
            ]
    rows.sort(key=lambda row: row[0])
    columns = zip(Strike.fields, zip(*rows, strict=True), strict=False)
    return Strike.table(len(rows), **dict(columns))


@stage
def strike(batch: Batch, agent: Agent) -> None:
    """Apply the faults that are due."""
    while agent.struck < len(agent.strikes):
        due, body = agent.strikes[agent.struck], body_of(batch, agent)
        if due.step > step_of(batch, agent):
            return
        agent.struck, body.idle_steps = agent.struck + 1, 0
        if due.kind == _SENSOR:
            agent.channels[due.victim].is_dead = 1
        elif due.kind == _MOTOR:
            drive = agent.drives[due.victim]
            link = body.links[drive.link]
            drive.is_dead, link.strength, link.target = 1, due.value, math.nan
        else:
            for pack in batch.scene.packs:
                pack.friction = where(pack.world == agent.world, due.value, pack.friction)
                pack.idle_steps = where(pack.world == agent.world, 0, pack.idle_steps)
