"""Scoring each robot in several worlds, such as on flat ground and on ice."""

import itertools
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from evobot.randomness import derived_seed
from evobot.score import Score, TrialScore, mean_measures
from evobot.worlds.world import Conduct, FitnessFunction, Sampling, World

Across = Literal["worst", "mean"]


@dataclass(frozen=True)
class WorldSet:
    """The worlds of an experiment, all of one kind. Most have just one, whose name is empty.

    A score's trials are those of each world in turn.

    Attributes:
        worlds: By name.
        across: How a robot's fitness comes from its fitness in each.
    """

    worlds: Mapping[str, World[Any, Any]]
    across: Across = "worst"

    @property
    def first(self) -> World[Any, Any]:
        return next(iter(self.worlds.values()))

    def unmet_need(self, needs: Sequence[str]) -> str | None:
        """If a world lacks one of the settings that a task `needs`: which, and what to do."""
        for need in needs:
            if not all(getattr(world.settings, need, None) for world in self.worlds.values()):
                return f"{need}, and there are none; add world.{need}"
        return None

    def measure_names(self, of_task: Sequence[str]) -> list[str]:
        """The names that a score's measures can have, with those that its task adds."""
        behaviour = ["fitness", *of_task, *self.first.behaviour_measures]
        by_world = [f"{key}_{name}" for name in self.worlds if name for key in behaviour]
        return [*behaviour, *self.first.form_measures, *by_world]

    def evaluate(
        self, robots: Sequence[Any], task: FitnessFunction, seeds: Sequence[int]
    ) -> list[Score]:
        by_world = (world.evaluate(robots, task, seeds) for world in self.worlds.values())
        return list(map(self._combined, robots, zip(*by_world, strict=True)))

    def perturbed(self, seed: int, turned: bool) -> dict[str, list[World[Any, Any]]]:
        """Those of an audit's cases that all the worlds have, each as every world has it."""
        cases = [world.perturbed(seed, turned) for world in self.worlds.values()]
        shared = (name for name in cases[0] if all(name in own for own in cases))
        return {name: [own[name] for own in cases] for name in shared}

    def evaluate_cases(
        self,
        robot: Any,
        task: FitnessFunction,
        cases: Mapping[str, Sequence[World[Any, Any]]],
        seed: int,
    ) -> dict[str, Score]:
        """The robot's score in each of some `perturbed` cases."""
        seeds = {name: derived_seed(seed, "audit", name) for name in cases}
        by_world = [
            world.evaluate_cases(robot, task, {seeds[name]: cases[name][n] for name in cases})
            for n, world in enumerate(self.worlds.values())
        ]
        return {n: self._combined(robot, [each[seeds[n]] for each in by_world]) for n in cases}

    def conduct(self, robot: Any, score: Score, seed: int) -> Conduct | None:
        """The worst of each measure, and every flag, over all the worlds."""
        watched = [world.conduct(robot, own, seed) for _, world, own in self.split(score)]
        if not (found := [conduct for conduct in watched if conduct]):
            return None
        worst = {name: max(one.measures[name] for one in found) for name in found[0].measures}
        return Conduct(worst, list(dict.fromkeys(flag for one in found for flag in one.flags)))

    def record(
        self, robots: Sequence[Any], scores: Sequence[Score], seed: int, sampling: Sampling
    ) -> list[list[Any]]:
        by_world = (
            world.record(robots, [self._part(score, name) for score in scores], seed, sampling)
            for name, world in self.worlds.items()
        )
        return [list(itertools.chain(*trials)) for trials in zip(*by_world, strict=True)]

    def recording_size(self, robots: Sequence[Any], sampling: Sampling) -> int:
        return sum(world.recording_size(robots, sampling) for world in self.worlds.values())

    def split(self, score: Score) -> list[tuple[str, World[Any, Any], Score]]:
        """Each world that a score has trials in, with its name and with just those trials."""
        parts = ((name, world, self._part(score, name)) for name, world in self.worlds.items())
        return [(name, world, own) for name, world, own in parts if own.trials]

    def _part(self, score: Score, name: str) -> Score:
        earlier = itertools.takewhile(lambda other: other != name, self.worlds)
        first = sum(self.worlds[other].trials for other in earlier)
        return replace(score, trials=score.trials[first : first + self.worlds[name].trials])

    def _combined(self, robot: Any, scores: Sequence[Score]) -> Score:
        """A failure in any world is the robot's, and the later worlds' trials are left out."""
        if "" in self.worlds:
            return scores[0]
        trials: tuple[TrialScore, ...] = ()
        form, own = self.first.form_of(robot), dict[str, float]()
        for name, score in zip(self.worlds, scores, strict=True):
            trials += score.trials
            if score.failed:
                return replace(score, trials=trials, failure=f"{score.failure}, in {name}")
            behaviour = {key: value for key, value in score.measures.items() if key not in form}
            own[f"fitness_{name}"] = score.fitness
            own |= {f"{key}_{name}": value for key, value in behaviour.items()}
        combine = min if self.across == "worst" else statistics.fmean
        measures = {**mean_measures(score.measures for score in scores), **form, **own}
        return Score(combine([score.fitness for score in scores]), trials, measures)
