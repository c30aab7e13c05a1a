"""The editor's page, and the one loop in which all that the user does is carried out."""

import contextlib
import math
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import viser
from viser import Icon

from evobot.analysis.report.page import counted
from evobot.api.evaluation import simulate
from evobot.api.replays import trial_replay_of
from evobot.drawing.replay import Replay
from evobot.editor.design import Design, SceneryKind
from evobot.editor.events import Events
from evobot.editor.evolution import BackgroundRun
from evobot.editor.form import Form, paragraphs
from evobot.editor.inspector import Inspector
from evobot.editor.panels import EvolvePanel, FilesPanel, WorldPanel
from evobot.editor.session import Session
from evobot.editor.workbench import Workbench, view_of
from evobot.editor.workspace import Selected, Workspace
from evobot.errors import EvobotError, EvobotWarning
from evobot.executors.servers.addresses import ServerAddress
from evobot.robot.robot import Robot
from evobot.viewer.controls import PlayerOptions
from evobot.viewer.player import Player
from evobot.viewer.playlist import LatestReplay
from evobot.viewer.server import listening
from evobot.viewer.stage import aim

_TICK = 1 / 50
_SECONDS_BETWEEN_POLLS = 0.4
_PANEL_PIXELS = 310
_ROOM_TO_GROW = 1.1
_GOOD, _DOUBTFUL, _BAD = "#2b8a3e", "#e67700", "#e03131"


@contextlib.contextmanager
def editing(
    robot: str | None, world: str | None, trust: bool, address: ServerAddress
) -> Iterator["Editor"]:
    """Open a session and serve its page. Warnings go to that page while the block lasts."""
    notes: list[str] = []
    with warnings.catch_warnings():
        warnings.simplefilter("always", EvobotWarning)
        warnings.showwarning = lambda message, *_: notes.append(str(message))
        session = Session(robot, world, trust)
        with listening(address) as server:
            editor = Editor(server, session, notes)
            try:
                yield editor
            finally:
                editor.close()


