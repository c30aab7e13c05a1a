"""Robots' files, in our own formats and in RoboGen's."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import pydantic_core

from evobot.errors import EvobotError, located, quoted, suggestion, warn
from evobot.files import File
from evobot.robogen.robot_message import (
    robot_from_dat,
    robot_from_json,
    robot_to_dat,
    robot_to_robogen_json,
)
from evobot.robot import document
from evobot.robot.body import Part
from evobot.robot.overlap import overlapping_parts
from evobot.robot.robot import Robot, refuse_extensions
from evobot.robot.text import robot_from_text, robot_to_text
from evobot.worlds.arena import controller
from evobot.worlds.arena.controller import Controller

AnyRobot = Robot | Controller

Format = Literal["evobot", "text", "robogen-json", "robogen-txt", "robogen-dat"]

WRITERS: dict[str, tuple[str, Callable[[Any], bytes]]] = {
    "evobot": (".json", lambda robot: robot.to_json(indent=1) + b"\n"),
    "text": (".txt", robot_to_text),
    "robogen-json": (".json", robot_to_robogen_json),
    "robogen-txt": (".txt", robot_to_text),
    "robogen-dat": (".dat", robot_to_dat),
}
"""Each format's suffix and writer."""


_READERS: dict[str, Callable[[dict[str, Any]], AnyRobot]] = {
    document.FORMAT: document.robot_from_document,
    controller.FORMAT: controller.controller_from_document,
}


def from_document(data: dict[str, Any]) -> AnyRobot:
    """The robot in the JSON of one of our own formats."""
    name = str(data.get("format"))
    if name not in _READERS:
        raise EvobotError(f"there is no format {quoted(name)}; {suggestion(name, _READERS)}")
    return _READERS[name](data)


def robot_file(robot: AnyRobot, format: str) -> bytes:
    if isinstance(robot, Controller) and format != "evobot":
        raise EvobotError("RoboGen's formats cannot hold a controller for the arena; use our .json")
    if isinstance(robot, Robot) and format == "robogen-txt":
        refuse_extensions(robot, "RoboGen's text format", 'use the format "text" or "evobot"')
    return WRITERS[format][1](robot)


def read_robot(file: File, planar: bool | None, refuse_overlap: bool = False) -> AnyRobot:
    robot: AnyRobot
    is_text = False
    with located(file.name):
        if file.suffix == ".dat":
            robot = robot_from_dat(file.content, file.name, planar)
        elif _is_json(file):
            robot = _from_json(file, planar)
        else:
            robot, is_text = robot_from_text(file, planar), True
    if isinstance(robot, Controller):
        return robot
    if is_text and refuse_overlap and (pair := overlapping_parts(robot.body)):
        raise EvobotError(_overlap(*pair), _place_of(pair[1].id, file))
    warn_of_overlap(robot, file.name)
    _warn_of_stopped_oscillators(robot, file.name)
    return robot


def warn_of_overlap(robot: AnyRobot, place: str) -> None:
    if isinstance(robot, Robot) and (pair := overlapping_parts(robot.body)):
        warn(f"{place}: {_overlap(*pair)}")


def _overlap(one: Part, other: Part) -> str:
    return f"parts {one.id!r} and {other.id!r} overlap; move or remove one"


def file_of(robot: AnyRobot) -> File:
    """A file for a robot that was given as an object, named after its content."""
    content = robot_file(robot, "evobot")
    return File(f"robot-{hashlib.blake2b(content, digest_size=4).hexdigest()}.json", content)


def stands_for_object(value: object) -> bool:
    """Whether it is a file that `file_of` made."""
    return isinstance(value, File) and bool(re.fullmatch(r"robot-[0-9a-f]{8}\.json", value.name))


def holds_controller(file: File) -> bool:
    """Whether it is a controller's file. No body is assembled, since that may warn."""
    if not _is_json(file):
        return False
    with located(file.name):
        return _json_object(file).get("format") == controller.FORMAT


def _is_json(file: File) -> bool:
    return file.suffix != ".dat" and (file.suffix == ".json" or file.text.lstrip().startswith("{"))


def _warn_of_stopped_oscillators(robot: Robot, place: str) -> None:
    stopped = [n for n in robot.brain.neurons if n.kind.is_rhythmic and n.period == 0]
    if stopped:
        names = ", ".join(str(neuron.address) for neuron in stopped)
        effect = "its motor, and those of all neurons but other oscillators, stay still"
        warn(f"{place}: an oscillator has period 0 ({names}); as in RoboGen, {effect}")


def _from_json(file: File, planar: bool | None) -> AnyRobot:
    data = _json_object(file)
    try:
        if "format" in data:
            return reassembled(from_document(data), planar)
        return robot_from_json(data, file.name, planar)
    except EvobotError as error:
        # JSON's parser keeps no lines; the first name that the message quotes shows where.
        if named := re.search(r"""(?<!\w)['"]([^'"]+)['"]""", error.problem):
            error.place = _place_of(f'"{named[1]}"', file)
        raise


def _json_object(file: File) -> dict[str, Any]:
    try:
        data = pydantic_core.from_json(file.text)
    except ValueError as error:
        reason, _, position = str(error).partition(" at line ")
        place = file.place(int(position.split()[0])) if position else file.name
        raise EvobotError(f"this is not whole, valid JSON: {reason}", place) from None
    if not isinstance(data, dict):
        raise EvobotError(f"{quoted(data)} is not a robot; a robot is a JSON object")
    return data


def _place_of(word: str, file: File) -> str:
    pattern = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])")
    return next((line.place for line in file.lines() if pattern.search(line.text)), file.name)


def reassembled(robot: AnyRobot, planar: bool | None) -> AnyRobot:
    if planar is None:
        return robot
    if isinstance(robot, Controller):
        raise EvobotError("a controller for the arena has no body to assemble; leave out planar")
    return Robot(replace(robot.body, planar=planar), robot.brain)
