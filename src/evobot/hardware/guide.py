"""Instructions for building and wiring one robot, as Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from evobot.drawing.cad.cubes import BOTTOM_SLOT, TOP_SLOT
from evobot.drawing.cad.model import PartModel, board_host, model_of, physical_slot
from evobot.drawing.cad.pieces import CadPiece
from evobot.hardware.wiring import Connection, Wiring
from evobot.robot.body import Body, Part
from evobot.robot.catalogue import Sensor
from evobot.robot.geometry import Array, Motor, X
from evobot.spreadsheet import one_line

GUIDE_FILE, BILL_FILE = "assembly.md", "bill-of-materials.csv"

_DIRECTIONS = (("forward", "back"), ("left", "right"), ("up", "down"))
_LEAST_LEAN = 0.25  # About 15°. Less than that is not worth a word.

_JOINS = {  # By whether the parent and the child are cubes.
    (True, False): "Slide its plate into the groove on that side.",
    (False, True): "Slide one of its side grooves over the parent's free plate.",
    (True, True): "Slide a `cube-connector` into the groove on that side, then the cube over it.",
    (False, False): "Hold the two plates flat together, and snap a `plate-clip` over their edges.",
}

_DEVICES: dict[Motor | Sensor, tuple[str, str]] = {
    Motor.SERVO: ("servo", "Signal lead to the pin, red to 5 V, and brown or black to ground."),
    Motor.ROTATION: (
        "gear motor",
        "Its leads to the outputs of an H-bridge channel. One input of the channel goes to the "
        "pin, and the other to the neutral. Power the H-bridge straight from the 7.4 V battery: "
        "the neutral leaves the motor half of that, which gives the simulated speed.",
    ),
    Sensor.LIGHT: (
        "light sensor",
        "The phototransistor's collector to 5 V and its emitter to the pin, and the resistor "
        "between the pin and ground.",
    ),
    Sensor.INFRARED: (
        "infrared sensor",
        "Its shutdown line to the pin. All share 5 V, ground, and the board's SDA and SCL.",
    ),
    Sensor.TOUCH: ("touch switch", "Between the pin and ground."),
}

_SENSOR_CHECKS = {
    Sensor.IMU: (
        "The IMU calibrates itself at each start, so keep the robot still for 2 s. Level, it "
        "should read 0, 0 and 9.81. Raise the end that its X axis points to, and the first value "
        "should rise. A core that starts within 5° of level is taken to be level. One that rests "
        "at more of a tilt is calibrated only along gravity, unless you hold it level as it starts."
    ),
    Sensor.LIGHT: (
        "As exported, a light sensor shows its count over 1,000. Note the count with the lamp off, "
        "and with the lamp 1 m straight ahead, and enter them as `LIGHT_COUNT_OF_ROOM` and "
        "`LIGHT_COUNT_OF_LAMP`. Your lamp is then a simulated light of intensity 1. If it adds "
        "more than 150, use a smaller resistor, or the sensor will saturate too soon; if it adds "
        "less than 30, use a larger one or a brighter lamp. Keep daylight out."
    ),
    Sensor.INFRARED: (
        "An infrared sensor should read 0.8 at 50 mm from a wall, and 0.2 at 200 mm. The simulated "
        "one sees 255 mm, but the VL6180X is only specified to 100 mm. Beyond that it needs pale, "
        "matt walls and little daylight, and reads 0 where it sees nothing."
    ),
    Sensor.TOUCH: "A touch switch should read 1 while it is pressed, and otherwise 0.",
}


def assembly_guide(
    body: Body, printed: list[CadPiece], wiring: Wiring | None, problems: list[str]
) -> str:
    """The whole text. `wiring` is None if the board has too few pins, as `problems` then says."""
    blocks = (
        "# Building this robot",
        "These pieces and this wiring have never been tried on a printer or on physical hardware.",
        *_problems(problems),
        *_printing(printed),
        *_parts(body),
        *_joining(body),
        *_wiring(wiring),
        *(_checking(body, wiring) if wiring else ()),
    )
    return "\n\n".join(blocks) + "\n"


def _problems(problems: list[str]) -> Iterator[str]:
    if problems:
        yield "## Before you start"
        yield "This robot cannot be built just as it is:"
        yield "\n".join(f"- {_code(problem)}" for problem in problems)


def _printing(printed: list[CadPiece]) -> Iterator[str]:
    yield "## 1. Print and buy"
    yield (
        f"`{BILL_FILE}` says how many of each piece to print, and what to buy. The files in `stl` "
        "are in millimetres, and lie as they should be printed. Print two pieces that fit together "
        "first, and try them before printing the rest."
    )
    supported = ", ".join(_code(piece.name) for piece in printed if piece.needs_support)
    yield f"Turn supports on for {supported} only." if supported else "No piece needs supports."


def _parts(body: Body) -> Iterator[str]:
    yield "## 2. Make the parts"
    yield "Label each part with its name as you finish it."
    alike: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for model in model_of(body):
        alike[model.part.type.name, model.kit.steps].append(_code(model.part.id))
    for (kind, steps), names in alike.items():
        yield f"### {kind}: {', '.join(names)}"
        yield _numbered(steps)


def _joining(body: Body) -> Iterator[str]:
    yield "## 3. Join them"
    yield (
        "Choose a front for the robot. Directions are the robot's own, with every joint straight; "
        "of two or three, the first is the main one. A part points away from the one that it is "
        "added to, and its nearest end is the one that joins them. As you go, lead the cables "
        "towards the board: through the plates' slots where those line up, and otherwise outside, "
        "with slack at each joint."
    )
    models = {model.part.id: model for model in model_of(body)}
    root = models[body.root.id]
    steps = [f"Start with {_named(root.part)}, {_attitude(root, body)}."]
    for parent in body.parts:
        children = [models[child.id] for child in body.children(parent)]
        steps += _joins_to(parent, children, body)
    yield _numbered(steps)


def _joins_to(parent: Part, children: list[PartModel], body: Body) -> Iterator[str]:
    """A cube's lid locks in the plates at its sides, and may carry one more."""
    joins = {physical_slot(child.part, parent): _join(child, parent, body) for child in children}
    in_sockets = {slot: joins.pop(slot) for slot in (TOP_SLOT, BOTTOM_SLOT) if slot in joins}
    yield from joins.values()
    if parent.type.is_cube:
        lid = "top socket" if TOP_SLOT in in_sockets else "lid"
        yield f"Screw the {lid} on to {_code(parent.id)}."
    for join in in_sockets.values():
        yield f"{join} Once the robot works, fix it in the socket with a drop of glue."


