import itertools
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from evobot.drawing.cad.meshes import body_meshes
from evobot.drawing.cad.pieces import Role
from evobot.errors import EvobotError
from evobot.hardware.wiring import assign_pins, output_signs
from evobot.robot.assembly import assemble
from evobot.robot.body import Body, Part
from evobot.robot.catalogue import PART_TYPES, part_type
from evobot.robot.hardware import check_hardware
from evobot.robot.robot import Robot
from tests.hardware.bodies import part
from tests.hardware.c_builds import onboard_files

DIGITAL = ["D9", "D10", "D5", "D6", "D11", "D13", "ROLL", "PITCH", "YAW", "AUX1", "D7", "D4"]
PWM = ["D11", "D5", "D6", "D13"]
ANALOG = ["A0", "A1", "A2", "A3"]
SERVO, ROTATION, LIGHT, INFRARED, TOUCH = "IRLDT"
POOLS = {SERVO: DIGITAL, ROTATION: PWM, LIGHT: ANALOG, INFRARED: ANALOG, TOUCH: DIGITAL + ANALOG}


def robot_with(letters):
    """A row of bricks with a device on the side of each."""
    parts = [Part("brick0", part_type("CoreComponent"))]
    for n, letter in enumerate(letters):
        parts.append(Part(f"{letter}{n:02}", part_type(letter), f"brick{n}", 0))
        parts.append(Part(f"brick{n + 1}", part_type("FixedBrick"), f"brick{n}", 1))
    return Robot.at_rest(Body(tuple(parts)))


def pins_of(robot):
    wiring = assign_pins(robot)
    pins = [connection.pin for connection in wiring.motors + wiring.sensors] + [wiring.neutral]
    return [pin.name for pin in pins if pin]


def pools_wanted(robot):
    labels = [label for label in robot.motors + robot.sensors if "IMU" not in label]
    neutral = [PWM] if any(label[0] == ROTATION for label in labels) else []
    return [POOLS[label[0]] for label in labels] + neutral


def first_come_first_served(pools):
    """RoboGen's rule, with None where it runs out."""
    taken = []
    for pool in pools:
        taken.append(next((pin for pin in pool if pin not in taken), None))
    return taken


def can_be_wired(pools):
    misfits = [[pin not in pool for pin in DIGITAL + ANALOG] for pool in pools]
    if len(pools) > len(DIGITAL + ANALOG):
        return False
    return not any(
        misfits[row][pin] for row, pin in zip(*linear_sum_assignment(misfits), strict=True)
    )


device_lists = (
    st.tuples(*(st.integers(0, most) for most in (13, 4, 3, 2, 3)))
    .filter(any)
    .flatmap(
        lambda counts: st.permutations("".join(c * n for c, n in zip("IRLDT", counts, strict=True)))
    )
)


@settings(max_examples=200)
@given(device_lists)
def test_a_robot_is_wired_whenever_it_can_be_and_as_robogen_would(letters):
    robot = robot_with(letters)
    pools = pools_wanted(robot)
    if not can_be_wired(pools):
        with pytest.raises(EvobotError, match=r"no pin left for '.*needs \d+ "):
            assign_pins(robot)
        return
    pins = pins_of(robot)
    assert len(set(pins)) == len(pools)
    assert all(pin in pool for pin, pool in zip(pins, pools, strict=True))
    robogens = first_come_first_served(pools)
    assert pins == robogens or None in robogens


def test_servos_leave_pwm_pins_for_a_later_wheel():
    robot = robot_with(SERVO * 6 + ROTATION)
    assert None in first_come_first_served(pools_wanted(robot))
    assert pins_of(robot) == ["D9", "D10", "D5", "D6", "ROLL", "PITCH", "D11", "D13"]


def test_connections_follow_the_brains_order_and_the_imu_has_no_pin():
    robot = robot_with(TOUCH + SERVO + LIGHT)
    wiring = assign_pins(robot)
    assert tuple(c.address for c in wiring.motors) == robot.brain.layout.outputs
    assert [c.label for c in wiring.sensors] == robot.sensors
    assert [c.pin and c.pin.number for c in wiring.sensors] == [18, 10, 5] + [None] * 6
    assert wiring.neutral is None


