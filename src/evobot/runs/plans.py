"""From an experiment to the loop that carries it out. Whatever can be refused is refused here."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from evobot.errors import EvobotError, located
from evobot.offline.algorithm import Algorithm
from evobot.offline.cma_es import MAX_GENES, CmaEs
from evobot.offline.evolution_strategy import EvolutionStrategy
from evobot.offline.genes import Genes
from evobot.offline.hyperneat.search import HyperNeat
from evobot.offline.robots import BrainEncoding, RobotBreeder
from evobot.offline.settings import OfflineEvolution
from evobot.robot.hardware import BOARDS, check_hardware
from evobot.robot.robot import Robot
from evobot.runs.experiment import RobotSettings
from evobot.runs.offline_loop import OfflineLoop
from evobot.runs.progress import Listener
from evobot.runs.scoring import in_turn
from evobot.runs.store import Store
from evobot.runs.work import Loop, Site, Work


@contextmanager
def loop_for(work: Work, site: Site, whole: bool = False) -> Iterator[Loop]:
    """The loop of one run. If `whole`, a site that can will take the run, not its evaluations."""
    if whole and site.run_away:
        with loop_for(work, Site(in_turn)) as loop:
            yield _Away(loop.tables, functools.partial(site.run_away, work))
        return
    experiment = work.experiment
    if experiment.evolution is None:
        raise EvobotError("there is no evolution to run; add an [evolution] table")
    work.scorer.check()
    algorithm = _robot_algorithm(experiment.evolution, experiment.robot, work.ancestor())
    with site.backend(work.scorer) as evaluate:
        yield OfflineLoop(experiment.seed, experiment.evolution, algorithm, evaluate)


@dataclass(frozen=True)
class _Away:
    tables: str
    run_away: Callable[[Store, Listener], None]

    def run(self, store: Store, listener: Listener) -> None:
        self.run_away(store, listener)


def _robot_algorithm(
    settings: OfflineEvolution, robot: RobotSettings, ancestor: Robot | None
) -> Algorithm[Robot]:
    if ancestor and robot.file:
        with located(robot.file.name):
            check_hardware(ancestor, robot.hardware)
            _check_ancestor(ancestor, settings)
    if settings.algorithm == "hyperneat" and ancestor:
        return HyperNeat(settings, ancestor)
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
