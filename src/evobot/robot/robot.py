"""A robot: a body, and a brain that fits it."""

import functools
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from evobot.errors import EvobotError, located, quoted, suggestion
from evobot.files import File
from evobot.robot import building, cpg
from evobot.robot.body import Body, Part
from evobot.robot.brain import (
    MAX_VALUE,
    Address,
    Brain,
    Kind,
    Layout,
    Neuron,
    motor_addresses,
    sensor_addresses,
)
from evobot.robot.catalogue import Sensor, part_type
from evobot.robot.genes import BrainVariation, Genes
from evobot.robot.geometry import Array, Motor
from evobot.robot.mirroring import with_mirror_image
from evobot.robot.morphology import measures_of
from evobot.robot.overlap import overlaps
from evobot.robot.phenotype import checked_genes
from evobot.robot.senses import Input, Sense, inputs_at, senses_of, with_senses


@dataclass(frozen=True)
class Robot:
    """A modular robot: a tree of parts, and a neural network that joins its sensors to its motors.

    Get one from `load_robot`, `Run.champion`, `Robot.from_text` or `Robot.core`. It never changes:
    each method that builds returns a new robot, whose brain follows its body. Robots can be
    compared, hashed and pickled.

    Example:
        >>> robot = Robot.core().attach("ActiveHinge", "Core", 3, id="LeftHip")
        >>> robot.attach("FixedBrick", "LeftHip").mirror_limb("LeftHip").motors
        ['LeftHip-0', 'RightHip-0']
    """

    body: Body
    brain: Brain

    @classmethod
    def core(cls, type: str = "CoreComponent", *, planar: bool = True) -> "Robot":
        """A robot of one part, whose id is `Core`.

        Args:
            type: `CoreComponent`, or `CoreComponentNoIMU` for a core that senses nothing.
            planar: Whether cubes stay upright and joints bend only in the horizontal plane. If
                not, each cube also has slots on top and underneath.

        Raises:
            EvobotError: If the type is not a core.
        """
        kind = part_type(building.checked_text(type, "type"))
        if not kind.is_core:
            raise EvobotError(f"{kind} is not a core; use CoreComponent or CoreComponentNoIMU")
        return cls.at_rest(Body((Part("Core", kind),), bool(planar)))

    @classmethod
    def from_text(cls, text: str, *, planar: bool | None = None) -> "Robot":
        """Read a robot from a string in the format of `.txt` files, which may all be indented.

        Args:
            text: A line for each part, and then any lines of the brain.
            planar: As for `load_robot`.

        Raises:
            EvobotError: If the text is not a robot. The message gives the line.
        """
        from evobot.robot.text import robot_from_text  # That module imports this one.

        if "\n" not in building.checked_text(text, "text") and len(text.split()) == 1:
            raise EvobotError(f"{quoted(text)} is not a robot's text; for a name, use `load_robot`")
        with located("the text"):
            return robot_from_text(File("the text", text.encode(errors="replace")), planar)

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
        """A robot whose brain holds every servo centred and every wheel still."""
        outputs = [Neuron(address) for address in motor_addresses(body)]
        return cls(body, Brain.of(sensor_addresses(body), outputs, [], {}))

    def __repr__(self) -> str:
        counts = len(self.parts), len(self.sensors), len(self.motors)
        return "<Robot: {} parts, {} sensors, {} motors>".format(*counts)

    def _repr_png_(self) -> bytes:
        """What a notebook shows. It asks the robot itself, hence this import from a layer above."""
        from evobot.drawing.portrait import notebook_png

        return notebook_png(self)

    @property
    def part_count(self) -> int:
        return len(self.body.parts)

    def to_json(self, indent: int | None = None) -> bytes:
        """Return the content of the robot's own file, which holds it exactly."""
        from evobot.robot.document import robot_to_json  # Late, since that module makes robots.

        return robot_to_json(self, indent)

    @property
    def parts(self) -> list[str]:
        """The parts' ids, the root first."""
        return [part.id for part in self.body.parts]

    @property
    def sensors(self) -> list[str]:
        """The sensors' labels, in the order of the brain's inputs."""
        return [one.label for one in sensor_inputs(self)]

    @property
    def senses(self) -> tuple[str, ...]:
        """Which of "imu", "joint-angles" and "target" it has; see `with_senses`."""
        return senses_of(self.body)

    @property
    def motors(self) -> list[str]:
        """The motors' labels, such as `Hip-0`, in the order of the brain's outputs."""
        return [str(address) for address in self.brain.layout.outputs]

    @property
    def genes(self) -> Array:
        """The numbers of the brain that evolution tunes, as a new one-dimensional array.

        The weights come first, ordered by source neuron. Each neuron's own parameters follow:
        a bias, or an oscillator's period (in seconds), phase and amplitude. A CPG has those three,
        and then three of steering.
        """
        return self._genes.read(self.brain)

    @property
    def gene_bounds(self) -> tuple[Array, Array]:
        """The lowest and the highest value of each gene, as two arrays shaped like `genes`.

        They are the defaults of `[evolution.brain]`, widened to hold this robot's own values.
        """
        return np.minimum(self._genes.low, self.genes), np.maximum(self._genes.high, self.genes)

    @property
    def gene_kinds(self) -> tuple[str, ...]:
        """What each of `genes` is, such as "weight", "bias", "period" or "steering"."""
        return self._genes.kinds

    def with_genes(self, genes: ArrayLike) -> "Robot":
        """Return a robot with the same body and neurons, and other values in its brain.

        Args:
            genes: Numbers in the order of `genes`. They are rounded to single precision, and
                need not be within `gene_bounds`.

        Raises:
            EvobotError: If their count is wrong, or one is not a finite number.
        """
        values = checked_genes(genes, len(self._genes), MAX_VALUE)
        return Robot(self.body, self._genes.write(self.brain, values))

    @property
    def _genes(self) -> Genes:
        return _usual_genes(self.brain.layout)

    @property
    def free_slots(self) -> list[tuple[str, int]]:
        """Where a part can be attached: pairs of a part's id and a slot's number."""
        return [(part.id, slot) for part in self.body.parts for slot in self.body.free_slots(part)]

    @property
    def overlaps(self) -> list[tuple[str, str]]:
        """The ids of parts that run through each other, up to 100 pairs. A valid robot has none."""
        return [(one.id, other.id) for one, other in overlaps(self.body)]

    @property
    def measures(self) -> dict[str, float]:
        """The measures of its form by name, such as `symmetry`, `length` in m and `mass` in kg."""
        return measures_of(self.body)

    def to_text(self) -> str:
        """The robot in the format of `.txt` files, which `from_text` reads.

        Raises:
            EvobotError: If the format cannot hold it: an id has a space, or a gain is not 1.
        """
        from evobot.robot.text import robot_to_text  # That module imports this one.

        return robot_to_text(self).decode()

    def attach(
        self,
        type: str,
        to: str,
        slot: int | None = None,
        *,
        id: str | None = None,
        orientation: int = 0,
        **parameters: float,
    ) -> "Robot":
        """Add a part. A new servo swings in time with the others, and a new wheel rolls.

        Args:
            type: The part's type, such as `ActiveHinge`, or its letter.
            to: The id of the part that is to carry it.
            slot: A free slot of that part; by default the first.
            id: The new part's id; by default its type and a number, such as `ActiveHinge1`.
            orientation: Quarter turns about the axis by which it is attached, from 0 to 3.
            **parameters: A `ParametricJoint`'s `length` (0.04 m), `bend` and `twist` (0°), or a
                wheel's `radius` (0.04 m).

        Raises:
            EvobotError: If a name is unknown, the slot or id is taken, or a value is out of range.
                Parts may overlap while you build; `overlaps` lists those that do.
        """
        body, kind = self.body, part_type(building.checked_text(type, "type"))
        host = building.part_named(body, to)
        part = Part(
            building.unused_id(kind.name, body.index) if id is None else building.new_id(body, id),
            kind,
            host.id,
            building.free_slot(body, host, slot),
            building.checked_whole(orientation, "orientation"),
            building.parameters_of(kind, parameters),
        )
        return self._with_body(body.changed([part]))

    def remove_part(self, part: str) -> "Robot":
        """Take out the part with this id, and its neurons. What it carried moves to its parent.

        Raises:
            EvobotError: If the part is unknown or the root, or its parent has too few slots.
        """
        found = building.attached_part(self.body, part, "removed")
        return self._with_body(building.without_part(self.body, found))

    def remove_limb(self, part: str) -> "Robot":
        """Take off the part with this id, all that it carries, and their neurons.

        Raises:
            EvobotError: If the part is unknown or the root.
        """
        top = building.attached_part(self.body, part, "removed")
        return self._with_body(self.body.changed(remove=self.body.subtree(top)))

    def copy_limb(self, part: str, to: str, slot: int | None = None) -> "Robot":
        """Attach a copy of a limb, whose motors do what the original's do.

        Args:
            part: The id of the limb's first part. The copy of `Hip` is `Hip1`, and so on.
            to: The id of the part that is to carry the copy.
            slot: A free slot of that part; by default the first.

        Raises:
            EvobotError: If a part is unknown, the limb is the whole body, or the slot is taken.
        """
        body = self.body
        top, host = building.attached_part(body, part, "copied"), building.part_named(body, to)
        ids = building.ids_for_copy(body, top)
        body = building.with_copy(body, top, ids, host, building.free_slot(body, host, slot))
        return Robot(body, building.fitted(self.brain, body, ids))

    def mirror_limb(self, part: str) -> "Robot":
        """Attach a limb's mirror image, which also moves as its mirror image.

        It goes on the matching slot of the robot's other side, left or right. If no such slot is
        free, it goes on the opposite face of the limb's own parent.

        Args:
            part: The id of the limb's first part. The image of `LeftHip` is `RightHip`, and that
                of `Hip` is `Hip1`.

        Raises:
            EvobotError: If the part is unknown or the root, or there is no free slot opposite it.
        """
        top = building.attached_part(self.body, part, "mirrored")
        ids = building.ids_for_copy(self.body, top, other_side=True)
        body, reversed_motors = with_mirror_image(self.body, top, ids)
        return Robot(body, building.fitted(self.brain, body, ids, reversed_motors))

    def turn(self, part: str, quarter_turns: int = 1) -> "Robot":
        """Turn a part, with all that it carries, about the axis by which it is attached.

        In a planar body, cubes and parametric joints stay level however they are turned.

        Args:
            part: The part's id.
            quarter_turns: How far, clockwise as seen from the tip of the limb.

        Raises:
            EvobotError: If the part is unknown or the root.
        """
        found = building.attached_part(self.body, part, "turned")
        turns = found.orientation + building.checked_whole(quarter_turns, "quarter_turns")
        return Robot(self.body.changed([replace(found, orientation=turns % 4)]), self.brain)

    def rename(self, part: str, id: str) -> "Robot":
        """Give a part another id, of one word. Sensors and motors are sorted by id again.

        Raises:
            EvobotError: If the part is unknown, or the new id is taken or has a space.
        """
        old = building.part_named(self.body, part).id
        if id == old:
            return self
        return Robot(*building.renamed(self.body, self.brain, old, building.new_id(self.body, id)))

    def with_parameters(self, part: str, **parameters: float) -> "Robot":
        """Change some of a part's parameters.

        Args:
            part: The part's id.
            **parameters: A `ParametricJoint`'s `length` (0.02 to 0.1 m), `bend` (±90°) and `twist`
                (0 to 180°), or a wheel's `radius` (0.03 to 0.08 m).

        Raises:
            EvobotError: If the part or a parameter is unknown, or a value is out of range.
        """
        found = building.part_named(self.body, part)
        values = building.parameters_of(found.type, parameters, found.parameters)
        return Robot(self.body.changed([replace(found, parameters=values)]), self.brain)

    def with_rhythm(
        self,
        motor: str,
        *,
        period: float | None = None,
        phase: float | None = None,
        amplitude: float | None = None,
    ) -> "Robot":
        """Drive a motor by an oscillator. If it has one already, or a CPG, what is not given stays.

        Args:
            motor: Its label, such as `Hip-0`, or the id of a part that has just one motor.
            period: In seconds; at first that of the robot's other oscillators, or else 1.
            phase: How late it is, as a share of the period; at first 0.
            amplitude: From 0 to 1, which is 45° either way for a servo; at first 1.

        Raises:
            EvobotError: If the motor is unknown, or a value is out of range.
        """
        address = building.motor_named(self.body, motor)
        neuron = self.brain.neurons[self.brain.layout.outputs.index(address)]
        if not neuron.kind.is_rhythmic:
            neuron = Neuron(address, Kind.OSCILLATOR, period=building.shared_period(self.brain))
        if period is not None:
            neuron = neuron._replace(period=building.checked_real(period, "period", 0.001, 1000))
        if phase is not None:
            neuron = neuron._replace(phase=building.checked_real(phase, "phase"))
        if amplitude is not None:
            neuron = neuron._replace(gain=building.checked_real(amplitude, "amplitude", 0, 1))
        return Robot(self.body, building.with_neuron(self.brain, neuron))

    def with_speed(self, motor: str, speed: float) -> "Robot":
        """Drive a wheel, wheg or rotator steadily, whatever the sensors say.

        Args:
            motor: Its label, such as `Wheel-0`, or its part's id.
            speed: From −1 to 1 turns a second, clockwise as seen from the tip of the limb.

        Raises:
            EvobotError: If the motor is unknown or a servo, or the speed is out of range.
        """
        address = building.motor_named(self.body, motor)
        if self.body[address.part].type.motors[address.number] != Motor.ROTATION:
            raise EvobotError(f"motor {address} is a servo, which cannot spin; use `with_rhythm`")
        neuron = building.spinning(address, building.checked_real(speed, "speed", -1, 1))
        return Robot(self.body, building.with_neuron(self.brain, neuron))

    def with_senses(self, *senses: Sense) -> "Robot":
        """Give it just these senses, besides those of its light, infrared and touch sensors.

        New inputs have weights of zero, so at first they change nothing.

        Args:
            *senses: "imu" for the core's accelerometer and gyroscope, "joint-angles" for the angle
                of each servo, and "target" for the bearing of the world's target.

        Raises:
            EvobotError: If a sense is unknown.
        """
        body = with_senses(self.body, senses)
        return Robot(body, building.with_other_inputs(self.brain, self.body, body))

    def with_cpgs(self) -> "Robot":
        """Turn each oscillator into a CPG neuron of the same rhythm, which inputs can steer.

        If the oscillators share one period, the gait stays the same until a CPG is given weights.
        """
        return Robot(self.body, cpg.with_cpgs(self.brain))

    def _with_body(self, body: Body) -> "Robot":
        return Robot(body, building.fitted(self.brain, body))


