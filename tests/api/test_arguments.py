"""The public names as a newcomer meets them: their help, and what a slip in calling them brings."""

import functools
import inspect
import re
import traceback

import numpy as np
import pytest

import evobot
from tests.test_public import HANDED_OUT, INTERNAL, members
from tests.worlds.samples import controller

PUBLIC = [*(getattr(evobot, name) for name in evobot.__all__), *HANDED_OUT]
FUNCTIONS = list(filter(inspect.isfunction, PUBLIC))
CLASSES = list(filter(inspect.isclass, PUBLIC))

GECKO = evobot.load_robot("gecko")
BRIEF = {"world.duration": 0.04}
TINY = {
    "world": {"duration": 0.04},
    "evolution": {"mode": "brain", "mu": 2, "lambda": 2, "generations": 1},
}
GOOD = {
    "robot": GECKO,
    "robots": [GECKO],
    "one": GECKO,
    "other": GECKO,
    "path": "robot.json",
    "source": "gait",
    "example": "gait",
    "experiment": TINY | {"robot": {"file": GECKO}},
    "run": "run",
    "folder": "run",
    "format": "evobot",
    "individual": 1,
    "name": "individuals",
}
"""A right value for each argument that has no default."""


def name_of(thing):
    return thing.__name__


@pytest.mark.parametrize("function", FUNCTIONS, ids=name_of)
def test_a_functions_help_names_its_arguments_and_its_errors(function):
    text = inspect.getdoc(function)
    names = inspect.signature(function).parameters
    assert [name for name in names if not re.search(rf"\b{name}[:`]", text)] == []
    assert "Raises:" in text


@pytest.mark.parametrize("cls", CLASSES, ids=name_of)
def test_a_classs_help_covers_every_member(cls):
    def is_described(name):
        member = vars(cls).get(name)
        if inspect.isroutine(member) or isinstance(member, property | functools.cached_property):
            return bool(getattr(cls, name).__doc__)
        return bool(re.search(rf"\b{name}[:`]", cls.__doc__))

    names = {member.partition("(")[0] for member in members(cls)}
    public = (name for name in names if f"{cls.__name__}.{name}" not in INTERNAL)
    assert cls.__doc__
    assert sorted(name for name in public if not is_described(name)) == []


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    evobot.save_robot(GECKO, "robot.json")
    return evobot.evolve(GOOD["experiment"], out="run", workers=1)


def unexplained(function):
    """The slips that are let through, or whose error is not one that evobot wrote."""
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    good = {p.name: GOOD[p.name] for p in named if p.default is p.empty}
    places = ["run"] * any(p.kind is p.VAR_POSITIONAL for p in parameters)
    for name in (p.name for p in named):
        for wrong in ([[GECKO]], np.ones(3), 2j, *["False"] * name.startswith(("trust", "overw"))):
            try:
                function(*places, **good | {name: wrong})
                yield name, wrong, "accepted"
            except evobot.EvobotError:
                pass
            except Exception as error:
                last = traceback.extract_tb(error.__traceback__)[-1]
                if not (last.line.startswith("raise TypeError") and "evobot" in last.filename):
                    yield name, wrong, error


def test_an_argument_of_the_wrong_type_is_explained(run):
    found = {name_of(one): list(unexplained(one)) for one in (*FUNCTIONS, run.robot, run.table)}
    assert [f"{name}: {slip}" for name, slips in found.items() for slip in slips] == []
    with pytest.raises(TypeError, match=r"report\(\*runs\)"):
        evobot.report([run])


@pytest.mark.parametrize("in_changes", [False, True])
def test_a_starting_robot_may_be_an_object_and_the_run_stores_it(tmp_path, in_changes):
    start = GECKO.with_rhythm(GECKO.motors[0], phase=0.3)
    given = (TINY, {"robot.file": start}) if in_changes else (TINY | {"robot": {"file": start}}, {})
    evobot.evolve(given[0], changes=given[1], out=tmp_path, workers=1)
    run = evobot.resume(tmp_path, changes={"evolution.generations": 2}, workers=1)
    [stored] = (tmp_path / "inputs").glob("*.json")
    assert evobot.load_robot(stored) == start == run.robot(1)


@pytest.mark.filterwarnings("ignore:the robots on the grid")
def test_a_controller_may_start_a_run_and_robots_may_be_on_a_grid(tmp_path):
    changes = {"robot.file": controller(1), "evolution.evaluations": 2}
    run = evobot.evolve("maze", changes=changes, out=tmp_path / "maze", workers=1)
    assert run.experiment.robot.file.content.strip() == controller(1).to_json(indent=1)

    robots = [GECKO, evobot.load_robot("snake")]
    grid = {"robot": {"file": GECKO}, "study": {"grid": {"robot.file": robots}}}
    study = evobot.evolve(TINY | grid, out=tmp_path / "study", workers=1)
    runs = [evobot.open_run(study.folder / name) for name in study.table("runs")["folder"]]
    assert [one.champion.parts for one in runs] == [robot.parts for robot in robots]


def test_a_robot_object_whose_parts_overlap_is_warned_of_once(tmp_path):
    robot = evobot.Robot.core().attach("ActiveWheel", "Core", 0, radius=0.08)
    robot = robot.attach("ActiveWheel", "Core", 2, radius=0.08)
    evobot.save_robot(robot, file := tmp_path / "robot.json")
    calls = [
        lambda: evobot.simulate(robot, changes=BRIEF),
        lambda: evobot.simulate(file, changes=BRIEF),
        lambda: evobot.evaluate([robot, GECKO, robot], changes=BRIEF),
        lambda: evobot.evaluate([file], changes=BRIEF),
    ]
    for call in calls:
        with pytest.warns(evobot.EvobotWarning, match="'ActiveWheel.' overlap") as caught:
            call()
        assert len(caught) == 1


def test_the_advice_for_a_task_that_could_not_be_stored_works(tmp_path):
    def height(trial):
        return trial.positions[0, 2]

    run = evobot.evolve(GOOD["experiment"], task=height, out=tmp_path, workers=1)
    more = {"evolution.generations": 2}
    for call in (evobot.simulate, evobot.audit, functools.partial(evobot.resume, changes=more)):
        with pytest.raises(evobot.EvobotError, match=r"cannot keep.*pass it again as task="):
            call(run)
        call(run, task=height)
    assert evobot.simulate(run, task=height).fitness == run.best_fitness
    assert evobot.simulate(run, changes={"task": "racing"}).fitness != run.best_fitness
