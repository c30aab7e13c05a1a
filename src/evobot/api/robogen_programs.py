"""What RoboGen's evolver and viewer do, in terms of our runs and trials."""

import contextlib
import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.api.evaluation import score_in
from evobot.api.runs import start
from evobot.errors import EvobotError, located
from evobot.executors.cores import cores
from evobot.executors.executor import Executor
from evobot.executors.servers.addresses import parse_address
from evobot.executors.servers.client import ServerExecutor
from evobot.experiment.draft import Draft
from evobot.experiment.robot_files import read_robot
from evobot.experiment.schema import Experiment
from evobot.files import CHAMPION, STORE, File, disk_errors
from evobot.hardware.arduino import HEADER, neural_network_header
from evobot.ledger import Ledger
from evobot.robogen import evolver_conf
from evobot.robogen.configuration import read_entries
from evobot.robogen.outputs.folder import begin_outputs, output_folder
from evobot.robogen.outputs.generations import GenerationLog
from evobot.robogen.outputs.trial_logs import write_trial
from evobot.robot.hardware import check_hardware
from evobot.robot.robot import Robot
from evobot.runs.folder import EXPERIMENT, INPUTS
from evobot.runs.offline_history import OfflineHistory
from evobot.runs.progress import Listener, Progress
from evobot.runs.store import Store
from evobot.score import Score
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.simulation import episode_of
from evobot.worlds.modular.world import as_modular

if TYPE_CHECKING:
    from evobot.drawing.replay import Replay
    from evobot.drawing.video import Tracker

_PICTURE_SIZE = 800, 600
_PICTURE_NAMES = re.compile(r"[0-9]{4,}\.jpg")


def run_evolver(
    seed: int,
    out: Path,
    conf: Path,
    *,
    overwrite: bool,
    save_all: bool,
    report: Callable[[str], None],
    progress: Listener,
) -> None:
    """Make an ordinary run, with RoboGen's files beside ours. `report` takes its printed lines."""
    file = File.read(conf)
    draft = Draft.from_robogen(file).changed({"seed": seed})
    experiment = draft.check()
    if not isinstance(experiment.evolution, OfflineEvolution):
        raise EvobotError("this configures a simulator; name an evolver's configuration", file.name)
    inputs = _configuration_files(draft)
    if experiment.evolution.mode == "brain" and experiment.robot.file:
        inputs.append(experiment.robot.file)
    executor = _executor(file)
    folder = output_folder(out, overwrite)
    log: GenerationLog | None = None

    def listen(now: Progress) -> None:
        nonlocal log
        progress(now)
        # Only now is it certain that the run starts.
        log = log or GenerationLog(folder, inputs, (STORE, CHAMPION, EXPERIMENT, INPUTS), save_all)
        if now.commits > log.generations:
            _catch_up(log, folder, report)

    try:
        start(draft, folder, overwrite, None, executor, listen)
    finally:
        if log:  # A run that stops may have committed since it last spoke.
            _catch_up(log, folder, report)
        if not overwrite:
            with contextlib.suppress(OSError):
                folder.rmdir()  # If the run never began, the next one gets this name.


def _catch_up(log: GenerationLog, folder: Path, report: Callable[[str], None]) -> None:
    with Store(folder) as store:
        history = OfflineHistory(store)
        for generation in range(log.generations + 1, history.standing().generation + 1):
            for line in log.add([(one.robot, one.score) for one in history.survivors(generation)]):
                report(line)


def _configuration_files(draft: Draft) -> list[File]:
    """The configurations, their tables, and any script."""
    script = draft.data["task"]
    return [*draft.sources, *([script] if isinstance(script, File) else [])]


def _executor(conf: File) -> AbstractContextManager[Executor]:
    """The servers that the configuration names, or else this machine's cores."""
    addresses = []
    for entry in read_entries(conf, evolver_conf.KEYS).get("socket", []):
        with located(entry.place):
            addresses.append(parse_address(entry.text))
    return contextlib.nullcontext(ServerExecutor(addresses)) if addresses else cores(None)


@dataclass(frozen=True)
class ViewedTrial:
    """One scored trial, with all that is needed to show it again.

    Attributes:
        robot: Who was tried.
        world: With only the start that was chosen.
        seed: Of the noise.
        score: The outcome.
        inputs: The files that it was all read from, the robot's last.
    """

    robot: Robot
    world: ModularSettings
    seed: int
    score: Score
    inputs: tuple[File, ...]

    def write_logs(self, out: Path, overwrite: bool, webgl: bool) -> Path:
        """Return the folder that was used."""
        matlab = [File.read(path) for path in sorted(Path().glob("*.m")) if os.path.isfile(path)]
        folder = output_folder(out, overwrite)
        episode = episode_of(self.robot, self.world, seed=self.seed)
        write_trial(folder, episode, self.score.trials[0], [*self.inputs, *matlab], webgl)
        header = neural_network_header(self.robot, Experiment(world=self.world))
        Ledger(folder).write(HEADER, header)
        return folder

    def replay(self, stride: int | None = None) -> "Replay":
        """With a `stride`, it has a frame at every so many steps."""
        from evobot.drawing.filming import outcome
        from evobot.drawing.replay_modular import filmed_trial

        caption = (Path(self.inputs[-1].name).name, *outcome(self.score, 1))
        episode = episode_of(self.robot, self.world, seed=self.seed)
        return filmed_trial(episode, self.score.trials[0], caption, stride)

    def write_pictures(
        self, stride: int, folder: Path, overwrite: bool, shapes: bool, track: "Tracker"
    ) -> None:
        """Draw every so many steps, under the names and at the size of RoboGen's `--record`."""
        from evobot.drawing import video

        output_folder(folder, overwrite=True)
        with disk_errors(f"cannot read {folder}"):
            is_taken = any(_PICTURE_NAMES.fullmatch(path.name) for path in folder.iterdir())
        if is_taken and not overwrite:
            problem = "pictures are here already; choose another folder, or add `overwrite=True`"
            raise EvobotError(problem, str(folder))
        replay, ledger = self.replay(stride), begin_outputs(folder, _PICTURE_NAMES)
        for frame in track(range(len(replay.times))):
            picture = video.picture(replay, frame, _PICTURE_SIZE, shapes)
            ledger.write(f"{frame:04}.jpg", video.jpeg(picture))


def view_trial(robot_path: Path, conf: Path, start_number: int, seed: int | None) -> ViewedTrial:
    """Try a robot from one of a configuration's starts, which are numbered from 1."""
    draft = Draft.from_robogen(File.read(conf))
    experiment = _from_one_start(draft, start_number, seed)
    file = File.read(robot_path)
    with located(file.name):
        robot = as_modular(read_robot(file, planar=None, refuse_overlap=True))
        check_hardware(robot, "robogen")
    inputs = (*_configuration_files(draft), file)
    score = score_in(experiment, robot)
    return ViewedTrial(robot, _world_of(experiment), experiment.seed, score, inputs)


def _world_of(experiment: Experiment) -> ModularSettings:
    assert isinstance(experiment.world, ModularSettings)  # RoboGen's files describe no other kind.
    return experiment.world


def _from_one_start(draft: Draft, number: int, seed: int | None) -> Experiment:
    starts = _world_of(draft.check()).starts
    if not 1 <= number <= len(starts):
        raise EvobotError(f"there is no start {number}; use 1 to {len(starts)}", "START")
    draft = draft.changed({"world.starts": [starts[number - 1].model_dump()]})
    return (draft if seed is None else draft.changed({"seed": seed}, lambda _: "`seed=`")).check()
