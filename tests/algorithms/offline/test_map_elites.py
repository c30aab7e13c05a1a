import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evobot
from evobot import EvobotError
from evobot.randomness import stream
from evobot.score import Score
from tests.algorithms.offline.histories import (
    algorithm_of,
    frame,
    made_up_fitness,
    made_up_run,
    scored,
)
from tests.commands import BRIEF, everything_in
from tests.robots import WORM
from tests.robots import robot as robot_of


def map_elites(cell_size, **settings):
    """Its descriptors are `a`, `b` and so on."""
    table = {"descriptors": list("abc"[: len(cell_size)]), "cell_size": cell_size}
    return algorithm_of(robot_of(WORM), algorithm="map-elites", archive=table, **settings)


def test_a_value_on_a_cells_lower_edge_is_in_that_cell():
    niche = map_elites([0.1, 0.001, 2]).niche(scored(1, 0, a=0.3, b=0.041, c=-0.5))
    assert niche == ((3, 41, -1), {"a": 0.3, "b": 0.041, "c": -0.5})


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-3, 3)), min_size=1), st.integers(1, 9))
def test_each_cell_keeps_its_fittest_and_of_equals_the_youngest(births, batch):
    algorithm, everyone = map_elites([1]), [scored(n, f, a=a) for n, (a, f) in enumerate(births)]
    for first in range(0, len(everyone), batch):
        algorithm.tell(everyone[first : first + batch])
    expected = {
        cell: max((fitness, n) for n, (own, fitness) in enumerate(births) if own == cell)[1]
        for cell, _ in births
    }
    assert {one.measure("a"): one.id for one in algorithm.population} == expected


def test_parents_are_drawn_whatever_their_fitness():
    algorithm = map_elites([1], encoding="vector", **{"lambda": 4000})
    algorithm.tell([scored(n, 10.0**n, np.zeros(6), a=n) for n in range(4)])
    chosen = Counter(child.parents[0] for child in algorithm.ask(stream(1)))
    assert [chosen[n] / 4000 for n in range(4)] == pytest.approx([0.25] * 4, abs=0.025)


@pytest.mark.parametrize("inheritance", [None, "lamarckian", "baldwinian"])
def test_the_table_holds_the_best_of_each_form_in_the_history(inheritance, tmp_path):
    changes = {"evolution.archive.descriptors": ["parts", "motors"], "evolution.generations": 5}
    changes |= {"evolution.mu": 6, "evolution.lambda": 8}
    if inheritance:
        changes["evolution.learning"] = {"evaluations": 1, "inheritance": inheritance}
    run = made_up_run("map-elites", tmp_path, changes)
    rows, archive = frame(run, "individuals"), frame(run, "archive")
    motors = [len(run.robot(number).motors) for number in rows.id]
    expected = rows.fitness.groupby([rows.parts // 2, np.array(motors)]).max()
    assert archive.set_index(["x", "y"]).fitness.to_dict() == expected.to_dict()
    for elite in archive.itertuples():
        robot = run.robot(elite.individual)
        assert (elite.parts, elite.motors) == (len(robot.parts), len(robot.motors))
        assert elite.fitness == made_up_fitness(robot)
    assert set(frame(run, "survivors").query("generation == 5").individual) == set(
        archive.individual
    )


def test_brains_are_kept_by_any_measures_and_one_that_lacks_a_measure_has_no_cell(tmp_path):
    def score(robot):
        a, b, c = robot.genes[[1, 4, 7]]
        return Score(made_up_fitness(robot), (), {"a": a, "b": b} | ({"c": c} if c > -0.8 else {}))

    table = {"descriptors": ["a", "b", "c"], "cell_size": [1, 0.5, 1]}
    changes = {"evolution": {"algorithm": "map-elites", "generations": 5, "archive": table}}
    run = made_up_run("race", tmp_path, changes, score=score)
    rows = frame(run, "individuals").dropna(subset="c")
    expected = rows.fitness.groupby([rows.a // 1, rows.b // 0.5, rows.c // 1]).max().to_dict()
    assert frame(run, "archive").set_index(["x", "y", "z"]).fitness.to_dict() == expected
    assert len(rows) < run.evaluations
    table["descriptors"][2] = "d"
    with pytest.raises(EvobotError, match=r"descriptors.*no measure 'd'; use one of fitness, a, b"):
        made_up_run("race", tmp_path / "other", changes, score=score)


@pytest.fixture(scope="module")
def brief(tmp_path_factory):
    changes = BRIEF | {"evolution.archive.descriptors": ["length", "limbs"]}
    changes |= {"evolution.learning": {"evaluations": 1, "inheritance": "baldwinian"}}
    changes |= {"evolution.mu": 3, "evolution.lambda": 2, "evolution.generations": 2}
    folder = tmp_path_factory.mktemp("run")
    return evobot.evolve("map-elites", out=folder, changes=changes, workers=1), changes


def test_it_goes_on_exactly_with_learning_and_other_workers(brief, tmp_path):
    run, changes = brief
    more = {"evolution.generations": 4}
    longer = evobot.evolve("map-elites", out=tmp_path / "longer", changes=changes | more, workers=3)
    resumed = evobot.resume(shutil.copytree(run.folder, tmp_path / "copy"), changes=more)
    assert everything_in(resumed.folder) == everything_in(longer.folder)


@pytest.mark.parametrize(
    ("example", "key", "value", "message"),
    [
        ("optimiser", "algorithm", "map-elites", "no body evolves here"),
        ("gait", "algorithm", "mapelites", "did you mean 'map-elites'"),
        (
            "learning",
            "archive.descriptors",
            ["parts", "width"],
            "archive.*: it would have no effect",
        ),
        ("map-elites", "tournament", 3, "tournament.*: it would have no effect"),
        ("map-elites", "replacement", "comma", "replacement.*: it would have no effect"),
        ("map-elites", "archive.descriptors", ["parts", "limb"], "did you mean 'limbs'"),
        (
            "map-elites",
            "archive.descriptors",
            ["parts", "parts"],
            "list 1 to 16 different measures",
        ),
        ("map-elites", "archive.descriptors", "parts", "list 1 to 16 different measures"),
        ("map-elites", "archive.cell_size", [1, 0.5], "limbs are counted"),
        ("map-elites", "archive.cell_size", [1, 0], "0 is not valid"),
    ],
)
def test_bad_settings_are_refused(example, key, value, message):
    with pytest.raises(EvobotError, match=message):
        evobot.load_experiment(example, changes={f"evolution.{key}": value})
