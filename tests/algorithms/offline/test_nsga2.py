import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evobot
from evobot import EvobotError
from evobot.algorithms.offline.nsga2 import crowding_distances
from evobot.score import Score
from tests.algorithms.offline.histories import algorithm_of, generations, scored
from tests.commands import evobot as command
from tests.robots import CORE, robot

HINGE = robot(CORE + "\t0 ActiveHinge H 0\n")
"""Its brain has eight genes."""
AIMS = {"a": "min", "b": "min"}


def nsga2(mu, objectives=AIMS, **more):
    return algorithm_of(HINGE, algorithm="nsga2", objectives=objectives, mu=mu, **more)


@pytest.mark.parametrize("front", [lambda a: 1 - np.sqrt(a), lambda a: 1 - a**2], ids=["1", "2"])
def test_it_reaches_the_known_front_of_zdt(front):
    """The first two problems of Zitzler, Deb and Thiele (2000): one convex, and one concave."""

    def problem(genes):
        g = 1 + 9 * genes[1:].mean()
        return Score(0.0, measures={"a": genes[0], "b": g * front(genes[0] / g)})

    brain = {
        "weight_bounds": [0, 1],
        "bias_bounds": [0, 1],
        "weight_sigma": 0.15,
        "bias_sigma": 0.15,
    }
    brain |= {"mutation_rate": 0.2, "crossover_rate": 0.5}
    algorithm = nsga2(30, encoding="vector", brain=brain, **{"lambda": 30})
    list(generations(algorithm, problem, 1, 120, develops=False))
    a, b = np.array(sorted([*one.score.measures.values()] for one in algorithm.population)).T
    assert b == pytest.approx(front(a), abs=0.02)
    assert (a[0], a[-1]) == (0, 1)
    assert np.hypot(np.diff(a), np.diff(b)).max() < 0.15  # Evenly spread, the gaps would be 0.05.


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=20), st.integers(1, 20))
def test_no_survivor_is_dominated_by_one_that_was_dropped(points, mu):
    algorithm = nsga2(mu, {"fitness": "max", "a": "min", "b": "max"})
    algorithm.tell([scored(n, f, a=a, b=b) for n, (f, a, b) in enumerate(points)])
    kept = {points[one.id] for one in algorithm.population}
    assert len(kept) == min(mu, len(set(points)))
    for f, a, b in set(points) - kept:
        assert not any(f >= own[0] and a <= own[1] and b >= own[2] for own in kept)


def test_crowding_is_the_sum_of_the_gaps_between_neighbours():
    front = np.array([[1, 5], [0, 10], [4, 0], [3, 4]], float)
    assert crowding_distances(front) == pytest.approx([3 / 4 + 0.6, np.inf, np.inf, 3 / 4 + 0.5])


def test_one_that_lacks_a_measure_goes_after_the_fronts_and_before_failures():
    told = [scored(1, None), scored(2, 9, a=0), scored(3, 0, a=5, b=5), scored(4, 0, a=1, b=1)]
    for mu, kept in enumerate(([4], [3, 4], [2, 3, 4]), start=1):
        algorithm = nsga2(mu)
        algorithm.tell(told)
        assert sorted(one.id for one in algorithm.population) == kept


def test_an_objective_that_no_robot_has_is_refused_with_its_line(tmp_path):
    file = tmp_path / "e.toml"
    table = 'mode = "full"\nalgorithm = "nsga2"\nmu = 2\ngenerations = 2'
    file.write_text(f'[evolution]\n{table}\nobjectives = {{ mass = "min", enrgy = "min" }}\n')
    error = command("evolve", file, "--out", tmp_path / "run", "--set", "world.duration=0.4").err
    assert re.search(r"e.toml, line 6: .*'enrgy'; did you mean 'energy'", error)
    assert "resume" not in error


@pytest.mark.parametrize(
    ("objectives", "message"),
    [
        ({"distance": "max"}, "name 2 to 16 measures, not 1"),
        ({"distance": "up", "energy": "min"}, "objectives.distance.*: .*'max' or 'min'"),
        (["distance", "energy"], "should be a table"),
        ({"distance": "max", "reached": "max"}, "objectives: .* give no measure 'reached'"),
    ],
)
def test_bad_objectives_are_refused(objectives, message):
    with pytest.raises(EvobotError, match=message):
        evobot.load_experiment("pareto", {"evolution.objectives": objectives})


@pytest.mark.parametrize("worlds", [{}, {"worlds": {"dry": {}, "ice_2": {"friction": 0.1}}}])
def test_any_measure_that_a_score_has_can_be_an_objective(worlds):
    experiment = {"task": "target", "world": {"duration": 0.4, "targets": {"count": 1}}} | worlds
    for name in evobot.simulate("spider", experiment).measures:
        objectives = {"fitness": "max", name: "min"}
        table = {"mode": "full", "algorithm": "nsga2", "generations": 1, "objectives": objectives}
        assert name in evobot.load_experiment(experiment, {"evolution": table}).evolution.objectives
