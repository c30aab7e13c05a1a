"""Putting values and users' text into viser's widgets."""

import html
from collections.abc import Iterable
from typing import Any

TEXT_STYLE = "padding: 0.3em 0.75em 0.5em; font-size: 0.85em; overflow-wrap: anywhere"


def set_value(widget: Any, value: object) -> None:
    """Mypy overlooks the setter of a widget's `value`, which viser defines apart from it."""
    widget.value = value


def resend(slider: Any) -> None:
    """Send its value again: an older one may since have reached the browser that set it."""
    value = slider.value
    # Viser sends only changes, and of those only the last.
    slider.value = slider.min if value > slider.min else slider.max
    slider.value = value


def caption_html(lines: Iterable[str], style: str) -> str:
    """The first line is a heading. All stay text, whatever is in them."""
    heading, *rest = map(escaped, lines)
    return f'<div style="{style}">{"<br>".join([f"<b>{heading}</b>", *rest])}</div>'


def with_title(page: str, title: str) -> str:
    """Viser's page under another title than its own."""
    return page.replace("<title>Viser</title>", f"<title>{escaped(title)}</title>", 1)


def escaped(line: str) -> str:
    """As HTML. A file's name may hold bytes that are no text, and that could not be sent."""
    return html.escape(line.encode(errors="replace").decode())
