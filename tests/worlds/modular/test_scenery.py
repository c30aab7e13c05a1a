"""Edges to fall from, things in a robot's way, and the pictures of height maps."""

import io
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import evobot
from evobot import EvobotError, EvobotWarning
from evobot.files import File
from tests.commands import evobot as command
from tests.robots import CAR, CORE, robot

HALF_CORE = 0.01775
HALF_WIDTH = 0.0205
SPEED = 2 * math.pi * 0.04
"""Of the car."""


def picture(values, format="PNG"):
    stream = io.BytesIO()
    Image.fromarray(values).save(stream, format)
    return File(f"map.{format.lower()}", stream.getvalue())


def height_map(file, **more):
    return {"kind": "height-map", "picture": file, "size": [1, 1], **more}


def box(position, size, **more):
    return {"position": position, "size": size, **more}


def score(text, task="racing", **world):
    hooks, task = (None, task) if isinstance(task, str) else (task, "racing")
    return evobot.simulate(robot(text), {"task": task, "world": world}, task=hooks)


class Height(evobot.Task):
    def score(self, trial):
        return trial.positions[0, 2]


class StartHeight(evobot.Task):
    def score(self, trial):
        return trial.start[2]


class Furthest(evobot.Task):
    furthest = 0

    def after_step(self, trial):
        self.furthest = max(self.furthest, trial.positions[0, 0])

    def score(self, trial):
        return self.furthest


FURTHEST_JS = """{
  furthest: 0,
  afterSimulationStep: function() {
    var x = this.getRobot().getCoreComponent().getRootPosition().x;
    this.furthest = Math.max(this.furthest, x);
    return true;
  },
  getFitness: function() { return this.furthest; },
}"""

EMPTY = {"kind": "empty"}
TABLE = box([0, 0, -0.05], [1, 1, 0.1])
LEVEL = height_map(picture(np.full((4, 4), 255, np.uint8)), height=0.01)
EDGES = pytest.mark.parametrize(
    "world", [{"terrain": LEVEL}, {"terrain": EMPTY, "obstacles": [TABLE]}], ids=["map", "table"]
)
"""Both end at x = 0.5."""


@EDGES
def test_a_robot_that_falls_is_scored_at_the_edge_by_every_kind_of_task(world, tmp_path):
    (tmp_path / "furthest.js").write_text(FURTHEST_JS)
    scores = [score(CAR, task, **world) for task in ("racing", Furthest, f"{tmp_path}/furthest.js")]
    for fell in scores:
        assert (fell.failed, fell.trials[0].ended) == (False, "fell")
        assert 0.4 < fell.fitness < 0.65
        assert fell.trials[0].time == scores[0].trials[0].time


@EDGES
def test_a_robot_still_in_the_air_when_time_runs_out_has_fallen(world):
    long = score(CAR, **world)
    short = score(CAR, duration=round(long.trials[0].time + 0.03, 3), **world)
    assert short == long
    assert score(CAR, duration=1.0, **world).trials[0].ended == "completed"


def test_a_drop_to_lower_ground_is_no_fall():
    floor = box([0, 0, -0.35], [9, 9, 0.1])
    world = {"terrain": EMPTY, "obstacles": [box([0, 0, -0.05], [0.4, 1, 0.1]), floor]}
    landed = score(CAR, Height, duration=3.0, **world)
    assert landed.trials[0].ended == "completed"
    assert -0.3 < landed.fitness < -0.15


def test_a_loose_box_is_support_only_while_it_has_some():
    sledge = box([0, 0, 0.01], [0.1, 0.1, 0.02], density=500)
    world = {"terrain": EMPTY, "obstacles": [TABLE, sledge], "duration": 3.0}
    assert score(CORE, **world).trials[0].ended == "completed"
    slid = score(CORE, gravity=[3, 0, -9], friction=0.1, **world)
    assert slid.trials[0].ended == "fell"
    assert 0.4 < slid.fitness < 0.7


def test_a_robot_that_starts_beyond_the_edge_gets_nowhere():
    fell = score(CAR, terrain=LEVEL, starts=[{"position": [3, 0]}], gravity=[1, 0, -9])
    assert (fell.trials[0].ended, fell.fitness) == ("fell", pytest.approx(0, abs=0.002))


def test_falling_does_not_pay_in_a_chase():
    light = {"position": [-3, 0, 0.1]}
    assert score(CAR, "chasing", terrain=LEVEL, lights=[light]).fitness < -3.2


@pytest.mark.parametrize("policy", ["step-up", "elevate", "fail", "remove"])
def test_a_turned_wall_that_is_clear_of_the_start_stays_and_stops_the_robot(policy):
    wall = box([0.3, 0, 0.1], [1.5, 0.02, 0.2], angle=70)
    stopped = score(CAR, obstacles=[wall], on_overlap=policy, duration=2.0)
    assert stopped.trials[0].ended == "completed"
    assert 0.1 < stopped.fitness < 0.3 < 2 * SPEED


