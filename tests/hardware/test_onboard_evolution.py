import ctypes
from types import SimpleNamespace
from typing import NamedTuple

import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evobot.algorithms.online.mu_plus_one import MuPlusOne, MuPlusOneSettings
from evobot.algorithms.online.records import TrialKind
from evobot.algorithms.online.scheme import SearchSpace
from evobot.hardware.board.board import memory_layout
from evobot.hardware.onboard import Firmware, perceptron_network
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.perceptron import PerceptronSettings
from evobot.worlds.arena.settings import ArenaSettings
from tests.algorithms.online.worlds import Performance, arena, new_driver
from tests.hardware.c_builds import FLOATS, library, needs_cc

pytestmark = needs_cc

SMALL = Controller(sensor_angles=(0.0,), weights=(1.0, -2.0, 3.5, 0.25))
GENES, RECOVERY, EVALUATION = 4, 2, 4
RULES = {
    "the chapter's": {},
    "averaging": {"mu": 3, "combine": "average", "reevaluation_rate": 0.5},
    "smoothing": {"mu": 2, "combine": "moving-average", "moving_average_weight": 0.3},
    "breeding": {"mu": 5, "tournament": 3, "crossover_rate": 0.6, "reevaluate": "champion"},
    "impatient": {"mu": 2, "early_stop_steps": 1, "early_stop_margin": 0.25, "sigma_max": 1.7},
    "from a champion": {"mu": 3, "sigma_min": 0.3, "early_stop_steps": 2},
}


class Luck(NamedTuple):
    """All that is random about one trial."""

    dice: list
    normal: list
    rewards: list


def several(strategy, count):
    return st.lists(strategy, min_size=count, max_size=count)


dice = st.integers(0, 2**24 - 1).map(lambda n: n * 11400713 % 2**24 / 2**24)
# Round rewards bring ties, which both must break alike.
rewards = st.sampled_from([0.0, 0.5, 1.0]) | st.floats(-1, 1, width=32)
luck = st.builds(
    Luck,
    several(dice | st.sampled_from([0.0, 0.5, 1 - 2**-24]), 5),
    several(st.floats(-3, 3, width=32), GENES),
    several(rewards, RECOVERY + EVALUATION),
)


def hook(code, name, function, *arguments):
    pointer = ctypes.CFUNCTYPE(ctypes.c_float, *arguments)(function)
    vars(code)[f"keeping {name} alive"] = pointer
    ctypes.c_void_p.in_dll(code, name).value = ctypes.cast(pointer, ctypes.c_void_p).value


def decisions_in_c(code, firmware, first_dice, script):
    robot = np.zeros(1, memory_layout(firmware))
    hook(code, "uniform", iter(first_dice).__next__)
    code.evobot_start(robot.ctypes, 0)
    for trial in script:
        for name, numbers in zip(("uniform", "normal", "reward"), trial, strict=True):
            hook(code, name, iter(numbers).__next__)
        code.evobot_run_trial(robot.ctypes)
        members = robot["population"][0]
        table = members[["fitness", "sigma", "scores"]].tolist(), members["genome"].tolist()
        yield robot["last_trial"][0].tolist(), *table


def decisions_in_python(settings, start, first_dice, script):
    trials = iter([*script[start is not None :], script[0]])  # It proposes one trial ahead.

    class Scripted(MuPlusOne):
        def _random(self, purpose):
            if purpose == "first genomes":
                shares = np.reshape(first_dice[: settings.mu * GENES], (1, -1, GENES))
                return SimpleNamespace(uniform=lambda low, high, _: low + (high - low) * shares)
            trial = next(trials)
            return SimpleNamespace(
                random=lambda *_: np.array([trial.dice], np.float32),
                standard_normal=lambda *_: np.array([[trial.normal]], np.float32),
            )

    bound = np.full(GENES, 4, np.float32)
    scheme = Scripted(settings, 1, SearchSpace(-bound, bound, 0 * bound), 0, start)
    for trial in script:
        blocks = np.array(trial.rewards, np.float32).reshape(-1, settings.interval, 1)
        [ended] = next(records for block in blocks if len(records := scheme.tell(block, None)))
        state = scheme.state()
        outcome = ended[["scored_steps", "score", "accepted", "sigma"]].tolist()
        members = state["members"][0][["fitness", "sigma", "scores"]].tolist()
        yield (
            (ended["kind"] == TrialKind.REEVALUATION, *outcome),
            members,
            state["genomes"][0].tolist(),
        )


