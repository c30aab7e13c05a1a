import math
import textwrap

import numpy as np
import pytest

import evobot
from tests.robots import CAR, CORE, WORM, robot

SPEED = 2 * math.pi * 0.04
WALL = {"position": [0.2, 0, 0.05], "size": [0.02, 0.5, 0.1]}


def score(text, task="racing", **world):
    by_name = {"task": task} if isinstance(task, str) else {}
    experiment = {"world": {"duration": 1.0} | world} | by_name
    return evobot.simulate(robot(text), experiment, task=None if by_name else task)


def test_racing_counts_the_part_nearest_the_start():
    start = {"position": [3, 4], "heading": 120}
    assert score(CAR, duration=4.0, starts=[start]).fitness == pytest.approx(
        4 * SPEED - 0.082, abs=0.02
    )


def test_the_worst_trial_is_the_fitness_and_all_are_reported():
    result = score(
        CAR,
        duration=2.0,
        obstacles=[WALL],
        starts=[{"heading": 180}, {}, {"heading": 90, "position": [-1, 0]}],
    )
    free, blocked, also_free = (trial.fitness for trial in result.trials)
    assert result.fitness == blocked < 0.15
    assert free == pytest.approx(also_free, abs=0.005)


def test_one_failed_trial_fails_the_robot_and_the_rest_still_run():
    limits = {"forbid_collisions": True}
    result = score(CAR, obstacles=[WALL], limits=limits, starts=[{}, {"heading": 180}])
    assert result.fitness == result.trials[0].fitness == -10000
    assert [trial.ended for trial in result.trials] == ["collision", "completed"]
    assert result.trials[0].time == pytest.approx(0.16 / SPEED, abs=0.05)


def test_chasing_is_minus_the_mean_distance():
    result = score(CAR, "chasing", duration=4.0, lights=[{"position": [2, 0, 0.04]}])
    assert result.fitness == pytest.approx(-(2 - 2 * SPEED), abs=0.02)


def test_burning_out_early_does_not_pay_in_chasing():
    lights, jittery = [{"position": [2, 0, 0]}], WORM.replace("0.8", "0.16")
    result = score(jittery, "chasing", duration=4.0, lights=lights, limits={"motor_reversals": 2})
    assert result.trials[0].ended == "burnout"
    assert result.fitness == pytest.approx(-2, rel=0.02)


def test_hooks_are_called_in_order_on_one_instance_for_each_robot():
    class Counting(evobot.Task):
        def __init__(self):
            self.calls = []

        def before_trial(self, trial):
            self.calls.append(("before", trial.index, trial.time, trial.sensors.max()))

        def after_step(self, trial):
            self.calls.append("step")
            if len(trial.path) == 2:
                trial.stop()

        def score(self, trial):
            return trial.time

        def combine(self, scores):
            assert self.calls == [
                ("before", 0, 0, 0),
                "step",
                "step",
                ("before", 1, 0, 0),
                "step",
                "step",
            ]
            return sum(scores)

    for _ in range(2):
        result = score(WORM, Counting, starts=[{}, {}])
        assert (result.fitness, result.trials[1].ended) == (0.02, "stopped")


def test_watching_every_step_changes_nothing():
    class Ending(evobot.Task):
        def score(self, trial):
            return float(
                trial.position("Head")[0] + trial.sensors.sum() + trial.motor_torques.sum()
            )

    class Watching(Ending):
        def after_step(self, trial):
            assert np.array_equal(trial.positions[0], trial.path[-1])

    assert score(WORM, Watching, motor_noise=0.1) == score(WORM, Ending, motor_noise=0.1)


def test_a_task_can_move_and_dim_a_light():
    class Lamplighter(evobot.Task):
        def before_trial(self, trial):
            assert trial.light_positions.tolist() == [[-1, 0, 0.5]]
            trial.set_light(0, position=[1.02575, 0, 0.018], intensity=2)

        def score(self, trial):
            return trial.sensors[-1]

    text, lights = CORE + "\t1 LightSensor Eye 0\n", [{"position": [-1, 0, 0.5]}]
    result = score(text, Lamplighter, lights=lights, starts=[{}, {}])
    assert result.fitness == pytest.approx(0.04 + 2 * 0.1563 * 0.992, abs=0.002)


