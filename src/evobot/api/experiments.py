"""Finding an experiment, and the robot to try in it, in whichever form they were given."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from evobot.api.robots import RobotLike, check_robot_like, load_robot
from evobot.arguments import check_flags, check_type
from evobot.errors import EvobotError, quoted, suggestion, warn
from evobot.examples import examples
from evobot.experiment.data import as_data
from evobot.experiment.draft import Draft
from evobot.experiment.robot_files import AnyRobot, holds_controller, read_robot, warn_of_overlap
from evobot.experiment.schema import Experiment
from evobot.files import STORE, File
from evobot.plugins import FROM_PYTHON, PythonObject
from evobot.runs.folder import EXPERIMENT, INPUTS
from evobot.runs.scoring_history import ScoringHistory
from evobot.runs.store import Store
from evobot.tasks.registry import PythonTask, name_of
from evobot.trust import remember
from evobot.worlds.registry import home_of

ExperimentLike = str | os.PathLike[str] | Mapping[str, Any] | Experiment
"""A TOML file, a RoboGen configuration, a folder with either a run or an `experiment.toml`,
an example's name, the same tables as a dictionary, or an `Experiment`."""

Changes = Mapping[str, Any]
"""Values by dotted key, such as `{"evolution.mu": 10}`; None removes a setting."""


def load_experiment(source: ExperimentLike, changes: Changes | None = None) -> Experiment:
    """Read and check an experiment, with every file that it names.

    Args:
        source: A TOML file, a RoboGen configuration, a run's folder, an example's name, the tables
            of a TOML file as a dictionary, or an `Experiment`.
        changes: Settings to change, by dotted key, such as `{"evolution.mu": 10}`.

    Raises:
        EvobotError: For the first mistake, with its file and line.
    """
    return draft_of(source, changes).check()


def draft_of(
    source: ExperimentLike,
    changes: Changes | None = None,
    seed: int | None = None,
    task: PythonTask | None = None,
    trust: bool = False,
) -> Draft:
    check_type("changes", changes, Mapping | None, "a dictionary of settings")
    check_flags(trust=trust)
    changes = dict(changes or {})
    if task is not None:
        changes["task"] = f"{FROM_PYTHON}{name_of(task)}"
    draft = _find_draft(source, changes, trust)
    draft.warn_of_dropped(changes)
    draft = draft.changed(changes)
    if trust or changes.keys() & {"board", "board.port"}:
        draft = replace(draft, trusts_port=True)
    return draft if seed is None else draft.changed({"seed": seed}, lambda _: "`seed=`")


def robot_and_experiment(
    robot: RobotLike,
    world: ExperimentLike | None = None,
    changes: Changes | None = None,
    seed: int | None = None,
    task: PythonTask | None = None,
    trust: bool = False,
) -> tuple[AnyRobot, Experiment]:
    """Without a world, a run's champion gets its own, with the seed that it was scored under.

    An experiment's file that is given alone stands for the robot that it names, in its own world.
    """
    check_robot_like(robot)
    check_type("changes", changes, Mapping | None, "a dictionary of settings")
    if world is None and isinstance(robot, str | os.PathLike) and os.path.isdir(robot):
        with Store(Path(robot)) as store:
            champion, world = store.require_champion(), store.champions_run()
        warn_of_old_physics(world)
        changes = {"seed": champion.seed, **(changes or {})}
    elif world is None and isinstance(robot, str | os.PathLike) and Path(robot).suffix == ".toml":
        experiment = draft_of(robot, changes, seed, task, trust).check()
        if experiment.robot.file:
            return read_robot(experiment.robot.file, experiment.robot.planar), experiment
    source = default_world(robot) if world is None else world
    experiment = draft_of(source, changes, seed, task, trust).check()
    if isinstance(robot, str | os.PathLike):
        robot = load_robot(robot, planar=experiment.robot.planar)
    else:
        warn_of_overlap(robot, "robot")
    return robot, experiment


def warn_of_old_physics(run: Path) -> None:
    with Store(run) as store:
        if change := ScoringHistory(store).physics_change():
            problem = f"the physics has changed since this run, {change}"
            warn(f"{problem}; its robots will score otherwise")


def default_world(robot: RobotLike) -> ExperimentLike:
    if isinstance(robot, AnyRobot):
        return {"world": home_of(robot)}
    is_controller = os.path.isfile(robot) and holds_controller(File.read(robot))
    return default_world(load_robot(robot)) if is_controller else {}


def _find_draft(source: ExperimentLike, changes: Changes, trust: bool) -> Draft:
    if isinstance(source, Experiment):
        return _reopened(source)
    if isinstance(source, Mapping):
        return Draft("experiment", dict(source))
    if not isinstance(source, str | os.PathLike):
        forms = "a file, an example's name, a dictionary of settings or an Experiment"
        raise TypeError(f"expected {forms}, not {quoted(source)}")
    path = Path(source)
    if str(source) in examples():
        if not any(map(os.path.isfile, (path, path / STORE, path / EXPERIMENT))):
            return _example(str(source), changes)
        if isinstance(source, str):
            warn(f"using ./{source}, not the example of that name; write ./{source} to say so")
    if os.path.isfile(path / STORE):
        return _stored(path, changes, trust)
    if os.path.isfile(path / EXPERIMENT):
        path /= EXPERIMENT
    elif not os.path.exists(path) and str(source).replace("-", "_").isidentifier():
        own = f"{source}.toml"
        hint = suggestion(str(source), [own] if os.path.isfile(own) else examples())
        raise EvobotError(f"there is no file or example {quoted(str(source))}; {hint}")
    file = File.read(path)
    draft = Draft.from_toml(file) if file.suffix == ".toml" else Draft.from_robogen(file)
    return draft.received() if is_in_a_run(path) and not trust else draft


def is_in_a_run(path: Path) -> bool:
    folder = Path(os.path.realpath(path.parent))
    return os.path.isfile((folder.parent if folder.name == INPUTS else folder) / STORE)


def _example(name: str, changes: Changes) -> Draft:
    """An example that sets its own robot's brain aside says nothing of another robot's."""
    draft = Draft.from_toml(File.read(examples()[name] / EXPERIMENT))
    if "robot.file" in changes and draft.data.get("robot", {}).get("keep_brain") is False:
        del draft.data["robot"]["keep_brain"]
    return draft


def _stored(folder: Path, changes: Changes, trust: bool) -> Draft:
    given = [Path(value).absolute() for value in changes.values() if isinstance(value, str | Path)]
    with Store(folder) as store:
        for edited in (path for path in store.copies().edited() if path.absolute() not in given):
            warn(f"{edited} was edited, but a run goes by its store; use `changes=` instead")
        for name, content in store.files().items() if trust else ():
            if File(name, content).suffix == ".py":
                remember(content)
        return store.draft()


def _reopened(experiment: Experiment) -> Draft:
    files: dict[str, File] = {}
    data = as_data(experiment, lambda file: files.setdefault(file.name, file).name)
    for key, value in experiment.evolution or ():
        if isinstance(value, PythonObject):  # As data, it would be only a name.
            data["evolution"][key] = value
    if experiment.study and experiment.study.grid:
        data["study"]["grid"] = experiment.study.grid  # It may hold such objects too.
    trusts_port = not experiment.board or experiment.board.is_trusted
    return Draft(
        "experiment", data, find_file=files.__getitem__, trusts_port=trusts_port, may_end_early=True
    )
