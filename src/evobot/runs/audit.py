"""Whether a robot keeps its score in a world that is a little different, as a real one is."""

import math
import statistics
from typing import Any

from evobot.executors.executor import Workers, even_slices
from evobot.experiment.evaluator import Evaluator
from evobot.robot.phenotype import Phenotype
from evobot.score import FAILED, Score
from evobot.tasks.task import Task
from evobot.worlds.world import Conduct

_NEGLIGIBLE = 0.05
"""As a share of the robot's own score."""
_MOST_PIECES = 2
"""Of the cases, which fill about two packs."""


def audit_of(workers: Workers, robot: Phenotype, seed: int) -> dict[str, Any]:
    """What `evobot audit --json` prints."""
    pieces = min(workers.count, _MOST_PIECES)
    shares = workers.start(_cases, [(robot, seed, n, pieces) for n in range(pieces)])
    [(score, idle, conduct)] = workers.start(_own_trials, [(robot, seed)])
    if score.error:
        raise score.error
    cases = {name: case for share in shares for name, case in share.items()}
    merits = [case.merit for case in cases.values()]
    median = statistics.median(merits)
    failures = {name: case.failure for name, case in cases.items() if case.failed}
    return {
        "fitness": score.fitness,
        "median": _as_fitness(median),
        "worst": _as_fitness(min(merits)),
        "kept": _share_kept(score, median, idle),
        "flags": (conduct.flags if conduct else []) + ["failing"] * (median == -math.inf),
        "conduct": dict(conduct.measures) if conduct else None,
        "cases": {name: case.fitness for name, case in cases.items()},
        "failures": failures,
    }


def _own_trials(
    evaluator: Evaluator, robot: Phenotype, seed: int
) -> tuple[Score, Score, Conduct | None]:
    """The robot's score, that of the same body doing nothing, and how the robot moved."""
    score, idle = evaluator([robot, evaluator.world.at_rest(robot)], [seed, seed])
    is_watched = issubclass(evaluator.fitness().task, Task) and not score.error
    return score, idle, evaluator.worlds.conduct(robot, score, seed) if is_watched else None


def _cases(
    evaluator: Evaluator, robot: Phenotype, seed: int, piece: int, pieces: int
) -> dict[str, Score]:
    """The robot's scores in one of so many pieces of the list of cases."""
    fitness = evaluator.fitness()
    cases = evaluator.worlds.perturbed(seed, turned=not fitness.task.has_direction)
    names = list(cases)[even_slices(len(cases), pieces)[piece]]
    return evaluator.worlds.evaluate_cases(robot, fitness, {n: cases[n] for n in names}, seed)


def _as_fitness(merit: float) -> float:
    return merit if math.isfinite(merit) else FAILED


def _share_kept(score: Score, median: float, idle: Score) -> float | None:
    """A ratio means something only on a scale that begins at what doing nothing earns."""
    if score.merit <= 0 or median < 0 or abs(idle.merit) > _NEGLIGIBLE * score.fitness:
        return None
    return median / score.fitness
