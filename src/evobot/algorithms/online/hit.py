"""Horizontal information transfer: robots copy genes from better ones as they meet."""

import math
from typing import Literal

import numpy as np

from evobot.algorithms.online.distributed import DistributedSettings, Resident
from evobot.algorithms.online.scheme import MAX_STORED_GENES, Retest, Robots
from evobot.algorithms.online.settings import RecoverySteps, Share, Steps
from evobot.errors import EvobotError
from evobot.randomness import stream
from evobot.settings import NonNegative
from evobot.worlds.simulation import Floats


class HitSettings(DistributedSettings):
    """The defaults are the authors'."""

    algorithm: Literal["hit"] = "hit"
    recovery_steps: RecoverySteps = 0
    evaluation_steps: Steps = 400
    sigma: NonNegative = 0.0
    transfer_share: Share = 0.8

    @property
    def interval(self) -> int:
        return math.gcd(super().interval, self.evaluation_steps)


class Hit(Resident[HitSettings]):
    """HIT, after Fontbonne, Dauchot and Bredèche.

    A robot's fitness is its mean reward over the last `evaluation_steps`. Once its genome has
    driven for the length of a trial it is mature, and uses its radio. If it then hears a fitter
    robot, it copies a share of that one's genes at once, and must mature again. So genomes change
    at any time, and trials serve only to report.
    """

    settings_type = HitSettings

    def _prepare(self) -> None:
        super()._prepare()
        intervals = self.settings.evaluation_steps // self.settings.interval
        if 2 * intervals * self._robots > MAX_STORED_GENES:
            problem = "keeping so many robots' rewards for so long would take over 1 GB"
            raise EvobotError(f"{problem}; use fewer steps or robots", "evolution.evaluation_steps")
        self._window = np.zeros((intervals, self._robots))  # the rewards of each, as a ring
        self._ages = np.zeros(self._robots, np.int64)
        self._saved += ["_window", "_ages"]

    def _after_interval(self, rewards: Floats) -> None:
        self._window[self.step // len(rewards) % len(self._window)] = rewards.sum(0, np.float64)
        self._ages += len(rewards)
        mature = np.flatnonzero(self._ages >= self.settings.trial_steps)
        means = self._window.sum(axis=0)[mature] / self.settings.evaluation_steps
        self._credit(mature, np.where(np.isfinite(means), means, -np.inf).astype(np.float32))

    def rescore(self, retest: Retest) -> None:
        super().rescore(retest)
        self._ages[:] = 0

    def _receive(self, listeners: Robots, senders: Robots) -> None:
        mature = self._ages >= self.settings.trial_steps
        fitter = self._fitness[senders] > self._fitness[listeners]
        learns = mature[listeners] & mature[senders] & fitter
        for robot, sender in zip(listeners[learns], senders[learns], strict=True):
            self._learn(robot, sender)
        robots, senders = listeners[learns], senders[learns]
        self._ages[robots], self._trials["sigma"][robots] = 0, self.settings.sigma
        parents = self._genome_ids[senders], self._genome_ids[robots]
        self._note_heard(robots, senders, parents[0])
        self._trials["id"][robots] = self._record_births(robots, *parents)

    def _learn(self, robot: int, sender: int) -> None:
        """Few robots learn at once, so each has a random stream of its own."""
        random = stream(self._seed, "online", "transfer", self.step, int(robot))
        genome = self._driving[robot]
        genes = random.permutation(len(genome))[: round(self.settings.transfer_share * len(genome))]
        genome[genes] = self._genomes[sender, genes]
        genome += self.settings.sigma * random.standard_normal(len(genome), np.float32)
        genome.clip(self._lowest, self._highest, out=genome)

    def _conclude(self, robots: Robots) -> None:
        """Fitness is kept up to date at every interval."""

    def _propose(self, robots: Robots) -> None:
        """The genome stays."""
