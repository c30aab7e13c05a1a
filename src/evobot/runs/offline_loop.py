"""The off-line run: ask, evaluate, tell and commit, a generation at a time."""

import math
from dataclasses import dataclass
from typing import Any

from evobot.offline.algorithm import Algorithm, Individual
from evobot.offline.settings import OfflineEvolution
from evobot.randomness import derived_seed, stream
from evobot.runs import offline_history as history
from evobot.runs.offline_history import Birth, Generation, Standing
from evobot.runs.progress import Listener, Progress
from evobot.runs.scoring import Evaluator, Job
from evobot.runs.store import Store


@dataclass(frozen=True)
class OfflineLoop:
    """Takes a store from wherever it stands to the end of its budget."""

    seed: int
    settings: OfflineEvolution
    algorithm: Algorithm[Any]
    evaluate: Evaluator
    tables: str = history.TABLES

    def run(self, store: Store, listener: Listener) -> None:
        now = self._restore(store)
        listener(self._progress(store, now, now.evaluations))
        uncommitted: Generation | None = None
        while not self.settings.is_over(now.generation, now.evaluations):
            candidates = self.algorithm.ask(stream(self.seed, "variation", now.generation + 1))
            ids = range(now.evaluations + 1, now.evaluations + 1 + len(candidates))
            seeds = [derived_seed(self.seed, "noise", number) for number in ids]
            scores = self.evaluate(
                [Job(c.genome, s) for c, s in zip(candidates, seeds, strict=True)]
            )
            if uncommitted:  # Only now, so that the workers do not wait for the disk.
                history.commit(store, uncommitted)
            births = []
            for birth in map(Birth, ids, candidates, seeds, scores):
                births.append(birth)
                listener(self._progress(store, now, birth.id))
            uncommitted = self._conclude(now, births)
            now = uncommitted.standing
        if uncommitted:
            history.commit(store, uncommitted)
        listener(
            Progress(str(store.folder), 1.0, now.evaluations, now.champion_fitness, now.generation)
        )

    def _restore(self, store: Store) -> Standing:
        now = history.standing(store)
        if now.generation:
            population = history.survivors(store, now.generation)
            self.algorithm.restore(population, store.fact("checkpoint"))
        return now

    def _conclude(self, before: Standing, births: list[Birth]) -> Generation:
        evaluated = [Individual(b.id, b.candidate.genome, b.score.fitness) for b in births]
        self.algorithm.tell(evaluated)
        champion, fitness = before.champion, before.champion_fitness
        for one in evaluated:
            if fitness is None or one.fitness > fitness:
                champion, fitness = one.id, one.fitness
        now = Standing(before.generation + 1, before.evaluations + len(births), champion, fitness)
        return Generation(now, births, list(self.algorithm.population), self.algorithm.state())

    def _progress(self, store: Store, now: Standing, evaluations: int) -> Progress:
        settings = self.settings
        generations = now.generation + min((evaluations - now.evaluations) / settings.lambda_, 1)
        by_generations = generations / (settings.generations or math.inf)
        fraction = max(by_generations, evaluations / (settings.evaluations or math.inf))
        return Progress(
            str(store.folder),
            min(fraction, 0.99),
            evaluations,
            now.champion_fitness,
            now.generation,
        )
