"""The progress bar; or, where standard error is not a terminal, a line now and then."""

import datetime
import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from evobot.cli.terminal import say
from evobot.runs.progress import Listener, Progress

_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_SAMPLES = 0.25
_SAMPLES = 80
_STARTING = "starting (the first run compiles for half a minute)"


class _Meter:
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
        if progress.fraction > earlier.fraction and now > then:
            rate = (progress.evaluations - earlier.evaluations) / (now - then)
            left = (1 - progress.fraction) * (now - then) / (progress.fraction - earlier.fraction)
            facts += [f"{rate:,.0f}/s", f"{datetime.timedelta(seconds=round(left))} left"]
        return ", ".join(facts)


@contextmanager
def progress_display() -> Iterator[Listener]:
    console, meter = Console(stderr=True), _Meter()
    if not console.is_terminal:
        yield _lines(meter)
        return
    text = rich.progress.TextColumn("{task.description}", markup=False)
    columns = rich.progress.BarColumn(20), rich.progress.TaskProgressColumn(), text
    with rich.progress.Progress(*columns, console=console, redirect_stdout=False) as bar:
        row = bar.add_task(_STARTING, total=1, visible=False)
        yield lambda now: bar.update(
            row, completed=now.fraction, description=meter.describe(now), visible=True
        )


def _lines(meter: _Meter) -> Listener:
    last_line, last_fraction = -math.inf, 0.0

    def listen(progress: Progress) -> None:
        nonlocal last_line, last_fraction
        description = meter.describe(progress)
        is_last = progress.fraction == 1 > last_fraction
        if is_last or time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            say(f"{progress.fraction:4.0%} {description}")
            last_line, last_fraction = time.monotonic(), progress.fraction

    return listen
