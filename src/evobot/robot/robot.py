"""A robot: a body, and a brain that fits it."""

from collections import Counter
from dataclasses import dataclass

from evobot.errors import EvobotError, quoted, suggestion
from evobot.robot.body import Body
from evobot.robot.brain import Address, Brain, Neuron, motor_addresses, sensor_addresses
from evobot.robot.catalogue import Sensor
from evobot.robot.geometry import Motor


@dataclass(frozen=True)
class Robot:
    """A modular robot. Get one from `load_robot` or `Run.champion`; it never changes."""

    body: Body
    brain: Brain

    @classmethod
    def checked(cls, body: Body, brain: Brain) -> "Robot":
        """Join a body and a brain that come from a file, and so may not belong together."""
        layout = brain.layout
        for address, count in Counter(layout.sources).items():
            if count > 1:
                raise EvobotError(f"neuron {address} is defined twice; remove one")
            if address.part not in body.index:
                wrong = f"neuron {address} is on a part {quoted(address.part)} that does not exist"
                raise EvobotError(f"{wrong}; {suggestion(address.part, body.index)}")
        _check_match(layout.inputs, sensor_addresses(body), "input", "sensor")
        _check_match(layout.outputs, motor_addresses(body), "output", "motor")
        return cls(body, brain)

    @classmethod
    def at_rest(cls, body: Body) -> "Robot":
        """With a brain that holds every servo centred and every wheel still."""
        outputs = [Neuron(address) for address in motor_addresses(body)]
        return cls(body, Brain.of(sensor_addresses(body), outputs, [], {}))

    def __repr__(self) -> str:
        counts = len(self.parts), len(self.sensors), len(self.motors)
        return "<Robot: {} parts, {} sensors, {} motors>".format(*counts)

    @property
    def parts(self) -> list[str]:
        """The parts' ids, the root first."""
        return [part.id for part in self.body.parts]

    @property
    def sensors(self) -> list[str]:
        """The sensors' labels, in the order of the brain's inputs."""
        return [part + self.body[part].type.channels[n] for part, n in self.brain.layout.inputs]

    @property
    def motors(self) -> list[str]:
        """The motors' labels, such as `Hip-0`, in the order of the brain's outputs."""
        return [str(address) for address in self.brain.layout.outputs]


def sensor_kinds(robot: Robot) -> list[Sensor]:
    kinds = (robot.body[part].type.sensor for part, _ in robot.brain.layout.inputs)
    return [kind for kind in kinds if kind]


def motor_kinds(robot: Robot) -> list[Motor]:
    return [robot.body[part].type.motors[n] for part, n in robot.brain.layout.outputs]


def check_has_motor(robot: Robot) -> None:
    """For a robot whose brain alone is to evolve."""
    if not robot.motors:
        raise EvobotError("the robot has no motor, so its brain can do nothing; add one")


def _check_match(
    neurons: tuple[Address, ...], devices: list[Address], layer: str, device: str
) -> None:
    if spare := set(neurons) - set(devices):
        raise EvobotError(f"{layer} neuron {min(spare)} has no {device}; remove it")
    if lacking := set(devices) - set(neurons):
        raise EvobotError(f"{device} {min(lacking)} has no {layer} neuron; add one")
