import numpy as np
import pytest

import evobot
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.perceptron import PerceptronSettings
from evobot.worlds.arena.settings import ArenaSettings
from evobot.worlds.arena.trials import trial_paths, validation_starts
from evobot.worlds.arena.world import ArenaWorld
from tests.worlds.arena.scenes import STRIDE, drive, driving, fast_forward, group

MAZE = ArenaSettings.checked({"map": "maze"})
CONTROLLER = PerceptronSettings()
RESTING = Controller.at_rest(CONTROLLER, MAZE)
GENOMES = np.random.default_rng(0).uniform(-4, 4, (40, 18))


@pytest.mark.parametrize("arena", [MAZE, ArenaSettings()], ids=["marked starts", "random starts"])
def test_each_controller_of_a_batch_can_have_a_seed_of_its_own(arena):
    world, controllers = ArenaWorld(arena), list(map(RESTING.with_genes, GENOMES))
    alone = [world.validate([one], fast_forward, [n])[0] for n, one in enumerate(controllers)]
    assert world.validate(controllers, fast_forward, range(40)) == alone
    assert world.validate(controllers, fast_forward, range(1, 41)) != alone
    assert {len(score.trials) for score in alone} == {6}


def test_a_trial_is_the_life_of_a_lone_robot():
    start = [[0.3, 0.4, 20]]
    arena = ArenaSettings.checked({"starts": start, "validation_starts": start})
    table = {"kind": "arena", "starts": start, "validation_starts": start}
    scores = evobot.evaluate(map(RESTING.with_genes, GENOMES), {"world": table}).fitness
    for genome, score in zip(GENOMES, scores, strict=True):
        path = trial_paths(arena, RESTING.with_weights(genome), 300, seed=1)
        world = group(starts=start)
        assert fast_forward(drive(world, [genome], 300)).mean() == pytest.approx(score, abs=1e-6)
        assert world.places[0] == pytest.approx(path[0, -1])


def test_paths_begin_at_the_marked_starts():
    quiet = ArenaSettings.checked({"map": "maze", "motor_noise": 0})
    controllers = map(RESTING.with_weights, driving((1, 1), (0, 0)))
    paths = np.array([trial_paths(quiet, one, 2, seed=1) for one in controllers])
    assert paths.shape == (2, 6, 3, 3)
    assert paths[0, 0] == pytest.approx(
        np.array([[0.1125 + n * STRIDE, 0.5125, 0] for n in range(3)])
    )
    assert paths[1, :, -1] == pytest.approx(validation_starts(quiet, seed=1))


def test_a_map_without_marks_has_six_random_starts():
    one, other = (validation_starts(ArenaSettings(), seed) for seed in (1, 2))
    assert one.shape == (6, 3)
    assert not np.array_equal(one, other)
