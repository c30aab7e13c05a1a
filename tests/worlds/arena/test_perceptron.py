import numpy as np
import pytest

from evobot import EvobotError
from evobot.worlds.arena.perceptron import PerceptronSettings, tanh
from tests.worlds.arena.scenes import drive, group


def test_the_default_is_the_chapters_nine_by_two():
    assert PerceptronSettings().network(8).genes == 18


def test_tanh_matches_the_librarys():
    xs = np.array([*np.linspace(-12, 12, 4001), -1e30, 1e30], np.float32)
    assert [tanh(x) for x in xs] == pytest.approx(np.tanh(xs), abs=1e-6)


@pytest.mark.parametrize("sensors", [("proximity",), ("light",), ("light", "proximity")])
@pytest.mark.parametrize("hidden", [0, 3])
@pytest.mark.parametrize("recurrent", [False, True])
def test_commands_match_a_network_of_matrices(sensors, hidden, recurrent):
    controller = PerceptronSettings(sensors=sensors, hidden=hidden, recurrent=recurrent)
    world = group(controller, robots=20, lights=[(0.5, 0.5)])
    genomes = np.random.default_rng(0).uniform(-1, 1, (20, controller.network(8).genes))
    readings = drive(world, genomes, 6)

    sensed = np.concatenate(
        [getattr(readings, kind) for kind in ("proximity", "light") if kind in sensors], 2
    )
    for robot, genome in enumerate(genomes):
        state = np.zeros(hidden or 2)
        for step in range(6):
            inputs = np.r_[sensed[step, robot], state if recurrent else [], 1]
            first, second = np.split(genome, [len(state) * len(inputs)])
            state = np.tanh(first.reshape(len(state), -1) @ inputs)
            expected = np.tanh(second.reshape(2, -1) @ np.r_[state, 1]) if hidden else state
            assert readings.commands[step, robot] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("sensors", [[], ["light", "light"], ["sonar"]])
def test_bad_sensors_are_refused(sensors):
    with pytest.raises(EvobotError, match=r"^sensors"):
        PerceptronSettings.checked({"sensors": sensors})


@pytest.mark.parametrize(
    ("genomes", "message"),
    [(np.zeros((1, 17)), r"18 genes, but got .*\(1, 17\)"), (np.full((1, 18), np.nan), "NaN")],
)
def test_bad_genomes_are_refused(genomes, message):
    with pytest.raises(EvobotError, match=message):
        group().install(genomes)
