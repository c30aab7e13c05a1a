"""Newcomers' slips: each gets the remedy that fits it, and none passes in silence."""

import pickle
import warnings
from pathlib import Path

import pytest

import evobot
from evobot import EvobotError, EvobotWarning
from tests.commands import evobot as command

BRIEF = {"evolution.generations": 2, "world.duration": 0.4}
BOX = {"position": [1, 0, 0.02], "size": [0.1, 1, 0.04]}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[robot]\nfile = "C:\\Users\\zoe.txt"', r"C:\\Users\\zoe.*write / for each backslash"),
        ("[world.obstacles]\n[world.obstacles]", r"line 2: .*double brackets"),
        ("task = \u201cforward\u201d", "not curly ones"),
        ("task = forward", "with text in quotes"),
        ('task = "straight"', "did you mean 'straight.py'"),
        ("generations = 5", r"did you mean evolution\.generations\?"),
        ("[world]\nmu = 5", r"did you mean evolution\.mu\?"),
        ("[world.terrain]\nfriction = 5", r"did you mean world\.friction\?"),
        ("[evolution.brain]\ntask = 'racing'", "line 2: .*above the first table"),
        ("[[world.obstacles]]\nheight = 1", "use one of position, size"),
        ('"world.duration" = 1', "put duration within a table world"),
    ],
)
def test_a_mistake_in_a_file_gets_its_own_remedy(text, message):
    Path("straight.py").touch()
    Path("e.toml").write_text(text, encoding="utf-8")
    with pytest.raises(EvobotError, match=message):
        evobot.load_experiment("e.toml")


def test_a_list_of_words_may_have_lost_its_quotes_to_the_shell():
    command(
        "evolve",
        "maze",
        "--out",
        "run",
        "--set",
        "evolution.evaluations=1",
        "--set",
        "robot.sensors=[proximity, walls]",
    )
    assert evobot.open_run("run").experiment.robot.sensors == ("proximity", "walls")


@pytest.mark.parametrize(
    ("example", "changes", "message"),
    [
        ("gait", {"world": {"friction": 0.1}}, r"drops world\.duration; .* world\.friction"),
        ("gait", {"evolution": {"generations": 1}}, r"evolution\.algorithm, .* and 4 more"),
        ("phototaxis", {"task": "phototaxis", "robot.sensors": None}, "cannot see the light"),
        ("phototaxis", {"world.lights": [[130, 60]]}, r"lights\.0: \[130, 60\] is far outside"),
        ("gait", {"world.terrain": {"kind": "rough", "height": 3}}, "lengths are in metres"),
        (
            "gait",
            {"world.terrain.kind": "slope", "world.obstacles": [BOX]},
            r"obstacles\.0: .*buried",
        ),
        ("gait", {"worlds.up.terrain": {"kind": "stairs", "height": 2}}, r"worlds\.up\.terrain"),
    ],
)
def test_what_cannot_have_been_meant_is_warned_of(example, changes, message):
    with pytest.warns(EvobotWarning, match=message):
        evobot.load_experiment(example, changes)


@pytest.mark.parametrize(
    ("example", "changes"),
    [
        ("gait", {"world": {"duration": 1.0, "friction": 0.1}}),
        ("gait", {"world": {"friction": 0.1}, "world.duration": 1.0}),
        ("gait", {"world": {}}),
        ("gait", {"evolution": {"algorithm": "es", "generations": 1}}),
        ("gait", {"world.terrain.kind": "rough", "world.obstacles": [BOX]}),
        ("phototaxis", {"world.lights": [[-1, 3]]}),
    ],
)
def test_what_may_well_have_been_meant_is_not(example, changes):
    with warnings.catch_warnings(record=True, action="always") as caught:
        evobot.load_experiment(example, changes)
    assert not caught


def test_robots_on_a_grid_want_names():
    grid = {"study.grid": {"robot.file": [evobot.load_robot(n) for n in ("snake", "gecko")]}}
    with pytest.warns(EvobotWarning, match=r"study\.names"):
        evobot.load_experiment("gait", grid)
    evobot.load_experiment("gait", grid | {"study.names": {"robot.file": ["long", "short"]}})


def test_resuming_points_out_an_edit_that_the_run_does_not_go_by():
    evobot.new("race", ".")
    run = evobot.evolve("experiment.toml", out="run", changes=BRIEF, workers=1)
    evobot.resume(run, workers=1)
    for name in ("experiment.toml", "racing.py"):
        original = Path(name).read_text()
        Path(name).write_text(f"{original}# Edited.\n")
        with pytest.warns(EvobotWarning, match=f"{name} differs from the run's copy"):
            evobot.resume(run, workers=1)
        evobot.resume(run, workers=1, changes={"task": "racing.py"})
        Path(name).write_text(original)
    Path("experiment.toml").write_text('task = "pushing"\n')
    evobot.resume(run, workers=1)  # Another experiment of the same name is no edit.


def test_extending_one_run_of_a_study_is_warned_of():
    evobot.evolve("gait", out="study", changes=BRIEF | {"study.replicates": 2}, workers=1)
    evobot.resume("study/runs/condition1-seed1", workers=1)
    with pytest.warns(EvobotWarning, match="only one run of the study in study"):
        evobot.resume("study/runs/condition1-seed1", changes={"evolution.generations": 3})


def test_an_error_of_any_class_can_cross_between_processes():
    with pytest.raises(EvobotError) as bad_part:
        evobot.Robot.core().attach("ParametricJoint", "Core", length=4)
    with pytest.raises(EvobotError) as unused:
        evobot.load_experiment("gait", {"world.robots": 2})
    for error in (bad_part.value, unused.value):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
