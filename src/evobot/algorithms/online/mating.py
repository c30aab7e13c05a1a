"""Distributed evolution by mating, with a preference for fit partners."""

from typing import Literal

import numpy as np

from evobot.algorithms.online.distributed import (
    DistributedSettings,
    empty_spans,
    relative_fitness,
    widen,
)
from evobot.algorithms.online.mu_plus_one import Candidates, MuPlusOne
from evobot.algorithms.online.scheme import Retest, Robots
from evobot.algorithms.online.settings import ChallengeSettings


class MatingSettings(DistributedSettings, ChallengeSettings):
    algorithm: Literal["mating"] = "mating"


class Mating(MuPlusOne[MatingSettings]):
    """Fitness-based mating, after Karafotias, Haasdijk and Eiben.

    A robot accepts a partner with a probability equal to the partner's relative fitness. Its next
    child takes each gene from either parent, is mutated, and must beat the robot's own genome. With
    no partner, the child is a mutant of that genome alone.
    """

    settings_type = MatingSettings

    def _prepare(self) -> None:
        self._spans = empty_spans(self._robots)
        self._partners = np.zeros_like(self._driving)
        self._has_partner = np.zeros(self._robots, bool)
        self._saved += ["_spans", "_partners", "_has_partner"]
        super()._prepare()

    def rescore(self, retest: Retest) -> None:
        super().rescore(retest)
        self._spans[:] = np.nan

    def _receive(self, listeners: Robots, senders: Robots) -> None:
        genomes, fitness = self.champions(senders)
        widen(self._spans, listeners, fitness)
        dice = self._random("courtship").random(self._robots)[listeners]
        accepted = dice < relative_fitness(self._spans, listeners, fitness)
        listeners, senders = listeners[accepted], senders[accepted]
        self._partners[listeners], self._has_partner[listeners] = genomes[accepted], True
        self._note_heard(listeners, senders, self._champion_ids(senders))

    def _conclude(self, robots: Robots) -> None:
        super()._conclude(robots)
        widen(self._spans, robots, self.champions(robots)[1])

    def _breed(self, robots: Robots) -> Candidates:
        candidates = super()._breed(robots)
        mating = self._has_partner[robots] & candidates.challenging
        robots, random = robots[mating], self._random("mating")
        shape = self._robots, *candidates.genomes.shape[1:]
        from_partner = random.random(shape, np.float32)[robots] < 0.5
        partners, own = self._partners[robots], self.champions(robots)[0]
        children = np.where(from_partner, partners[:, np.newaxis], own[:, np.newaxis])
        children += candidates.trials["sigma"][mating, :, np.newaxis] * self._normal(random, robots)
        candidates.genomes[mating] = children.clip(self._lowest, self._highest)
        candidates.trials["mate_id"][mating] = self._heard_ids[robots, np.newaxis]
        self._has_partner[robots] = False
        return candidates
