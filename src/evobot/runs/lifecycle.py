"""Opening a run to write it: a new one, or one to resume. Hold the folder's lock throughout."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any, Protocol

from evobot.errors import EvobotError, quoted, warn
from evobot.experiment.data import as_data, by_key, code_of, users_code
from evobot.experiment.mapping import lacks_repertoire
from evobot.experiment.schema import Experiment
from evobot.files import CHAMPION, REPERTOIRE, STORE, File, disk_errors, path_within
from evobot.ledger import Ledger
from evobot.plugins import is_from_python
from evobot.runs import folder as folders
from evobot.runs.database import is_store
from evobot.runs.folder import EXPERIMENT, INPUTS, JOURNAL, LOCK, MAPPING, MEMBERS
from evobot.runs.progress import Listener
from evobot.runs.repertoire import repertoire_file
from evobot.runs.scoring_history import NEW_TASK, ScoringHistory
from evobot.runs.store import Store, versions_for

EXTENSIBLE = ("evolution.generations", "evolution.evaluations", "study.replicates")


class Loop(Protocol):
    def run(self, store: Store, listener: Listener) -> None:
        """Go on from the store's last commit, if any, to the end of the budget.

        Each commit ends with `Store.set_results`.
        """


def create(folder: Path, experiment: Experiment, sources: Iterable[File], overwrite: bool) -> None:
    """Begin a run, in place of any that is there if `overwrite` allows."""
    refuse_if_taken(folder, experiment, overwrite)
    if os.path.exists(folder / STORE):
        _remove(folder)
    Store.create(folder, experiment, sources)


def refuse_if_taken(folder: Path, experiment: Experiment, overwrite: bool) -> None:
    """A run may replace another when asked to, but never a file that is not a run's."""
    if os.path.isfile(folder):
        raise EvobotError("this is a file; choose another `out=`", str(folder))
    folders.refuse_links(folder)
    if not os.path.exists(folder / STORE):
        for name in (CHAMPION, EXPERIMENT, INPUTS, JOURNAL):
            if os.path.lexists(folder / name):
                problem = f"a run would replace its {name}; choose another `out=`"
                raise EvobotError(problem, str(folder))
    elif not is_store(folder / STORE):
        problem = "this is not an evobot store, so it is not replaced; choose another `out=`"
        raise EvobotError(problem, str(folder / STORE))
    elif not overwrite:
        problem = "a run is here; `resume(...)` it, choose another `out=`, or add `overwrite=True`"
        raise EvobotError(problem, str(folder))
    mapping, will_map = folder / MAPPING, lacks_repertoire(experiment) and not experiment.study
    if will_map and os.path.lexists(mapping) and mapping not in _own_members(folder):
        problem = "the run would make its repertoire here; move this, or choose another `out=`"
        raise EvobotError(problem, str(mapping))
    if experiment.study:
        path_within(folder, folders.member_name(1, experiment.seed))
        if others := set(folders.members_in(folder)).difference(_own_members(folder)):
            problem = "this run belongs to no study here, and is in the way; move it"
            raise EvobotError(f"{problem}, or choose another `out=`", str(min(others)))


def _own_members(folder: Path) -> list[Path]:
    """The runs that the one in a folder has made: a study's, or that of a repertoire."""
    members: list[Path] = []
    with contextlib.suppress(EvobotError), Store(folder) as store:
        experiment = store.draft().check()
        if (study := experiment.study) and not os.path.islink(folder / MEMBERS):
            members = [
                folder / folders.member_name(condition + 1, seed)
                for condition in range(len(study.conditions))
                for seed in study.seeds(experiment.seed)
            ]
        elif not study and (lacks_repertoire(experiment) or store.has_made_repertoire()):
            members = [folder / MAPPING]
    return [one for one in members if not os.path.islink(one) and is_store(one / STORE)]


def _remove(folder: Path) -> None:
    """Remove what a run wrote, and nothing else. The store goes last: it marks the rest as ours."""
    for member in _own_members(folder):
        with folders.sole_writer(member):
            _remove(member)
        with contextlib.suppress(OSError):
            (member / LOCK).unlink(missing_ok=True)
            member.rmdir()
    ledger = Ledger(folder)
    with contextlib.suppress(EvobotError), Store(folder) as store:  # It may be damaged.
        ledger = store.ledger
    own = CHAMPION, EXPERIMENT, REPERTOIRE
    ledger.clear(lambda name: name in own or name.startswith(f"{INPUTS}/"))
    for name in (INPUTS, MEMBERS):
        with contextlib.suppress(OSError):
            (folder / name).rmdir()
    with disk_errors(f"cannot clear {folder}"):
        (folder / JOURNAL).unlink(missing_ok=True)
        (folder / STORE).unlink()


