"""One evaluation, beside its limit and its peer.

The limit is MuJoCo alone: a compiled loop that replays the motor commands of the same trial on
the same model. The peer is a Python loop around MuJoCo, with NumPy for the brain and motors.
"""

import functools
import math
import statistics
import time

import mujoco
import numba
import numpy as np

import evobot
from benchmarks._measuring import seconds, spread
from evobot.offline.robots import RobotBreeder
from evobot.offline.settings import OfflineEvolution
from evobot.physics.engine import Engine, first_rows, integrate, locate
from evobot.physics.motors import SERVO_RANGE, SERVO_SPEED
from evobot.physics.rigging import Scene
from evobot.physics.simulation import Simulation
from evobot.randomness import stream
from evobot.robot.brain import BIAS, GAIN, PERIOD, PHASE, Kind
from evobot.robot.hardware import BOARDS
from evobot.runs.scoring import Scorer

SIZES = (5, 10, 20, 40)
BODIES = 6
REPEATS = 3
EXPERIMENT = evobot.load_experiment({})
WORLD = EXPERIMENT.world


def robots_of(size):
    body = {"parts": ["B", "D", "F", "H", "I", "I", "L"], "initial_parts": [size - 1] * 2}
    settings = {"mode": "full", "generations": 1, "body": body, "brain": {"oscillator_share": 0.5}}
    breeder = RobotBreeder(OfflineEvolution.checked(settings), BOARDS["robogen"])
    founders = breeder.founders(3 * BODIES, stream(1, size))
    return [founder.genome for founder in founders if founder.genome.motors][:BODIES]


def accelerations(targets, angles, speeds):
    wanted = np.clip(0.5 * (targets - angles) / WORLD.time_step, -SERVO_SPEED, SERVO_SPEED)
    return (wanted - speeds) / WORLD.time_step


def recorded_commands(robot, rows):
    motors = Simulation(robot, WORLD).record()["motors"]
    targets = (2 * motors["output"].clip(0, 1) - 1) * SERVO_RANGE
    commands = np.zeros(motors.shape)
    commands[1:, rows] = accelerations(targets, motors["angle"], motors["speed"])[:-1]
    return commands


@numba.njit
def replay(engine, commands):
    for command in commands:
        first_rows(engine.efc_aref, len(command))[:] = command
        integrate(engine)
        locate(engine)


def python_loop(robot, scene, motors):
    """It reads only the core's motion, which spares it the rays of light and infrared sensors."""
    model, data, brain = scene.model, scene.initial_data(), robot.brain
    own, oscillates = brain.parameters.T, np.equal(brain.layout.kinds, Kind.OSCILLATOR)
    inputs, values = np.zeros(len(robot.sensors)), np.zeros(len(oscillates))
    targets, periods = np.zeros(len(motors.row)), np.where(oscillates, own[PERIOD], 1)
    for step in range(WORLD.steps):
        angles, speeds = data.qpos[motors.angle], data.qvel[motors.speed]
        data.efc_aref[motors.row] = accelerations(targets, angles, speeds)
        mujoco.mj_step2(model, data)
        mujoco.mj_step1(model, data)
        if step % WORLD.steps_per_control == 0:
            inputs[:3] = data.xmat[1].reshape(3, 3).T @ (data.qacc[:3] - WORLD.gravity)
            inputs[3:6] = data.qvel[3:6]
            sums = np.concatenate([inputs, values]) @ brain.weights
            waves = 0.5 + 0.5 * own[GAIN] * np.sin(2 * math.pi * (data.time / periods - own[PHASE]))
            values = np.where(oscillates, waves, 0.5 + 0.5 * np.tanh((sums - own[BIAS]) / 2))
            targets = (2 * values[: len(targets)] - 1) * SERVO_RANGE


def timings(robot):
    """Processor seconds for an evaluation, the limit and the peer: the least of a few tries."""
    scene = Scene.of(robot.body, WORLD, WORLD.starts[0])
    motors = scene.rig(robot, scene.initial_data()).motors
    commands = recorded_commands(robot, motors.row)

    def tries():
        data = scene.initial_data()
        yield functools.partial(Scorer(EXPERIMENT), robot, 0)
        yield functools.partial(replay, Engine.of(scene.model, data), commands)
        yield functools.partial(python_loop, robot, scene, motors)

    rounds = [[seconds(work, time.process_time) for work in tries()] for _ in range(REPEATS)]
    return np.min(rounds, axis=0)


def main():
    print("parts   ms   share of MuJoCo's own rate   times the Python loop's rate")
    for size in SIZES:
        ours, limit, peer = np.transpose([timings(robot) for robot in robots_of(size)])
        milliseconds = 1000 * statistics.median(ours)
        print(f"{size:5} {milliseconds:4.0f}   {spread(limit / ours):29}{spread(peer / ours)}")


if __name__ == "__main__":
    main()
