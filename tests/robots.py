"""Small robots and worlds that many tests share."""

import json

from hypothesis import strategies as st

from evobot.encodings.direct import DirectEncoding
from evobot.encodings.encoding import Origin
from evobot.encodings.settings import EncodingSettings
from evobot.files import File
from evobot.randomness import stream
from evobot.robot.catalogue import PART_TYPES
from evobot.robot.hardware import HARDWARE_LIMITS
from evobot.robot.text import robot_from_text
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.simulation import episode_of

CORE = "0 CoreComponent Core 0\n"
WORM = (
    CORE
    + "\t1 ActiveHinge Neck 0\n\t\t0 FixedBrick Head 0\n"
    + "\t0 ActiveHinge Waist 0\n\t\t0 ParametricJoint Tail 0 0.04 20 0\n"
    + "\n\n\nNeck 0 oscillator 0.8 0 1\nWaist 0 oscillator 0.8 0.25 1\n"
)
CAR = (
    CORE
    + "\t2 ActiveWheel Right 0 0.04\n\t3 ActiveWheel Left 0 0.04\n"
    + "\t0 FixedBrick Back 0\n\t\t0 FixedBrick Boot 0\n"
    + "\t\t\t1 PassiveWheel BackLeft 0 0.04\n\t\t\t2 PassiveWheel BackRight 0 0.04\n"
    + "\t1 TouchSensor Bumper 0\n"
    + "\n\n\nLeft 0 100\nRight 0 -100\n"
)
"""Drives straight along X at full speed: 2π rad/s on wheels of 4 cm."""

ADDABLE = [kind.name for kind in PART_TYPES if not kind.is_core]


def robot(text, planar=None):
    return robot_from_text(File("robot.txt", text.encode()), planar)


def simulation(text, **world):
    return episode_of(robot(text), ModularSettings.checked(world))


def direct_encoding(planar=True, hardware="any", brain=None, **body):
    settings = {"mode": "full", "body": {"parts": ADDABLE, **body}}
    checked = EncodingSettings.checked(settings | {"brain": brain or {"oscillator_share": 0.5}})
    return DirectEncoding(checked, Origin(planar=planar, board=HARDWARE_LIMITS[hardware]))


def random_robot(seed, planar=True):
    return direct_encoding(planar).random(stream(seed))


random_robots = st.builds(random_robot, st.integers(0, 10**6))


def reference(robogen_data, name):
    return json.loads((robogen_data / "reference" / name).read_text())
