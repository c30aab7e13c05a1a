import functools

import numpy as np
import pytest

from evobot import EvobotError
from evobot.algorithms.online.records import History, TrialKind
from evobot.worlds.arena.settings import ArenaSettings
from evobot.worlds.arena.world import ArenaWorld, ControllerSettings
from tests.algorithms.online.worlds import (
    CHALLENGING,
    SCHEMES,
    Hill,
    changed,
    encapsulated,
    new_driver,
    new_scheme,
)
from tests.worlds.arena.scenes import at, drive, fast_forward

CANDIDATES, STEPS = 4, 7


class Mirage:
    """A model of the hill that may misplace the summit. It remembers what it was asked."""

    def __init__(self, summit=Hill.summit):
        self.summit, self.asked = summit, []

    def __call__(self, genomes, steps, seed):
        self.asked.append((genomes.copy(), steps, seed))
        return -np.linalg.norm(genomes - self.summit, axis=1)


@pytest.fixture(params=CHALLENGING)
def settings(request):
    screening = {"candidates": CANDIDATES, "steps": STEPS}
    return changed(SCHEMES[request.param], evaluations=20, screening=screening)


def test_each_challenger_is_the_models_favourite_and_nothing_else_is_screened(settings):
    world, model, summit = Hill(), Mirage([0, 0, 0]), np.zeros(3)
    scheme, kinds, seeds = new_scheme(settings, world, 1, model=model), set(), []
    begun, imagined = np.arange(world.robots), 0
    while scheme.step < settings.steps:
        kind = scheme.state()["trials"]["kind"][begun]
        favourites = []
        for genomes, steps, seed in model.asked:
            for rivals in genomes.reshape(-1, CANDIDATES, 3).tolist():
                assert rivals.count(rivals[0]) < CANDIDATES
                favourites.append(min(rivals, key=lambda genes: np.linalg.norm(genes - summit)))
            imagined += len(genomes) * steps
            seeds.append(seed)
        assert scheme.ask()[begun[kind == TrialKind.CHALLENGER]].tolist() == favourites
        assert scheme.model_steps == imagined
        kinds.update(kind)
        model.asked.clear()
        world.install(scheme.ask())
        begun = scheme.tell(world.advance(settings.interval), world.listen())["robot"]
    assert {TrialKind.CHALLENGER, TrialKind.REEVALUATION} <= kinds
    assert len(set(seeds)) == len(seeds)


def test_a_true_model_helps_and_a_false_one_harms(settings):
    def performance(settings, model):
        drivers = (new_driver(settings, Hill(), seed, model=model) for seed in range(2))
        return np.mean([driver.advance().performance for driver in drivers])

    plain = performance(changed(settings, screening=None), None)
    assert performance(settings, Mirage([9, -9, -9])) < plain < performance(settings, Mirage())


def test_only_real_scores_become_fitness(settings):
    champions = new_driver(settings, Hill(), 1, model=Mirage([0, 0, 0])).advance().champions
    heights = -np.linalg.norm(champions["genome"] - Hill.summit, axis=1)
    assert champions["fitness"] == pytest.approx(heights)


def test_stopping_and_restoring_changes_neither_the_run_nor_its_cost(settings):
    unbroken, driver = (new_driver(settings, Hill(), 1, model=Mirage()) for _ in range(2))
    stretches = []
    while not driver.finished:
        stretches.append(driver.advance(130))
        state, driver = driver.state(), new_driver(settings, Hill(), 1, model=Mirage())
        driver.restore(state)
    for expected, column in zip(unbroken.advance(), History.joined(stretches), strict=True):
        assert column.tobytes() == expected.tobytes()
    assert driver.model_steps == unbroken.model_steps > 0


def test_screening_leaves_the_share_of_retests_alone():
    settings = encapsulated(evaluations=100, screening={"candidates": 8})
    kinds = (
        new_driver(settings, Hill(heard=[-1] * 40), 1, model=Mirage()).advance().evaluations["kind"]
    )
    assert np.mean(kinds == TrialKind.REEVALUATION) == pytest.approx(0.2, abs=0.02)


def test_candidates_that_would_fill_the_memory_are_refused():
    settings = encapsulated(screening={"candidates": 1000})
    with pytest.raises(EvobotError, match=r"evolution\.screening\.candidates: .* over 1 GB"):
        new_driver(settings, Hill(heard=[-1] * 100_000), 1, model=Mirage())


def arena_model(**settings):
    world = ArenaWorld(ArenaSettings.checked(settings))
    space = world.gene_space(world.ancestor(ControllerSettings(), None))
    return functools.partial(world.predict_rewards, space, fast_forward)


def test_in_an_arena_model_all_genomes_meet_the_same_conditions_whatever_the_batch():
    model = arena_model(map="arena4")
    genomes = np.random.default_rng(1).uniform(-4, 4, (400, 18)).astype(np.float32)
    together = model(genomes, 100, 1)
    assert [model(genomes[[n]], 100, 1)[0] for n in (0, 7, 399)] == together[[0, 7, 399]].tolist()
    assert not np.array_equal(model(genomes, 100, 2), together)


def test_an_arena_model_agrees_with_a_living_arena_where_the_start_cannot_matter():
    """Far from any wall, and without noise, a blind genome earns the same wherever it is."""
    model = arena_model(width=20.0, sensor_noise=0.0, motor_noise=0.0)
    genome = np.zeros((1, 18), np.float32)
    genome[0, [8, 17]] = 1.0, 0.5
    rewards = fast_forward(drive(at((10, 10, 0), width=20.0), genome, 20))
    left, right = np.tanh([1.0, 0.5])
    by_hand = (left + right) / 2 * (1 - (left - right) / 2)
    assert model(genome, 20, 1)[0] == pytest.approx(rewards.mean(), abs=1e-6)
    assert model(genome, 20, 1)[0] == pytest.approx(by_hand, abs=1e-3)
