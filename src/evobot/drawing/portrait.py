"""A still picture of any robot, alone on white."""

import io

import numpy as np
from PIL import Image

from evobot.drawing import meshes
from evobot.drawing.cad.pieces import Role
from evobot.drawing.raster import COLOURS, Camera, Mesh, Picture, picture_of, render
from evobot.drawing.replay import RAY
from evobot.robot.geometry import Frame, X, Z, rotation
from evobot.robot.robot import Robot
from evobot.worlds.arena.controller import Controller

_SIZE = 640, 480
_NOTEBOOK_SIZE = 400, 300

_FROM_THE_FRONT_RIGHT = np.array([0.55, -1.0, 1.1])


def portrait(robot: Robot | Controller, size: tuple[int, int] = _SIZE) -> Picture:
    """A body with its joints centred; or the wheeled robot of a controller, with its sensors."""
    if isinstance(robot, Robot):
        return picture_of(robot.body, size)
    pieces = _wheeled_robot(robot)
    points = np.concatenate([piece.points for piece in pieces])
    return render(pieces, Camera.framing(points, size[0] / size[1], _FROM_THE_FRONT_RIGHT), size)


def notebook_png(robot: Robot | Controller) -> bytes:
    return png(portrait(robot, _NOTEBOOK_SIZE))


def png(picture: Picture) -> bytes:
    content = io.BytesIO()
    Image.fromarray(picture).save(content, "PNG")
    return content.getvalue()


def _wheeled_robot(controller: Controller) -> list[Mesh]:
    """One unit across, and facing along X. A ray shows where each sensor looks."""
    pieces = [
        meshes.cylinder([0.84, 0.84, 0.56], COLOURS[Role.STRUCTURE], [0, 0, 0.33]),
        meshes.cylinder([1, 1, 0.1], COLOURS[Role.CONNECTOR], [0, 0, 0.62]),
        meshes.box([0.36, 0.1, 0.02], COLOURS[Role.FASTENER], [0.18, 0, 0.67]),
    ]
    for side in (-0.45, 0.45):
        wheel = meshes.cylinder([0.54, 0.54, 0.07], COLOURS[Role.WHEEL])
        pieces.append(wheel._replace(frame=Frame(np.array([0, side, 0.27]), rotation(X, 90))))
    for angle in controller.sensor_angles:
        sensor = meshes.box([0.07, 0.1, 0.07], COLOURS[Role.SENSOR], [0.46, 0, 0.7])
        ray = meshes.box([0.4, 0.014, 0.014], RAY, [0.7, 0, 0.7])._replace(casts_shadow=False)
        bearing = Frame(np.zeros(3), rotation(Z, angle))
        pieces += [sensor._replace(frame=bearing), ray._replace(frame=bearing)]
    return pieces
