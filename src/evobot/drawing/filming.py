"""Making a replay in any kind of world."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from evobot.drawing import replay_arena, replay_modular
from evobot.drawing.replay import Replay, ScoredRobot
from evobot.errors import EvobotError
from evobot.score import FAILED, Score
from evobot.worlds.world import World


class Filming(NamedTuple):
    """How one kind of world is filmed.

    Attributes:
        trial: Films one of a robot's scored trials in a world, from 0, under a caption.
        stretch_steps: How many control steps of an on-line run to show at once.
        stretch: Films a driver from a first step to a last, in the times of its life.
    """

    trial: Callable[[Any, ScoredRobot, int, tuple[str, ...]], Replay]
    stretch_steps: Callable[[Any], int]
    stretch: Callable[[Any, Any, int, int, tuple[str, ...]], Replay]


_FILMINGS = {
    kind: Filming(module.trial_replay, module.stretch_steps, module.stretch_replay)
    for kind, module in {"physics": replay_modular, "arena": replay_arena}.items()
}


def filming_of(world: World[Any, Any]) -> Filming:
    return _FILMINGS[world.settings.kind]


def replay_of(scored: ScoredRobot, trial: int, heading: tuple[str, ...]) -> Replay:
    """Of one trial, numbered from 1."""
    if not 1 <= trial <= len(scored.score.trials):
        problem = f"there is no trial {trial}; use 1 to {len(scored.score.trials)}"
        raise scored.score.error or EvobotError(problem, "`trial=`")
    caption = (*heading, *outcome(scored.score, trial, scored.unit))
    parts = scored.worlds.split(scored.score)
    trials = [(name, world, own, n) for name, world, own in parts for n in range(len(own.trials))]
    name, world, own, index = trials[trial - 1]
    caption += (f"In the world {name}",) if name else ()
    return filming_of(world).trial(world, scored._replace(score=own), index, caption)


def quantity(value: float, unit: str = "", digits: int = 4) -> str:
    return f"{value:.{digits}g} {unit}".rstrip()


def outcome(score: Score, trial: int, unit: str = "") -> Iterator[str]:
    own = score.trials[trial - 1]
    yield "It failed" if score.failed else f"Fitness {quantity(score.fitness, unit)}"
    if len(score.trials) > 1:
        result = "failed" if own.fitness == FAILED else f"scored {quantity(own.fitness, unit)}"
        yield f"Trial {trial} of {len(score.trials)}, which {result}"
    if own.ended != "completed":
        yield f"Ended at {own.time:g} s: {own.ended.replace('_', ' ')}"
