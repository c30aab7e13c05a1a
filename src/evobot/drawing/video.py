"""A replay as pictures and as a video, drawn with no display."""

import contextlib
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from evobot.drawing import meshes
from evobot.drawing.raster import WHITE, Camera, Mesh, Picture, render
from evobot.drawing.replay import TRAIL, Group, Replay
from evobot.errors import EvobotError, located
from evobot.extras import needs_extra
from evobot.files import disk_errors

MP4_SIZE = 960, 544
GIF_SIZE = 480, 272

_FRAME_RATE = 25
_FIELD_OF_VIEW = 30.0
_TRAIL_THICKNESS = 0.012
"""As a share of the radius that is in view."""

Tracker = Callable[[range], Iterable[int]]
"""Passes frames' numbers on, so that it can show progress."""


def picture(replay: Replay, frame: int, size: tuple[int, int], shapes: bool = False) -> Picture:
    """One frame; with `shapes`, of the robot's collision shapes."""
    view, lights = replay.view, replay.lights
    target = view.target(frame)
    camera = Camera(target + view.offset(_FIELD_OF_VIEW), target, _FIELD_OF_VIEW)
    trail = meshes.rods(replay.trails.segments(frame), _TRAIL_THICKNESS * view.radius, TRAIL)
    scene = [*replay.scenery, trail]
    struck = (mark for mark in replay.faults if mark.has_struck(replay.times[frame]))
    for group in (*replay.robot, *replay.movables, *(c for mark in struck for c in mark.covers)):
        scene += _posed(group, frame, shapes)
    for position, colour in zip(lights.positions[frame], lights.colours(frame), strict=True):
        scene.append(meshes.sphere(lights.radius, WHITE, position)._replace(colour=colour))
    return render(scene, camera, size, ground=replay.level)


def still(replay: Replay, time: float | None, size: tuple[int, int]) -> Picture:
    """By default of the end, where the trail is longest."""
    return picture(replay, replay.frame_at(replay.end if time is None else time), size)


def _posed(group: Group, frame: int, shapes: bool) -> Iterator[Mesh]:
    axes = Rotation.from_quat(group.quaternions[frame], scalar_first=True).as_matrix()
    if group.scales is not None:
        axes = axes * group.scales[:, np.newaxis]
    for mesh in group.shapes if shapes and group.shapes else group.meshes:
        yield meshes.copies(mesh, group.positions[frame], axes)


def jpeg(image: Picture) -> bytes:
    content = io.BytesIO()
    Image.fromarray(image).save(content, "JPEG", quality=90)
    return content.getvalue()


def encoder_for(path: Path) -> Callable[..., bytes]:
    """What makes the content of this file. Ask early: it says if that cannot be done."""
    match path.suffix.lower():
        case ".gif":
            return _gif
        case ".mp4":
            _require_ffmpeg(path)
            return _mp4
    raise EvobotError("a video's name must end in .mp4 or .gif; rename it", str(path))


def _require_ffmpeg(path: Path) -> None:
    with located(str(path)), needs_extra("video", "an .mp4, unlike a .gif,"):
        import imageio_ffmpeg  # noqa: F401


def _schedule(replay: Replay, time: float | None) -> tuple[range, float]:
    """The frames to show, from `time` to the very last, and the seconds between them."""
    interval = float(replay.times[1] - replay.start) if len(replay.times) > 1 else 1 / _FRAME_RATE
    stride, last = max(round(1 / (_FRAME_RATE * interval)), 1), len(replay.times) - 1
    first = replay.frame_at(time or 0)
    return range(first + (last - first) % stride, last + 1, stride), stride * interval


def _gif(replay: Replay, time: float | None, track: Tracker) -> bytes:
    frames, interval = _schedule(replay, time)
    # One palette for all frames, so that colours do not flicker.
    samples = [picture(replay, frame, GIF_SIZE) for frame in frames[:: -(len(frames) // 6 + 1)]]
    # Coverage keeps small parts' colours, and k-means then takes the tint off large areas.
    sheet = Image.fromarray(np.concatenate(samples))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    images = (
        Image.fromarray(picture(replay, frame, GIF_SIZE)).quantize(
            palette=palette, dither=Image.Dither.NONE
        )
        for frame in track(frames)
    )
    # A GIF counts in hundredths of a second; rounding the running total keeps it in time.
    milliseconds = 10 * np.diff(np.round(100 * interval * np.arange(len(frames) + 1)))
    content, first = io.BytesIO(), next(images)
    durations = milliseconds.tolist() if len(frames) > 1 else 0
    first.save(content, "GIF", save_all=True, append_images=images, duration=durations, loop=0)
    return content.getvalue()


def _mp4(replay: Replay, time: float | None, track: Tracker) -> bytes:
    import imageio_ffmpeg

    frames, interval = _schedule(replay, time)
    with disk_errors("cannot encode the video"), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "video.mp4")
        options = ["-crf", "20", "-preset", "fast", "-movflags", "+faststart"]
        writer = imageio_ffmpeg.write_frames(
            path, MP4_SIZE, fps=1 / interval, quality=None, output_params=options
        )
        with contextlib.closing(writer):
            writer.send(None)
            for frame in track(frames):
                writer.send(picture(replay, frame, MP4_SIZE))
        return path.read_bytes()
