"""The viewer's panel: its widgets, and what the user has done with them."""

import asyncio
import math
import queue
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import viser

from evobot.drawing.replay import Replay
from evobot.viewer.charts import ProgressChart, Traces
from evobot.viewer.playlist import ProgressCurve, Selection
from evobot.viewer.stage import Display
from evobot.viewer.widgets import TEXT_STYLE, caption_html, set_value

_SPEEDS = 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0
_CHAMPION = "The champion"


class PlayerOptions(NamedTuple):
    """How the viewer starts and ends.

    Attributes:
        selection: What it shows first; by default, its playlist's highlight.
        paused: Whether it waits to be played.
        speed: A multiple of real time.
        debug: Whether it shows collision shapes and sensors' rays.
        may_quit: Whether a key in the browser ends it.
        connect_timeout: The seconds to wait for a first browser.
        idle_timeout: The seconds to wait for another, after the last has left.
    """

    selection: Selection = Selection()
    paused: bool = False
    speed: float = 1.0
    debug: bool = False
    may_quit: bool = True
    connect_timeout: float = math.inf
    idle_timeout: float = math.inf


class Action(Enum):
    PLAY_OR_PAUSE = auto()
    SEEK = auto()
    CHOOSE_RUN = auto()
    CHOOSE_NUMBER = auto()
    CHOOSE_INDIVIDUAL = auto()
    TOGGLE_SHAPES = auto()
    TOGGLE_MODELS = auto()
    QUIT = auto()


_KEYS: dict[Any, tuple[str, Action]] = {
    "P": ("Play or pause", Action.PLAY_OR_PAUSE),
    "G": ("Show or hide collision shapes", Action.TOGGLE_SHAPES),
    "M": ("Show or hide models", Action.TOGGLE_MODELS),
    "Q": ("Quit", Action.QUIT),
}


class Controls:
    """Viser calls back on threads of its own, so actions are queued for the player's."""

    def __init__(self, gui: viser.GuiApi, options: PlayerOptions) -> None:
        self._actions: queue.SimpleQueue[tuple[Action, Any]] = queue.SimpleQueue()
        self._caption = gui.add_html("")
        self._run = gui.add_dropdown("Run", [""], visible=False)
        self._progress = ProgressChart(gui)
        self._number = gui.add_slider("", 1, 1, 1, 1, visible=False)
        hint = "Any member of this generation's front, or of the archive."
        self._individual = gui.add_dropdown("Robot", [_CHAMPION], hint=hint, visible=False)
        self._offered: tuple[str | None, int] = None, 0
        self._individuals: dict[str, int | None] = {}
        hint = "Go on to the latest, whenever a replay ends."
        self.keep_up = gui.add_checkbox("Keep up", True, hint=hint, visible=False)
        self._play = gui.add_button("Pause")
        self.time = gui.add_slider("Time (s)", 0.0, 1.0, 0.01, 0.0)
        self._speeds = {f"{speed:g}×": speed for speed in sorted({*_SPEEDS, options.speed})}
        speed = f"{options.speed:g}×"
        self._speed = gui.add_dropdown("Speed", [*self._speeds], initial_value=speed)
        self.traces = Traces(gui)
        with gui.add_folder("Show"):
            self._follow = gui.add_checkbox("Follow robot", True)
            self._trail = gui.add_checkbox("Trail", True)
            self.models = gui.add_checkbox("Models", True)
            self.shapes = gui.add_checkbox("Collision shapes", options.debug)
            self._rays = gui.add_checkbox("Sensor rays", options.debug)

        self._play.on_click(self._queuer(Action.PLAY_OR_PAUSE))
        self.time.on_update(self._queuer(Action.SEEK))
        self._run.on_update(self._queuer(Action.CHOOSE_RUN))
        self._number.on_update(self._queuer(Action.CHOOSE_NUMBER))
        self._individual.on_update(self._queuer(Action.CHOOSE_INDIVIDUAL))
        for key, (label, action) in _KEYS.items():
            if options.may_quit or action is not Action.QUIT:
                gui.add_command(label, hotkey=key).on_trigger(self._queuer(action))

    def _queuer(self, action: Action) -> Any:
        async def put(event: Any) -> None:  # A coroutine, since viser keeps those in order.
            if event.client_id is not None:  # Otherwise it was the player that moved a slider.
                # Once viser has done with it, or viser's echo would overwrite the player's answer.
                news = action, getattr(event.target, "value", None)
                asyncio.get_running_loop().call_soon(self._actions.put, news)

        return put

    def actions(self) -> Iterator[tuple[Action, Any]]:
        """Those since the last call, each with the value of its widget."""
        while not self._actions.empty():
            yield self._actions.get()

    @property
    def speed(self) -> float:
        return self._speeds[self._speed.value]

    @property
    def display(self) -> Display:
        boxes = self._follow, self._trail, self.models, self.shapes, self._rays
        return Display(*(box.value for box in boxes))

    def offer_runs(self, names: Sequence[str], chosen: str) -> None:
        _offer(self._run, names, chosen)

    def offer_numbers(
        self, counts: str | None, latest: int, chosen: int, curve: ProgressCurve | None
    ) -> None:
        self._number.visible = self.keep_up.visible = counts is not None
        self._number.label, self._number.max = counts or "", max(latest, 1)
        if (counts, chosen) != self._offered:  # Or it would undo a drag that is under way.
            self._offered = counts, chosen
            set_value(self._number, max(chosen, 1))
        self._progress.show(curve, counts or "", chosen)

    def offer_individuals(self, members: Mapping[int, str], chosen: int | None) -> None:
        """The chosen one stays on offer, even if it is no member."""
        labels = {None: _CHAMPION} | {id: f"{words} (#{id})" for id, words in members.items()}
        labels.setdefault(chosen, f"#{chosen}")
        self._individuals = {label: id for id, label in labels.items()}
        _offer(self._individual, [*self._individuals], labels[chosen])

    def individual_called(self, label: str) -> int | None:
        return self._individuals.get(label)

    def load(self, replay: Replay) -> None:
        """The slider's ends are rounded outwards to its step, so that they reach every frame."""
        first = math.floor(round(100 * replay.start, 6))
        last = max(math.ceil(round(100 * replay.end, 6)), first + 1)
        self.time.min, self.time.max = first / 100, last / 100
        self.traces.load(replay)

    def adapt_to(self, replay: Replay) -> None:
        """Set up for this kind of replay: the arena is seen whole, and has no collision shapes."""
        set_value(self._follow, replay.view.overview is None)
        self.models.visible = self.shapes.visible = bool(replay.robot[0].shapes)

    def say(self, lines: Iterable[str]) -> None:
        self._caption.content = caption_html(lines, TEXT_STYLE)

    def show_paused(self, paused: bool) -> None:
        self._play.label = "Play" if paused else "Pause"


def _offer(dropdown: viser.GuiDropdownHandle[str], options: Sequence[str], chosen: str) -> None:
    """It is hidden while there is no choice."""
    if tuple(options) != dropdown.options:
        dropdown.options = options
    set_value(dropdown, chosen)
    dropdown.visible = len(options) > 1
