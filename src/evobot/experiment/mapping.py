"""The MAP-Elites experiment by which a run of trial and error makes its own repertoire."""

from evobot.algorithms.offline.map_elites import MAX_DESCRIPTORS
from evobot.algorithms.online.trial_and_error import TrialAndErrorSettings
from evobot.errors import EvobotError
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.schema import Experiment, built_in_task
from evobot.tasks.registry import built_in_tasks
from evobot.tasks.task import Task

_BATCH = 400
"""The paper's number of random gaits. As many offspring at a time keep the workers busy."""
_CELL_SIZE = 0.2
"""Five levels of each limb's share of the time on the ground, as in the paper."""
_VARIATION = {
    "period_bounds": (0.4, 1.2),
    "period_sigma": 0.05,
    "phase_sigma": 0.12,
    "shared_period": True,
    "mutation_rate": 0.2,
    "crossover_rate": 0.5,
}
_ONLY_IN_A_LIFE = {"robots", "faults", "rescue_after"}


def lacks_repertoire(experiment: Experiment) -> bool:
    """Whether the run must make one before its robots can begin to live."""
    settings = experiment.evolution
    return isinstance(settings, TrialAndErrorSettings) and settings.repertoire is None


def mapping_experiment(evaluator: Evaluator) -> Experiment:
    """MAP-Elites for a run that `lacks_repertoire`: its robot, sound and alone in its world."""
    experiment, world = evaluator.experiment, evaluator.experiment.world
    settings, tasks = experiment.evolution, built_in_tasks(world.kind, Task)
    assert isinstance(settings, TrialAndErrorSettings)
    if not built_in_task(experiment) or experiment.task not in tasks:
        problem = "a repertoire can be made only for a built-in task that also runs off-line"
        fix = "name a MAP-Elites run of your own"
        raise EvobotError(f"{problem} in the 3-D world; {fix}", "evolution.repertoire")
    limbs = int(evaluator.world.form_of(evaluator.ancestor()[0])["limbs"])
    descriptors = [f"ground_time_{limb + 1}" for limb in range(min(limbs, MAX_DESCRIPTORS))]
    batch = min(_BATCH, settings.repertoire_evaluations)
    trial = {"starts": world.starts[:1], "duration": settings.trial_steps * world.control_step}
    return Experiment.checked(
        {
            "seed": experiment.seed,
            "task": experiment.task,
            "robot": dict(experiment.robot),
            "world": {key: value for key, value in world if key not in _ONLY_IN_A_LIFE} | trial,
            "evolution": {
                "algorithm": "map-elites",
                "mu": batch,
                "lambda": batch,
                "evaluations": settings.repertoire_evaluations,
                "archive": {
                    "descriptors": descriptors,
                    "cell_size": [_CELL_SIZE] * len(descriptors),
                },
                "brain": _VARIATION,
            },
        }
    )
