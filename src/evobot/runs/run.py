"""Reading a run, finished or still going."""

import functools
import os
from pathlib import Path
from typing import Any

from evobot.errors import EvobotError, quoted, suggestion
from evobot.robot.robot import Robot
from evobot.runs import offline_history as history
from evobot.runs.experiment import Experiment
from evobot.runs.folder import CHAMPION
from evobot.runs.plans import codec_for
from evobot.runs.store import Store

_NOT_HISTORY = ("facts", "files", "genomes")


class Run:
    """A run's folder. It holds nothing open, and each question sees the latest commit."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        with Store(self.folder) as store:
            self._draft = store.draft()

    def __repr__(self) -> str:
        return f"<Run in {self.folder}>"

    @functools.cached_property
    def experiment(self) -> Experiment:
        return self._draft.check()

    @property
    def evaluations(self) -> int:
        return self._standing().evaluations

    @property
    def best_fitness(self) -> float | None:
        """The champion's; None until a generation is finished."""
        return self._standing().champion_fitness

    @property
    def champion(self) -> Robot:
        """The fittest individual so far."""
        return self.robot(self._champion_id())

    def robot(self, individual: int) -> Robot:
        """Any individual, by its id in the `individuals` table."""
        if individual not in range(1, (last := self.evaluations) + 1):
            problem = f"there is no individual {quoted(individual)}; ids go from 1 to {last}"
            raise EvobotError(problem, str(self.folder))
        with Store(self.folder) as store:
            robot: Robot = history.genome(store, codec_for(self.experiment), int(individual))
        return robot

    def table(self, name: str) -> dict[str, list[Any]]:
        """A table of the history, as columns that pandas' and Polars' `DataFrame` accept."""
        with Store(self.folder) as store:
            names = store.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
            tables = [table for (table,) in names if table not in _NOT_HISTORY]
            if name not in tables:
                raise EvobotError(
                    f"the run has no table {quoted(name)}; {suggestion(name, tables)}"
                )
            return store.columns(name)

    def summary(self) -> dict[str, Any]:
        """What `evobot evolve --json` prints."""
        now = self._standing()
        return {
            "run": str(self.folder),
            "champion": str(self.folder / CHAMPION),
            "best_fitness": now.champion_fitness,
            "evaluations": now.evaluations,
            "generations": now.generation,
        }

    def _standing(self) -> history.Standing:
        with Store(self.folder) as store:
            return history.standing(store)

    def _champion_id(self) -> int:
        if (champion := self._standing().champion) is None:
            problem = "the run has no finished generation, and so no champion; let it run longer"
            raise EvobotError(problem, str(self.folder))
        return champion

    def _champion_seed(self) -> int:
        """The seed of the noise under which the champion was scored."""
        with Store(self.folder) as store:
            return int(
                store.value("SELECT seed FROM individuals WHERE id = ?", self._champion_id())
            )
