"""The `print` format: pieces to print, a bill of materials, and instructions."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import trimesh
from trimesh.exchange.stl import export_stl

from evobot.drawing.cad.fasteners import GLUE
from evobot.drawing.cad.model import board_host, clashing_parts, model_of
from evobot.drawing.cad.pieces import CadPiece
from evobot.errors import EvobotError, quoted, warn
from evobot.hardware.guide import BILL_FILE, GUIDE_FILE, assembly_guide
from evobot.hardware.wiring import assign_pins
from evobot.robot.body import Body
from evobot.robot.robot import Robot, refuse_extensions
from evobot.spreadsheet import as_text, csv_file

_FOR_EVERY_ROBOT = (
    "7.4 V battery, with a 5 V regulator for the board and the servos (0.7 A for each servo)",
    "Hook-up wire and servo extension leads",
    "Double-sided foam tape",
)


def print_files(robot: Robot) -> dict[str, bytes]:
    """The content of each file, by its relative name. No name depends on a part's id.

    A robot that cannot be built or wired as it is still gets its files. Each obstacle is a
    warning, and opens the instructions.
    """
    models = model_of(robot.body)
    problems = _body_problems(robot.body)
    try:
        refuse_extensions(robot, "the Arduino sketch", "run the brain by the `onboard` library")
    except EvobotError as error:
        problems.append(error.problem)
        robot = robot.with_senses("imu") if "imu" in robot.senses else robot.with_senses()
    try:
        wiring = assign_pins(robot)
    except EvobotError as error:
        wiring = None
        problems.append(error.problem)
    for problem in problems:
        warn(problem)
    pieces = {item.piece.name: item.piece for model in models for item in model.items}
    printed = [piece for piece in pieces.values() if piece.role.is_printed]
    return {
        GUIDE_FILE: assembly_guide(robot.body, printed, wiring, problems).encode(),
        BILL_FILE: _bill_of_materials(robot.body),
        **{_stl_name(piece): _stl(piece) for piece in printed},
    }


def _body_problems(body: Body) -> list[str]:
    problems = []
    if board_host(body) is None:
        problems.append("the body has no core, so the board has no place in it; mount it outside")
    if clashes := clashing_parts(body):
        pairs = ", ".join(f"{quoted(one.id)} with {quoted(other.id)}" for one, other in clashes)
        problems.append(f"some parts would collide once printed: {pairs}; trim or move them")
    return problems


def _stl(piece: CadPiece) -> bytes:
    """In millimetres, standing on z = 0 and centred over the origin."""
    vertices, faces = piece.mesh
    upright = np.roll(vertices, -1, axis=1)  # The piece's X becomes Z.
    low, high = upright.min(axis=0), upright.max(axis=0)
    foot = np.append((low + high)[:2] / 2, low[2])
    return export_stl(trimesh.Trimesh(upright - foot, faces, process=False))


class _Article(NamedTuple):
    source: str
    item: str
    file: str = ""
    supports: str = ""


def _stl_name(piece: CadPiece) -> str:
    return f"stl/{piece.name}.stl"


def _bill_of_materials(body: Body) -> bytes:
    """A row for each thing to print or buy, with its quantity and the parts that need it."""
    rows: list[tuple[object, ...]] = [("quantity", *_Article._fields, "parts")]
    users = _users(body)
    for article in sorted(users, key=lambda article: (not article.file, article.item)):
        quantity = 1 if article.item == GLUE else len(users[article])
        parts = ", ".join(map(as_text, dict.fromkeys(users[article])))
        rows.append((quantity, *article, parts))
    rows.extend((1, *_Article("buy", item), "") for item in _FOR_EVERY_ROBOT)
    return csv_file(rows)


def _users(body: Body) -> dict[_Article, list[str]]:
    """For each article, a part's id for each one that is needed."""
    users = defaultdict(list)
    for model in model_of(body):
        for item in model.items:
            users[_article(item.piece)].append(model.part.id)
        for supply in model.kit.supplies:
            users[_Article("buy", supply)].append(model.part.id)
    return users


def _article(piece: CadPiece) -> _Article:
    if not piece.role.is_printed:
        return _Article("buy", piece.name)
    return _Article("print", piece.name, _stl_name(piece), "yes" if piece.needs_support else "no")
