import pickle

import pytest
from hypothesis import given

from evobot import EvobotError
from evobot.robot.body import MAX_DEPTH, Body, Part
from evobot.robot.catalogue import PART_TYPES, part_type
from evobot.robot.hardware import check_hardware
from tests.robots import CORE, random_robots, robot

ROOT = Part("Core", part_type("E"))


def brick(name, parent, slot=0):
    return Part(name, part_type("FixedBrick"), parent, slot)


def chain(types, tip=""):
    lines = ["\t" * depth + f"0 {kind} P{depth} 0\n" for depth, kind in enumerate(types, start=1)]
    return CORE + "".join(lines) + tip


def test_there_are_fifteen_types_by_name_or_letter():
    assert len(PART_TYPES) == 15
    assert all(part_type(k.letter) is part_type(k.name.upper()) is k for k in PART_TYPES)


def test_parts_are_kept_depth_first_by_slot():
    body = Body((brick("c", "Core", 3), brick("b", "a"), ROOT, brick("a", "Core", 1)))
    assert [part.id for part in body.parts] == ["Core", "a", "b", "c"]
    assert [part.id for part in body.subtree(body["a"])] == ["a", "b"]
    assert body.free_slots(ROOT) == [0, 2]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([], "no root"),
        ([ROOT, brick("a", None)], "'a' has no parent"),
        ([ROOT, brick("Core", "Core")], "duplicate id"),
        ([ROOT, brick("a", "b"), brick("b", "a")], "cycle"),
        ([ROOT, brick("a", "a")], "cycle"),
        ([ROOT, brick("a", "ghost")], "'ghost', which does not exist"),
        ([ROOT, brick("a", "Core"), brick("b", "Core")], "'a' is on already"),
        ([ROOT, brick("a", "Core", 4)], "slots are 0, 1, 2, 3"),
    ],
)
def test_only_a_tree_is_a_body(parts, message):
    with pytest.raises(EvobotError, match=message):
        Body(tuple(parts))


def test_cubes_have_two_more_slots_when_not_planar():
    body = Body((ROOT, brick("a", "Core", 5)), planar=False)
    assert body.free_slots(body["a"]) == [0, 1, 2, 3, 4]


def test_a_limb_past_the_limit_is_refused():
    robot(chain("F" * (MAX_DEPTH - 1)))
    with pytest.raises(EvobotError, match="limit of 200"):
        robot(chain("F" * MAX_DEPTH))


@pytest.mark.parametrize(
    ("fits", "one_more", "message"),
    [("I" * 8, "I", "9 motors"), ("RRR", "R", "4 rotation motors"), ("KKKK", "I", "9 motors")],
)
def test_robogen_hardware_limits_motors(fits, one_more, message):
    check_hardware(robot(chain(fits)), "robogen")
    check_hardware(robot(chain(fits + one_more)), "any")
    with pytest.raises(EvobotError, match=message):
        check_hardware(robot(chain(fits + one_more)), "robogen")


def test_robogen_hardware_has_four_analog_pins():
    eyes = "".join(f"\t{slot} LightSensor L{slot} 0\n" for slot in range(3))
    two_more = "\t3 FixedBrick B 0\n\t\t0 IrSensor D0 0\n\t\t1 IrSensor D1 0\n"
    with pytest.raises(EvobotError, match="5 light and infrared"):
        check_hardware(robot(CORE + eyes + two_more), "robogen")


@given(random_robots)
def test_a_pickled_robot_is_the_same_and_carries_nothing_that_was_worked_out_for_it(grown):
    fresh = pickle.dumps(grown)
    assert grown.measures
    assert len(grown.brain.layout.row) >= len(grown.motors)
    copy = pickle.loads(fresh)
    assert (copy, hash(copy), copy.to_json()) == (grown, hash(grown), grown.to_json())
    assert copy.body.parts == grown.body.parts
    assert pickle.dumps(grown) == fresh
