"""Intelligent trial and error, on made-up rewards."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from evobot.algorithms.online.records import TrialKind
from evobot.algorithms.online.scheme import Repertoire, SearchSpace
from evobot.algorithms.online.trial_and_error import posterior
from tests.algorithms.online.worlds import Hill, encapsulated, new_driver

PLACES = np.linspace(0, 1, 101)
TRIAL = 60


def sound(place):
    """The best gait is at 0.2, and a lesser one at 0.8."""
    return np.exp(-(((place - 0.2) / 0.15) ** 2)) + 0.7 * np.exp(-(((place - 0.8) / 0.15) ** 2))


def damaged(place):
    return sound(place) * np.clip(place / 0.6, 0, 1) ** 2


class Line(Hill):
    """Gaits of one gene, which is their descriptor too. `rewards` gives each trial's function."""

    def __init__(self, rewards, unit=1.0):
        super().__init__(heard=[-1])
        self.rewards, self.unit, self.tried = rewards, unit, []
        genomes, zero = PLACES[:, None].astype(np.float32), np.zeros(1, np.float32)
        repertoire = Repertoire(genomes, PLACES[:, None], unit * sound(PLACES))
        self.genes = SearchSpace(zero, zero + 1, zero, repertoire)

    def advance(self, steps):
        self.tried.append(round(float(self.genomes[0, 0]), 3))
        reward = self.unit * self.rewards(self.step // TRIAL)(self.genomes[0, 0])
        self.step += steps
        return np.full((steps, 1), reward, np.float32)


def lived(world, start=None, **settings):
    """The numbers of the trials that were challengers."""
    table = encapsulated(algorithm="trial-and-error", evaluations=40, **settings)
    kinds = new_driver(table, world, 1, start).advance().evaluations["kind"]
    return np.flatnonzero(kinds == TrialKind.CHALLENGER).tolist()


def breaking_at(trial):
    return lambda now: sound if now < trial else damaged


@given(st.integers(0, 1000), st.floats(0.1, 2), st.floats(1e-3, 1), st.integers(1, 12))
def test_the_posterior_is_a_gaussian_conditioned_on_one_observation_after_another(
    seed, length, noise, count
):
    rng = np.random.default_rng(seed)
    points, prior, scores = rng.random((15, 3)), rng.random(15), rng.normal(size=count)
    tried = rng.integers(15, size=count)
    # The Matérn family in general, by Bessel's function: Rasmussen and Williams, equation 4.14.
    x = np.sqrt(2 * 2.5) * np.linalg.norm(points[:, None] - points, axis=2) / length + 1e-12
    mean, covariance = prior.copy(), 2**-1.5 / special.gamma(2.5) * x**2.5 * special.kv(2.5, x)
    for point, score in zip(tried, scores, strict=True):
        gain = covariance[point] / (covariance[point, point] + noise)
        mean += gain * (score - mean[point])
        covariance -= np.outer(gain, covariance[point])
    found = posterior(points, prior, tried, scores, length, noise)
    assert found[0] == pytest.approx(mean, abs=1e-6)
    assert found[1] ** 2 == pytest.approx(np.diag(covariance), abs=1e-6)


def test_a_sound_robot_tries_the_best_gait_and_keeps_it():
    world = Line(lambda _: sound)
    assert lived(world, stop_at=0.9) == [0]
    assert set(world.tried) == {0.2}


@pytest.mark.parametrize("start", [None, [0.2], [0.205]])
def test_it_notices_that_it_has_slowed_and_finds_a_gait_that_works(start):
    world = Line(breaking_at(10))
    search = [trial for trial in lived(world, start, stop_at=0.9) if trial]
    assert search == list(range(12, 12 + len(search)))
    assert 1 <= len(search) <= 5
    assert damaged(world.tried[-1]) > 0.9 * damaged(PLACES).max()


def test_it_forgets_a_search_that_a_second_fault_has_outdated():
    def rewards(trial):
        return [sound, damaged, lambda place: damaged(1 - place)][min(trial // 12, 2)]

    world = Line(rewards)
    lived(world)
    assert world.tried[23] > 0.7 > 0.3 > world.tried[-1]


def test_one_stumble_starts_no_search():
    assert lived(Line(lambda trial: damaged if trial % 5 == 4 else sound), stop_at=0.9) == [0]


def test_a_search_tries_no_gait_twice_and_ends_on_its_best():
    world = Line(lambda _: lambda place: 0.01 * place)
    assert lived(world, max_trials=7, length_scale=0.01) == list(range(7))
    assert len(set(world.tried[:7])) == 7
    assert set(world.tried[7:]) == {max(world.tried[:7])}


def test_exploration_leads_further_from_what_has_been_tried():
    def first_step(exploration):
        world = Line(lambda _: lambda place: 0.9 * sound(place))
        lived(world, exploration=exploration, stop_at=1.0, length_scale=0.02)
        return abs(world.tried[1] - world.tried[0])

    assert first_step(5.0) > first_step(0.0)


def test_the_unit_of_the_reward_does_not_matter():
    metres, other = Line(breaking_at(10)), Line(breaking_at(10), unit=1024.0)
    assert lived(metres, exploration=0.5) == lived(other, exploration=0.5)
    assert metres.tried == other.tried