@pytest.mark.parametrize(
    ("letters", "message"),
    [
        (SERVO * 14, r"for 'I12-0', 'I13-0': the robot needs 14 digital pins .*\(it has 12\)"),
        (ROTATION * 4, r"for 'R03-0': the robot needs 5 PWM pins .*\(it has 4\)"),
        (LIGHT * 4 + INFRARED, r"for 'L03': the robot needs 5 analog pins .*\(it has 4\)"),
        (SERVO + TOUCH * 8, r"for 'T08-right': the robot needs 17 pins in all \(it has 16\)"),
    ],
)
def test_what_has_no_pin_is_named(letters, message):
    with pytest.raises(EvobotError, match=message):
        assign_pins(robot_with(letters))


def test_the_limits_of_evolution_count_the_neutral_as_the_wiring_does():
    full = SERVO * 7 + LIGHT * 4 + TOUCH * 2
    check_hardware(robot_with(full + SERVO), "robogen")
    assert len(pins_of(robot_with(full + SERVO))) == 16
    for check in (assign_pins, lambda robot: check_hardware(robot, "robogen")):
        with pytest.raises(EvobotError, match="17 pins"):
            check(robot_with(full + ROTATION))


def measured_senses(body):
    """Pose the drawn pieces, and see from each shaft's end which way it has turned in its case.

    It knows a motor only as a mesh, whose shaft is its longest reach along the joint's axis.
    """
    joints = [joint for placed in assemble(body) for joint in placed.joints if joint.motor]
    meshes = body_meshes(body)
    for joint in joints:
        links = joint.parent_link, joint.link
        (case,) = (m for m in meshes if m.role is Role.MOTOR and m.link in links)
        points = case.vertices @ case.frame.axes.T + case.frame.position - joint.anchor
        heights = points @ joint.axis
        radii = np.linalg.norm(points - np.outer(heights, joint.axis), axis=1)
        # The shaft is the thin end.
        ends = [abs(heights - end) < 1e-5 for end in (heights.min(), heights.max())]
        to_viewer = joint.axis * (1 if radii[ends[1]].max() < radii[ends[0]].max() else -1)
        turns = {links[0]: Rotation.identity(), links[1]: Rotation.from_rotvec(0.1 * joint.axis)}
        case_turn = turns.pop(case.link)
        (shaft_turn,) = turns.values()
        yield (
            "anticlockwise"
            if (case_turn.inv() * shaft_turn).as_rotvec() @ to_viewer > 0
            else "clockwise"
        )


@pytest.mark.parametrize("kind", [kind for kind in PART_TYPES if kind.motors], ids=str)
def test_each_sign_is_how_the_drawn_motor_must_turn_in_any_slot_and_orientation(kind):
    expected = {"ActiveCardan": [-1, 1]}.get(kind.name, [1])
    longer_pulse = "anticlockwise" if kind.name in ("ActiveHinge", "ActiveCardan") else "clockwise"
    for slot, turns in itertools.product(range(6), range(4)):
        parts = part("core", "CoreComponent"), part("motor", kind, "core", slot, turns)
        robot = Robot.at_rest(Body(parts, planar=False))
        senses = list(measured_senses(robot.body))
        assert output_signs(robot) == [1 if s == longer_pulse else -1 for s in senses] == expected
    assert re.findall(r"(\w*clockwise),", onboard_files(robot)["robot.h"].decode()) == senses


def test_signs_are_in_the_order_of_the_outputs_and_not_of_the_parts():
    parts = (
        part("core", "CoreComponent"),
        part("z", "ActiveCardan", "core"),
        part("bend", "ParametricJoint", "z", parameters=(0.03, 40, 70)),
        part("a", "ActiveHinge", "bend", orientation=3),
    )
    robot = Robot.at_rest(Body(parts, planar=False))
    assert dict(zip(robot.motors, output_signs(robot), strict=True)) == {
        "a-0": 1,
        "z-0": -1,
        "z-1": 1,
    }
