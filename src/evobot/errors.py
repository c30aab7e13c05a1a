"""The one exception and the one warning that evobot raises for its users.

A message never names a flag or a command. It names the Python argument or call, in backticks, and
the command line rewrites that as it prints (`cli.terminal.in_command_terms`):

    `out=`, `workers=`, `height_maps=`       --out, --workers, --height-maps
    `overwrite=True`, `trust=True`           --overwrite, --trust
    `format="onboard"`, `seed=3`             --format onboard, --seed 3
    `changes=`                               --set
    `changes={"evolution.mu": 10}`           --set evolution.mu=10
    `resume(...)`, `new("gait")`             `evobot resume`, `evobot new gait`

An error's place is rewritten too. Anything else in backticks, such as a setting, stays as it is.
"""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class EvobotError(Exception):
    """Something that the user can put right; the message says what, where and how.

    Attributes:
        problem: What is wrong, and how to put it right.
        place: The file and line, the setting or the argument, if that is known.
        to_mend: If the fault is in a user's file, its setting and its name; otherwise None.
    """

    to_mend: tuple[str, str] | None = None

    def __init__(self, problem: str, place: str | None = None) -> None:
        super().__init__(problem, place)
        self.problem = problem
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}" if self.place else self.problem

    def __reduce__(self) -> tuple[object, ...]:
        """Not by the constructor, whose arguments a subclass may change."""
        return _blank, (type(self), self.args), vars(self)


def _blank(kind: type[EvobotError], args: tuple[object, ...]) -> EvobotError:
    return kind.__new__(kind, *args)


class UnresumableError(EvobotError):
    """A fault that a resumed run would only meet again."""


class EvobotWarning(UserWarning):
    """Input that works, but probably not as its author meant."""


def warn(message: str) -> None:
    """All come from this line, so each text is shown once, even if a worker's process relays it."""
    warnings.warn(message, EvobotWarning, stacklevel=1)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Give `place` to any error from the block that does not yet say where it arose."""
    try:
        yield
    except EvobotError as error:
        error.place = error.place or place
        raise


def reason(error: OSError) -> str:
    """Why the operating system refused, as the end of a message."""
    return (error.strerror or str(error)).lower()


def quoted(value: object) -> str:
    """A user's value, cut short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggestion(wrong: str, valid: Iterable[str]) -> str:
    """The end of a message about a wrong name: the nearest valid one, or else all of them."""
    names = {name.lower(): name for name in valid}
    nearest = difflib.get_close_matches(wrong[:100].lower(), names, n=1, cutoff=0.7)
    if nearest:
        return f"did you mean {names[nearest[0]]!r}?"
    shown = list(names.values())
    return "use one of " + ", ".join(shown[:40]) + (", ..." if len(shown) > 40 else "")
