"""The contract of every on-line scheme, and the loop that drives them."""

import numpy as np
import pytest

from evobot import EvobotError
from evobot.algorithms.online.records import History, TrialKind
from tests.algorithms.online.worlds import (
    SCHEMES,
    WORLDS,
    Hill,
    arena,
    changed,
    encapsulated,
    new_driver,
)


@pytest.fixture(params=SCHEMES)
def settings(request):
    return changed(SCHEMES[request.param], evaluations=20)


@pytest.fixture(params=WORLDS)
def new_world(request):
    return WORLDS[request.param]


def as_bytes(history):
    return [column.tobytes() for column in history]


def test_stopping_and_restoring_anywhere_changes_nothing(settings, new_world, tmp_path):
    expected = new_driver(settings, new_world(1), 1).advance()
    driver, stretches = new_driver(settings, new_world(1), 1), []
    while not driver.finished:
        stretches.append(driver.advance(1 + 17 * len(stretches)))
        np.savez(tmp_path / "state", allow_pickle=False, **driver.state())
        driver = new_driver(settings, new_world(1), 1)
        with np.load(tmp_path / "state.npz") as state:
            driver.restore(state)
    assert as_bytes(History.joined(stretches)) == as_bytes(expected)


def test_an_extended_run_equals_one_that_was_long_from_the_start(settings, new_world):
    short = new_driver(changed(settings, evaluations=7), new_world(1), 1)
    first = short.advance()
    assert len(short.advance().performance) == 0
    extended = new_driver(settings, new_world(1), 1)
    extended.restore(short.state())
    whole = History.joined([first, extended.advance()])
    assert as_bytes(whole) == as_bytes(new_driver(settings, new_world(1), 1).advance())


def test_the_seed_matters_to_all_that_draw_random_numbers(settings):
    one, other = (new_driver(settings, Hill(), seed).advance() for seed in (1, 2))
    is_deterministic = getattr(settings, "algorithm", None) == "trial-and-error"
    assert np.array_equal(one.performance, other.performance) == is_deterministic


def test_all_schemes_get_the_same_time_and_account_for_it(settings, new_world):
    world = new_world(1)
    evaluations, _, performance, *_ = new_driver(settings, world, 1).advance()
    assert len(performance) == 20 * 60
    for robot in range(world.simulation.robots):
        own = evaluations[evaluations["robot"] == robot]
        assert np.array_equal(own["step"], np.cumsum(30 + own["scored_steps"]))
        assert own["step"][-1] > 19 * 60


def test_champions_are_recorded_with_the_fitness_that_they_earned(settings):
    driver = new_driver(settings, Hill(), 1)
    champions = driver.advance().champions
    heights = -np.linalg.norm(champions["genome"] - Hill.summit, axis=1)
    assert champions["fitness"] == pytest.approx(heights)
    lowest, highest = Hill.gene_bounds
    assert ((lowest <= champions["genome"]) & (champions["genome"] <= highest)).all()
    last = champions[-1]
    assert np.array_equal(driver.champions()[0][last["robot"]], last["genome"])


def test_a_given_genome_is_scored_first_and_becomes_the_champion(settings):
    history = new_driver(settings, Hill(), 1, start=Hill.summit).advance(60)
    assert history.evaluations["score"].tolist() == [0] * 4
    assert (history.champions["genome"] == Hill.summit).all()


def test_recovery_counts_towards_performance_but_not_towards_the_score():
    settings = encapsulated(evaluations=50, recovery_steps=7, evaluation_steps=23)
    evaluations, _, by_step, *_ = new_driver(settings, arena(1), 1).advance()
    scored = by_step.reshape(50, 30)[:, 7:].mean(axis=1)
    assert evaluations["score"].reshape(50, 5).mean(axis=1) == pytest.approx(scored, abs=1e-6)


def test_stopping_early_cuts_only_challengers_that_fall_short_and_buys_more_trials():
    settings = encapsulated(evaluations=100, early_stop_steps=10, early_stop_margin=0.5)
    trials = new_driver(settings, Hill(heard=[-1]), 1, start=Hill.summit).advance().evaluations
    behind = trials["score"] < trials["champion_fitness"] - 0.5
    assert np.array_equal(trials["scored_steps"], np.where(behind, 10, 30))
    assert (trials["kind"][behind] == TrialKind.CHALLENGER).all()
    assert len(trials) > 110


@pytest.mark.parametrize(
    ("start", "message"),
    [([1, 0], "has 2 genes, but this controller takes 3"), ([1, 0, 5], "gene 3 .* is 5")],
)
def test_a_starting_genome_must_fit(start, message):
    with pytest.raises(EvobotError, match=message):
        new_driver(encapsulated(), Hill(), 1, start)


def test_a_state_from_other_settings_is_refused():
    state = new_driver(encapsulated(mu=1), Hill(), 1).state()
    with pytest.raises(EvobotError, match="does not fit these settings"):
        new_driver(encapsulated(mu=3), Hill(), 1).restore(state)


def test_populations_that_would_fill_the_memory_are_refused():
    with pytest.raises(EvobotError, match=r"evolution\.mu: .* over 1 GB"):
        new_driver(encapsulated(mu=1000), Hill(heard=[-1] * 100_000), 1)


def test_every_genome_is_born_once_after_its_parents(settings):
    births = new_driver(settings, Hill(), 1).advance().births
    assert births["id"].tolist() == list(range(1, len(births) + 1))
    assert (np.diff(births["step"]) >= 0).all()
    assert births["step"][-1] > 0
    assert (np.maximum(births["parent"], births["other_parent"]) < births["id"]).all()


def test_genomes_cross_between_robots_only_where_the_radio_carries_them(settings):
    heard = np.array([1, 0, 0, -1])
    births = new_driver(settings, Hill(heard), 1).advance().births
    crossings = set()
    for parents in (births["parent"], births["other_parent"]):
        homes = births["robot"][parents - 1]
        crossed = (parents > 0) & (homes != births["robot"])
        crossings.update(
            zip(homes[crossed].tolist(), births["robot"][crossed].tolist(), strict=True)
        )
    if settings.scheme != "master":
        sent = births[births["sender"] >= 0]
        assert set(sent[["sender", "robot"]].tolist()) >= crossings
        assert all(heard[sent["robot"]] == sent["sender"])
        assert crossings <= {(1, 0), (0, 1), (0, 2)}
        assert bool(crossings) == bool(settings.radio_interval)


def test_a_reward_that_is_not_finite_fails_only_its_own_trial(settings):
    class Glitch(Hill):
        def advance(self, steps):
            now = self.step + np.arange(steps)
            rewards = super().advance(steps)
            rewards[(now >= 300) & (now < 420), 1] = np.nan
            return rewards

    driver = new_driver(settings, Glitch(), 1)
    history = driver.advance()
    failed = history.evaluations[history.evaluations["score"] == -np.inf]
    assert set(failed["robot"]) == {1}
    assert 300 < failed["step"].min() <= failed["step"].max() < 480
    assert not failed["accepted"].any()
    assert np.isfinite(history.performance).all()
    assert np.isfinite(driver.champions()[1]).all()


def test_the_series_follow_the_group(settings):
    driver = new_driver(settings, Hill(), 1)
    series = driver.advance().series
    assert series["step"].tolist() == list(range(60, 1201, 60))
    assert set(series["active"]) == {4}
    spread = np.sqrt(np.mean((driver.champions()[0] - driver.champions()[0].mean(axis=0)) ** 2))
    assert series["diversity"][-1] == pytest.approx(spread, abs=1e-6)
