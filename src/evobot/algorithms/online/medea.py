"""Distributed evolution with no fitness: the environment alone selects."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from evobot.algorithms.online.distributed import DistributedSettings, Resident
from evobot.algorithms.online.records import TrialKind
from evobot.algorithms.online.scheme import Robots
from evobot.randomness import stream
from evobot.settings import Count, Positive, SettingError
from evobot.worlds.simulation import Floats


class MedeaSettings(DistributedSettings):
    algorithm: Literal["medea"] = "medea"
    lifetime_evaluations: Count = 7
    inherit: Literal["sender", "message", "own"] = "sender"
    sigma: Positive = 0.3
    sigma_step: Annotated[float, Field(strict=True, ge=0, lt=1)] = 0.35
    # The authors' bounds times four, as our genes range four times as wide.
    sigma_bounds: tuple[Positive, Positive] = (0.004, 2.0)

    @model_validator(mode="after")
    def _check_sigma(self) -> Self:
        if not self.sigma_step:
            self.refuse_unused("sigma_bounds", because="sigma_step is 0")
        elif not self.sigma_bounds[0] <= self.sigma <= self.sigma_bounds[1]:
            problem = f"sigma ({self.sigma:g}) is outside sigma_bounds ({list(self.sigma_bounds)})"
            key = "sigma_bounds" if "sigma_bounds" in self.model_fields_set else "sigma"
            raise SettingError(key, f"{problem}; change one of them")
        return self


class Medea(Resident[MedeaSettings]):
    """mEDEA, after Bredèche and Montanier: genomes that get about spread, whatever they score.

    When its lifetime ends, a robot takes the genome of one of the robots that it heard, and mutates
    it, with a σ that travels with the genome. If it heard none, it rests and stays silent for a
    lifetime, listening. A robot that runs out of energy loses its genome and all that it has heard.
    """

    settings_type = MedeaSettings

    def _prepare(self) -> None:
        super()._prepare()
        self._lifetime = self.settings.lifetime_evaluations * self.settings.trial_steps
        self._messages = np.zeros(self._robots, np.int64)
        # What each robot would inherit if its lifetime ended now, and the ticket that won that.
        self._heirs = np.zeros_like(self._driving)
        self._heir_sigmas = np.full(self._robots, self.settings.sigma, np.float32)
        self._tickets = np.zeros(self._robots, np.uint64)
        self._bequeath(np.arange(self._robots), np.arange(self._robots))
        self._saved += ["_heirs", "_messages"]
        self._saved += ["_heir_sigmas"] * bool(self.settings.sigma_step)
        self._saved += ["_tickets"] * (self.settings.inherit == "sender")

    def _after_interval(self, rewards: Floats) -> None:
        self._messages[~self._powered] = 0
        self._rest(np.flatnonzero(~self._powered))

    def _receive(self, listeners: Robots, senders: Robots) -> None:
        active = self._trials["kind"][senders] == TrialKind.RESIDENT
        listeners, senders = listeners[active], senders[active]
        self._messages[listeners] += 1
        if self.settings.inherit != "own":
            wins = self._wins(listeners, senders)
            self._bequeath(senders[wins], listeners[wins])

    def _wins(self, listeners: Robots, senders: Robots) -> NDArray[np.bool_]:
        """Whether each message displaces the heir, so that the draw is fair with none stored."""
        if self.settings.inherit == "message":
            dice = self._random("heirs").random(self._robots)[listeners]
            return np.asarray(dice * self._messages[listeners] < 1)
        # A pair of robots has one ticket for a whole lifetime, however often they meet.
        random = stream(self._seed, "online", "tickets", (self.step - 1) // self._lifetime)
        own, other = random.integers(2**64, size=(2, self._robots), dtype=np.uint64)
        tickets = (own[listeners] | np.uint64(1)) * other[senders]
        wins = (self._messages[listeners] == 1) | (tickets > self._tickets[listeners])
        self._tickets[listeners[wins]] = tickets[wins]
        return np.asarray(wins)

    def _bequeath(self, donors: Robots, robots: Robots) -> None:
        sigmas = self._trials["sigma"][donors]  # 0 for a first genome, which no mutation made
        self._heirs[robots] = self._driving[donors]
        self._note_heard(robots, donors, self._trials["id"][donors])
        self._heir_sigmas[robots] = np.where(sigmas > 0, sigmas, self.settings.sigma)

    def _propose(self, robots: Robots) -> None:
        if self.step % self._lifetime:
            return
        self._rest(robots[self._messages[robots] == 0])
        robots = robots[self._messages[robots] > 0]
        sigmas, trials = self._adapted(robots), self._trials
        self._driving[robots] = self._mutated(self._heirs[robots], robots, sigmas)
        trials["kind"][robots], trials["sigma"][robots] = TrialKind.RESIDENT, sigmas
        trials["id"][robots] = self._record_births(robots, self._heard_ids[robots])
        self._messages[robots] = 0
        if self.settings.inherit == "own":
            self._bequeath(robots, robots)

    def _adapted(self, robots: Robots) -> Floats:
        """Each heir's σ, as likely to be a step larger as a step smaller."""
        sigmas, step = self._heir_sigmas[robots], self.settings.sigma_step
        if step:
            factors = self._random("sigma").choice([1 - step, 1 + step], self._robots)[robots]
            sigmas = (sigmas * factors).clip(*self.settings.sigma_bounds).astype(np.float32)
        return sigmas

    def _rest(self, robots: Robots) -> None:
        self._driving[robots] = self._resting
        self._trials["kind"][robots], self._trials["sigma"][robots] = TrialKind.WAITING, 0
