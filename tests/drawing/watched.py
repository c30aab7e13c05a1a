"""Small trials and runs to watch, and what a task saw of them while they were scored."""

import numpy as np

from evobot import Task, simulate
from evobot.api.replays import Request
from evobot.api.viewer import playlist_of
from evobot.viewer.playlist import Selection
from tests.robots import CAR

NOISY = {"world.duration": 1.0, "world.motor_noise": 0.3, "world.sensor_noise": 0.1}
SHORT_RUN = {"world.duration": 0.4, "world.motor_noise": 0.3, "evolution.mu": 3}
SHORT_RUN |= {"evolution.lambda": 4, "evolution.generations": 4}
SIMULATOR = """scenario=racing
timeStep=0.005
nTimeSteps=110
actuationFrequency=25
terrainType=flat
terrainLength=2
terrainWidth=2
terrainFriction=1
motorNoiseLevel=0.3
"""


def car_in(folder, name="car.txt"):
    (folder / name).write_text(CAR)
    return folder / name


def replay_of(robot, world=None, number=0, **options):
    """What the viewer shows of a generation or an evaluation; by default, of the latest."""
    return playlist_of(robot, world, Request(**options)).chosen_or_latest(Selection(number))


def scored_ends(robot, world=None, **options):
    """For each start, the trial as its task saw it at the end."""
    trials = []

    class Witness(Task):
        def score(self, trial):
            trials.append(trial)
            return 0.0

    simulate(robot, world, task=Witness, **options)
    return trials


def amber(picture):
    """Which pixels have the hue of a robot's core, and of nothing else that is drawn."""
    red, green, blue = np.moveaxis(np.asarray(picture, float)[..., :3], -1, 0)
    return (red > 90) & (green > 0.6 * red) & (green < 0.85 * red) & (blue < 0.45 * red)


def red(picture):
    """Which pixels have the hue of a broken part."""
    red, green, blue = np.moveaxis(np.asarray(picture, float)[..., :3], -1, 0)
    return (red > 90) & (green < 0.15 * red) & (blue < 0.25 * red)


def viewer_url(process):
    return process.line_with("The viewer is at").split()[4]
