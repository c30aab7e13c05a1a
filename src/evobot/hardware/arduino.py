"""The `arduino` format: a modular robot's brain, for a board with an ATmega32U4."""

import itertools
from collections import Counter
from string import Template

import numpy as np

from evobot.errors import EvobotError, quoted, warn
from evobot.experiment.schema import Experiment
from evobot.hardware.c_source import array, commented, control_period, defines, floats, shipped
from evobot.hardware.wiring import Connection, Wiring, assign_pins, output_signs
from evobot.robot.brain import BIAS, GAIN, PERIOD, PHASE, TAU, Address, Brain, Kind, Singles
from evobot.robot.catalogue import Sensor
from evobot.robot.geometry import Motor
from evobot.robot.hardware import HARDWARE_LIMITS
from evobot.robot.robot import Robot, refuse_extensions
from evobot.worlds.arena.controller import Controller

HEADER = "NeuralNetwork.h"

_BOARD = HARDWARE_LIMITS["robogen"]
_IMU_VALUES = 6
# As RoboGen's sketch numbers them.
_CODES: dict[Motor | Sensor, int] = {
    Motor.SERVO: 0,
    Motor.ROTATION: 1,
    Sensor.LIGHT: 0,
    Sensor.TOUCH: 1,
    Sensor.IMU: 2,
    Sensor.INFRARED: 3,
}


def arduino_files(robot: Robot | Controller, experiment: Experiment) -> dict[str, bytes]:
    """The header for RoboGen's sketch, and beside it a whole sketch, in the folder `sketch`."""
    if isinstance(robot, Controller):
        raise EvobotError("the sketch is for modular robots; export this with `format='onboard'`")
    header = _header(robot, control_period(robot, experiment))
    _check_imu(assign_pins(robot))
    sketch = {**shipped("arduino"), HEADER: header}
    return {HEADER: header} | {f"sketch/{name}": content for name, content in sketch.items()}


def neural_network_header(robot: Robot, experiment: Experiment) -> bytes:
    """`NeuralNetwork.h` alone, for RoboGen's sketch, with the experiment's control period.

    Raises:
        EvobotError: Naming the motors, sensors or neurons that the board has no room for.
    """
    period = control_period(robot, experiment)
    if abs((whole := _milliseconds(period)) - 1000 * period) > 1e-6:
        warn(
            f"RoboGen's sketch will update the brain every {whole} ms, not every "
            f"{1000 * period:g} ms; evobot's own sketch keeps the exact time"
        )
    return _header(robot, period)


def _header(robot: Robot, period: float) -> bytes:
    refuse_extensions(robot, "the Arduino sketch", "export this robot with `format='onboard'`")
    wiring, brain = assign_pins(robot), robot.brain
    _check_room(robot)
    kinds = brain.layout.kinds
    text = Template(shipped("templates")[f"{HEADER}.in"].decode()).substitute(
        limits=defines(
            MAX_INPUT_NEURONS=_BOARD.inputs,
            MAX_OUTPUT_NEURONS=_BOARD.motors,
            MAX_HIDDEN_NEURONS=_BOARD.hidden,
        ),
        wiring=_wiring_list(wiring),
        counts=_counts(wiring, len(brain.layout.hidden)),
        microseconds=round(1e6 * period),
        milliseconds=_milliseconds(period),
        inputs=_pin_table("inputTab", wiring.sensors),
        infrared=array(f"const int irIndices[{len(wiring.sensors)}]", _infrared_indices(wiring)),
        outputs=_pin_table("outputTab", wiring.motors),
        signs=array(f"const int outputSigns[{len(wiring.motors)}]", output_signs(robot)),
        weights=_flash_table("EAWeight", brain.weights),
        parameters=_flash_table("EAParams", _parameters(brain)),
        kinds=array(f"unsigned int EATypes[{len(kinds)}]", map(int, kinds)),
    )
    return text.encode("ascii")


def _check_room(robot: Robot) -> None:
    for things, names, limit in (
        ("motors", robot.motors, _BOARD.motors),
        ("sensor values", robot.sensors, _BOARD.inputs),
        ("hidden neurons", list(map(str, robot.brain.layout.hidden)), _BOARD.hidden),
    ):
        if surplus := ", ".join(map(quoted, names[limit:])):
            raise EvobotError(
                f"the robot has {len(names)} {things}, and the board takes {limit}, which leaves "
                f'out {surplus}; remove some, or evolve with robot.hardware = "robogen"'
            )


def _check_imu(wiring: Wiring) -> None:
    """The sketch reads the board's one IMU into six consecutive inputs."""
    found = {n: c.address for n, c in enumerate(wiring.sensors) if c.kind is Sensor.IMU}
    if not found:
        return
    first, cores = min(found), sorted({address.part for address in found.values()})
    if len(cores) > 1:
        problem = f"the board has one IMU, but {', '.join(map(quoted, cores))} each have one"
        raise EvobotError(f"{problem}; make all but one a CoreComponentNoIMU")
    if found != {first + n: Address(cores[0], n) for n in range(_IMU_VALUES)}:
        problem = f"the inputs from the IMU of {quoted(cores[0])} are out of order"
        raise EvobotError(f"{problem}; list them together, from 0 to 5, in the robot's file")


def _milliseconds(seconds: float) -> int:
    return max(1, round(1000 * seconds))


def _wiring_list(wiring: Wiring) -> str:
    motors = [(f"{c.address.part} {c.address.number}", c.pin) for c in wiring.motors]
    sensors = [(c.label, c.pin) for c in wiring.sensors]
    return "\n".join(
        f"// Branch {commented(name)} to {pin.name}" for name, pin in motors + sensors if pin
    )


def _counts(wiring: Wiring, hidden: int) -> str:
    count = Counter(connection.kind for connection in wiring.motors + wiring.sensors)
    neutral = {"NEUTRAL_PIN": wiring.neutral.name} if wiring.neutral else {}
    return defines(
        NB_LIGHTSENSORS=count[Sensor.LIGHT],
        NB_TOUCH_SENSORS=count[Sensor.TOUCH],
        NB_IR_SENSORS=count[Sensor.INFRARED],
        NB_SERVO_MOTORS=count[Motor.SERVO],
        NB_ROTATION_MOTORS=count[Motor.ROTATION],
        NB_ACC_GYRO_SENSORS=_IMU_VALUES,
        NB_INPUTS=len(wiring.sensors),
        NB_OUTPUTS=len(wiring.motors),
        NB_HIDDEN=hidden,
        **neutral,
    )


def _pin_table(name: str, connections: tuple[Connection, ...]) -> str:
    rows = (f"{{{c.pin.name if c.pin else 0}, {_CODES[c.kind]}}}" for c in connections)
    return array(f"const int {name}[{len(connections)}][2]", rows)


def _infrared_indices(wiring: Wiring) -> list[int | str]:
    numbers = itertools.count()
    return [next(numbers) if c.kind is Sensor.INFRARED else "NONE" for c in wiring.sensors]


def _flash_table(name: str, values: Singles) -> str:
    return array(f"const float {name}[{values.size}] PROGMEM", floats(values))


def _parameters(brain: Brain) -> Singles:
    """Three for each neuron. Tau takes the place that RoboGen leaves unused."""
    oscillates = np.array([kind == Kind.OSCILLATOR for kind in brain.layout.kinds], bool)
    rhythms = brain.parameters[:, [PERIOD, PHASE, GAIN]]
    return np.where(oscillates[:, np.newaxis], rhythms, brain.parameters[:, [BIAS, GAIN, TAU]])