def test_a_task_sees_fixed_and_movable_obstacles_in_order():
    class Pushing(evobot.Task):
        def score(self, trial):
            assert trial.obstacle_positions[0].tolist() == [5, 5, 0]
            assert trial.obstacle_quaternions[0] == pytest.approx([0.5**0.5, 0, 0, 0.5**0.5])
            return trial.obstacle_positions[1, 0]

    obstacles = [
        {"position": [5, 5, 0], "size": [1, 1, 1], "angle": 90},
        WALL | {"density": 10, "size": [0.1, 0.1, 0.1]},
    ]
    assert score(CAR, Pushing, duration=2.0, obstacles=obstacles).fitness > 0.4


def task_file(folder, body):
    path = folder / "mine.py"
    path.write_text("import evobot\n\nclass Mine(evobot.Task):\n" + textwrap.indent(body, "    "))
    return str(path)


def test_a_task_can_be_a_file(tmp_path):
    path = task_file(tmp_path, "def score(self, trial):\n    return trial.positions[0, 2]\n")
    assert score(CORE, path).fitness == pytest.approx(0.01775, abs=3e-4)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def score(self, trial)\n    return 1\n", "line 4: SyntaxError"),
        ("def score(self, trial):\n    return 1 / 0\n", "line 5: ZeroDivisionError"),
        ("def score(self, trial):\n    return float('nan')\n", "line 4: score returned nan"),
        ("def score(self, trial):\n    pass\n", "line 4: score returned None"),
        ("def score(self, trial):\n    trial.position('Cor')\n", "line 5: .* did you mean 'Core'"),
        ("def score(self, trial):\n    trial.position(0)\n", "line 5: .* no part 0; use one of"),
        ("def score(self, trial):\n    raise SystemExit\n", "line 5: SystemExit"),
        ("pass\n", "needs a method score"),
    ],
)
def test_a_broken_task_is_reported_by_its_own_line(tmp_path, body, message):
    with pytest.raises(evobot.EvobotError, match=rf"mine\.py.*{message}"):
        score(CORE, task_file(tmp_path, body))


class Unfinished(evobot.Task):
    pass


class Idle(evobot.Task):
    def score(self, trial):
        return 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"task": Unfinished}, "Unfinished needs a method score"),
        ({"task": "racing"}, "a name or a file goes in `changes"),
        ({"changes": {"task": Idle}}, "is not a setting; pass it as task="),
    ],
)
def test_a_task_given_wrongly_from_python_is_told_its_own_remedy(arguments, message):
    with pytest.raises(evobot.EvobotError, match=message):
        evobot.simulate(robot(CORE), **arguments)


def test_a_tasks_chance_depends_on_the_seed_and_the_start():
    class Dice(evobot.Task):
        def score(self, trial):
            return trial.random.random() - trial.random.random()

    def throws(seed):
        world = {"world": {"duration": 0.01, "starts": [{}, {}]}}
        return [t.fitness for t in evobot.simulate(robot(CORE), world, seed=seed, task=Dice).trials]

    assert throws(1) == throws(1)
    assert len({0, *throws(1), *throws(2)}) == 5


@pytest.mark.parametrize("name", ["afterstep", "afterStep", "befor_trial"])
def test_a_misspelt_hook_is_pointed_out(name):
    with pytest.warns(evobot.EvobotWarning, match=f"never calls Mine.{name}; did you mean"):
        type("Mine", (evobot.Task,), {name: lambda self, trial: None})


class NeedsWheels(evobot.Task):
    @classmethod
    def check_robot(cls, robot):
        if not any("Wheel" in part.type.name for part in robot.body.parts):
            raise evobot.EvobotError("the robot has no wheel; add one")

    def score(self, trial):
        return 1.0


def test_a_robot_that_its_task_turns_away_fails_without_a_trial():
    world = {"world": {"duration": 0.2}}
    with pytest.warns(evobot.EvobotWarning, match="no wheel"):
        car, worm = evobot.evaluate([robot(CAR), robot(WORM)], world, task=NeedsWheels).scores
    assert (car.fitness, worm.failure, worm.trials) == (1.0, "the robot has no wheel", ())
    with pytest.raises(evobot.EvobotError, match="no wheel; add one"):
        evobot.simulate(robot(WORM), world, task=NeedsWheels)


def test_a_reward_turns_a_robot_away_in_fresh_trials_too():
    changes = {"task": "phototaxis", "world.lights": [{"position": [1, 0, 0.1]}]}
    with pytest.raises(evobot.EvobotError, match="has no light sensor"):
        evobot.simulate("snake", "damage", changes=changes | {"world.faults": []})