class Editor:
    """Every browser that connects sees the same design and the same controls."""

    def __init__(self, server: viser.ViserServer, session: Session, notes: list[str]) -> None:
        self.session, self.port = session, server.get_port()
        self._server, self._warnings = server, notes
        self._workspace, self._events = Workspace(session), Events()
        self._outcome = "Your unsaved edits are back." if session.is_restored else "", _GOOD
        self._file_problem = ""
        self._radius_in_view = 0.0
        self._run: BackgroundRun | None = None
        self._evolved_from: Robot | None = None
        self._champion: Robot | None = None
        self._playing = LatestReplay()
        self._bench = Workbench(server.scene, self._events, self._select, self._workspace.move)
        self._build_left_panel(server.gui)
        self._build_right_panel(server.gui)
        self._bind_keys(server.gui)
        self._look(whole_world=False)
        self._show()
        threading.Thread(target=_warm_up, daemon=True).start()

    def run(self) -> None:
        """Until it is interrupted."""
        before, polled = time.monotonic(), -math.inf
        while True:
            time.sleep(max(before + _TICK - time.monotonic(), 0.001))
            now = time.monotonic()
            for action in self._events.take():
                self._carry_out(action)
                self._show()
            if now - polled > _SECONDS_BETWEEN_POLLS:
                polled = now
                self._reload()
                self._follow_run()
                self._show()
            self._player.tick(now - before)
            before = now

    def close(self) -> None:
        """Stop any run at its next step, which leaves it fit to resume."""
        if self._run:
            self._run.stop()
            self._run.wait()

    def _build_left_panel(self, gui: viser.GuiApi) -> None:
        panel = gui.add_panel()
        with panel.add_tab("Design"):
            undo, redo = self.session.undo, self.session.redo
            self._undo = self._button("Undo", undo, Icon.ARROW_BACK_UP, color="gray")
            self._redo = self._button("Redo", redo, Icon.ARROW_FORWARD_UP, color="gray")
            gui.add_divider()
            with gui.add_folder(None) as self._building:
                self._inspector = Inspector(Form(gui, self._events), self._workspace)
            with gui.add_folder(None, visible=False) as self._watching:
                self._button("Back to editing", self._stop_playing, Icon.PENCIL)
                self._player = Player(self._server, self._playing, PlayerOptions(may_quit=False))
        panel.dock_left()
        panel.set_width(_PANEL_PIXELS)

    def _build_right_panel(self, gui: viser.GuiApi) -> None:
        gui.main_panel.set_width(_PANEL_PIXELS)
        self._button("Try", self._try, Icon.PLAYER_PLAY, hint="Play one trial.")
        self._start = self._button("Evolve", self._evolve, Icon.DNA_2)
        self._stop = self._button("Stop", self._stop_run, Icon.PLAYER_STOP, color="red")
        self._button("Save", self._save, Icon.DEVICE_FLOPPY)
        self._status = gui.add_html("")
        with gui.add_folder("Evolution"):
            self._evolve_panel = EvolvePanel(gui, self._events, self._workspace, self._adopt)
        with gui.add_folder("World"):
            self._world_panel = WorldPanel(Form(gui, self._events), self._workspace, self._add)
        with gui.add_folder("Files"):
            self._files_panel = FilesPanel(gui, self._workspace)

    def _button(
        self, label: str, action: Callable[[], None], icon: Any, **options: Any
    ) -> viser.GuiButtonHandle:
        button = self._server.gui.add_button(label, icon=icon, **options)
        button.on_click(self._events.calling(action))
        return button

    def _bind_keys(self, gui: viser.GuiApi) -> None:
        keys: list[tuple[str, Any, Any, Callable[[], None]]] = [
            ("Undo", "Z", "cmd/ctrl", self.session.undo),
            ("Redo", "Z", "cmd/ctrl+shift", self.session.redo),
            ("Save", "S", "cmd/ctrl", self._save),
            ("Delete what is selected", "delete", None, self._delete),
            ("Select nothing", "escape", None, lambda: self._workspace.select(None)),
        ]
        for label, key, modifier, action in keys:
            command = gui.add_command(label, hotkey=key, modifier=modifier)
            command.on_trigger(self._events.calling(action))

    def _carry_out(self, action: Callable[[], None]) -> None:
        """What is said of one action stays until the next."""
        before, self._outcome = self.session.design, ("", _GOOD)
        self._warnings.clear()
        try:
            action()
        except EvobotError as error:
            self._outcome = _sentence(error), _BAD
        self._follow_change(before)

    def _follow_change(self, before: Design) -> None:
        """Leave a replay that is out of date, and step back from a robot that outgrows the view."""
        now = self.session.design
        if (now.robot, now.world) != (before.robot, before.world):
            self._stop_playing()
            if view_of(now, whole_world=False).radius > _ROOM_TO_GROW * self._radius_in_view:
                self._look(whole_world=False, keep_direction=True)

    def _reload(self) -> None:
        before = self.session.design
        try:
            if paths := self.session.reload():
                names = " and ".join(path.name for path in paths)
                self._outcome = f"Read {names} again. Undo goes back to what you had.", _GOOD
            self._file_problem = ""
        except EvobotError as error:
            self._file_problem = str(error)
        self._follow_change(before)

    def _select(self, selection: Selected) -> None:
        if not self._playing:
            self._workspace.select(selection)

    def _delete(self) -> None:
        if not self._playing:
            self._workspace.delete()

    def _add(self, scenery: SceneryKind) -> None:
        self._stop_playing()
        self._workspace.add(scenery)
        self._look(whole_world=True)

    def _save(self) -> None:
        self._files_panel.save()
        self._outcome = "Saved {} and {}.".format(*self.session.arguments), _GOOD

    def _try(self) -> None:
        robot, experiment = self._workspace.robot, self.session.design.to_try()
        self._player.clear()
        self._play(lambda: trial_replay_of(robot, experiment, "Your robot"))

    def _evolve(self) -> None:
        if not (self._run and self._run.is_running):
            name = self.session.experiment_file.path.stem
            self._run = BackgroundRun(self.session.design.to_evolve(), name)
            self._evolved_from, self._champion = self._workspace.robot, None

    def _stop_run(self) -> None:
        if self._run:
            self._run.stop()

    def _follow_run(self) -> None:
        """Play each new champion, unless the user has left; and take on the last, if it fits."""
        if not (run := self._run) or self._evolved_from is None:
            return
        is_over, champion = not run.is_running, run.champion
        if champion and champion != self._champion:
            if self._playing or not self._champion:
                self._play(lambda: trial_replay_of(champion, run.experiment, "The champion"))
            self._champion = champion
        if not is_over:
            return
        if run.error:
            self._outcome = _sentence(run.error), _BAD
        elif self._workspace.robot == self._evolved_from:
            self._adopt()
        self._evolved_from = None

    def _adopt(self) -> None:
        if self._champion:
            self._workspace.change_robot(self._champion)
            self._outcome = "The champion is now your robot. Save keeps it; Undo goes back.", _GOOD

    def _play(self, replay: Callable[[], Replay]) -> None:
        """The player goes on to it when the one that it is playing ends."""
        if not self._playing:
            self._player.clear()
        self._playing.put(lambda: self._in_place_of_the_bench(replay()))

    def _in_place_of_the_bench(self, replay: Replay) -> Replay:
        self._bench.set_visible(False)
        return replay

    def _stop_playing(self) -> None:
        if self._playing:
            self._playing.clear()
            self._player.clear()
            self._bench.set_visible(True)
            self._look(whole_world=False)

    def _look(self, whole_world: bool, keep_direction: bool = False) -> None:
        """With `keep_direction`, each user goes on looking from the side that they have chosen."""
        view = view_of(self.session.design, whole_world)
        self._radius_in_view = view.radius
        aim(self._server.initial_camera, view, view.targets[0])
        for client in self._server.get_clients().values():
            offset = client.camera.position - client.camera.look_at
            direction = offset / math.hypot(*offset) if keep_direction else view.direction
            aim(client.camera, view._replace(direction=direction), view.targets[0])

    def _show(self) -> None:
        """Viser sends only what has changed."""
        workspace, is_running = self._workspace, bool(self._run and self._run.is_running)
        with self._server.atomic():
            self._bench.show(workspace.design, workspace.selection)
            self._building.visible, self._watching.visible = not self._playing, bool(self._playing)
            self._start.visible, self._stop.visible = not is_running, is_running
            self._undo.disabled = not self.session.can_undo
            self._redo.disabled = not self.session.can_redo
            self._inspector.show()
            self._world_panel.show()
            self._evolve_panel.show(self._run, self._champion not in (None, workspace.robot))
            self._status.content = self._report()

    def _report(self) -> str:
        session, measures = self.session, self._workspace.robot.measures
        counts = [counted(int(measures[f"{thing}s"]), thing) for thing in ("part", "motor")]
        state = "not saved" if session.has_unsaved_edits else "no unsaved edits"
        outcome, colour = self._outcome
        problem = [self._file_problem, "The last good design stays."] * bool(self._file_problem)
        return (
            paragraphs(", ".join([*counts, f"{1000 * measures['mass']:.0f} g", state]))
            + paragraphs(*filter(None, [outcome]), colour=colour)
            + paragraphs(*problem, colour=_BAD)
            + paragraphs(*list(session.design.faults)[:4], colour=_BAD)
            + paragraphs(*list(dict.fromkeys(self._warnings))[:4], colour=_DOUBTFUL)
        )


def _warm_up() -> None:
    """Load or compile the simulator while the user builds, so that the first trial is quick."""
    simulate(Robot.core(), changes={"world.duration": 0.04})


def _sentence(error: EvobotError) -> str:
    text = str(error)
    return text if error.place else text[0].upper() + text[1:]
