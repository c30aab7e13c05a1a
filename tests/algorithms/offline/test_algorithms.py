"""The contract of every off-line algorithm, with every encoding that it can use."""

import json
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import evobot
from evobot import EvobotError
from evobot.algorithms.offline.algorithm import Individual
from evobot.algorithms.offline.registry import ALGORITHMS, USERS_OWN
from evobot.encodings.registry import ENCODINGS
from evobot.examples import examples
from evobot.randomness import stream
from evobot.robot.brain import GAIN, PHASE
from evobot.score import Score
from tests.algorithms.offline.histories import algorithm_of, frame, generations, made_up_run, scored
from tests.robots import WORM, robot

OWN_KEYS = {
    "map-elites": {"archive": {"descriptors": ["lag"], "cell_size": [0.5]}},
    "nsga2": {"objectives": {"fitness": "max", "lag": "min"}},
    USERS_OWN: {"algorithm": str(examples()["optimiser"] / "cross_entropy.py")},
}
BRAIN = {"phase_bounds": [-0.5, 0.7], "amplitude_bounds": [0.2, 0.9]}
EACH = [{"algorithm": name} | OWN_KEYS.get(name, {}) for name in ALGORITHMS]
PAIRS = [
    table | {"encoding": encoding}
    for table, (form, _) in zip(EACH, ALGORITHMS.values(), strict=True)
    for encoding in (ENCODINGS if form.breeds else [form.model_fields["encoding"].default])
]
VARIANTS = [{"replacement": "comma"}, {"mu": 1}, {"brain": BRAIN | {"crossover_rate": 0.5}}]


def over(tables):
    def name(table):
        return ",".join(Path(v).name if isinstance(v, str) else k for k, v in table.items())

    return pytest.mark.parametrize("table", tables, ids=name)


def build(table):
    return algorithm_of(robot(WORM), **{"mu": 8, "lambda": 12, "brain": BRAIN} | table)


def nearness(worm):
    """Best at phases of 0.3, and at amplitudes that lie beyond their upper bound."""
    phases, amplitudes = worm.brain.parameters[:, [PHASE, GAIN]].T.astype(float)
    distance = abs(phases - 0.3).sum() + abs(amplitudes - 1.5).sum() - 1.2
    return Score(-float(distance), measures={"lag": float(phases[0] - phases[1])})


def costly_or_crashed(worm):
    """Half of all brains crash, and the rest score far below what a failure reads."""
    score = nearness(worm)
    if worm.brain.parameters[0, PHASE] > 0.1:
        return Score(-10_000, measures=score.measures, failure="collision")
    return Score(score.fitness - 40_000, measures=score.measures)


@over(PAIRS + VARIANTS)
def test_it_climbs_to_the_peak_and_stops_at_the_bounds(table):
    algorithm = build(table)
    history = [told for _, told in generations(algorithm, nearness, 0, 50)]
    everyone = [one for told in history for one in told]
    assert len(history[0]) == table.get("mu", 8)
    assert all(1 <= len(told) <= 12 for told in history[1:])
    # A CPPN only nears a bound, and cannot set one gene without moving others.
    assert max(one.score.fitness for one in everyone) > (
        -0.08 if algorithm.encoding.is_direct else -0.2
    )
    phases, amplitudes = np.vstack([one.robot.brain.parameters for one in everyone]).T[
        [PHASE, GAIN]
    ]
    assert np.float32(-0.5) <= phases.min() <= phases.max() <= np.float32(0.7)
    assert np.float32(0.2) <= amplitudes.min() <= amplitudes.max() <= np.float32(0.9)


@over(PAIRS)
def test_it_goes_on_exactly_from_plain_data(table):
    unbroken, resumed, past = build(table), build(table), []
    for number in range(10):
        [(_, expected)] = generations(unbroken, costly_or_crashed, 0, 1, number)
        [(_, told)] = generations(resumed, costly_or_crashed, 0, 1, number)
        assert [one.robot for one in told] == [one.robot for one in expected]
        past.append([one.score for one in told])
        data = [resumed.encoding.to_data(one.genotype) for one in resumed.population]
        state, data = json.loads(json.dumps([resumed.state(), data], allow_nan=False))
        before, resumed = resumed.population, build(table)
        population = [
            Individual(one.id, resumed.encoding.from_data(own), one.robot, one.score)
            for one, own in zip(before, data, strict=True)
        ]
        resumed.restore(population, state, ((stream(0, n), s) for n, s in enumerate(past)))


