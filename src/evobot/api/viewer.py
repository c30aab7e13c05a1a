"""Looking at robots: in a notebook, in the browser, and as pages, videos and pictures."""

import functools
import html
import numbers
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from PIL import Image

from evobot.api.experiments import Changes, ExperimentLike
from evobot.api.playlists import playlist_in
from evobot.api.replays import Request, one_trial
from evobot.api.robots import RobotLike, as_robot
from evobot.arguments import check_flags, check_path
from evobot.drawing import portrait, video
from evobot.drawing.replay import Replay
from evobot.errors import EvobotError, quoted
from evobot.files import disk_errors, refuse_existing, write_output
from evobot.tasks.registry import PythonTask
from evobot.viewer.page import page
from evobot.viewer.playlist import Playlist

_MAX_PIXELS_A_SIDE = 4000
_KINDS = {".html": "html", ".gif": "video", ".mp4": "video", ".png": "picture"}
_FRAME_STYLE = "width: 100%; height: 420px; border: 1px solid #ddd; display: block"


class Animation:
    """What `view` returns. As the last value of a notebook's cell, it plays in place."""

    def __init__(self, replay: Replay, time: float | None) -> None:
        self._replay, self._time = replay, time

    def __repr__(self) -> str:
        return f"<Animation: {'; '.join(self._replay.caption)}>"

    def _repr_html_(self) -> str:
        content = html.escape(page(self._replay, self._time).decode())
        return f'<div><iframe srcdoc="{content}" style="{_FRAME_STYLE}"></iframe></div>'

    def _repr_png_(self) -> bytes:
        """For wherever a notebook is shown without its scripts."""
        return portrait.png(video.still(self._replay, self._time, video.GIF_SIZE))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write it as a file, and return that file's path.

        Args:
            path: Its suffix chooses the kind: `.html` for a page that opens off-line, `.gif` or
                `.mp4` for a video, or `.png` for one picture, of the end or of the chosen `time`.
            overwrite: Whether to replace a file that is there.

        Raises:
            EvobotError: If the suffix is another, the file exists or cannot be written, or an
                `.mp4` lacks the `video` extra.
        """
        check_path("path", path)
        check_flags(overwrite=overwrite)
        path = Path(path)
        if not (kind := _KINDS.get(path.suffix.lower())):
            problem = "the name must end in .html, .gif, .mp4 or .png; rename it"
            raise EvobotError(problem, str(path))
        write_files(encoders_for({kind: path}, overwrite), self._replay, self._time)
        return path


def view(
    robot: RobotLike,
    world: ExperimentLike | None = None,
    *,
    generation: int | None = None,
    individual: int | None = None,
    time: float | None = None,
    trial: int | None = None,
    seed: int | None = None,
    changes: Changes | None = None,
    task: PythonTask | None = None,
    trust: bool = False,
) -> Animation:
    """Replay a robot's trial or a part of a run, to watch in a notebook or to save.

    Example:
        >>> view("gecko", {"world": {"duration": 2.0}}).save("gecko.gif")  # doctest: +SKIP

    Args:
        robot: A robot or a controller, its file, a standard body's name, or a run. An off-line
            run shows its champion, an on-line run the last stretch of its robots' life, and a
            study its best run.
        world: As for `simulate`. Given one, a run stands for its champion alone.
        generation: Of an off-line run: show the champion as of this generation, from 1.
        individual: Of an off-line run: show the robot with this id in its tables.
        time: The second of the trial, or of an on-line run, at which to begin.
        trial: Which trial to show, from 1, if there are several starts or draws.
        seed: For the noise; by default the one that the robot was scored under.
        changes: Settings to change, by dotted key.
        task: As for `simulate`. An on-line run whose task was given from Python needs it again.
        trust: Whether to run Python that is stored in a run, and that you have not run before.
            An off-line run's champions are replayed without it.

    Returns:
        An animation, which plays in a notebook, and whose `save` writes a page, video or picture.

    Raises:
        EvobotError: For bad input, such as a generation or a time that the run does not have.
    """
    whole = {"generation": generation, "individual": individual, "trial": trial}
    for name, value in whole.items():
        if value is not None and not _is_whole(value):
            raise TypeError(f"{name} must be a whole number, not {quoted(value)}")
    if time is not None and (isinstance(time, bool) or not isinstance(time, numbers.Real)):
        raise TypeError(f"time must be a number of seconds, not {quoted(time)}")
    generation, individual, trial = (n if n is None else int(n) for n in whole.values())
    request = Request(trial, seed, changes, task, trust)
    playlist = playlist_of(robot, world, request)
    return Animation(playlist.chosen_or_latest(playlist.select(generation, individual, time)), time)


def picture(robot: RobotLike, size: tuple[int, int] = (640, 480)) -> Image.Image:
    """Draw a robot alone on white, with its joints centred. No display is needed.

    Args:
        robot: A robot, its file, a standard body's name, or a run for its champion. A controller
            is drawn as the wheeled robot that it drives, with a ray for each sensor's direction.
        size: The width and the height in pixels, each from 1 to 4,000.

    Returns:
        A Pillow image. It shows in a notebook, its `save` writes a file, and `numpy.asarray`
        makes it an array of rows × columns × red, green and blue.

    Raises:
        EvobotError: If the robot cannot be read, or the size is out of range.
    """
    if not (isinstance(size, tuple | list) and len(size) == 2 and all(map(_is_whole, size))):
        raise TypeError(f"size must be two whole numbers, such as (640, 480), not {quoted(size)}")
    if not 1 <= min(size) <= max(size) <= _MAX_PIXELS_A_SIDE:
        raise EvobotError(f"it is {size}; use 1 to {_MAX_PIXELS_A_SIDE} pixels a side", "`size=`")
    return Image.fromarray(portrait.portrait(as_robot(robot), (int(size[0]), int(size[1]))))


def _is_whole(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def playlist_of(robot: RobotLike, world: ExperimentLike | None, request: Request) -> Playlist:
    """A run's history; or for a robot, or in another world, the trial that `simulate` scores."""
    if not isinstance(robot, str | os.PathLike):
        return one_trial(robot, world, type(robot).__name__, request)
    if world is None and os.path.isdir(robot):
        return playlist_in(Path(robot), request)
    return one_trial(robot, world, Path(robot).resolve().name, request)


Encoder = Callable[[Replay, float | None], bytes]
"""From a replay, and the time at which to begin, to the content of a file."""


def encoders_for(
    paths: Mapping[str, Path | None], overwrite: bool, track: video.Tracker = iter
) -> dict[Path, Encoder]:
    """Check all that can be before any work is done. The keys are "html", "video" and "picture"."""
    encoders: dict[Path, Encoder] = {}
    for kind, path in paths.items():
        if path is None:
            continue
        if path in encoders:
            raise EvobotError("this name is given to two files; choose another", str(path))
        if os.path.isdir(path):
            raise EvobotError("this is a folder; name a file", str(path))
        encoders[path] = _encoder(kind, path, track)
    refuse_existing(encoders, overwrite)
    return encoders


def _encoder(kind: str, path: Path, track: video.Tracker) -> Encoder:
    if kind == "html":
        return page
    if kind == "video":
        return functools.partial(video.encoder_for(path), track=track)
    if path.suffix.lower() != ".png":
        raise EvobotError("a picture's name must end in .png; rename it", str(path))
    return lambda replay, time: portrait.png(video.still(replay, time, video.MP4_SIZE))


def write_files(encoders: Mapping[Path, Encoder], replay: Replay, time: float | None) -> None:
    for path, encode in encoders.items():
        with disk_errors(f"cannot write {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_output(path, encode(replay, time))
