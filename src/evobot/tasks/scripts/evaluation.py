"""Checking a script, and scoring one robot under it."""

import functools
import sys
from collections.abc import Callable

from evobot.errors import EvobotError, warn
from evobot.files import File
from evobot.robot.robot import Robot
from evobot.score import FAILED, Score, TrialScore, mean_measures
from evobot.tasks.scripts.processes import borrowed_interpreter
from evobot.tasks.scripts.rehearsal import Rehearsal
from evobot.tasks.scripts.scene import MayCall
from evobot.tasks.scripts.script import LacksDataError, Script
from evobot.tasks.scripts.trial import run_trial
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.simulation import episode_of

Rehearsed = Callable[[int], Rehearsal | None]
"""Gives a robot's trial of this number, if that has been run already."""

_FORK_HOOK = "complexityCost"


@functools.lru_cache(maxsize=16)
def check_script(file: File) -> None:
    """Refuse a script that does not load, or that gives no fitness."""
    if not file.text.strip():
        raise EvobotError("the script is empty; write one object: { getFitness: ... }", file.name)
    with borrowed_interpreter() as interpreter:
        script = Script(file, interpreter)
        script.load(seed=0)
    if "getFitness" not in script.lines:
        problem = "the script has no getFitness; add that function, and have it return a number"
        raise EvobotError(problem, file.name)
    if _FORK_HOOK in script.lines and file.text.count(_FORK_HOOK) == 1:
        place = file.place(script.lines[_FORK_HOOK])
        warn(f"{place}: only a fork of RoboGen calls {_FORK_HOOK}; call it from getFitness")


def evaluate_script(
    file: File,
    world: ModularSettings,
    robot: Robot,
    seed: int,
    rehearsed: Rehearsed = lambda trial: None,
) -> Score:
    """Try the robot from each start. The result is the same whichever trials are `rehearsed`."""
    is_named = functools.cache(file.text.__contains__)
    with borrowed_interpreter() as interpreter:
        attempt = functools.partial(_evaluate, world, robot, seed, rehearsed)
        try:
            return attempt(Script(file, interpreter), is_named)
        except LacksDataError:
            # It calls a method that its text does not name, as in robot["get" + kind]().
            return attempt(Script(file, interpreter), lambda method: True)


def _evaluate(
    world: ModularSettings,
    robot: Robot,
    seed: int,
    rehearsed: Rehearsed,
    script: Script,
    may_call: MayCall,
) -> Score:
    outcomes = []
    try:
        script.load(seed)
        for trial in range(world.trials):
            begin = functools.partial(episode_of, robot, world, trial, seed)
            outcomes.append(run_trial(script, begin, rehearsed(trial), may_call))
            if has_failed := outcomes[-1].ending.is_failure:
                break  # As in RoboGen, no trial is run after one that fails.
        fitness = FAILED if has_failed else script.fitness()
    except EvobotError:
        sys.stderr.write(script.printed)
        raise
    sys.stderr.write(script.printed)  # All at once, so that threads do not mix robots' lines.
    trials = tuple(
        TrialScore(fitness, ending.name.lower(), round(steps * world.time_step, 9), lit, removed)
        for ending, steps, lit, removed, _ in outcomes
    )
    if has_failed:
        return Score.of_failure(trials[-1].ended, trials)
    return Score(fitness, trials, mean_measures(outcome.measures for outcome in outcomes))
