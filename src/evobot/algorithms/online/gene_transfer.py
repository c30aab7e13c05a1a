"""Distributed evolution in which the fit broadcast genes, and the unfit accept them."""

from typing import Literal

import numpy as np

from evobot.algorithms.online.distributed import (
    DistributedSettings,
    Resident,
    empty_spans,
    relative_fitness,
    widen,
)
from evobot.algorithms.online.scheme import Retest, Robots
from evobot.algorithms.online.settings import Share
from evobot.settings import Positive

# Were it 1, a group whose best so far is to stand still would accept nothing, and never change.
_MOST_RESISTANCE = 0.9


class GeneTransferSettings(DistributedSettings):
    algorithm: Literal["gene-transfer"] = "gene-transfer"
    # With less, a small group that has agreed on a useless genome never gets away from it.
    sigma: Positive = 0.7
    transfer_share: Share = 0.8


class GeneTransfer(Resident[GeneTransferSettings]):
    """Probabilistic gene transfer, after Watson, Ficici and Pollack.

    A robot broadcasts some of its genes with a probability equal to its relative fitness, and
    accepts those that it hears with a probability that falls as that rises. They take effect,
    mutated, when the trial ends, so that each score belongs to one genome.
    """

    settings_type = GeneTransferSettings

    def _prepare(self) -> None:
        super()._prepare()
        self._spans = empty_spans(self._robots)
        self._received = np.full_like(self._driving, np.nan)
        self._saved += ["_spans", "_received"]

    def rescore(self, retest: Retest) -> None:
        super().rescore(retest)
        self._spans[:] = np.nan

    def _receive(self, listeners: Robots, senders: Robots) -> None:
        random = self._random("transfer")
        own_fitness = relative_fitness(self._spans, np.arange(self._robots), self._fitness)
        sends = random.random(self._robots) < own_fitness
        accepts = random.random(self._robots) >= _MOST_RESISTANCE * own_fitness
        chosen = random.random(self._driving.shape, np.float32) < self.settings.transfer_share

        listeners, senders = listeners[sends[senders]], senders[sends[senders]]
        widen(self._spans, listeners, self._fitness[senders])
        taken = chosen[senders] & accepts[listeners, np.newaxis]
        held = self._received[listeners]
        self._received[listeners] = np.where(taken, self._genomes[senders], held)
        took = taken.any(axis=1)
        self._note_heard(listeners[took], senders[took], self._genome_ids[senders[took]])

    def _conclude(self, robots: Robots) -> None:
        super()._conclude(robots)
        widen(self._spans, robots, self._fitness[robots])

    def _propose(self, robots: Robots) -> None:
        kept = np.isnan(self._received[robots])
        mutants = self._mutated(self._received[robots], robots, self.settings.sigma)
        self._driving[robots] = np.where(kept, self._driving[robots], mutants)
        self._trials["sigma"][robots] = np.where(kept.all(axis=1), 0, self.settings.sigma)
        self._received[robots] = np.nan
        changed, ids = robots[~kept.all(axis=1)], self._trials["id"]
        ids[changed] = self._record_births(changed, self._heard_ids[changed], ids[changed])
