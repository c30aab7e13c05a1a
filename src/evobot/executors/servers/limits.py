"""How much one request may ask of a server. It is counted before anything is built."""

from evobot.errors import EvobotError
from evobot.robogen.messages import Message
from evobot.worlds.modular.settings import MAX_LIGHTS, MAX_STARTS, MAX_STEPS

MAX_PARTS = 250
MAX_NEURONS = 500
MAX_OBSTACLES = 2000
MAX_MOVABLE_OBSTACLES = 100
MAX_WORK = 10**8
"""Steps × trials × things: a few minutes of one core."""

_SETUP_STEPS = 1000
"""Building a trial costs about as much as this many of its steps."""


def check_limits(request: Message) -> None:
    conf, robot = request.configuration, request.robot
    parts, neurons, obstacles = len(robot.body.part), len(robot.brain.neuron), len(conf.obstacles)
    lights, starts = len(conf.lightSources), len(conf.startPositions)
    movable = sum(box.density > 0 for box in conf.obstacles)
    trials = starts * max(request.variation.draws, 1)
    things = parts + neurons + obstacles + lights
    work = max(conf.nTimeSteps, _SETUP_STEPS) * trials * things
    for what, count, limit in (
        ("parts", parts, MAX_PARTS),
        ("neurons", neurons, MAX_NEURONS),
        ("obstacles", obstacles, MAX_OBSTACLES),
        ("movable obstacles", movable, MAX_MOVABLE_OBSTACLES),
        ("lights", lights, MAX_LIGHTS),
        ("starts", starts, MAX_STARTS),
        ("steps", conf.nTimeSteps, MAX_STEPS),
        ("steps × trials × (parts + neurons + obstacles + lights)", work, MAX_WORK),
    ):
        if count > limit:
            raise EvobotError(f"the request has {count:,} {what}; the limit is {limit:,}")
