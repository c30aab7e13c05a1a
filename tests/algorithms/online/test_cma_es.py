import numpy as np
import pytest
from cmaes import CMA
from hypothesis import given, settings
from hypothesis import strategies as st

from evobot import EvobotError
from evobot.algorithms.online.cma_es import Adaptation, sample, spheres, spread
from evobot.algorithms.online.records import TrialKind
from tests.algorithms.online.worlds import (
    Hill,
    encapsulated,
    master,
    new_driver,
)


def covariance(gaussian):
    return gaussian["axes"] @ gaussian["axes"].T


def test_within_its_bounds_the_distribution_is_the_librarys_own():
    library = CMA(np.ones(5), 0.5, population_size=8, seed=1)
    ours, adapt = spheres(1, np.ones(5), 0.5)[0], Adaptation(5, 8, 1e-9, 1e9)
    for _ in range(30):
        genomes = np.array([library.ask() for _ in range(8)])
        costs = (genomes.cumsum(axis=1) ** 2).sum(axis=1)
        library.tell(list(zip(genomes, costs, strict=True)))
        adapt(ours, genomes, -costs)
    assert ours["mean"] == pytest.approx(library.mean)
    assert covariance(ours) == pytest.approx(library._sigma**2 * library._C)


def test_samples_have_the_distributions_mean_and_covariance():
    gaussian = spheres(1, np.array([1, -2]), 1.0)[0]
    gaussian["axes"] = [[3, -0.8], [4, 0.6]]  # 5 long and 1 long
    genomes = sample(gaussian, np.random.default_rng(1).standard_normal((100_000, 2)))
    assert genomes.mean(axis=0) == pytest.approx([1, -2], abs=0.05)
    assert np.cov(genomes.T) == pytest.approx(np.array([[9.64, 11.52], [11.52, 16.36]]), rel=0.02)
    assert spread(gaussian) == pytest.approx(np.sqrt(13))


LANDSCAPES = {
    "bowl": lambda genomes, random: -(genomes**2).sum(axis=1),
    "slope": lambda genomes, random: genomes[:, 0],
    "noise": lambda genomes, random: random.random(len(genomes)),
    "plateau": lambda genomes, random: np.zeros(len(genomes)),
}


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.sampled_from(list(LANDSCAPES)), st.integers(1, 8), st.integers(4, 20))
def test_no_axis_ever_leaves_its_bounds(landscape, genes, size):
    random = np.random.default_rng(size)
    gaussian, adapt = spheres(1, np.ones(genes), 1.0)[0], Adaptation(genes, size, 0.1, 2.0)
    for _ in range(60):
        genomes = sample(gaussian, random.standard_normal((size, genes)))
        adapt(gaussian, genomes, LANDSCAPES[landscape](genomes, random))
        lengths = np.linalg.svd(gaussian["axes"], compute_uv=False)
        assert 0.0999 < lengths.min() <= lengths.max() < 2.001


@pytest.mark.parametrize(
    ("scheme", "robots", "evaluations"),
    [(encapsulated, 2, 500), (master, 5, 100), (master, 60, 40)],
)
def test_it_climbs_a_hill_and_narrows_to_sigma_min(scheme, robots, evaluations):
    chosen = scheme(algorithm="cma-es", evaluations=evaluations, sigma_min=0.02)
    driver = new_driver(chosen, Hill(heard=[-1] * robots), 1)
    trials = driver.advance().evaluations
    sigmas = trials["sigma"][trials["kind"] == TrialKind.CHALLENGER]
    assert np.abs(driver.champions()[0] - Hill.summit).max() < 0.02
    assert sigmas[0] == 1
    assert 0.0199 < sigmas.min() < 0.025


def test_it_searches_around_a_given_genome():
    chosen = master(algorithm="cma-es", sigma_initial=0.01)
    trials = new_driver(chosen, Hill(), 1, start=Hill.summit).advance(180).evaluations
    assert -0.05 < trials["score"].min() < 0


def test_matrices_that_would_fill_the_memory_are_refused():
    world = Hill()
    world.genes = world.genes._replace(resting=np.zeros(4000, np.float32))
    with pytest.raises(EvobotError, match=r"evolution\.algorithm: .* over 1 GB"):
        new_driver(encapsulated(algorithm="cma-es"), world, 1)
