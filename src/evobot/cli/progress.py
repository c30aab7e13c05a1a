"""The progress bar; or, where standard error is not a terminal, a line now and then."""

import datetime
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from evobot.cli.terminal import say
from evobot.compiled import watching_compilation
from evobot.runs.progress import Listener, Progress

_SECONDS_BETWEEN_LINES = 10
_SECONDS_BEFORE_COMPILING_IS_TOLD = 1
_SECONDS_BETWEEN_SAMPLES = 0.25
_SAMPLES = 80
_STARTING = "starting"
_COMPILING = "compiling, which only the first run does (a minute or so): function {}"


class Meter:
    """Rates over the last twenty seconds or so, from the first evaluation on."""

    def __init__(self) -> None:
        self._start: int | None = None
        self._samples: deque[tuple[float, Progress]] = deque(maxlen=_SAMPLES)

    def describe(self, progress: Progress) -> str:
        now = time.monotonic()
        if self._start is None:
            self._start = progress.evaluations
        if progress.evaluations == self._start:
            return _STARTING if progress.fraction < 1 else "nothing is left to do"
        if not self._samples or now - self._samples[-1][0] > _SECONDS_BETWEEN_SAMPLES:
            self._samples.append((now, progress))
        then, earlier = self._samples[0]
        facts = [f"{progress.evaluations:,} evaluations"]
        if progress.best_fitness is not None:
            facts.insert(0, f"best {progress.best_fitness:.4g}")
        has_moved = now > then and progress.evaluations > earlier.evaluations
        if has_moved and earlier.fraction < progress.fraction < 1:
            rate = (progress.evaluations - earlier.evaluations) / (now - then)
            left = (1 - progress.fraction) * (now - then) / (progress.fraction - earlier.fraction)
            facts += [f"{rate:,.0f}/s", f"{datetime.timedelta(seconds=round(left))} left"]
        return ", ".join(facts)


@contextmanager
def progress_display() -> Iterator[Listener]:
    console, meter = Console(stderr=True), Meter()
    if not console.is_terminal:
        with watching_compilation(_compiling_lines()):
            yield _lines(meter)
        return
    columns = rich.progress.BarColumn(20), rich.progress.TaskProgressColumn(), _text()
    with rich.progress.Progress(*columns, console=console, redirect_stdout=False) as bar:
        row = bar.add_task(_STARTING, total=1, visible=False)
        with watching_compilation(_compiling_row(bar, row)):
            yield lambda now: bar.update(
                row, completed=now.fraction, description=meter.describe(now), visible=True
            )


@contextmanager
def compilation_display() -> Iterator[None]:
    """For a command that is quick once compiled. Only a terminal is told, and it keeps no trace."""
    console, columns = Console(stderr=True), (rich.progress.SpinnerColumn(), _text())
    if not console.is_terminal:
        yield
        return
    bar = rich.progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    with bar, watching_compilation(_compiling_row(bar, bar.add_task("", visible=False))):
        yield


def with_progress(frames: range) -> Iterable[int]:
    console = Console(stderr=True)
    if not console.is_terminal:
        return frames
    return rich.progress.track(frames, "Drawing", console=console, transient=True)


def _text() -> rich.progress.TextColumn:
    return rich.progress.TextColumn("{task.description}", markup=False)


def _compiling_row(bar: rich.progress.Progress, row: rich.progress.TaskID) -> Callable[[int], None]:
    return lambda count: bar.update(row, description=_COMPILING.format(count), visible=True)


def _compiling_lines() -> Callable[[int], None]:
    """Silent at first, since a user's own small function may be all that is being compiled."""
    next_line: float | None = None

    def tell(count: int) -> None:
        nonlocal next_line
        next_line = next_line or time.monotonic() + _SECONDS_BEFORE_COMPILING_IS_TOLD
        if time.monotonic() >= next_line:
            say(_COMPILING.format(count))
            next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

    return tell


def _lines(meter: Meter) -> Listener:
    last_line, last_fraction = -math.inf, 0.0

    def listen(progress: Progress) -> None:
        nonlocal last_line, last_fraction
        description = meter.describe(progress)
        is_last = progress.fraction == 1 > last_fraction
        if is_last or time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            say(f"{progress.fraction:4.0%} {description}")
            last_line, last_fraction = time.monotonic(), progress.fraction

    return listen
