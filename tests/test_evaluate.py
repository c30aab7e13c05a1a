import gc
import weakref
from typing import ClassVar

import numpy as np
import pytest

import evobot
from tests.worlds.samples import BRIEF, ROBOTS, SCENERY


@pytest.mark.parametrize("kind", BRIEF)
@pytest.mark.parametrize("workers", [1, 3])
def test_a_batch_gets_exactly_the_scores_of_simulate(kind, workers):
    world = {"world": {"kind": kind, "motor_noise": 0.1, **BRIEF[kind]}}
    robots = [ROBOTS[kind](seed) for seed in range(11)]
    result = evobot.evaluate(iter(robots), world, seed=5, workers=workers)
    alone = [evobot.simulate(robot, world, seed=5) for robot in robots]
    assert result.fitness.tolist() == [score.fitness for score in alone]
    assert len(set(result.fitness)) > 5
    for name, values in result.measures.items():
        np.testing.assert_array_equal(values, [score.measures.get(name, np.nan) for score in alone])


def test_a_failure_is_marked_and_a_task_that_scores_nobody_raises():
    def of_wheels(trial):
        return 1 / any("Wheel" in motor for motor in trial.robot.motors)

    world = {"world": BRIEF["physics"]}
    with pytest.warns(evobot.EvobotWarning, match=r"test_evaluate\.py, line \d+: ZeroDivision"):
        result = evobot.evaluate(["snake", "rover"], world, task=of_wheels)
    assert (result.failed.tolist(), result.fitness.tolist()) == ([True, False], [-10000, 1])
    with pytest.raises(evobot.EvobotError, match=r"test_evaluate.py, line \d+: ZeroDivision"):
        evobot.evaluate(["snake"], world, task=of_wheels)


def test_no_robots_get_no_scores():
    assert evobot.evaluate([]).fitness.shape == (0,)


@pytest.mark.parametrize(
    ("robots", "error", "message"),
    [
        ("snake", TypeError, "put it in a list"),
        (["snake", [0.5, 1.0]], TypeError, r"robots\[1\] is .*with_genes"),
        (["snake", ROBOTS["arena"](0)], evobot.EvobotError, r"robots\[1\]: this is a controller"),
    ],
)
def test_wrong_robots_are_named(robots, error, message):
    with pytest.raises(error, match=message):
        evobot.evaluate(robots)


class Watching(evobot.Task):
    """It notes what it sees, moves a light that the robots can sense, and stops early."""

    seen: ClassVar[dict] = {}

    def after_step(self, trial):
        trial.set_light(0, [0.3, trial.time, 0.1])
        now = trial.positions, trial.quaternions, trial.motor_torques, trial.light_positions
        self.seen[trial.robot, trial.index, round(trial.time, 9)] = now
        if trial.time > 0.03 * len(trial.robot.parts):
            trial.stop()

    def score(self, trial):
        return 0


@pytest.mark.parametrize(("record", "interval"), [(True, 0.04), (0.005, 0.005), (0.101, 0.1)])
def test_recordings_are_of_the_very_trials_that_were_scored(record, interval):
    robots = [ROBOTS["physics"](seed) for seed in range(5)]
    starts = [{"heading": 0}, {"heading": 50}]
    world = {"duration": 0.3, "motor_noise": 0.2, "starts": starts, **SCENERY["physics"]}
    result = evobot.evaluate(robots, {"world": world}, task=Watching, record=record, workers=2)
    for robot, score, recordings in zip(robots, result.scores, result.recordings, strict=True):
        for start, (trial, one) in enumerate(zip(score.trials, recordings, strict=True)):
            assert (one.times[0], one.times[-1]) == (0.005, trial.time)
            assert np.diff(one.times)[:-1] == pytest.approx(interval)
            seen = zip(*(Watching.seen[robot, start, time] for time in one.times), strict=True)
            recorded = one.positions, one.quaternions, one.motor_torques, one.light_positions
            assert all(map(np.array_equal, recorded, seen))


def test_a_resting_robots_contacts_bear_its_weight():
    spider = evobot.load_robot("spider")
    for motor in spider.motors:
        spider = spider.with_rhythm(motor, amplitude=0)
    [[recording]] = evobot.evaluate(
        [spider], changes={"world.duration": 1}, record=0.005
    ).recordings
    landed = np.flatnonzero(recording.contacts.any(axis=1))[-1]
    weight = 9.81 * spider.measures["mass"]
    assert recording.contact_forces[landed].sum() == pytest.approx(weight, rel=0.05)


def test_an_arena_recording_gives_back_the_score():
    robots = [ROBOTS["arena"](seed) for seed in range(3)]
    world = {"world": {"kind": "arena", "motor_noise": 0.1, **BRIEF["arena"]}}
    result = evobot.evaluate(robots, world, record=True, workers=2)
    sparse = evobot.evaluate(robots, world, record=0.7, workers=1)
    for score, recordings, fewer in zip(
        result.scores, result.recordings, sparse.recordings, strict=True
    ):
        for trial, one, other in zip(score.trials, recordings, fewer, strict=True):
            rewards = one.translation * (1 - abs(one.rotation)) * (1 - one.sensors.max(axis=1))
            assert rewards[:-1].mean() == pytest.approx(trial.fitness, abs=1e-6)
            assert one.times[-1] == other.times[-1] == trial.time
            assert np.array_equal(other.positions, one.positions[np.isin(one.times, other.times)])


def test_a_recording_of_a_fresh_life_ends_where_its_reward_says():
    world = {"robot": {"file": "rover"}, "evolution": {"scheme": "encapsulated"}}
    result = evobot.evaluate(["rover"], world, record=True)
    [[recording]] = result.recordings
    speed = np.linalg.norm(recording.positions[-1, 0, :2]) / recording.times[-1]
    assert result.fitness[0] == pytest.approx(speed, rel=0.15)


@pytest.mark.parametrize(
    ("record", "message"),
    [(0.005, r"take [\d.]+ GB, and the limit is 2"), ("yes", "give True"), (-1, "give True")],
)
def test_a_recording_that_cannot_be_made_is_refused_at_once(record, message):
    with pytest.raises(evobot.EvobotError, match=message):
        evobot.evaluate(["gecko"] * 9, changes={"world.duration": 5000}, record=record)


def test_the_scores_of_robots_whose_task_raised_keep_no_simulation_alive():
    trials = weakref.WeakSet()

    def broken(trial):
        trials.add(trial)
        return 1 / 0

    robots = [ROBOTS["physics"](seed) for seed in range(3)]
    with pytest.raises(evobot.EvobotError, match=r"line .*ZeroDivisionError") as caught:
        evobot.evaluate(robots, {"world": BRIEF["physics"]}, task=broken, workers=1)
    gc.collect()
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert not trials
