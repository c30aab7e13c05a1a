"""Widgets that show a design's values, and that turn what the user does into edits."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import viser

from evobot.editor.events import Events
from evobot.viewer.widgets import TEXT_STYLE, escaped, set_value

Getter = Callable[[], Any]
Setter = Callable[[Any], None]


def paragraphs(*lines: str, heading: str = "", colour: str = "") -> str:
    """HTML in which every line stays text. With a `colour`, it stands out in a box."""
    box = f"; margin: 0.3em 0.75em; border-left: 3px solid {colour}; background: {colour}18"
    marked = [f"<b>{escaped(heading)}</b>"] * bool(heading) + [*map(escaped, lines)]
    inner = "".join(f'<div style="margin: 0.2em 0">{line}</div>' for line in marked)
    return f'<div style="{TEXT_STYLE}{box if colour else ""}">{inner}</div>' if marked else ""


class Form:
    """Part of a panel. It is rebuilt only if it needs other widgets, so that a drag goes on."""

    def __init__(self, gui: viser.GuiApi, events: Events) -> None:
        self._gui, self._events = gui, events
        self._folder: AbstractContextManager[Any] = gui.add_folder(None)
        self._layout: Hashable = object()
        self._widgets: list[Any] = []
        self._fields: list[tuple[Any, Getter, Setter]] = []
        self._texts: list[tuple[viser.GuiHtmlHandle, Getter]] = []

    def show(self, layout: Hashable, build: Callable[[], None]) -> None:
        """Call `build` if the layout is new; otherwise bring the values up to date."""
        if layout == self._layout:
            for widget, get, change in self._fields:
                if change is not self._events.latest and not np.array_equal(widget.value, get()):
                    set_value(widget, get())
            for text, get in self._texts:
                text.content = get()
            return
        for widget in self._widgets:
            widget.remove()
        self._layout, self._widgets, self._fields, self._texts = layout, [], [], []
        with self._folder:
            build()

    def text(self, get: Callable[[], str]) -> None:
        """`get` gives `paragraphs`."""
        self._texts.append((self._kept(self._gui.add_html(get())), get))

    def button(self, label: str, action: Callable[[], None], **options: Any) -> None:
        button = self._kept(self._gui.add_button(label, **options))
        button.on_click(self._events.calling(self._while_shown(button, action)))

    def slider(
        self, label: str, span: tuple[float, float, float], get: Getter, change: Setter, hint: str
    ) -> None:
        """`span` is the least value, the greatest, and the step; it widens to take the present."""
        low, high, step = map(float, (min(span[0], get()), max(span[1], get()), span[2]))
        slider = self._gui.add_slider(label, low, high, step, float(get()), hint=hint)
        self._field(slider, get, change)

    def number(self, label: str, step: float, get: Getter, change: Setter, hint: str = "") -> None:
        """A number, or two or three if `get` gives so many."""
        value, gui = get(), self._gui
        adders: dict[int, Any] = {1: gui.add_number, 2: gui.add_vector2, 3: gui.add_vector3}
        self._field(adders[np.size(value)](label, value, step=step, hint=hint or None), get, change)

    def choice(
        self, label: str, options: Sequence[str], get: Getter, change: Setter, hint: str = ""
    ) -> None:
        menu = self._gui.add_dropdown(label, options, initial_value=get(), hint=hint or None)
        self._field(menu, get, change)

    def checkbox(self, label: str, get: Getter, change: Setter, hint: str) -> None:
        self._field(self._gui.add_checkbox(label, get(), hint=hint), get, change)

    def name(self, label: str, get: Getter, change: Setter) -> None:
        self._field(self._gui.add_text(label, get()), get, change)

    def _field(self, widget: Any, get: Getter, change: Setter) -> None:
        if_still_shown = self._while_shown(widget, change)
        is_typed = not isinstance(widget, viser.GuiDropdownHandle | viser.GuiCheckboxHandle)
        self._kept(widget).on_update(self._events.passing_value(if_still_shown))
        # What is being typed or dragged is left alone, but a choice that was refused goes back.
        self._fields.append((widget, get, if_still_shown if is_typed else change))

    def _while_shown(self, widget: Any, action: Callable[..., None]) -> Callable[..., None]:
        """An event that comes late, as a double click's second, must not act on a new selection."""
        return lambda *value: action(*value) if any(w is widget for w in self._widgets) else None

    def _kept(self, widget: Any) -> Any:
        self._widgets.append(widget)
        return widget
