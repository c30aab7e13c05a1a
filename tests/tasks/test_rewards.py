import numpy as np
import pytest

import evobot
from evobot import EvobotError
from evobot.tasks.fast_forward import FastForward
from evobot.tasks.phototaxis import Phototaxis
from evobot.tasks.registry import load_python
from tests.worlds.arena.scenes import RADIUS, RANGE, at

fast_forward, phototaxis = FastForward().per_step, Phototaxis().per_step


def first_reward(reward, wheels=(0, 0), start=(0.5, 0.5, 0), **settings):
    return reward(at(start, **settings).step([wheels])).item()


@pytest.mark.parametrize(
    ("wheels", "expected"),
    [((1, 1), 1), ((-1, -1), -1), ((-1, 1), 0), ((0.2, 0.8), 0.5 * 0.7), ((0.8, 0.2), 0.5 * 0.7)],
)
def test_fast_forward_wants_speed_and_a_straight_line(wheels, expected):
    assert first_reward(fast_forward, wheels) == pytest.approx(expected, abs=1e-5)


def test_fast_forward_counts_the_nearest_thing():
    alongside = (0.5, 0.04 + RADIUS + 0.25 * RANGE, 0)
    assert first_reward(fast_forward, (1, 1), alongside) == pytest.approx(0.25, abs=1e-5)


def test_pushing_a_wall_earns_nothing():
    assert first_reward(fast_forward, (1, 1), (0.96 - RADIUS - 1e-4, 0.5, 0)) == 0


def test_phototaxis_is_a_half_at_the_lights_reach():
    assert first_reward(phototaxis, lights=[(0.5, 0.8)]) == pytest.approx(0.5, abs=1e-5)


def users(function):
    return load_python(function, evobot.Reward).reward()


def test_a_users_reward_sees_the_readings_by_name():
    assert first_reward(users(lambda readings: readings.rotation > 0), (0, 1)) == 1
    assert first_reward(users(lambda r: r.commands[..., 1]), (0, 0.5)) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("result", "message"),
    [(None, "nothing"), (1.0, r"shape \(\)"), ([[np.nan]], "NaN"), ("far", "a str that")],
)
def test_a_users_bad_reward_is_named(result, message):
    with pytest.raises(EvobotError, match=rf"test_rewards.py, line \d+: .* returned .*{message}"):
        first_reward(users(lambda readings: result))
