"""Reading a run, finished or still going."""

import numbers
import os
from pathlib import Path
from typing import Any

from evobot.arguments import check_path, check_type
from evobot.encodings.user import with_arrays
from evobot.errors import EvobotError, quoted, suggestion
from evobot.experiment.schema import Experiment
from evobot.files import CHAMPION
from evobot.robot.genes import BrainSpace
from evobot.robot.robot import Robot
from evobot.runs.notebook import summary_html
from evobot.runs.offline_history import OfflineHistory
from evobot.runs.online_history import OnlineHistory
from evobot.runs.store import Event, Store
from evobot.runs.study_history import StudyHistory
from evobot.worlds.arena.controller import Controller
from evobot.worlds.simulation import Floats


class Run:
    """A run or a study. It holds nothing open, and each question sees the latest commit.

    Get one from `evolve`, `resume` or `open_run`. It serves wherever its folder does.

    Attributes:
        folder: Where it is, as a `Path`.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        check_path("folder", folder)
        self.folder = Path(folder)
        with Store(self.folder) as store:
            store.settings()  # Refuse now what is no run.

    def __fspath__(self) -> str:
        """Its folder, so that a run serves wherever a path does."""
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<Run in {self.folder}>"

    def _repr_html_(self) -> str:
        """What Jupyter shows."""
        with Store(self.folder) as store, store.transaction():
            return summary_html(history_of(store))

    @property
    def experiment(self) -> Experiment:
        """Its settings, with every default and every file that they name."""
        with Store(self.folder) as store:
            return store.draft().check()

    @property
    def evaluations(self) -> int:
        """How many it has made so far."""
        return int(self.summary()["evaluations"])

    @property
    def best_fitness(self) -> float | None:
        """The champion's; None until a robot has finished its trials."""
        fitness: float | None = self.summary()["best_fitness"]
        return fitness

    @property
    def versions(self) -> dict[str, str]:
        """Those of evobot, its libraries, its physics and the system that last worked on it."""
        with Store(self.folder) as store:
            return store.versions()

    @property
    def champion(self) -> Robot | Controller:
        """The fittest individual so far; on-line, the hall of fame's best in validation."""
        with Store(self.folder) as store, store.transaction():
            robot: Robot | Controller = store.robot(store.require_champion().id)
        return robot

    def robot(self, individual: int) -> Robot | Controller:
        """Any individual, or on-line any champion, by its id in the history.

        Raises:
            EvobotError: If the run holds no robot with this id.
        """
        number = _checked_id(individual)
        with Store(self.folder) as store, store.transaction():
            robot = _individual(store, number) if 0 < number < 2**63 else None
        if robot is None:
            problem = f"there is no individual {number}; take an id from the run's tables"
            raise EvobotError(problem, str(self.folder))
        return robot

    def genotype(self, individual: int) -> Any:
        """The genotype of an individual of an off-line run, by its id in the history.

        Returns:
            For your own `Encoding`, what its `to_data` gave: by default, the genotype itself. For
            a CPPN, its nodes and links as lists. None where the robot is its own genotype.

        Raises:
            EvobotError: If the run has no individual with this id.
        """
        number = _checked_id(individual)
        with Store(self.folder) as store, store.transaction():
            history = OfflineHistory(store)
            if 0 < number <= history.standing().evaluations:
                return with_arrays(history.genotype(number))
        problem = f"there is no individual {number}; take an id from the table individuals"
        raise EvobotError(problem, str(self.folder))

    def table(self, name: str) -> dict[str, list[Any]]:
        """A table of the history, as columns that pandas' and Polars' `DataFrame` accept.

        Args:
            name: Such as "individuals" or "generations"; docs/runs.md lists them all.

        Raises:
            EvobotError: If this kind of run has no such table.
        """
        check_type("name", name, str, 'the name of a table, such as "individuals"')
        with Store(self.folder) as store:
            if name == "events":
                events = store.events()
                return {f: [getattr(event, f) for event in events] for f in Event._fields}
            history = history_of(store)
            if name not in history.TABLES:
                hint = suggestion(name, [*history.TABLES, "events"])
                raise EvobotError(f"the run has no table {quoted(name)}; {hint}")
            return history.table(name)

    def summary(self) -> dict[str, Any]:
        """The run's folder, its champion's file, and its results so far, by name."""
        with Store(self.folder) as store:
            results = store.summary() or {"best_fitness": None, "evaluations": 0}
        return {"run": str(self.folder), "champion": str(self.folder / CHAMPION), **results}


def history_of(store: Store) -> OfflineHistory | OnlineHistory | StudyHistory:
    settings = store.settings()
    if "study" in settings:
        return StudyHistory(store)
    is_offline = settings["evolution"].get("scheme", "offline") == "offline"
    return OfflineHistory(store) if is_offline else OnlineHistory(store)


def _checked_id(individual: Any) -> int:
    """A whole float will do, since that is what pandas makes of a column of ids with gaps."""
    if not (isinstance(individual, float) and individual.is_integer()):
        check_type("individual", individual, numbers.Integral, "an id from the run's tables")
    return int(individual)


def _individual(store: Store, number: int) -> Robot | Controller | None:
    """On-line, only the hall of fame is stored as robots. The other champions are rows of genes."""
    robot: Robot | Controller | None = None
    if store.has_robot(number):
        robot = store.robot(number)
    elif (genes := OnlineHistory(store).genes(number)) is not None:
        robot = _with_genes(store.robot(store.require_champion().id), genes)
    return robot


def _with_genes(relative: Robot | Controller, genes: Floats) -> Robot | Controller:
    """Not by way of the run's world, whose settings a later version might refuse."""
    if isinstance(relative, Controller):
        return relative.with_weights(genes)
    return BrainSpace.fitting(relative, genes).robot(genes)
