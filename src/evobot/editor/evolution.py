"""An ordinary run, made in the background so that the editor can show it and stop it."""

import contextlib
import threading
from dataclasses import replace

from evobot.api.experiments import draft_of
from evobot.api.runs import executor_for, open_run, start
from evobot.editor.files import editable
from evobot.errors import EvobotError
from evobot.experiment.schema import Experiment
from evobot.robot.robot import Robot
from evobot.runs.progress import Progress


class _StopError(Exception):
    """Ends the run from within its progress function."""


class BackgroundRun:
    """Starts at once, in a folder called after `name`. Any thread may read its attributes.

    Attributes:
        experiment: What is run.
        progress: The latest; None until the run has a folder.
        curve: The evaluations made and the best fitness, as of each commit.
        champion: The best robot that has been committed, if there is one yet.
        unit: That of the fitness, if it has one.
        error: Why the run could not go on, if it could not.
    """

    def __init__(self, experiment: Experiment, name: str) -> None:
        self.experiment, self._name = experiment, name
        self.progress: Progress | None = None
        self.curve: list[tuple[int, float]] = []
        self.champion: Robot | None = None
        self.unit: str | None = None
        self.error: EvobotError | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        """Ask it to end. What it has committed stays, and can be resumed."""
        self._stopping.set()

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def _run(self) -> None:
        try:
            draft = replace(draft_of(self.experiment), name=self._name)
            run = start(draft, None, False, None, executor_for(None), self._note)
            self._read_champion(str(run.folder))
        except _StopError:
            pass
        except EvobotError as error:
            self.error = error

    def _note(self, progress: Progress) -> None:
        is_commit = progress.commits > (self.progress.commits if self.progress else 0)
        self.progress = progress
        if is_commit and progress.best_fitness is not None:
            if not self.curve or progress.best_fitness != self.curve[-1][1]:
                self._read_champion(progress.run)
            self.curve.append((progress.evaluations, progress.best_fitness))
        if self._stopping.is_set():
            raise _StopError

    def _read_champion(self, folder: str) -> None:
        with contextlib.suppress(EvobotError):  # A study has none until one of its runs is over.
            run = open_run(folder)
            self.champion, self.unit = editable(run.champion, folder), run.summary().get("unit")
