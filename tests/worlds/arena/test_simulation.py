import numpy as np
import pytest

from evobot import EvobotError
from evobot.worlds.arena.perceptron import PerceptronSettings
from tests.worlds.arena.scenes import at, group

CONTROLLER = PerceptronSettings(sensors=("proximity", "light"), hidden=2, recurrent=True)
GENOMES = np.random.default_rng(0).uniform(-2, 2, (30, CONTROLLER.network(8).genes))


def crowd():
    world = group(CONTROLLER, robots=30, lights=[(0.5, 0.5)], radio_range=0.3, message_loss=0.2)
    world.install(GENOMES)
    return world


def test_readings_are_what_the_controllers_saw_and_where_they_went():
    advanced, stepped = crowd(), crowd()
    readings = advanced.advance(40)
    inputs = np.concatenate([readings.proximity, readings.light], axis=-1)
    for step in range(40):
        assert np.array_equal(stepped.observe(), inputs[step])
        stepped.advance(1)
    assert np.array_equal(readings.places[-1], advanced.places)


def test_an_action_of_nan_is_refused():
    with pytest.raises(EvobotError, match="NaN"):
        at((0.5, 0.5, 0)).step([[0, np.nan]])
