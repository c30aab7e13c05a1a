"""What every run keeps: its experiment, robots and results. docs/runs.md describes the format."""

import contextlib
import functools
import json
import os
import zlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Self

import pydantic_core

from evobot.errors import EvobotError
from evobot.experiment.data import as_data
from evobot.experiment.draft import Draft
from evobot.experiment.format_1 import with_old_defaults
from evobot.experiment.robot_files import from_document
from evobot.experiment.schema import Experiment, world_of
from evobot.files import CHAMPION, STORE, File, write_whole
from evobot.ledger import Ledger
from evobot.robot.phenotype import Phenotype
from evobot.runs.database import Database
from evobot.runs.folder import MEMBERS, Copies, input_name
from evobot.score import FAILED
from evobot.spreadsheet import one_line
from evobot.versions import current_versions

Summary = dict[str, Any]
"""A run's results by name, as plain data. It always has `best_fitness` and `evaluations`."""


class Champion(NamedTuple):
    """A robot's `id`, the `seed` of the noise in its trials, and in a study its `run`."""

    id: int
    seed: int
    run: str = ""


class Event(NamedTuple):
    """Something that befell a run, such as a mended task, after so many evaluations."""

    date: str
    evaluations: int
    kind: str
    detail: str


class Store:
    """One connection to a run's store. Use it in a `with` block.

    The histories, such as `OfflineHistory`, read and write the rest. They alone use `database`.
    """

    database: Database

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __enter__(self) -> Self:
        if os.path.isfile(self.folder):
            raise EvobotError("this is a file; name the folder of a run", str(self.folder))
        if not os.path.isfile(self.folder / STORE):
            raise EvobotError(f"this is not a run's folder: it has no {STORE}", str(self.folder))
        self.database = Database.open(self.folder / STORE)
        return self

    def __exit__(self, *exception: object) -> None:
        self.database.close()

    @classmethod
    def create(cls, folder: Path, experiment: Experiment, sources: Iterable[File] = ()) -> None:
        """Start a store, which keeps the `sources` too. It appears whole or not at all."""
        store = cls(folder)
        with contextlib.closing(Database.in_memory(folder / STORE)) as store.database:
            store.add_versions(versions_for(experiment))
            store.set_experiment(experiment, sources)
            write_whole(folder / STORE, store.content())

    def transaction(self) -> contextlib.AbstractContextManager[None]:
        """All of the block's writes are kept, or none; and its reads see one moment."""
        return self.database.transaction()

    def check(self) -> None:
        """Refuse a store that is too damaged to go on with."""
        self.database.check()
        self.versions()
        if champion := self.champion():
            self.robot(champion.id)

    def migrate(self) -> None:
        """Bring an older format up to date, so that it can be written."""
        if self.database.is_old:
            with self.transaction():
                summary, settings = self.summary(), self.settings()
                self.database.migrate()
                self.database.set_fact("experiment", settings)
                self.database.set_fact("summary", summary)

    def content(self) -> bytes:
        """The whole file, as of its last commit."""
        return self.database.content()

    def replace_content(self, content: bytes) -> None:
        self.database.replace_content(content)
        self.write_champion()

    # The experiment

    def settings(self) -> dict[str, Any]:
        """The experiment as plain data, in which files are named as `files` has them."""
        stored = self._stored_settings()
        return with_old_defaults(stored) if self.database.is_old else stored

    def _stored_settings(self) -> dict[str, Any]:
        if not isinstance(data := self.database.fact("experiment"), dict):
            raise self.database.damaged("it has no experiment")
        return data

    def files(self) -> dict[str, bytes]:
        return dict(self.database.rows("SELECT name, content FROM files"))

    def draft(self) -> Draft:
        """The run's experiment, needing nothing outside the store."""
        files = self.files()

        def find_file(name: str) -> File:
            if name not in files:
                raise self.database.damaged(f"it has lost {name}")
            return File(str(self.folder / name), files[name])

        return Draft(self.folder.resolve().name, self.settings(), find_file=find_file).received()

    def set_experiment(self, experiment: Experiment, sources: Iterable[File] = ()) -> None:
        files = self.files()
        self.database.set_fact("experiment", as_data(experiment, lambda f: self._keep(f, files)))
        for file in sources:
            self._keep(file, files)

    def adopt_repertoire(self, experiment: Experiment) -> None:
        """From now on the experiment names the repertoire that the run has made for itself."""
        copies = self.copies()
        with self.transaction():
            self.set_experiment(experiment)
            self.database.set_fact("made_repertoire", True)
        copies.update_commented(self.settings())
        self.copies().write(self.ledger)

    def has_made_repertoire(self) -> bool:
        return bool(self.database.fact("made_repertoire"))

    def replace_input(self, name: str, content: bytes) -> None:
        """What had that name is kept under another."""
        files, path = self.files(), PurePath(name)
        self._keep(File(f"{path.stem}-old{path.suffix}", files[name]), files)
        self.database.put("files", [(name, content)])

    def _keep(self, file: File, files: dict[str, bytes]) -> str:
        """Store a file, unless `files` has it already, and return its name."""
        name = input_name(file, files)
        if name not in files:
            files[name] = file.content
            self.database.put("files", [(name, file.content)])
        return name

    def versions(self) -> dict[str, str]:
        """Those of evobot, its libraries and the system that last wrote the run."""
        if not (history := self.database.fact("versions")):
            raise self.database.damaged("it has lost its versions")
        return dict(history[-1])

    def add_versions(self, versions: Mapping[str, str]) -> None:
        self.database.set_fact("versions", [*(self.database.fact("versions") or ()), versions])

    def events(self) -> list[Event]:
        return [Event(*row) for row in self.database.rows("SELECT * FROM events")]

    def add_event(self, kind: str, detail: str) -> None:
        date = datetime.now(UTC).isoformat(timespec="seconds")
        evaluations = (self.summary() or {}).get("evaluations", 0)
        self.database.put("events", [Event(date, evaluations, kind, one_line(detail))])

    # Results

    def summary(self) -> Summary | None:
        """None until something is committed."""
        summary: Summary | None = self.database.fact("summary")
        if summary and self.database.is_old:
            if summary["best_fitness"] == FAILED:
                summary["best_fitness"] = None
            if "generations" in summary:
                query = "SELECT failure, count(*) FROM individuals WHERE failure NOTNULL GROUP BY 1"
                summary["failures"] = dict(self.database.rows(query))
        return summary

    def spent(self) -> dict[str, int]:
        """How much of each budget is used, by the name of its setting."""
        return self.database.fact("spent") or {}

    def champion(self) -> Champion | None:
        """None until something is committed."""
        champion = self.database.fact("champion")
        return Champion(**champion) if champion else None

    def require_champion(self) -> Champion:
        if champion := self.champion():
            return champion
        problem = "the run has committed no results yet, and so has no champion; let it run longer"
        if "study" in self.settings():
            problem = f"none of the study's runs has finished; name one of those in its {MEMBERS}/"
        raise EvobotError(problem, str(self.folder))

    def champions_run(self) -> Path:
        """The folder of the run that made the champion: this one, or one of a study's."""
        with Store(self.folder / self.require_champion().run) as own:
            return own.folder

    def set_results(self, summary: Summary, spent: Mapping[str, int], champion: Champion) -> None:
        """Every commit ends with this, and is followed by `write_champion`."""
        self.database.set_fact("summary", summary)
        self.database.set_fact("spent", spent)
        named = champion._asdict().items()
        self.database.set_fact("champion", {name: value for name, value in named if value != ""})

    def extend_summary(self, results: Summary) -> None:
        self.database.set_fact("summary", (self.summary() or {}) | results)

    def is_finished(self) -> bool:
        return bool(self.database.fact("finished"))

    def set_finished(self, finished: bool) -> None:
        self.database.set_fact("finished", finished)

    # Robots

    def has_robot(self, number: int) -> bool:
        return bool(self.database.rows("SELECT 1 FROM genomes WHERE id = ?", number))

    def robot(self, number: int) -> Any:
        return from_document(self._document(number))

    def add_robots(self, robots: Iterable[tuple[int, Any]]) -> None:
        """Add robots, given as pairs of an id and a robot."""
        self.database.put("genomes", [(n, packed_robot(robot)) for n, robot in robots])

    def _document(self, number: int) -> dict[str, Any]:
        content = self.database.value("SELECT genome FROM genomes WHERE id = ?", number)
        try:
            return dict(json.loads(zlib.decompress(content)))
        except (zlib.error, TypeError, ValueError):
            raise self.database.damaged(f"robot {number} is unreadable") from None

    # The copies beside the store

    @functools.cached_property
    def ledger(self) -> Ledger:
        """It knows the copies of what the store holds now, even in a run that has no ledger."""
        ledger = Ledger(self.folder)
        for name, content in self.copies().contents().items():
            ledger.adopt(name, content)
        if (champion := self.champion()) and self.has_robot(champion.id):
            document = self._document(champion.id)  # As any version of evobot has laid it out.
            ledger.adopt(CHAMPION, pydantic_core.to_json(document, indent=1) + b"\n")
            ledger.adopt(CHAMPION, json.dumps(document, indent=1).encode() + b"\n")
        return ledger

    def copies(self) -> Copies:
        return Copies(self.folder, self._stored_settings(), self.files())

    def write_champion(self, known: Phenotype | None = None) -> None:
        """If the caller has the robot already, that spares reading it."""
        if (champion := self.champion()) and self.has_robot(champion.id):
            robot = known or self.robot(champion.id)
            self.ledger.write(CHAMPION, robot.to_json(indent=1) + b"\n")


def packed_robot(robot: Phenotype) -> bytes:
    return zlib.compress(robot.to_json(), 1)


def versions_for(experiment: Experiment) -> dict[str, str]:
    """Today's. A study has no physics of its own, since each of its runs has one."""
    physics = None if experiment.study else world_of(experiment).physics
    return current_versions() | ({"physics": physics} if physics else {})