@pytest.mark.parametrize("rules", RULES)
def test_c_and_python_take_the_same_decisions_to_the_last_bit(rules, tmp_path):
    timing = {"recovery_steps": RECOVERY, "evaluation_steps": EVALUATION}
    settings = MuPlusOneSettings.checked(RULES[rules] | timing)
    network = perceptron_network(SMALL, 0.1, from_scratch=rules != "from a champion")
    firmware = Firmware(network, settings)
    sources = "evolution", "driving", "network"
    code = library(firmware.files(), tmp_path, *sources, hooks=["PORT", "RANDOM"])

    @hypothesis.settings(max_examples=25)
    @given(st.integers(0, 2**32), st.lists(luck, min_size=4, max_size=16))
    def check(seed, script):
        first_dice = np.random.default_rng(seed).random(5 * GENES, np.float32).tolist()
        in_python = list(decisions_in_python(settings, network.start, first_dice, script))
        assert list(decisions_in_c(code, firmware, first_dice, script)) == in_python

    check()


def test_the_random_numbers_have_their_distributions(tmp_path):
    firmware = Firmware(perceptron_network(SMALL, 0.1, from_scratch=True), MuPlusOneSettings())
    code, state = library(firmware.files(), tmp_path, "random"), (ctypes.c_uint32 * 4)()
    code.evobot_uniform.restype = code.evobot_normal.restype = ctypes.c_float
    code.evobot_seed(state, 0)
    normal = [code.evobot_normal(state) for _ in range(20_000)]
    uniform = [code.evobot_uniform(state) for _ in range(20_000)]
    first_of_each_seed = []
    for seed in range(2000):
        code.evobot_seed(state, seed)
        first_of_each_seed.append(code.evobot_uniform(state))
    assert stats.kstest(normal, "norm").pvalue > 0.01
    assert stats.kstest(uniform, "uniform").pvalue > 0.01
    assert stats.kstest(first_of_each_seed, "uniform").pvalue > 0.01
    assert stats.pearsonr(normal[1:], normal[:-1]).pvalue > 0.01


def maze_performance_in_c(code, firmware, seed):
    world, history = arena(seed, map="maze", robots=1), []

    def mean_reward(genome, steps):
        world.simulation.install(np.ctypeslib.as_array(genome, (1, 18)))
        history.append(world.reward(world.simulation.advance(steps))[:, 0])
        return history[-1].mean(dtype=float)

    robot = np.zeros(1, memory_layout(firmware))
    hook(code, "mean_reward", mean_reward, FLOATS, ctypes.c_int)
    code.evobot_start(robot.ctypes, seed)
    for _ in range(firmware.settings.evaluations):
        code.evobot_run_trial(robot.ctypes)
    return Performance.of(np.concatenate(history))


def test_c_learns_the_maze_about_as_well_as_python(tmp_path):
    settings, seeds = MuPlusOneSettings(mu=3, evaluations=500), range(8)
    epuck = Controller.at_rest(PerceptronSettings(), ArenaSettings())
    firmware = Firmware(perceptron_network(epuck, 0.1, from_scratch=True), settings)
    code = library(firmware.files(), tmp_path, "evolution", "random", hooks=["DRIVING"])
    in_c = Performance(*np.mean([maze_performance_in_c(code, firmware, s) for s in seeds], axis=0))
    drivers = [new_driver(settings, arena(seed, map="maze", robots=1), seed) for seed in seeds]
    in_python = np.mean([driver.advance().performance for driver in drivers])
    assert in_c.final > 2 * in_c.initial
    assert in_c.mean == pytest.approx(in_python, rel=0.3)
