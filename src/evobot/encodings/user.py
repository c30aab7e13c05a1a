"""A user's own `Encoding` as a run uses it: its faults are located, and its robots checked."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from evobot.encodings.encoding import ConfiguredEncoding, Encoding, Origin
from evobot.encodings.settings import EncodingSettings
from evobot.errors import EvobotError, quoted
from evobot.plugins import Plugin, instantiate, source_of
from evobot.robot.overlap import overlapping_parts
from evobot.robot.robot import Robot
from evobot.user_code import Source, blamed_on

_ARRAY = "numpy.ndarray"


class UserEncoding(ConfiguredEncoding[str]):
    """Holds each genotype as JSON, and gives the user's code a new copy at every call.

    So that code cannot alter a parent, and sees the same before and after the run is resumed.
    """

    modes = ("full",)
    uses = frozenset({"body.max_parts"})

    def __init__(self, settings: EncodingSettings, origin: Origin, plugin: Plugin) -> None:
        super().__init__(settings, origin)
        self._own: Encoding[Any] = instantiate(plugin, Encoding, "evolution.encoding")
        self._source = source_of(plugin)
        if settings.brain.crossover_rate and type(self._own).crossover is Encoding.crossover:
            problem = f"{type(self._own).__name__} has no crossover; write one, or remove this"
            raise EvobotError(problem, "evolution.brain.crossover_rate")

    def random(self, rng: Generator) -> str:
        with blamed_on(self._source):
            return self._packed(self._own.random(rng), "random")

    def mutate_named(self, genotype: str, rng: Generator) -> tuple[str, tuple[str, ...]]:
        with blamed_on(self._source):
            mutant = self._packed(self._own.mutate(self._unpacked(genotype), rng), "mutate")
        return mutant, ("mutate",) if mutant != genotype else ()

    def crossover(self, one: str, other: str, rng: Generator) -> Sequence[str]:
        with blamed_on(self._source):
            offspring = self._own.crossover(self._unpacked(one), self._unpacked(other), rng)
            if not isinstance(offspring, list | tuple) or len(offspring) not in (1, 2):
                problem = f"returned {quoted(offspring)}; return a list of one or two genotypes"
                raise self._fault("crossover", problem)
            return [self._packed(child, "crossover") for child in offspring]

    def develop(self, genotype: str) -> Robot:
        with blamed_on(self._source):
            robot = self._own.develop(self._unpacked(genotype))
        if not isinstance(robot, Robot):
            raise self._fault("develop", f"returned {quoted(robot)}; return an evobot.Robot")
        if flaw := self._flaw(robot):
            raise self._fault("develop", f"returned a robot with {flaw}")
        return robot

    def to_data(self, genotype: str) -> Any:
        return json.loads(genotype)

    def from_data(self, data: Any) -> str:
        return json.dumps(data)

    def _flaw(self, robot: Robot) -> str | None:
        """Why the robot could not be built, if there is a reason."""
        body, most = robot.body, self.settings.body.max_parts
        if len(body.parts) > most:
            return f"{len(body.parts)} parts, where evolution.body.max_parts is {most}"
        if [part for part in body.parts if part.type.is_core] != [body.root]:
            return "no single core; make one core the root"
        if pair := overlapping_parts(body):
            return f"parts {pair[0].id!r} and {pair[1].id!r} that overlap; see `Robot.overlaps`"
        return self.origin.board.excess(body, len(robot.brain.layout.hidden))

    def _packed(self, genotype: object, method: str) -> str:
        if genotype is None:
            raise self._fault(method, "returned None; return the genotype")
        data = self._own.to_data(genotype)
        try:
            return json.dumps(data, default=_plain)
        except (TypeError, ValueError):
            fix = "write to_data and from_data, to turn it into lists and numbers and back"
            problem = f"returned {quoted(genotype)}, which cannot be stored; {fix}"
            raise self._fault(method, problem) from None

    def _unpacked(self, genotype: str) -> Any:
        return self._own.from_data(json.loads(genotype, object_hook=_array_or_table))

    def _fault(self, method: str, problem: str) -> EvobotError:
        return EvobotError(f"{method} {problem}", Source.of(getattr(self._own, method)).place)


def with_arrays(data: Any) -> Any:
    """A genotype's stored data, with its NumPy arrays as they were."""
    return json.loads(json.dumps(data), object_hook=_array_or_table)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        return {_ARRAY: value.tolist(), "dtype": str(value.dtype), "shape": value.shape}
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(value)


def _array_or_table(table: dict[str, Any]) -> object:
    if _ARRAY not in table:
        return table
    return np.array(table[_ARRAY], table["dtype"]).reshape(table["shape"])
