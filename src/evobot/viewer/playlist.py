"""What the viewer plays: replays to choose among, and a run's progress to choose them by."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from evobot.drawing.replay import Replay
from evobot.errors import EvobotError
from evobot.robot.geometry import Array


class Selection(NamedTuple):
    """One replay of a playlist.

    Attributes:
        number: From 1, such as a generation; 0 while none is chosen.
        individual: The id of a robot to show in place of that generation's champion.
        time: The second at which to begin; by default, the replay's first.
    """

    number: int = 0
    individual: int | None = None
    time: float | None = None


class ProgressCurve(NamedTuple):
    """How a run has gone.

    Attributes:
        title: What the values are, with their unit.
        numbers: Rising places, counted as the playlist counts.
        series: By name, a value for each place.
        last_change: The place of the last fault or event, if there is one.
    """

    title: str
    numbers: Array
    series: Mapping[str, Array]
    last_change: float | None = None


class Study(Protocol):
    """Runs to choose among. There may be more as time passes."""

    def names(self) -> list[str]: ...

    def playlist(self, name: str) -> "Playlist": ...


class Playlist(ABC):
    """Replays that are numbered from 1. There may be more as time passes.

    Attributes:
        counts: What the numbers count, such as "Generation"; None if there is nothing to choose.
        study: The study that this is one run of, if it was found through one.
        name: Its name there.
    """

    counts: str | None = None
    study: Study | None = None
    name: str = ""

    @abstractmethod
    def latest(self) -> int:
        """The highest number so far; 0 while there is nothing to show."""

    @abstractmethod
    def replay(self, selection: Selection) -> Replay:
        """Make the replay. That may take as long as its trial did."""

    def select(
        self, generation: int | None, individual: int | None, time: float | None
    ) -> Selection:
        """What a user's options pick. Its number is 0 if they leave the choice open."""
        for name, value in (("generation", generation), ("individual", individual)):
            if value is not None:
                problem = "this picks from an off-line run in its own world"
                raise EvobotError(f"{problem}; leave it out, or use `time=`", f"`{name}=`")
        return Selection() if time is None else self.starting_at(time)

    def starting_at(self, time: float) -> Selection:
        check_time(time, self.replay(Selection(1)).end, "trial")
        return Selection(1, time=time)

    def chosen_or_latest(self, selection: Selection) -> Replay:
        return self.replay(selection._replace(number=selection.number or self.latest()))

    def highlight(self) -> Selection:
        """What to show first, unless the user has chosen."""
        return Selection(self.latest())

    def progress(self) -> ProgressCurve | None:
        return None

    def members(self, number: int) -> Mapping[int, str]:
        """By id, a description of each member of that generation's front, or of an archive."""
        return {}


def check_time(time: float, end: float, whole: str) -> None:
    if not 0 <= time <= end + 1e-9:
        raise EvobotError(f"{time:g} s is not in the {whole}; use 0 to {end:g}", "`time=`")


class LatestReplay(Playlist):
    """Each replay that is put in follows the one that is playing. It is false while it is empty."""

    def __init__(self) -> None:
        self._makers: list[Callable[[], Replay]] = []

    def __bool__(self) -> bool:
        return bool(self._makers)

    def put(self, make: Callable[[], Replay]) -> None:
        self._makers.append(make)

    def clear(self) -> None:
        self._makers.clear()

    def latest(self) -> int:
        return len(self._makers)

    def replay(self, selection: Selection) -> Replay:
        return self._makers[selection.number - 1]()


class SingleReplay(Playlist):
    def __init__(self, replay: Replay) -> None:
        self._replay = replay

    def latest(self) -> int:
        return 1

    def replay(self, selection: Selection) -> Replay:
        return self._replay
