"""A repertoire: the elites of a MAP-Elites run over brains, as one file that a robot can carry."""

from typing import Any, Literal

import numpy as np
import pydantic_core

from evobot.algorithms.online.scheme import Repertoire
from evobot.errors import EvobotError, located, quoted
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.robot_files import from_document
from evobot.experiment.schema import built_in_task, style_of
from evobot.files import File
from evobot.runs.offline_history import OfflineHistory
from evobot.runs.store import Store
from evobot.settings import Real, Settings
from evobot.tasks.task import Task

_FORMAT = "evobot-repertoire"


class _Gait(Settings):
    prediction: Real
    descriptors: tuple[Real, ...]
    genes: tuple[Real, ...]


class _Document(Settings):
    """`robot` is any one of the elites. `task` is None if it was not a built-in one."""

    format: Literal["evobot-repertoire"]
    version: Literal[1]
    task: str | None
    descriptors: tuple[str, ...]
    robot: dict[str, Any]
    gaits: tuple[_Gait, ...]


def repertoire_file(store: Store) -> bytes | None:
    """A run's repertoire; None unless it has an archive of robots that differ only in genes."""
    elites = OfflineHistory(store).elites()
    robots = [store.robot(elite.individual) for elite in elites]
    if not robots or not all(_is_alike(robot, robots[0]) for robot in robots):
        return None
    experiment = store.draft().check()
    # A trial's score is a total, such as metres, and a reward is a rate.
    seconds = experiment.world.duration if style_of(experiment) is Task else 1
    gaits = [
        {
            "prediction": elite.fitness / seconds,
            "descriptors": list(elite.descriptors.values()),
            "genes": [float(f"{gene:.9g}") for gene in robot.genes],
        }
        for elite, robot in zip(elites, robots, strict=True)
    ]
    document = {
        "format": _FORMAT,
        "version": 1,
        "task": experiment.task if built_in_task(experiment) else None,
        "descriptors": list(elites[0].descriptors),
        "robot": pydantic_core.from_json(robots[0].to_json()),
        "gaits": gaits,
    }
    return pydantic_core.to_json(document) + b"\n"


def repertoire_of(evaluator: Evaluator, ancestor: Any) -> Repertoire | None:
    """The one that the experiment names, if any. It must suit the robot and the task."""
    experiment = evaluator.experiment
    if (file := getattr(experiment.evolution, "repertoire", None)) is None:
        return None
    with located(file.name):
        document = _read(file)
        sample, space = from_document(document.robot), evaluator.world.gene_space(ancestor)
        _check_fit(sample, ancestor)
        if document.task and built_in_task(experiment) and document.task != experiment.task:
            problem = f"this repertoire was made for the task {quoted(document.task)}"
            raise EvobotError(f"{problem}; use that task, or make one for {experiment.task!r}")
        robots = [sample.with_genes(gait.genes) for gait in document.gaits]
        genomes = np.array([space.genes_of(robot) for robot in robots])
        kept = [space.robot(genes).genes for genes in genomes]
        if not np.allclose(kept, [robot.genes for robot in robots], atol=1e-4):
            problem = "the robot's oscillators share one period, and these gaits' do not"
            raise EvobotError(f"{problem}; make them with evolution.brain.shared_period = true")
    descriptors = np.array([gait.descriptors for gait in document.gaits])
    return Repertoire(genomes, descriptors, np.array([gait.prediction for gait in document.gaits]))


def _read(file: File) -> _Document:
    fix = "name the folder of a finished MAP-Elites run over brains, or its repertoire.json"
    try:
        data = pydantic_core.from_json(file.text)
    except ValueError:
        raise EvobotError(f"this is not whole, valid JSON; {fix}") from None
    if not isinstance(data, dict) or data.get("format") != _FORMAT:
        raise EvobotError(f"this is not a repertoire; {fix}")
    try:
        document = _Document.checked(data)
    except EvobotError as error:
        raise EvobotError(str(error)) from None  # The key goes after the name of the file.
    count = len(document.descriptors)
    if not count or {len(gait.descriptors) for gait in document.gaits} != {count}:
        raise EvobotError(f"it needs gaits, each with a value for every descriptor; {fix}")
    return document


def _check_fit(sample: Any, ancestor: Any) -> None:
    if not _is_alike(sample, ancestor):
        has_body = getattr(sample, "body", None) == getattr(ancestor, "body", None)
        other = "a brain with other neurons" if has_body else "another body"
        fix = "use the robot that it was made for, or remove evolution.repertoire to have one made"
        raise EvobotError(f"this repertoire was made for {other}; {fix}")


def _is_alike(one: Any, other: Any) -> bool:
    """Whether two robots differ in nothing but their genes."""
    return len(one.genes) == len(other.genes) and one.with_genes(other.genes) == other
