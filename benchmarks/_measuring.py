"""What the benchmarks share."""

import resource
import statistics
import time
from collections.abc import Callable, Iterable


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def processor_time_of_children() -> float:
    """Of those that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def spread(values: Iterable[float], digits: int = 2) -> str:
    """The median, and the range."""
    ordered = sorted(values)
    middle, low, high = statistics.median(ordered), ordered[0], ordered[-1]
    return f"{middle:,.{digits}f} ({low:,.{digits}f}–{high:,.{digits}f})"
