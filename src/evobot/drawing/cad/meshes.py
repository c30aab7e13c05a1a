"""A body as meshes to draw."""

import functools
from dataclasses import dataclass

from evobot.drawing.cad.model import model_of
from evobot.drawing.cad.pieces import PARAMETRIC_PIECES_KEPT, CadPiece, Faces, Role
from evobot.robot.body import Body
from evobot.robot.catalogue import MM
from evobot.robot.geometry import Array, Frame


@dataclass(frozen=True, eq=False)
class PlacedMesh:
    """One printed or bought piece of a body. The arrays are shared, and read-only.

    Attributes:
        name: Meshes of one name have the same vertices and faces, and so can be instanced.
        role: What the piece is for, by which to colour it.
        part: The id of the part that it belongs to.
        link: The rigid link that carries it, numbered as in `PlacedPart.links`.
        frame: Its pose in the frame of the root, with all joints at zero.
        vertices: In metres, in its own frame; shape (n, 3). Faces share them, so shade flat.
        faces: Triangles, anticlockwise from outside; shape (m, 3).
    """

    name: str
    role: Role
    part: str
    link: int
    frame: Frame
    vertices: Array
    faces: Faces


@functools.lru_cache(maxsize=16)
def body_meshes(body: Body) -> tuple[PlacedMesh, ...]:
    """Every piece of a body, part by part."""
    return tuple(
        PlacedMesh(
            piece.name, piece.role, model.part.id, link, Frame(at * MM, axes), *_in_metres(piece)
        )
        for model in model_of(body)
        for piece, (at, axes), link in model.items
    )


@functools.lru_cache(PARAMETRIC_PIECES_KEPT)
def _in_metres(piece: CadPiece) -> tuple[Array, Faces]:
    vertices, faces = piece.mesh[0] * MM, piece.mesh[1].view()
    vertices.flags.writeable = faces.flags.writeable = False
    return vertices, faces
