"""The on-board simulator and on-board CMA-ES in whole runs."""

import numpy as np
import pytest

import evobot
from evobot import EvobotError
from evobot.drawing.replay_arena import watched
from evobot.experiment.evaluator import Evaluator
from evobot.runs.replay import rewound
from evobot.runs.store import Store
from evobot.worlds.arena.world import ArenaWorld
from tests.commands import everything_in
from tests.hardware.c_builds import onboard_files

BRIEF = {"evolution.evaluations": 120}


@pytest.fixture(scope="module")
def swarm(tmp_path_factory):
    return evobot.evolve("swarm", out=tmp_path_factory.mktemp("swarm"), changes=BRIEF)


@pytest.mark.parametrize("example", ["swarm", "onboard-cma"])
def test_it_has_the_robots_arena_task_and_time_of_group(example):
    ours, group = map(evobot.load_experiment, (example, "group"))
    assert (ours.world, ours.robot, ours.task) == (group.world, group.robot, group.task)
    assert ours.evolution.steps == group.evolution.steps
    assert (group.evolution.mu, group.evolution.sigma_min) == (9, 0.1)


def test_the_swarms_model_is_wrong_and_empty():
    experiment = evobot.load_experiment("swarm")
    model = experiment.model
    assert not np.array_equal(model.floor.solid, experiment.world.floor.solid)
    for name in ("top_speed", "axle", "sensor_range", "sensor_noise", "motor_noise"):
        assert abs(getattr(model, name) / getattr(experiment.world, name) - 1) > 0.1
    assert model.robots == 1


def test_the_swarm_soon_leaves_group_behind(swarm, tmp_path):
    group = evobot.evolve("group", out=tmp_path, changes=BRIEF).summary()
    assert swarm.summary()["mean_performance"] > 1.6 * group["mean_performance"] > 0
    assert "model_steps" not in group


def test_the_models_cost_is_counted(swarm):
    screening, summary = swarm.experiment.evolution.screening, swarm.summary()
    ended = swarm.table("evaluations")["kind"].count("challenger")
    screened, remainder = divmod(summary["model_steps"], screening.candidates * screening.steps)
    assert remainder == 0
    assert ended <= screened <= ended + 5  # Each robot has its next trial ready.


def test_a_replay_earns_what_the_run_did(swarm):
    with Store(swarm.folder) as store, rewound(Evaluator(swarm.experiment), store, 6000) as driver:
        rewards = watched(driver, 6000, 6600, tracked=5).rewards
    by_trial = rewards.reshape(10, -1).mean(axis=1)
    assert by_trial == pytest.approx(swarm.table("performance")["performance"][100:110], abs=1e-6)


def test_after_a_change_the_hall_of_fame_holds_only_champions_since(tmp_path, monkeypatch):
    monkeypatch.setattr(ArenaWorld, "last_change", 3000)
    whole = evobot.evolve("group", out=tmp_path / "whole", changes={"evolution.evaluations": 60})
    trials, hall = whole.table("evaluations"), whole.table("hall_of_fame")
    since = np.compress(np.greater(trials["step"], 3000), trials["score"])
    assert set(hall["stored_fitness"]) <= set(since)

    short = evobot.evolve("group", out=tmp_path / "short", changes={"evolution.evaluations": 20})
    evobot.resume(short.folder, changes={"evolution.evaluations": 60})
    assert everything_in(short.folder) == everything_in(whole.folder)


ONE_ROBOT = {"world.robots": 1, "board.port": "qemu"}


@pytest.mark.parametrize(
    ("example", "changes", "message"),
    [
        ("swarm", {"model": None}, "evolution.screening: screening needs an on-board simulator"),
        ("swarm", {"evolution.screening": None}, "model: it would have no effect"),
        ("swarm", {"evolution.screening.candidates": 1}, "candidates: 1 is not valid"),
        ("swarm", {"model.sensor_angles": [0]}, "model.sensor_angles: the robots have 8 sensors"),
        ("swarm", {"model.starts": [[0.1, 0.1, 0]]}, "model.starts: it would have no effect"),
        ("swarm", {"model.validation_steps": 5}, "model.validation_steps: it would have no effect"),
        ("phototaxis", {"evolution.screening": {}, "model.lights": []}, "model.lights: the world"),
        ("onboard-cma", ONE_ROBOT, "a board cannot run 'cma-es'"),
        (
            "group",
            ONE_ROBOT | {"evolution.screening": {}, "model": {}},
            "firmware has no simulator",
        ),
    ],
)
def test_a_mistake_is_explained_before_any_work(example, changes, message, tmp_path):
    with pytest.raises(EvobotError, match=message):
        evobot.evolve(example, out=tmp_path / "run", changes=changes)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("changes", "lacking"), [({}, "CMA-ES"), ({"evolution.algorithm": None}, "simulator")]
)
def test_the_on_board_library_refuses_what_it_lacks(swarm, changes, lacking):
    with pytest.raises(EvobotError, match=f"the on-board library has no {lacking}"):
        onboard_files(swarm.champion, evobot.load_experiment("swarm", changes))