def _join(child: PartModel, parent: Part, body: Body) -> str:
    how = _JOINS[parent.type.is_cube, child.part.type.is_cube]
    return f"Add {_named(child.part)} to {_code(parent.id)}, {_attitude(child, body)}. {how}"


def _attitude(model: PartModel, body: Body) -> str:
    axes = model.placed.frame.axes
    text = f"pointing {_in_words(axes @ X)}"
    if landmark := model.kit.landmark:
        text += f", with {landmark.phrase} {_in_words(axes @ landmark.direction)}"
    if model.part == board_host(body):
        text += f", and the X axis of the board's IMU pointing {_in_words(axes @ X)}"
    return text


def _in_words(direction: Array) -> str:
    longest_first = np.argsort(-np.abs(direction).round(6), kind="stable")
    leaning = (axis for axis in longest_first if abs(direction[axis]) > _LEAST_LEAN)
    return " and ".join(_DIRECTIONS[axis][int(direction[axis] < 0)] for axis in leaning)


def _wiring(wiring: Wiring | None) -> Iterator[str]:
    yield "## 4. Wire it"
    if wiring is None:
        yield (
            "This robot cannot be wired to RoboGen's board, which has too few pins for it: see "
            '"Before you start". It needs another controller.'
        )
        return
    wired = [connection for connection in wiring.motors + wiring.sensors if connection.pin]
    yield (
        "Unscrew the lid over the board while you work. Power the board and the servos from the "
        "5 V regulator, and give everything a common ground."
    )
    if wired:
        yield _pin_table(wired, wiring)
        devices = (_DEVICES[kind] for kind in dict.fromkeys(c.kind for c in wired))
        yield "\n".join(f"- **Each {name}:** {how}" for name, how in devices)
        yield "In a motor's name, the number is 0, or 1 for the farther servo of a cardan."


def _pin_table(wired: list[Connection], wiring: Wiring) -> str:
    rows = [(c.pin.name, _DEVICES[c.kind][0], _code(c.label)) for c in wired if c.pin]
    if wiring.neutral:
        rows.append((wiring.neutral.name, "neutral", "every H-bridge channel"))
    return _table(("Pin", "Device", "Name"), rows)


def _checking(body: Body, wiring: Wiring) -> Iterator[str]:
    yield "## 5. Check it"
    yield (
        "Export the robot in the `arduino` format, and upload the sketch. All the settings named "
        "here are in its `calibration.h`."
    )
    if wiring.motors:
        yield (
            "Set `CHECKING_MOTORS` to 1, and hold the robot by its core with its limbs free. Each "
            "motor in turn now gets an output of 1 for three seconds, and should move like this:"
        )
        rows = ((str(n), _code(c.label), _movement(body, c)) for n, c in enumerate(wiring.motors))
        yield _table(("Output", "Name", "Movement"), rows)
        yield (
            "If a motor turns the wrong way, make its entry in `MOTOR_DIRECTIONS` −1. If a servo's "
            "joint is not straight at rest, give it `TRIM_DEGREES`; if it swings too far or too "
            "little, scale `MICROSECONDS_A_DEGREE`. If a gear motor makes more than three turns, "
            "raise `GEAR_MOTOR_TOP_RPM` in proportion. Then set `CHECKING_MOTORS` back to 0."
        )
    if kinds := {connection.kind for connection in wiring.sensors}:
        names = ", ".join(_code(connection.label) for connection in wiring.sensors)
        yield f"Open a terminal on the board's USB port. Each line begins with {names}."
        yield "\n".join(f"- {check}" for kind, check in _SENSOR_CHECKS.items() if kind in kinds)


def _movement(body: Body, motor: Connection) -> str:
    """What the simulated joint does at an output of 1, with every other joint straight."""
    model = model_of(body)[body.index[motor.address.part]]
    axis, outward = model.motor_joint(motor.address.number).axis, model.placed.frame.axes @ X
    if motor.kind is Motor.SERVO:
        return f"Its far end swings {_in_words(np.cross(axis, outward))}, by 45°."
    sense = "anticlockwise" if axis @ outward > 0 else "clockwise"
    return f"It makes three turns {sense}, seen from the end of its shaft."


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (headings, ("---",) * len(headings), *rows)
    # A bar ends a table's cell even inside a code span.
    return "\n".join(f"| {' | '.join(_escape_bars(line))} |" for line in lines)


def _escape_bars(cells: Iterable[str]) -> list[str]:
    return [cell.replace("|", r"\|") for cell in cells]


def _numbered(steps: Iterable[str]) -> str:
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, start=1))


def _named(part: Part) -> str:
    return f"{_code(part.id)} ({part.type})"


def _code(text: str) -> str:
    """A code span, in which Markdown shows a user's text as it is, whatever it holds."""
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if text.strip("` ") != text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
