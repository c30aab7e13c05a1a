"""Putting what a script threw in words that its author can act on.

The binding gives it as text: the exception as a string, and then its stack.
"""

import re
from typing import TypedDict

from evobot.errors import suggestion
from evobot.files import File

OUT_OF_TIME = "the script ran out of time; look for an endless loop"

_FRAME = re.compile(r"^ +at .*<input>:(\d{1,9}):\d+\)?$", re.MULTILINE)
_LONGEST_MESSAGE = 300
_ELSEWHERE = {"getSwarm": "a fork of RoboGen", "printRobotPosition": "RoboGen's browser version"}


class Miss(TypedDict):
    """The last name that the script looked for in vain on one of our objects, and what that has."""

    name: str
    methods: str


def line_of(thrown: str, lines_before: int) -> int | None:
    """The innermost line of the stack that is the script's own."""
    lines = (int(line) - lines_before for line in _FRAME.findall(thrown))
    return next((line for line in lines if line > 0), None)


def explain(thrown: str, miss: Miss | None, file: File, memory: int) -> str:
    match message := thrown.partition("\n")[0][:_LONGEST_MESSAGE]:
        case "InternalError: interrupted":
            return OUT_OF_TIME
        case "InternalError: out of memory":
            return f"the script needs over {memory >> 20} MB of memory; keep less"
        case "null":  # With no memory even for an error, QuickJS throws this.
            return f"the script threw null, or needs over {memory >> 20} MB of memory"
        case "RangeError: Maximum call stack size exceeded":
            return "the script's calls are nested too deeply; look for an endless recursion"
        case "TypeError: not a function" if miss and f".{miss['name']}(" in file.text:
            return _no_such_method(miss["name"][:_LONGEST_MESSAGE], miss["methods"].split())
    return message


def _no_such_method(name: str, methods: list[str]) -> str:
    if name in _ELSEWHERE:
        return f"{name} exists only in {_ELSEWHERE[name]}; rewrite the script without it"
    return f"this object has no method {name}; {suggestion(name, methods)}"
