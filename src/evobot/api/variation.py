"""Random robots, mutation and crossover, by the operators that evolution itself uses."""

from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from evobot.arguments import check_flags
from evobot.encodings.direct import DirectEncoding
from evobot.encodings.encoding import ConfiguredEncoding, Origin
from evobot.encodings.settings import BodyVariation, EncodingSettings
from evobot.encodings.vector import VectorEncoding
from evobot.errors import EvobotError, quoted, suggestion
from evobot.robot.genes import BrainVariation
from evobot.robot.hardware import HARDWARE_LIMITS, HardwareLimits, Profile
from evobot.robot.robot import Robot
from evobot.worlds.arena.controller import Controller

SameKind = TypeVar("SameKind", bound=Robot | Controller)
Seed = int | Generator | None

_TABLES = dict.fromkeys(BrainVariation.model_fields, "brain")
_TABLES |= dict.fromkeys(BodyVariation.model_fields, "body")
del _TABLES["crossover_rate"]  # The caller decides when to cross.


def random_robot(
    seed: Seed = None, *, planar: bool = True, hardware: Profile = "any", **settings: Any
) -> Robot:
    """Grow a random valid body with a random brain, as for evolution's initial population.

    Args:
        seed: A whole number, or a NumPy generator to draw from. By default each call differs.
        planar: Whether cubes stay upright and joints bend only in the horizontal plane.
        hardware: "robogen" keeps within what RoboGen's board can drive.
        **settings: Keys of `[evolution.body]` and `[evolution.brain]`, such as `max_parts=12`.
            Their defaults are those of `mode = "full"`.

    Raises:
        EvobotError: If a setting is unknown or not valid.
    """
    check_flags(planar=planar)
    origin = Origin(planar=bool(planar), board=_board(hardware))
    return DirectEncoding(_settings("full", settings), origin).random(_generator(seed))


def mutate(
    robot: SameKind,
    seed: Seed = None,
    *,
    body: bool = True,
    hardware: Profile = "any",
    **settings: Any,
) -> SameKind:
    """Return a mutant. Each operator acts with its own chance, so it may equal the original.

    Args:
        robot: A modular robot, or a controller for the arena.
        seed: A whole number, or a NumPy generator to draw from. By default each call differs.
        body: Whether the body may change as well as the brain. It stays valid.
        hardware: "robogen" keeps within what RoboGen's board can drive.
        **settings: Keys of `[evolution.body]` and `[evolution.brain]`, such as `insert_part=0.5`.

    Raises:
        EvobotError: If `robot` is not a robot, or a setting is unknown or not valid.
    """
    check_flags(body=body)
    encoding = _encoding_of(robot, body, hardware, _periods_kept(robot) | settings)
    mutant: Any = encoding.develop(encoding.mutate(encoding.encode(robot), _generator(seed)))
    return mutant  # type: ignore[no-any-return]


def crossover(
    one: SameKind, other: SameKind, seed: Seed = None, *, hardware: Profile = "any", **settings: Any
) -> list[SameKind]:
    """Return two offspring, of which the first takes after `one` and the second after `other`.

    Parents with the same body and neurons exchange their genes from one point on. Otherwise each
    offspring is one parent with a limb of the other, which brings its neurons and their wiring.

    Args:
        one: A modular robot, or a controller for the arena.
        other: Another of the same kind. Controllers must have the same shape.
        seed: A whole number, or a NumPy generator to draw from. By default each call differs.
        hardware: "robogen" keeps within what RoboGen's board can drive.
        **settings: Keys of `[evolution.body]` and `[evolution.brain]`, such as `max_parts=12`.

    Raises:
        EvobotError: If the parents cannot be crossed, or a setting is unknown or not valid.
    """
    encoding = _encoding_of(one, True, hardware, _periods_kept(one, other) | settings)
    if type(other) is not type(one) or getattr(one, "shape", None) != getattr(other, "shape", None):
        raise EvobotError(f"`other=` is {quoted(other)}; give one of the same kind as `one=`")
    offspring = encoding.crossover(encoding.encode(one), encoding.encode(other), _generator(seed))
    return list(map(encoding.develop, offspring))  # type: ignore[arg-type]


def _periods_kept(*parents: object) -> dict[str, Any]:
    """Grown bodies share one period by default, which would flatten a brain that has several."""
    brains = (parent.brain for parent in parents if isinstance(parent, Robot))
    periods = ({one.period for one in brain.neurons if one.kind.is_rhythmic} for brain in brains)
    return {"shared_period": False} if any(len(own) > 1 for own in periods) else {}


def _encoding_of(
    robot: object, body: bool, hardware: Profile, settings: dict[str, Any]
) -> ConfiguredEncoding[Any]:
    if isinstance(robot, Controller):
        return VectorEncoding(_settings("brain", settings), Origin(robot))
    if not isinstance(robot, Robot):
        raise EvobotError(f"{quoted(robot)} is not a robot; get one from `load_robot`, for example")
    origin = Origin(robot, board=_board(hardware))
    return DirectEncoding(_settings("full" if body else "brain", settings), origin)


def _settings(mode: str, given: dict[str, Any]) -> EncodingSettings:
    tables: dict[str, dict[str, Any]] = {"brain": {}, "body": {}}
    for name, value in given.items():
        if name not in _TABLES:
            raise EvobotError(f"there is no setting `{name}=`; {suggestion(name, _TABLES)}")
        tables[_TABLES[name]][name] = value.tolist() if hasattr(value, "tolist") else value
    return EncodingSettings.checked({"mode": mode, **tables}, lambda key: f"`{key[1]}=`")


def _board(hardware: Profile) -> HardwareLimits:
    if not isinstance(hardware, str) or hardware not in HARDWARE_LIMITS:
        hint = suggestion(str(hardware), HARDWARE_LIMITS)
        raise EvobotError(f"`hardware=` is {quoted(hardware)}; {hint}")
    return HARDWARE_LIMITS[hardware]


def _generator(seed: Seed) -> Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        wanted = "a whole number from 0, or a NumPy generator"
        raise EvobotError(f"`seed=` is {quoted(seed)}; give {wanted}") from None