@over(EACH)
def test_it_is_drawn_away_from_failure_however_low_the_other_scores(table):
    algorithm, crashes = build(table), []
    for _, told in generations(algorithm, costly_or_crashed, 0, 30):
        failed = [one.score.failed for one in algorithm.population]
        assert failed == sorted(failed)
        crashes += [one.score.failed for one in told]
    assert not algorithm.population[0].score.failed
    assert 0 < np.mean(crashes) < 0.6  # One that sought −10000 would end with nearly all crashing.


@over(EACH)
def test_it_goes_on_while_every_robot_fails(table):
    algorithm = build(table)
    assert all(told for _, told in generations(algorithm, lambda _: Score.of_failure("x"), 0, 3))
    list(generations(algorithm, nearness, 0, 1, first=3))
    assert not algorithm.population[0].score.failed


@over(EACH)
def test_a_run_crowns_no_failure_and_stores_only_its_own_settings(table, tmp_path):
    changes = {"evolution": {"generations": 3, "mu": 16, "lambda": 8} | table}
    run = made_up_run("race", tmp_path, changes, score=costly_or_crashed)
    assert run.summary()["failures"]["collision"] > 0
    assert run.best_fitness == costly_or_crashed(run.champion).fitness < -39_000
    assert frame(run, "generations")["mean"].max() < -39_000
    stored = tomllib.loads((tmp_path / "experiment.toml").read_text())["evolution"]
    form = type(run.experiment.evolution)
    for key in ("step_size", "replacement", "neat", "archive", "objectives"):
        assert (key in stored) == (key in form.model_fields)
    assert ("phase_sigma" in stored["brain"], "body" in stored) == (form.breeds, False)


def test_a_task_that_fails_for_the_whole_first_generation_stops_the_run(tmp_path):
    faulty = Score.of_failure("task error", error=EvobotError("it returned nan", "mine.py, line 3"))
    with pytest.raises(EvobotError, match=r"^mine\.py, line 3: it returned nan"):
        made_up_run("gait", tmp_path, {}, score=lambda _: faulty)


def test_another_algorithms_setting_passes_only_at_its_default():
    defaults = {"evolution.tournament": 2, "evolution.neat.species.count": [4, 18]}
    assert evobot.load_experiment("gait", defaults) == evobot.load_experiment("gait")
    with pytest.raises(
        EvobotError, match=r"evolution.neat.*: .*is 'cma-es'.*make that 'hyperneat'"
    ):
        evobot.load_experiment("gait", {"evolution.neat.species.count": [4, 19]})


def test_a_study_of_algorithms_gives_each_its_own_settings_even_when_resumed(tmp_path):
    table = {"generations": 1, "mu": 2, "step_size": 0.1, "tournament": 1}
    experiment = {"robot": {"file": "snake"}, "world": {"duration": 0.4}, "evolution": table}
    made_up_run(
        experiment | {"study": {"grid": {"evolution.algorithm": ["es", "cma-es"]}}}, tmp_path, {}
    )
    evobot.resume(tmp_path, changes={"study.replicates": 2}, workers=1)
    es, cma = (evobot.open_run(tmp_path / f"runs/condition{n}-seed2").experiment for n in (1, 2))
    assert (es.evolution.tournament, cma.evolution.step_size) == (1, 0.1)


@pytest.mark.parametrize(("replacement", "kept"), [("plus", [9, 5]), ("comma", [5, 1])])
def test_plus_keeps_parents_and_comma_does_not(replacement, kept):
    algorithm = build({"mu": 2, "replacement": replacement})
    algorithm.tell([scored(1, 9), scored(2, 2)])
    algorithm.tell([scored(3, 1), scored(4, 5), scored(5, 0)])
    assert [one.score.fitness for one in algorithm.population] == kept


def test_a_tournament_of_two_favours_ranks_linearly():
    algorithm = build({"mu": 4, "lambda": 4000, "encoding": "vector"})
    algorithm.tell([scored(rank, -rank, np.zeros(6)) for rank in range(4)])
    chosen = Counter(child.parents[0] for child in algorithm.ask(stream(1)))
    # Of the six pairs, the best is in three, the next wins two, and the worst wins none.
    shares = [chosen[rank] / 4000 for rank in range(4)]
    assert shares == pytest.approx([3 / 6, 2 / 6, 1 / 6, 0], abs=0.025)


def test_a_kept_brain_is_the_first_individual_and_the_rest_are_its_mutants(tmp_path):
    changes = {"robot.keep_brain": True, "evolution.generations": 1}
    run, given = (
        made_up_run("gait", tmp_path, changes),
        evobot.load_robot(examples()["gait"] / "crawler.txt"),
    )
    assert run.table("individuals")["operators"][:2] == ["given", "mutate_brain"]
    assert run.robot(1) == given != run.robot(2)
    assert 0 < np.mean(run.robot(2).genes == given.genes) < 1