@functools.lru_cache(maxsize=256)
def _usual_genes(layout: Layout) -> Genes:
    return Genes.of(layout, BrainVariation())


def sensor_inputs(robot: Robot) -> list[Input]:
    return inputs_at(robot.body, robot.brain.layout.inputs)


def sensor_kinds(robot: Robot) -> list[Sensor]:
    return [one.sensor for one in sensor_inputs(robot)]


def extensions_of(robot: Robot) -> list[str]:
    """The names of what it has that RoboGen's robots cannot: added senses, and CPG neurons."""
    neurons = zip(robot.brain.layout.targets, robot.brain.layout.kinds, strict=True)
    cpgs = [f"the CPG neuron {address}" for address, kind in neurons if kind is Kind.CPG]
    return [f"the sense {sense.value!r}" for sense in robot.body.senses] + cpgs


def refuse_extensions(robot: Robot, holder: str, fix: str) -> None:
    if names := extensions_of(robot):
        listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
        raise EvobotError(f"{holder} cannot hold {listed}; {fix}")


def motor_kinds(robot: Robot) -> list[Motor]:
    return [robot.body[part].type.motors[n] for part, n in robot.brain.layout.outputs]


def check_has_motor(robot: Robot) -> None:
    """Refuse a robot whose brain, which alone is to evolve, would have nothing to drive."""
    if not robot.motors:
        raise EvobotError("the robot has no motor, so its brain can do nothing; add one")


def _check_match(
    neurons: tuple[Address, ...], devices: list[Address], layer: str, device: str
) -> None:
    if spare := set(neurons) - set(devices):
        raise EvobotError(f"{layer} neuron {min(spare)} has no {device}; remove it")
    if lacking := set(devices) - set(neurons):
        raise EvobotError(f"{device} {min(lacking)} has no {layer} neuron; add one")
