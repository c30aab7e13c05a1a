"""The panels for the world, for evolution and for saving."""

import functools
import typing
from collections.abc import Callable

import numpy as np
import viser
from viser import Icon, uplot

from evobot.analysis.style import PALETTE
from evobot.editor.design import SceneryKind
from evobot.editor.events import Events
from evobot.editor.evolution import BackgroundRun
from evobot.editor.form import Form, paragraphs
from evobot.editor.workspace import Workspace
from evobot.experiment.schema import style_of
from evobot.files import File
from evobot.robot.hardware import HARDWARE_LIMITS
from evobot.settings import Key
from evobot.tasks.registry import built_in_tasks
from evobot.viewer.widgets import set_value
from evobot.worlds.modular.terrain import Terrain

_ADDERS: dict[SceneryKind, tuple[str, str]] = {
    "obstacles": ("Add an obstacle", Icon.BOX),
    "lights": ("Add a light", Icon.BULB),
    "starts": ("Add a start", Icon.FLAG),
}


def _setter(workspace: Workspace, *key: str) -> Callable[[object], None]:
    return lambda value: workspace.change_settings({key: value})


class WorldPanel:
    def __init__(
        self, form: Form, workspace: Workspace, add: Callable[[SceneryKind], None]
    ) -> None:
        self._form, self._workspace, self._add = form, workspace, add

    def show(self) -> None:
        numbers = self._workspace.design.terrain_numbers
        self._form.show((self._terrains(), numbers, self._tasks()), self._build)

    def _terrains(self) -> tuple[str, ...]:
        """A height map needs a picture, which the page has no way to name."""
        kinds = typing.get_args(Terrain.model_fields["kind"].annotation)
        present = self._workspace.design.world.terrain.kind
        return tuple(kind for kind in kinds if kind != "height-map" or kind == present)

    def _terrain_number(self, name: str) -> object:
        return getattr(self._workspace.design.world.terrain, name)

    def _task(self) -> str:
        task = self._workspace.design.experiment.task
        return task.name if isinstance(task, File) else task

    def _built_in(self) -> list[str]:
        design = self._workspace.design
        return [*built_in_tasks(design.world.kind, style_of(design.experiment))]

    def _tasks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self._built_in(), self._task()]))

    def _choose_task(self, name: str) -> None:
        if name in self._built_in():  # Any other would be a file's name, from the page.
            self._workspace.change_settings({("task",): name})

    def _build(self) -> None:
        form, workspace = self._form, self._workspace
        for scenery, (label, icon) in _ADDERS.items():
            form.button(label, functools.partial(self._add, scenery), icon=icon, color="gray")
        form.choice(
            "Terrain",
            self._terrains(),
            lambda: workspace.design.world.terrain.kind,
            lambda kind: workspace.session.edit(workspace.design.with_terrain(kind)),
        )
        for name in workspace.design.terrain_numbers:
            get = functools.partial(self._terrain_number, name)
            step = 1 if isinstance(get(), int) else 0.001
            label = name.replace("_", " ").capitalize()
            form.number(label, step, get, _setter(workspace, "world", "terrain", name))
        form.choice("Task", self._tasks(), self._task, self._choose_task, "What earns fitness.")
        form.number(
            "Duration (s)",
            1.0,
            lambda: workspace.design.world.duration,
            _setter(workspace, "world", "duration"),
            "How long a trial lasts.",
        )
        form.choice(
            "Board",
            [*HARDWARE_LIMITS],
            lambda: workspace.design.hardware,
            _setter(workspace, "robot", "hardware"),
            "Whose limits on motors and sensors the robot must keep to.",
        )


class EvolvePanel:
    def __init__(
        self, gui: viser.GuiApi, events: Events, workspace: Workspace, adopt: Callable[[], None]
    ) -> None:
        self._workspace = workspace
        self._form = Form(gui, events)
        self._state = gui.add_html("")
        self._bar = gui.add_progress_bar(0, visible=False)
        self._plot = gui.add_uplot(
            (np.zeros(1), np.zeros(1)),
            (uplot.Series(label="evaluations"), uplot.Series(stroke=PALETTE[0], width=2)),
            scales={"x": uplot.Scale(time=False)},
            axes=(
                uplot.Axis(label="Evaluations", labelSize=20, size=32),
                uplot.Axis(label="Best fitness", labelSize=18, size=40),
            ),
            legend=uplot.Legend(show=False),
            height=190,
            padding=(12, 12, 0, 0),
            visible=False,
        )
        self._adopt = gui.add_button("Use the champion", icon=Icon.TROPHY, visible=False)
        self._adopt.on_click(events.calling(adopt))

    def show(self, run: BackgroundRun | None, may_adopt: bool) -> None:
        self._form.show(self._budget(), self._build)
        self._adopt.visible = may_adopt
        curve = list(run.curve) if run else []
        self._state.content = paragraphs(*_describe(run, curve))
        self._bar.visible = bool(run and run.is_running)
        set_value(self._bar, round(100 * run.progress.fraction) if run and run.progress else 0)
        self._plot.visible = len(curve) > 1
        if len(curve) > 1 and len(curve) != len(self._plot.data[0]):
            self._plot.data = tuple(np.array(curve, float).T.copy())

    def _budget(self) -> str | None:
        """The name of the setting that says how long the run is."""
        evolution = self._workspace.design.experiment.evolution
        budgets = ("generations", "evaluations")
        return next((name for name in budgets if getattr(evolution, name, None)), None)

    def _build(self) -> None:
        form, workspace = self._form, self._workspace
        if budget := self._budget():
            key: Key = "evolution", budget
            form.number(
                budget.capitalize(),
                1,
                lambda: getattr(workspace.design.experiment.evolution, budget),
                lambda count: workspace.change_settings({key: int(count)}),
                "How long to evolve.",
            )
        form.checkbox(
            "Keep brain",
            lambda: workspace.design.experiment.robot.keep_brain is not False,
            _setter(workspace, "robot", "keep_brain"),
            "Start from the robot's own rhythms and weights, rather than from random ones.",
        )


def _describe(run: BackgroundRun | None, curve: list[tuple[int, float]]) -> list[str]:
    if run is None:
        return ["Evolve searches for a better brain, and shows its progress here."]
    if not (run.progress and curve):
        return ["Starting…" if run.is_running else "The run ended before it had a champion."]
    evaluations, fitness = curve[-1]
    where = f"The run is in {run.progress.run}"
    best = f"{fitness:.4g} {run.unit or ''}".strip()
    return [f"Best fitness {best} after {evaluations:,} evaluations", where]


class FilesPanel:
    def __init__(self, gui: viser.GuiApi, workspace: Workspace) -> None:
        self._session = session = workspace.session
        self._robot = gui.add_text("Robot", session.robot_file.path.name)
        self._experiment = gui.add_text("Experiment", session.experiment_file.path.name)
        folders = (f.path.absolute().parent for f in (session.robot_file, session.experiment_file))
        gui.add_html(
            paragraphs(
                f"Save writes these two files in {' and '.join(map(str, dict.fromkeys(folders)))}",
                "If you change one in a text editor, it is read again at once.",
            )
        )

    def save(self) -> None:
        self._session.save(self._robot.value, self._experiment.value)