def complete(store: Store, loop: Loop, listener: Listener) -> None:
    """Take a run to its end, having first made good any file that a crash left behind the store."""
    store.copies().write(store.ledger)
    store.write_champion()
    loop.run(store, listener)
    if repertoire := repertoire_file(store):
        store.ledger.write(REPERTOIRE, repertoire)
    store.set_finished(True)


def warn_before_resuming(store: Store, experiment: Experiment, is_changed: bool) -> None:
    """Point out what the user may expect of resuming a run, and would not get."""
    if is_changed and (study := folders.study_of(store.folder)):
        fix = "to keep its replicates alike, resume the study with the same `changes=`"
        warn(f"this changes only one run of the study in {study}; {fix}")
    files = store.files()
    known = {*files.values(), *(file.content for file in users_code(experiment).values())}
    for name, stored in ((PurePath(name).name, content) for name, content in files.items()):
        is_toml = name.endswith(".toml")
        if not os.path.isfile(name) or os.path.isfile(STORE) or (is_toml and is_changed):
            continue
        with contextlib.suppress(EvobotError):
            if (now := File.read(name).content) not in known and _is_edit_of(stored, now):
                fix = "name a larger budget, or mended code, in `changes=`"
                warn(f"{name} differs from the run's copy, which the run goes by; {fix}")


def _is_edit_of(original: bytes, content: bytes) -> bool:
    """Or else it is another file of the same name."""
    lines = set(original.splitlines())
    return 2 * len(lines.intersection(content.splitlines())) > len(lines)


def prepare_to_resume(store: Store, experiment: Experiment) -> None:
    """Check a run, bring its format up to date, and give it the experiment.

    Only the budgets, the board and users' code may differ from the run's own. A change of code, of
    the physics or of the versions that do the work, is recorded as an event.
    """
    store.check()
    old = store.draft().check()
    before, after = _flat(old), _flat(experiment)
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    new_code = code_of(experiment)
    mended = code_of(old).keys() & new_code.keys()
    for key in (key for key in changed if key not in mended):
        _check_change(key, before.get(key), after.get(key), store.spent())
    copies = store.copies()
    in_place = copies.edited_among(users_code(experiment).values())
    # While the store still vouches for them. Code that was mended where it lies stays there.
    copies._replace(files={**copies.files, **in_place}).write(store.ledger)
    with store.transaction():
        store.migrate()
        _note_versions(store, old)
        for name, content in in_place.items():
            store.replace_input(name, content)
        if changed:
            store.set_experiment(experiment)
        if changed or is_from_python(experiment.task):  # The loop sees if that scores as it did.
            store.set_finished(False)
        for key in sorted(mended.intersection(changed) - {"task"}):
            store.add_event(f"{key} changed", getattr(new_code[key], "name", str(new_code[key])))
        if "task" in changed:
            tasks = (settings.get("task") for settings in (copies.settings, store.settings()))
            store.add_event(NEW_TASK, "from {} to {}".format(*tasks))
    if store.settings() != copies.settings:
        copies.update_commented(store.settings())
        store.copies().write(store.ledger)


def _check_change(key: str, old: Any, new: Any, spent: dict[str, int]) -> None:
    if key == "task" or (key.startswith("board.") and None not in (old, new)):
        return  # A task may be mended, and any board with the same firmware will do.
    place = f"`changes=` {key}"
    if key not in EXTENSIBLE:
        only = f"only {', '.join(EXTENSIBLE)} and mended code can"
        raise EvobotError(
            f"a run that has begun cannot change this; {only}. Start a new run", place
        )
    if key == "study.replicates" and None in (old, new):
        problem = "a single run cannot become a study, nor the reverse; start a new one"
        raise EvobotError(problem, place)
    reached = old if key == "study.replicates" else spent.get(key.partition(".")[2], 0)
    if new is not None and new < reached:
        problem = f"{quoted(new)} is below the {reached} that the run has; use at least that"
        raise EvobotError(problem, place)


def _flat(experiment: Experiment) -> dict[str, Any]:
    data = as_data(experiment, lambda file: str(hash(file.content)))
    if experiment.study:
        data["study"]["replicates"] = experiment.study.replicates  # Even if it was not written.
    return by_key(data)


def _note_versions(store: Store, experiment: Experiment) -> None:
    then, now, scoring = store.versions(), versions_for(experiment), ScoringHistory(store)
    physics = scoring.physics_change()
    if physics and store.summary():
        warn(f"the physics has changed, {physics}; the survivors are scored afresh before going on")
        scoring.note_physics_change(physics)
        store.set_finished(False)
    others = (name for name in now if name != "physics" and then.get(name) != now[name])
    if changes := ", ".join(f"{name} was {then.get(name)} and is {now[name]}" for name in others):
        warn(f"{changes}; the result may differ from that of an unbroken run")
        store.add_event("versions changed", changes)
    if physics or changes:
        store.add_versions(now)
