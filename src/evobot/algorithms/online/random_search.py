"""The baseline that any scheme should beat."""

from typing import Literal, Self

from pydantic import model_validator

from evobot.algorithms.online.mu_plus_one import Candidates, MuPlusOne
from evobot.algorithms.online.scheme import Robots
from evobot.algorithms.online.settings import PopulationSettings


class RandomSearchSettings(PopulationSettings):
    scheme: Literal["encapsulated"] = "encapsulated"
    algorithm: Literal["random-search"] = "random-search"

    @model_validator(mode="after")
    def _check_unused(self) -> Self:
        breeding = "sigma_initial", "sigma_min", "sigma_max", "crossover_rate"
        self.refuse_unused(*breeding, because="random search does not breed")
        return self


class RandomSearch(MuPlusOne[RandomSearchSettings]):
    """As (μ+1)-ONLINE, but every challenger is a new random genome."""

    settings_type = RandomSearchSettings

    def _breed(self, robots: Robots) -> Candidates:
        candidates = super()._breed(robots)
        guesses = self._random_genomes("guesses", self._robots, self.settings.candidates)
        challenging = candidates.challenging
        candidates.genomes[challenging] = guesses[robots[challenging]]
        candidates.trials[["sigma", "parent_id"]] = 0
        return candidates
