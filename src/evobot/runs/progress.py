"""How far a run has got."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """What `evolve` and `resume` pass to their `progress` function, many times a second.

    Attributes:
        run: The run's folder.
        fraction: The share of the whole run that is done, 0 to 1.
        evaluations: How many have been made.
        best_fitness: None until there is one.
        commits: How many checkpoints the run has made; off-line, one a generation.
    """

    run: str
    fraction: float
    evaluations: int
    best_fitness: float | None
    commits: int


Listener = Callable[[Progress], None]
