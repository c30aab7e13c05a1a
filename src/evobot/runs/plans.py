"""From an experiment to the loop that carries it out. Whatever can be refused is refused here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol

from evobot.errors import EvobotError, located
from evobot.offline.algorithm import Algorithm
from evobot.offline.cma_es import MAX_GENES, CmaEs
from evobot.offline.evolution_strategy import EvolutionStrategy
from evobot.offline.genes import Genes
from evobot.offline.robots import BrainEncoding, RobotBreeder
from evobot.offline.settings import OfflineEvolution
from evobot.robot.document import robot_from_document, robot_to_json
from evobot.robot.hardware import BOARDS, check_hardware
from evobot.robot.robot import Robot
from evobot.runs.experiment import Experiment, RobotSettings
from evobot.runs.offline_history import Codec
from evobot.runs.offline_loop import OfflineLoop
from evobot.runs.progress import Listener
from evobot.runs.scoring import Backend, Scorer
from evobot.runs.store import Store

_ROBOTS = Codec(robot_to_json, robot_from_document, lambda robot: len(robot.body.parts))


class Loop(Protocol):
    tables: ClassVar[str]
    """The SQL that creates the tables it fills."""

    def run(self, store: Store, listener: Listener) -> None:
        """Go on from the store's last commit, if any, to the end."""


def codec_for(experiment: Experiment) -> Codec[Any]:
    return _ROBOTS


@contextmanager
def loop_for(scorer: Scorer, ancestor: Robot | None, backend: Backend) -> Iterator[Loop]:
    """`ancestor` is the robot in the experiment's `robot.file`, which higher layers can read."""
    experiment = scorer.experiment
    if experiment.evolution is None:
        raise EvobotError("this describes a world, but no evolution; see `evobot new` for examples")
    scorer.check()
    algorithm = _robot_algorithm(experiment.evolution, experiment.robot, ancestor)
    with backend(scorer) as evaluate:
        codec = codec_for(experiment)
        yield OfflineLoop(experiment.seed, experiment.evolution, algorithm, codec, evaluate)


def _robot_algorithm(
    settings: OfflineEvolution, robot: RobotSettings, ancestor: Robot | None
) -> Algorithm[Robot]:
    if ancestor and robot.file:
        with located(robot.file.name):
            check_hardware(ancestor, robot.hardware)
            _check_ancestor(ancestor, settings)
    board, planar = BOARDS[robot.hardware], robot.planar is not False
    breeder = RobotBreeder(settings, board, ancestor, robot.keep_brain, planar)
    if settings.algorithm == "cma-es" and ancestor:
        return CmaEs(settings, breeder, BrainEncoding(ancestor, settings.brain))
    return EvolutionStrategy(settings, breeder)


def _check_ancestor(ancestor: Robot, settings: OfflineEvolution) -> None:
    if settings.mode == "brain" and not ancestor.motors:
        raise EvobotError("the robot has no motor, so its brain can do nothing; add one")
    genes = len(Genes.of(ancestor.brain.layout, settings.brain))
    if settings.algorithm == "cma-es" and genes > MAX_GENES:
        raise EvobotError(f'its brain has {genes} genes, and CMA-ES takes {MAX_GENES}; use "es"')
