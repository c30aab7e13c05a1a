"""The off-line run: ask, develop, evaluate, learn, tell and commit, a generation at a time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.random import Generator

from evobot.algorithms.offline.algorithm import Algorithm, Candidate, Individual
from evobot.algorithms.offline.learning import LEARN, Learners
from evobot.executors.executor import LARGEST_SHARE, Evaluate, Workers
from evobot.randomness import derived_seed, stream
from evobot.robot.phenotype import Phenotype
from evobot.runs.breeding import Child, children_of, inherited_genotype, stored_genotype
from evobot.runs.offline_history import (
    RETEST,
    Birth,
    Elite,
    Generation,
    OfflineHistory,
    Packed,
    Standing,
)
from evobot.runs.progress import Listener, Progress
from evobot.runs.repeats import without_repeats
from evobot.runs.scoring_history import ScoringHistory
from evobot.runs.store import Store
from evobot.score import Score, check_errors

UNDEVELOPED = "invalid body"
"""The failure of a genotype that develops into no robot that could be built."""


class OfflineLoop:
    """Takes a store from wherever it stands to the end of its budget."""

    def __init__(self, algorithm: Algorithm[Any], workers: Workers) -> None:
        self._algorithm, self._workers = algorithm, workers
        self._settings, self._encoding = algorithm.settings, algorithm.encoding
        self._evaluate: Evaluate = workers.evaluate
        if workers.evaluator.is_noise_free:  # Most repeats are of a survivor, or a recent sibling.
            recent = 4 * (self._settings.mu + self._settings.lambda_)
            self._evaluate = without_repeats(workers.evaluate, recent)
        self._standing = Standing()
        self._births: list[Birth] = []
        self._uncommitted: Generation | None = None

    def run(self, store: Store, listener: Listener) -> None:
        self._history, self._listener = OfflineHistory(store), listener
        self._restore()
        spent, python_task = self._standing.evaluations, self._workers.evaluator.python_task
        if spent and (python_task is not None or ScoringHistory(store).changed_at() == spent):
            self._retest()
        self._report()
        try:
            while self._settings.share_spent(*self._standing[:2]) < 1:
                self._uncommitted = self._generation(self._standing.generation + 1)
                self._standing, self._births = self._uncommitted.standing, []
        finally:  # Neither Ctrl-C nor a fault in a user's code may cost a finished generation.
            self._commit()
        self._report(finished=True)

    def _generation(self, number: int) -> Generation:
        candidates = self._algorithm.ask(self._variation(number))
        evaluated = self._scored(self._workers.map(children_of, candidates))
        if number == 1:
            check_errors([one.score for one in evaluated])
        self._algorithm.tell(self._after_learning(evaluated, number))
        newcomers = [o for o in self._algorithm.population if o.id > self._standing.evaluations]
        return self._outcome(self._standing.after(self._births), self._births, newcomers)

    def _scored(self, children: Sequence[Child]) -> list[Individual]:
        """Number a batch and evaluate it, as part of the generation under way."""
        first = self._standing.evaluations + len(self._births) + 1
        ids = range(first, first + len(children))
        seeds = [derived_seed(self._algorithm.seed, "noise", number) for number in ids]
        viable = {n: child.robot for n, child in enumerate(children) if child.robot}
        scores = self._evaluate(list(viable.values()), [seeds[n] for n in viable])
        self._commit()  # Only now, so that the workers do not wait for the disk.
        individuals = []
        for number, seed, (born, packed, robot, error) in zip(ids, seeds, children, strict=True):
            score = next(scores) if robot else Score.of_failure(UNDEVELOPED, error=error)
            origin = born.parents, born.operators
            self._births.append(Birth(number, robot, score, seed, *origin, packed=packed))
            individuals.append(Individual(number, born.genotype, robot, score))
            if number == ids[-1] or len(individuals) % LARGEST_SHARE == 0:
                self._report()
        return individuals

    def _after_learning(self, evaluated: list[Individual], generation: int) -> list[Individual]:
        if not (learning := self._settings.learning):
            return evaluated
        learners = Learners(learning, self._settings.brain, evaluated)
        rng = stream(self._algorithm.seed, "learning", generation)
        for _ in range(learning.evaluations):
            steps = map(self._learning_step, learners.ids, learners.ask(rng))
            learners.tell(self._scored(list(steps)))
        return learners.outcome()

    def _learning_step(self, learner: int, robot: Phenotype) -> Child:
        step = Candidate(inherited_genotype(None, robot, self._encoding), (learner,), (LEARN,))
        return Child(step, Packed.of(robot, None), robot)

    def _retest(self) -> None:
        """If a new task or physics scores the survivors or champion otherwise, that must count.

        They are then committed as a generation of their own, from which the champion is chosen.
        """
        history, before, survivors = self._history, self._standing, self._algorithm.population
        old = {n: history.birth(n) for n in (*map(_earner, survivors), before.champion or 1)}
        tried = [one for one in old.values() if one.robot is not None]
        outcomes = self._evaluate([one.robot for one in tried], [one.seed for one in tried])
        scores = {one.id: score for one, score in zip(tried, outcomes, strict=True)}
        if all(one.score.failed or scores[one.id].merit == one.score.merit for one in tried):
            return
        check_errors(scores.values())
        genotypes = {
            _earner(one): stored_genotype(one.genotype, self._encoding) for one in survivors
        }
        new = {
            earlier: one._replace(
                id=number,
                score=scores.get(earlier, one.score),
                parents=(earlier,),
                operators=(RETEST,),
                genotype=genotypes.get(earlier, one.genotype),
            )
            for number, (earlier, one) in enumerate(old.items(), start=before.evaluations + 1)
        }
        pairs = ((one, new[_earner(one)]) for one in survivors)
        self._algorithm.rescore([replace(one, score=b.score, earned_by=b.id) for one, b in pairs])
        births = list(new.values())
        self._standing = Standing(before.generation, before.evaluations).after(births)
        ScoringHistory(history.store).note_unseen_change(before.evaluations)
        history.commit(self._outcome(self._standing, births, self._algorithm.population))

    def _outcome(
        self, standing: Standing, births: list[Birth], newcomers: Sequence[Individual]
    ) -> Generation:
        """What to commit. The `newcomers` are the survivors that may have taken a cell."""
        elites = [
            Elite(niche.cell, _earner(one), one.score.fitness, niche.descriptors)
            for one in newcomers
            if (niche := self._algorithm.niche(one))
        ]
        survivors = list(map(_earner, self._algorithm.population))
        return Generation(standing, births, survivors, self._algorithm.state(), elites)

    def _restore(self) -> None:
        history = self._history
        self._standing = history.standing()
        if self._standing.generation:
            population = list(map(self._survivor, history.survivors(self._standing.generation)))
            past = ((self._variation(n), scores) for n, scores in history.scores_by_generation())
            self._algorithm.restore(population, history.checkpoint(), past)

    def _survivor(self, earner: Birth) -> Individual:
        """As the algorithm knew it: under Baldwinian learning, with the brain of its birth."""
        learning, born = self._settings.learning, earner
        forgets = learning and learning.inheritance == "baldwinian"
        while RETEST in born.operators or (forgets and LEARN in born.operators):
            born = self._history.birth(born.parents[0])
        data = earner.genotype if born.genotype is None else born.genotype  # Format 1 had none.
        genotype = None if data is None else self._encoding.from_data(data)
        genotype = inherited_genotype(genotype, born.robot, self._encoding)
        return Individual(born.id, genotype, born.robot, earner.score, earned_by=earner.id)

    def _variation(self, generation: int) -> Generator:
        return stream(self._algorithm.seed, "variation", generation)

    def _commit(self) -> None:
        generation, self._uncommitted = self._uncommitted, None
        if generation:
            self._history.commit(generation)

    def _report(self, finished: bool = False) -> None:
        settings, now, born = self._settings, self._standing, len(self._births)
        steps = settings.learning.evaluations if settings.learning else 0
        generations = now.generation + min(born / (settings.lambda_ * (1 + steps)), 1)
        spent = now.evaluations + born
        fraction = 1.0 if finished else min(settings.share_spent(generations, spent), 0.99)
        folder = str(self._history.store.folder)
        self._listener(Progress(folder, fraction, spent, now.champion_fitness, now.generation))


def _earner(one: Individual) -> int:
    """The history names the robot that earned a score, so that any can be scored again."""
    return one.earned_by or one.id
