"""The island model: a population in each robot, and migration by radio."""

from typing import Literal

import numpy as np

from evobot.algorithms.online.mu_plus_one import Candidates, MuPlusOne
from evobot.algorithms.online.population import FITNESS_MIN
from evobot.algorithms.online.records import TrialKind
from evobot.algorithms.online.scheme import Robots
from evobot.algorithms.online.settings import PopulationSettings, RadioSettings
from evobot.settings import Probability


class IslandSettings(RadioSettings, PopulationSettings):
    scheme: Literal["island"] = "island"
    migration_rate: Probability = 0.2


class Island(MuPlusOne[IslandSettings]):
    """Robots broadcast their champions, and now and then try the last one heard as a challenger.

    A migrant's fitness was earned elsewhere, so it has to win its place like any other.
    """

    settings_type = IslandSettings

    def _prepare(self) -> None:
        self._migrants = np.zeros_like(self._driving)
        self._has_migrant = np.zeros(self._robots, bool)
        self._saved += ["_migrants", "_has_migrant"]
        super()._prepare()

    def _receive(self, listeners: Robots, senders: Robots) -> None:
        genomes, fitness = self.champions(senders)
        tested = fitness > FITNESS_MIN
        listeners, senders = listeners[tested], senders[tested]
        self._migrants[listeners], self._has_migrant[listeners] = genomes[tested], True
        self._note_heard(listeners, senders, self._champion_ids(senders))

    def _breed(self, robots: Robots) -> Candidates:
        trials, genomes = candidates = super()._breed(robots)
        willing = self._random("migration").random(self._robots) < self.settings.migration_rate
        hosting = (willing & self._has_migrant)[robots] & candidates.challenging
        genomes[hosting] = self._migrants[robots[hosting], np.newaxis]
        trials["kind"][hosting], trials["sigma"][hosting] = TrialKind.MIGRANT, 0
        trials["parent_id"][hosting] = self._heard_ids[robots[hosting], np.newaxis]
        trials["mate_id"][hosting] = 0
        self._has_migrant[robots[hosting]] = False
        return candidates
