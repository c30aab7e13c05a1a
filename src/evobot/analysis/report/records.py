"""What every kind of report needs to know of each run."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evobot.algorithms.online.settings import SchemeSettings
from evobot.experiment.schema import Experiment, built_in_task
from evobot.files import File
from evobot.robot.geometry import Array
from evobot.robot.morphology import FORM_UNITS
from evobot.runs.folder import members_in
from evobot.runs.offline_history import OfflineHistory
from evobot.runs.online_history import OnlineHistory
from evobot.runs.store import Store, Summary
from evobot.runs.study_history import StudyHistory
from evobot.spreadsheet import one_line
from evobot.worlds.modular.behaviour import BEHAVIOUR_UNITS

_UNITS = FORM_UNITS | BEHAVIOUR_UNITS


class Curve(NamedTuple):
    """Values at rising places; the last place is as far as its run has come."""

    x: Array
    y: Array

    @property
    def end(self) -> float:
        end: float = self.x[-1].item()  # A count stays whole.
        return end

    def latest(self, places: Array) -> Array:
        """The last value at or before each place; NaN before the first."""
        return np.append(np.nan, self.y)[np.searchsorted(self.x, places, side="right")]

    def means(self, edges: Array) -> Array:
        """Between each edge and the next, where a value covers the stretch that ends at it."""
        x = np.append(0, self.x)
        area = np.append(0, np.cumsum(self.y * np.diff(x)))
        return np.asarray(np.diff(np.interp(edges, x, area)) / np.diff(edges))


@dataclass(frozen=True, eq=False)
class RunRecord:
    """A run that has committed something.

    Attributes:
        folder: Where it is.
        condition: Its label in its study; empty if it was not found through one.
        experiment: Its settings.
        summary: Its results so far.
        finished: Whether its budget is spent.
        curve: Off-line, the best fitness by evaluations, which is −∞ while all have failed.
            On-line, performance by simulated minutes.
    """

    folder: Path
    condition: str
    experiment: Experiment
    summary: Summary
    finished: bool
    curve: Curve

    @property
    def is_online(self) -> bool:
        return isinstance(self.experiment.evolution, SchemeSettings)

    @property
    def evolves_bodies(self) -> bool:
        return getattr(self.experiment.evolution, "mode", None) == "full"

    @property
    def task(self) -> str:
        task = self.experiment.task
        return Path(task.name).name if isinstance(task, File) else task

    @property
    def unit_suffix(self) -> str:
        """The fitness's unit in brackets, to follow the name of an axis."""
        unit = fitness_unit(self.experiment, self.summary)
        return f" ({one_line(unit)})" if unit else ""

    @property
    def minutes_a_step(self) -> float:
        return float(self.experiment.world.control_step / 60)

    @property
    def result(self) -> float:
        """What its scheme is trying to raise."""
        return float(self.summary["mean_performance"] if self.is_online else self.curve.y[-1])

    def heading(self, measure: str) -> str:
        """A measure's name on an axis, with its unit."""
        unit = f" ({_UNITS[measure]})" if _UNITS.get(measure) else ""
        words = measure[:1].upper() + measure[1:].replace("_", " ")
        return words + (self.unit_suffix if measure == "fitness" else unit)


def fitness_unit(experiment: Experiment, summary: Summary) -> str:
    """Without running a user's task, whose unit a run stores as it ends. It may be empty."""
    task = built_in_task(experiment)
    return str(summary.get("unit") or (task.unit if task else ""))


def unit_of(measure: str) -> str:
    return _UNITS.get(measure, "")


def runs_in(folder: Path) -> tuple[dict[Path, str], int]:
    """The runs that a study has begun, with their conditions' labels, and how many it will have.

    A folder that is no study has one run, with no label.
    """
    with Store(folder) as store:
        if not (study := store.draft().check().study):
            return {folder: ""}, 1
        labels = dict(enumerate(StudyHistory(store).labels(), start=1))
    places = {run: list(map(int, re.findall(r"\d+", run.name))) for run in members_in(folder)}
    runs = sorted(filter(places.get, places), key=places.__getitem__)
    return {run: labels.get(places[run][0], "") for run in runs}, study.replicates * len(labels)


def read_record(folder: Path, condition: str) -> RunRecord | None:
    """None if the run has nothing to show yet."""
    with Store(folder) as store:
        experiment = store.draft().check()
        with store.transaction():
            if not (summary := store.summary()):
                return None
            if isinstance(experiment.evolution, SchemeSettings):
                steps, performance = OnlineHistory(store).performance()
                curve = Curve((steps * experiment.world.control_step / 60).round(12), performance)
            else:
                ids, best = OfflineHistory(store).improvements()
                best = np.append(-np.inf, best)
                spent = np.r_[0, ids, summary["evaluations"]].astype(int)
                curve = Curve(spent, np.r_[best, best[-1]])
            return RunRecord(folder, condition, experiment, summary, store.is_finished(), curve)


def spread_out(count: int, most: int) -> list[int]:
    """Indices that are evenly spaced, the first and the last among them."""
    return [round(place) for place in np.linspace(0, count - 1, min(count, most))]
