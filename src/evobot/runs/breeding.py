"""The workers' part in breeding: to mutate genotypes, develop them, and pack them for the store."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from evobot.algorithms.offline.algorithm import Candidate
from evobot.encodings.encoding import ConfiguredEncoding
from evobot.errors import EvobotError
from evobot.experiment.evaluator import Evaluator
from evobot.robot.phenotype import Phenotype
from evobot.runs.offline_history import Packed


class Child(NamedTuple):
    """A candidate that is ready for its trials. If it has no `robot`, `error` says why."""

    candidate: Candidate
    packed: Packed
    robot: Phenotype | None
    error: EvobotError | None = None


def children_of(evaluator: Evaluator, candidates: Sequence[Candidate]) -> list[Child]:
    """A job; see `Workers.map`."""
    encoding = evaluator.encoding
    return [_developed(one.completed(encoding), encoding) for one in candidates]


def _developed(candidate: Candidate, encoding: ConfiguredEncoding[Any]) -> Child:
    data = stored_genotype(candidate.genotype, encoding)
    try:
        robot = encoding.develop(candidate.genotype)
    except EvobotError as error:
        return Child(candidate, Packed.of(None, data), None, error)
    genotype = inherited_genotype(candidate.genotype, robot, encoding)
    return Child(candidate._replace(genotype=genotype), Packed.of(robot, data), robot)


def stored_genotype(genotype: Any, encoding: ConfiguredEncoding[Any]) -> Any:
    """Under a direct encoding the robot tells its genotype, so that need not be stored too."""
    return None if genotype is None or encoding.is_direct else encoding.to_data(genotype)


def inherited_genotype(
    genotype: Any, robot: Phenotype | None, encoding: ConfiguredEncoding[Any]
) -> Any:
    """As it would be read back from the store, rounding and all."""
    return encoding.encode(robot) if robot and encoding.is_direct else genotype
