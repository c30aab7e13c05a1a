"""One script in a fresh engine: calling its hooks, within limits."""

import json
import signal
import sys
from collections.abc import Mapping
from importlib import resources
from typing import Any, NamedTuple, Self

from evobot.errors import EvobotError
from evobot.files import File
from evobot.randomness import stream
from evobot.robot.geometry import Array
from evobot.tasks.scripts import faults
from evobot.tasks.scripts.processes import Interpreter
from evobot.user_code import LARGEST_SCORE

MAX_SECONDS = 5.0
"""Of processor time. What a script uses is given back, by `SECONDS_PER_STEP`, as steps pass."""
SECONDS_PER_STEP = 0.001
MAX_MEMORY = 128 * 2**20
MAX_STACK = 2**20
MAX_PRINTED = 100_000

_HOST = '(() => {{ "use strict";\n{}{}{}}})()'.format(
    *(
        resources.files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("globals.js", "world.js", "host.js")
    )
)
# QuickJS gives all source one name, so a script's lines are numbered on from the host's.
_LINES_BEFORE = _HOST.count("\n") + 1
_PREAMBLE = "\n" * _LINES_BEFORE + "var userScenario = "


class LacksDataError(Exception):
    """The script asked for a quantity that was not handed over."""


class LightState(NamedTuple):
    position: tuple[float, float, float]
    intensity: float


class Report(NamedTuple):
    """What came of a call.

    Attributes:
        lights: Those that the script changed, by index.
        is_stopped: Whether it has asked to end this trial.
        watches_steps: Whether it has a per-step hook.
        steps: How many of the latest rows that hook was called for.
        fitness: What `getFitness` returned.
    """

    lights: Mapping[int, LightState]
    is_stopped: bool
    watches_steps: bool
    steps: int
    fitness: float

    @classmethod
    def of(cls, news: dict[str, Any]) -> Self:
        lights = {
            int(index): LightState((light["x"], light["y"], light["z"]), light["intensity"])
            for index, light in (news["lights"] or {}).items()
        }
        watches_steps, steps = news.get("watchesSteps", False), news.get("steps", 0)
        return cls(lights, news["isStopped"], watches_steps, steps, float(news.get("fitness", 0)))


class Script:
    """A script's state, from loading to `getFitness`. Each fault of its is an `EvobotError`.

    Attributes:
        lines: The line on which each of its functions begins, once it is loaded.
        printed: All that it has printed.
    """

    def __init__(self, file: File, interpreter: Interpreter) -> None:
        self._file, self._interpreter = file, interpreter
        self._seconds = MAX_SECONDS
        self.lines: dict[str, int] = {}
        self.printed = ""

    def load(self, seed: int) -> None:
        settings = {
            "source": _PREAMBLE + self._file.text,
            "seed": stream(seed, "script").integers(1, 2**32, 4).tolist(),
            "printable": MAX_PRINTED,
        }
        news = self._ask("load", settings, fresh=(_HOST, MAX_MEMORY, MAX_STACK))
        self.lines = {name: line - _LINES_BEFORE for name, line in news["lines"].items()}

    def set_up(self, scene: Mapping[str, object], row: Array) -> Report:
        return Report.of(self._ask("setupSimulation", scene, row.tobytes()))

    def replay(self, rows: Array) -> Report:
        """Call the per-step hook for each row, until it stops the trial or changes a light."""
        self._seconds += SECONDS_PER_STEP * len(rows)
        return Report.of(self._ask("afterSimulationStep", len(rows), rows.tobytes()))

    def end(self, row: Array) -> None:
        self._ask("endSimulation", None, row.tobytes())

    def fitness(self) -> float:
        fitness = Report.of(self._ask("getFitness", None)).fitness
        if abs(fitness) > LARGEST_SCORE:
            fix = f"return a finite number within ±{LARGEST_SCORE:g}"
            raise self._error(f"getFitness returned {fitness:g}; {fix}", "getFitness")
        return fitness

    def _ask(
        self, name: str, argument: object, numbers: bytes = b"", fresh: object = None
    ) -> dict[str, Any]:
        reply = self._interpreter.ask((fresh, name, json.dumps(argument), numbers, self._seconds))
        if reply is None:
            raise self._error(self._cause_of_death(), name)
        news: dict[str, Any] = reply["report"]
        self.printed += news["printed"].encode(errors="replace").decode()  # Lone surrogates.
        if news["lacksData"]:
            raise LacksDataError
        if reply["error"] is not None:
            problem = faults.explain(reply["error"], news.get("miss"), self._file, MAX_MEMORY)
            raise self._error(problem, name, faults.line_of(reply["error"], _LINES_BEFORE))
        self._seconds = min(self._seconds - reply["seconds"], MAX_SECONDS)
        if self._seconds <= 0:
            raise self._error(faults.OUT_OF_TIME, name)
        return news

    def _cause_of_death(self) -> str:
        status = self._interpreter.process.wait()
        if sys.platform != "win32" and status == -signal.SIGPROF:
            return faults.OUT_OF_TIME
        return f"the process that ran the script ended, with status {status}"

    def _error(self, problem: str, hook: str, line: int | None = None) -> EvobotError:
        """An error at the line if that is known, or else where the hook begins."""
        line = line or self.lines.get(hook, 0)
        return EvobotError(problem, self._file.place(line) if line > 0 else self._file.name)
