"""Every kind of sensor. A new kind is a file with its `Reader`, and a row here."""

from collections.abc import Callable, Sequence

from evobot.engine.lanes import stage
from evobot.robot.catalogue import Sensor
from evobot.worlds.modular.agent import Agent, Batch, Channel
from evobot.worlds.modular.sensors.imu import read_imu
from evobot.worlds.modular.sensors.infrared import read_infrared
from evobot.worlds.modular.sensors.joint_angles import read_joint_angle
from evobot.worlds.modular.sensors.light import read_light
from evobot.worlds.modular.sensors.target import read_target
from evobot.worlds.modular.sensors.touch import read_touch

Reader = Callable[[Batch, Agent, Channel], float]
"""A `stage` that gives one of a brain's inputs, without noise, and changes nothing."""

SENSORS: dict[Sensor, Reader] = {
    Sensor.IMU: read_imu,
    Sensor.LIGHT: read_light,
    Sensor.INFRARED: read_infrared,
    Sensor.TOUCH: read_touch,
    Sensor.JOINT_ANGLES: read_joint_angle,
    Sensor.TARGET: read_target,
}
CODES = {kind: code for code, kind in enumerate(SENSORS)}


def _by_kind(readers: Sequence[Reader]) -> Reader:
    """Compiled code cannot look a function up in a list, so this chains them."""
    code, last = len(readers) - 1, readers[-1]
    if not code:
        return last
    earlier = _by_kind(readers[:-1])

    def read(batch: Batch, agent: Agent, channel: Channel) -> float:
        if channel.kind == code:
            return last(batch, agent, channel)
        return earlier(batch, agent, channel)

    return stage(read)


read = _by_kind(list(SENSORS.values()))
