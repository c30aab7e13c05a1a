"""On-line experiments on modular robots."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from PIL import Image

import evobot
from evobot import EvobotError, EvobotWarning
from evobot.robot.genes import BrainSpace
from tests.algorithms.online.worlds import SCHEMES
from tests.drawing.watched import replay_of
from tests.robots import CAR, WORM, random_robots, robot

SHORT = {"evaluations": 6, "recovery_steps": 5, "evaluation_steps": 15}
JAM = {"time": 2.0, "kind": "jam", "part": "Neck"}
AWAY = {"position": [1, 1]}
BLOCKED = {"on_overlap": "fail", "obstacles": [{"position": [0, 0, 0], "size": [0.1, 0.1, 0.1]}]}
SEEKING = {
    "task": "phototaxis",
    "text": CAR.replace("TouchSensor", "LightSensor"),
    "lights": [{"position": [0, 0, 0.02]}],
    "on_overlap": "remove",
}
SCREENING = {"evolution": {"screening": {}}, "model": {"friction": 0.5}}


@pytest.fixture
def experiment(tmp_path):
    def build(text=WORM, evolution=None, task="racing", model=None, **world):
        (tmp_path / "robot.txt").write_text(text)
        return {
            "task": task,
            "robot": {"file": str(tmp_path / "robot.txt"), "keep_brain": True},
            "world": world,
            "evolution": {"scheme": "encapsulated"} | SHORT | (evolution or {}),
        } | ({"model": model} if model else {})

    return build


@pytest.mark.parametrize("name", SCHEMES)
def test_every_scheme_runs_on_a_group(name, experiment, tmp_path):
    scheme = SCHEMES[name].model_dump(exclude_none=True) | SHORT
    model = {"friction": 0.5} if scheme.get("screening") else None
    run = evobot.evolve(experiment(evolution=scheme, model=model, robots=2), out=tmp_path / "run")
    summary = run.summary()
    assert (summary["robot_steps"], summary["rescues"]) == (6 * 20 * 2, 0)
    assert summary["mean_performance"] > 0
    assert set(run.table("evaluations")["robot"]) == {0, 1}
    assert evobot.simulate(run).fitness == run.best_fitness
    assert run.champion.body == robot(WORM).body


def test_a_parked_car_learns_to_drive(experiment, tmp_path):
    parked = CAR.replace(" 100", " 0").replace(" -100", " 0")
    timing = {"evaluations": 40, "recovery_steps": 40, "evaluation_steps": 10, "sigma_min": 0.3}
    run = evobot.evolve(experiment(parked, timing), out=tmp_path / "run")
    assert run.table("performance")["performance"][0] < 0.005
    assert evobot.simulate(run.champion).fitness > 0.5


def test_any_champion_can_be_had_as_a_robot(experiment, tmp_path):
    run = evobot.evolve(experiment(evolution={"evaluations": 20}), out=tmp_path / "run")
    first, original = run.robot(1).brain, robot(WORM).brain
    assert first.parameters == pytest.approx(original.parameters, abs=1e-6)
    ids = run.table("champions")["id"]
    assert run.champion in [run.robot(number) for number in ids]


@given(random_robots)
def test_genes_hold_a_whole_brain(ancestor):
    genes = BrainSpace.of(ancestor)
    low, high = genes.bounds
    assert ((low <= genes.inherited) & (genes.inherited <= high)).all()
    blank = replace(genes, ancestor=genes.robot(genes.resting))
    assert blank.robot(genes.inherited).brain.weights == pytest.approx(
        ancestor.brain.weights, abs=1e-5
    )
    assert blank.robot(genes.inherited).brain.parameters == pytest.approx(
        ancestor.brain.parameters, abs=1e-5
    )


def test_oscillators_keep_one_beat_only_if_they_had_one():
    lengths = [
        len(BrainSpace.of(robot(WORM.replace("0.8 0 ", f"{p} 0 "))).inherited) for p in (0.8, 3)
    ]
    assert lengths == [5, 6]


def test_a_fresh_trial_has_the_faults_from_the_start(experiment):
    both = [JAM | {"time": 4.0}, JAM | {"part": "Waist"}]
    sound, stiff = (evobot.simulate(robot(WORM), experiment(faults=f)).fitness for f in ([], both))
    assert stiff < 0.001 < 0.01 < sound


def test_the_model_is_not_told_of_faults(experiment, tmp_path):
    screening = {"screening": {"candidates": 3, "steps": 10}, "reevaluation_rate": 0.0}
    tables = experiment(evolution=screening, model={"mass_scale": 1.2}, faults=[JAM], friction=0.8)
    run = evobot.evolve(tables, out=tmp_path / "run")
    model = run.experiment.model
    assert (model.faults, model.friction, model.mass_scale) == ((), 0.8, 1.2)
    assert run.summary()["model_steps"] >= 5 * 3 * 10


def test_a_reward_of_ones_own_sees_the_bodys_readings(experiment):
    class Level(evobot.Reward):
        def per_step(self, readings):
            return readings.upright + readings.touch.sum(axis=-1)

    assert evobot.simulate(robot(CAR), experiment(CAR), task=Level).fitness == pytest.approx(
        1, 0.05
    )


def test_the_viewer_shows_the_life_that_was_lived(experiment, tmp_path):
    tables = experiment(CAR, {"evaluations": 130}, robots=2, motor_noise=0.1)
    run = evobot.evolve(tables, out=tmp_path / "run")
    replay = replay_of(run, number=130)
    paths = replay.trails.paths[..., :2]
    assert (replay.duration, paths.shape) == (pytest.approx(20), (501, 2, 2))
    speeds = np.linalg.norm(paths[50:] - paths[:-50], axis=-1) / 2
    assert speeds[-20:].mean() == pytest.approx(run.table("performance")["performance"][-1], 1e-4)
    assert replay_of(run, trial=1).duration == 150 / 25


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"duration": 3.0}, "world.duration: .* a life has no end"),
        ({"limits": {"spin_change": 3.0}}, "world.limits: .* no effect"),
        ({"variation": {}}, "world.variation: .* no effect"),
        ({"radio_range": 1.0}, "does not use the robots' radio"),
        ({"evolution": {"scheme": "island"}}, "needs robots to meet"),
        ({"robots": 3, "starts": [{}, {"heading": 1}]}, "2 starts for 3 robots"),
        ({"faults": [JAM | {"robot": 1}]}, "faults.0.robot: there is no robot 1"),
        ({"faults": [JAM | {"part": "Hip"}]}, "faults.0.part: the robot has no motor 'Hip'"),
        ({"task": "chasing"}, "must reward itself"),
        ({"task": "phototaxis"}, "needs lights"),
        ({"task": "phototaxis", "lights": [{"position": [1, 0, 0]}]}, "no light sensor"),
        (BLOCKED | {"starts": [AWAY, {}]}, "world.starts: .* in a robot's way"),
        (BLOCKED | SCREENING | {"starts": [AWAY]}, "model.starts: .* in a robot's way"),
        (SEEKING, "world.starts: .* on top of every light"),
        (SEEKING | SCREENING | {"starts": [AWAY]}, "model.starts: .* on top of every light"),
        (SEEKING | SCREENING | {"model": {"lights": []}}, "model.lights: the world has light"),
        (SCREENING | {"model": {"starts": [{}, AWAY]}}, "model.starts: .* give only one"),
        (SCREENING | {"duration": 3.0}, "world.duration: .* a life has no end"),
        ({"text": "0 CoreComponent Core 0"}, "no motor"),
        ({"evolution": {"scheme": "offline"}, "faults": [JAM]}, "evolution.recovery_steps"),
    ],
)
@pytest.mark.filterwarnings("ignore:light 1 is removed")
def test_mistakes_are_found_before_any_work(arguments, message, experiment, tmp_path):
    with pytest.raises(EvobotError, match=message):
        evobot.evolve(experiment(**arguments), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("world", [{"robots": 2}, {"rescue_after": 1.0}])
def test_what_only_a_life_has_is_refused_off_line(world):
    with pytest.raises(EvobotError, match="not an on-line one"):
        evobot.simulate(robot(WORM), {"world": world})


def test_a_fault_that_would_never_strike_is_refused(experiment, tmp_path):
    with pytest.raises(EvobotError, match=r"faults.0.time: the run ends at 4.8 s, before .* 60 s"):
        evobot.evolve(experiment(faults=[JAM | {"time": 60.0}]), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_may_be_cut_short_of_its_fault_and_extended(experiment, tmp_path):
    tables = experiment(faults=[JAM])
    with pytest.warns(EvobotWarning, match="ends at 1.6 s, before .* 2 s, unless it is extended"):
        short = evobot.evolve(tables, out=tmp_path / "short", changes={"evolution.evaluations": 2})
    for stored in (short.folder, short.folder / "experiment.toml"):
        with pytest.warns(EvobotWarning, match="unless it is extended"):
            evobot.load_experiment(stored)
    with warnings.catch_warnings(action="ignore"):
        evobot.resume(short, changes={"evolution.evaluations": 6})
    whole = evobot.evolve(tables, out=tmp_path / "whole")
    assert short.table("evaluations") == whole.table("evaluations")


def test_a_grid_that_leaves_the_height_map_is_pointed_out(experiment, tmp_path):
    Image.new("L", (2, 2)).save(tmp_path / "map.png")
    terrain = {"kind": "height-map", "picture": tmp_path / "map.png", "size": [0.5, 0.5]}
    terrain["height"] = 0.01
    tables = experiment(evolution={"evaluations": 1}, robots=2, terrain=terrain)
    with pytest.warns(EvobotWarning, match=r"begins off the height map, at \[0, 0\.\d+\]"):
        evobot.evolve(tables, out=tmp_path / "run")


def test_the_damaged_walker_searches_only_once_it_is_slow(tmp_path):
    changes = {"world.faults.0.time": 12.0, "evolution.evaluations": 12}
    trials = evobot.evolve("damage", out=tmp_path, changes=changes).table("evaluations")
    assert set(trials["kind"][:6]) == {"reevaluation"}
    assert min(trials["score"][:5]) > 0.15 > 0.12 > max(trials["score"][6:8])
    assert "challenger" in trials["kind"][6:]