@settings(max_examples=25)
@given(angle=st.floats(0, 360), heading=st.floats(0, 360), gap=st.sampled_from([-0.001, 0.001]))
def test_contact_with_a_wall_is_decided_to_a_millimetre(angle, heading, gap):
    facing, across = math.radians(angle), math.radians(angle - heading)
    distance = HALF_WIDTH * (abs(math.cos(across)) + abs(math.sin(across))) + 0.01 + gap
    centre = [distance * math.cos(facing), distance * math.sin(facing), 0.1]
    world = {"obstacles": [box(centre, [0.02, 1, 0.2], angle=angle)], "duration": 0.04}
    failure = score(CORE, starts=[{"heading": heading}], **world).failure
    assert failure == ("overlap" if gap < 0 else None)


@pytest.mark.parametrize(("offset", "failure"), [(0.013, "overlap"), (0.015, None)])
def test_a_light_is_a_sphere(offset, failure):
    light = {"position": [HALF_WIDTH + offset, HALF_WIDTH + offset, 0.02]}
    assert score(CORE, lights=[light], on_overlap="fail", duration=0.04).failure == failure


@pytest.mark.parametrize(
    ("things", "ground"),
    [
        ({"obstacles": [box([0, 0, 0.25], [0.3, 0.3, 0.5])]}, 0.5),
        ({"obstacles": [box([0.11, 0, 0.01], [0.2, 0.2, 0.02])]}, 0.02),
        ({"obstacles": [box([0, 0, z], [0.3, 0.3, 0.1]) for z in (0.05, 0.15, 0.5)]}, 0.2),
        (
            {"obstacles": [box([0, 0, 0], [2, 1, 0.02], axis=[0, 1, 0], angle=-45)]},
            HALF_WIDTH + 0.01 * math.sqrt(2),
        ),
        ({"lights": [{"position": [0, 0, 0.04]}]}, 0.06),
    ],
    ids=["platform", "kerb", "stack", "ramp", "light"],
)
def test_by_default_a_robot_begins_on_what_it_touches(things, ground):
    raised = score(CORE, StartHeight, duration=0.04, **things)
    assert raised.fitness == pytest.approx(ground + 0.002 + HALF_CORE, abs=1e-4)
    assert raised.trials[0].removed == ()


def test_only_elevate_puts_a_robot_on_a_wall():
    world = {"obstacles": [box([0.025, 0, 0.1], [0.02, 1, 0.2])], "duration": 0.04}
    assert score(CORE, **world).failure == "overlap"
    assert score(CORE, StartHeight, on_overlap="elevate", **world).fitness > 0.2


def test_the_first_light_is_chased_even_if_the_robot_begins_on_it():
    lights = [{"position": [0.03, 0, 0.02]}, {"position": [3, 0, 0.02]}]
    assert score(CORE, "chasing", lights=lights, duration=0.4).fitness > -0.2


def test_a_robogen_configuration_removes_by_bounding_boxes_and_says_so(tmp_path):
    (tmp_path / "car.txt").write_text(CAR)
    (tmp_path / "boxes.txt").write_text("5 5 1 1 1 0\n0.3 0 0.1 1.5 0.02 0.2 0 0 0 1 70\n")
    (tmp_path / "lights.txt").write_text("0 0 0.02\n")
    (tmp_path / "sim.txt").write_text(
        "scenario=racing\ntimeStep=0.005\nnTimeSteps=400\nterrainType=flat\nterrainFriction=1\n"
        "terrainLength=2\nterrainWidth=2\n"
        "obstaclesConfigFile=boxes.txt\nlightSourcesConfigFile=lights.txt\n"
    )
    outcome = command("simulate", tmp_path / "car.txt", tmp_path / "sim.txt", "--json")
    assert outcome.json["fitness"] > 0.35
    assert outcome.json["trials"][0]["removed"] == ["obstacle 2", "light 1"]
    assert "obstacle 2 is removed" in outcome.err


@pytest.mark.parametrize(
    "file",
    [
        picture(np.full((4, 4), 64, np.uint8)),
        *(picture(np.full((4, 4), 2**14, np.uint16), form) for form in ("PNG", "PPM", "TIFF")),
        picture(np.full((4, 4), 2**14, np.int32), "TIFF"),
        *(picture(np.full((4, 4), 0.25, np.float32), form) for form in ("TIFF", "PPM")),
        File("ten-bits.pgm", b"P2 2 2 1000 250 250 250 250\n"),
    ],
)
def test_a_height_map_of_any_depth_has_its_true_heights(file):
    rest = score(CORE, Height, terrain=height_map(file, height=0.04), duration=0.6)
    assert rest.fitness == pytest.approx(0.01 + HALF_CORE, abs=0.001)


@pytest.mark.parametrize("value", [np.float32(812.5), np.float32("nan"), np.int32(-3)])
def test_a_height_map_beyond_black_and_white_is_refused(value):
    with pytest.raises(EvobotError, match=f"holds values from {value:g}.*scale them"):
        score(CORE, terrain=height_map(picture(np.full((4, 4), value), "TIFF"), height=0.1))


def test_a_height_map_needs_a_height():
    with pytest.raises(EvobotError, match="needs the height of white"):
        score(CORE, terrain=height_map(LEVEL["picture"]))
    with pytest.warns(EvobotWarning, match="level ground"):
        evobot.load_experiment({"world": {"terrain": LEVEL | {"height": 0.0}}})
