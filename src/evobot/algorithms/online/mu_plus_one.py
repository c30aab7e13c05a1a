"""(μ+1)-ONLINE in each robot, or in a master. Other schemes change how it breeds."""

from typing import ClassVar, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from evobot.algorithms.online.population import (
    CHAMPION,
    DICE,
    FITNESS_MIN,
    MEMBER,
    BreedingRules,
    conclude_each,
    propose_each,
)
from evobot.algorithms.online.records import Records, TrialKind
from evobot.algorithms.online.scheme import Ids, Retest, Robots, Scheme, retested
from evobot.algorithms.online.settings import ChallengeSettings, PopulationSettings, SchemeSettings
from evobot.randomness import derived_seed
from evobot.worlds.simulation import Floats

OwnChallenge = TypeVar("OwnChallenge", bound=ChallengeSettings)


class MuPlusOneSettings(PopulationSettings):
    scheme: Literal["encapsulated", "master"] = "encapsulated"
    algorithm: Literal["mu-plus-one"] = "mu-plus-one"


class Candidates(NamedTuple):
    """What each of some robots might try next. One robot's are all of the same kind.

    Attributes:
        trials: Robots × candidates, of `TRIAL`.
        genomes: Robots × candidates × genes.
    """

    trials: Records
    genomes: Floats

    @property
    def challenging(self) -> NDArray[np.bool_]:
        """Which robots are to try a new genome, rather than one that has driven before."""
        return np.asarray(self.trials["kind"][:, 0] == TrialKind.CHALLENGER.value)


class MuPlusOne(Scheme[OwnChallenge]):
    """Each robot has a population of its own. Without `PopulationSettings`, μ is 1.

    Under the master scheme there is one population, off board: each robot runs a trial for it, and
    then gets the next.
    """

    settings_type: ClassVar[type[SchemeSettings]] = MuPlusOneSettings

    def champions(self, robots: Robots) -> tuple[Floats, Floats]:
        homes = self._homes[robots]
        return self._genomes[homes, CHAMPION], self._members["fitness"][homes, CHAMPION]

    def rescore(self, retest: Retest) -> None:
        members = self._members
        members["fitness"] = retested(members["fitness"], self._genomes, retest)
        members["scores"] = members["scores"].clip(max=1)
        ranks = np.argsort(-members["fitness"], kind="stable")
        homes = np.arange(len(members))[:, np.newaxis]
        members[:], self._genomes[:] = members[homes, ranks], self._genomes[homes, ranks]
        self._trials["bar"] = FITNESS_MIN

    def _untested_since_change(self, robots: Robots) -> NDArray[np.bool_]:
        homes = self._homes[robots]
        champions, before = self._members[homes, CHAMPION, np.newaxis], self._before_change[homes]
        same = (champions["name"] == before["name"]) & (champions["scores"] == before["scores"])
        return np.asarray(same.any(axis=1))

    @property
    def _mu(self) -> int:
        return self.settings.mu if isinstance(self.settings, PopulationSettings) else 1

    @property
    def _populations(self) -> int:
        return 1 if self.settings.scheme == "master" else self._robots

    def _champion_ids(self, robots: Robots) -> Ids:
        return np.asarray(self._members["id"][self._homes[robots], CHAMPION])

    def _prepare(self) -> None:
        settings, robots = self.settings, np.arange(self._robots)
        self._reserve(self._populations * self._mu, "mu", "a lower mu")
        self._reserve(len(robots) * settings.candidates, "screening.candidates", "fewer candidates")
        if steps := settings.early_stop_steps:
            margin = settings.early_stop_margin
            self._timing = self._timing._replace(early_stop_steps=steps, early_stop_margin=margin)
        self._rules = self._make_rules()
        self._homes = robots % self._populations  # the population for which each works
        self._genomes = self._first_genomes(self._populations, self._mu)
        self._members = np.zeros(self._genomes.shape[:2], MEMBER)
        self._members["name"], self._members["fitness"] = np.arange(self._mu), FITNESS_MIN
        founders = self._record_births(np.arange(self._populations).repeat(self._mu))
        self._members["id"] = founders.reshape(self._members.shape)
        self._before_change = self._members.copy()
        self._saved += ["_members", "_genomes", *["_before_change"] * bool(self._last_change)]
        if self._start is None:
            self._members["sigma"] = settings.sigma_initial
            self._propose(robots)
        else:
            # Score the given genome first, or else any challenger at all would displace it.
            self._members["sigma"] = settings.sigma_min
            self._trials["kind"] = TrialKind.REEVALUATION
            self._driving[:] = self._start

    def _make_rules(self) -> BreedingRules:
        settings = self.settings
        weights = {"overwrite": 1.0, "average": 0.0}
        rules = BreedingRules(
            lowest=self._lowest,
            highest=self._highest,
            sigma_min=settings.sigma_min,
            sigma_max=settings.sigma_max,
            reevaluation_rate=settings.reevaluation_rate,
            new_score_weight=weights.get(settings.combine, settings.moving_average_weight),
        )
        if not isinstance(settings, PopulationSettings):
            return rules
        return rules._replace(
            reevaluate_champion=settings.reevaluate == "champion",
            tournament=settings.tournament,
            crossover_rate=settings.crossover_rate,
        )

    def _conclude(self, robots: Robots) -> None:
        populations = self._members, self._genomes
        conclude_each(robots, self._homes, *populations, self._rules, self._trials, self._driving)
        if self._scores_predate_change:
            self._before_change[:] = self._members

    def _propose(self, robots: Robots) -> None:
        candidates = self._breed(robots)
        chosen = np.arange(len(robots)) * self.settings.candidates + self._screen(candidates)
        trials = candidates.trials.take(chosen)
        new = trials["kind"] != TrialKind.REEVALUATION.value
        parents = trials["parent_id"][new], trials["mate_id"][new]
        trials["id"][new] = self._record_births(robots[new], *parents)
        self._trials.put(robots, trials)
        self._driving[robots] = candidates.genomes.reshape(-1, len(self._lowest)).take(chosen, 0)

    def _screen(self, candidates: Candidates) -> NDArray[np.intp]:
        """Each robot's first candidate; or of challengers, the one that does best in the model."""
        screening, best = self.settings.screening, np.zeros(len(candidates.trials), np.intp)
        if screening and self._model and (challenging := candidates.challenging).any():
            rivals = candidates.genomes[challenging].reshape(-1, len(self._lowest))
            seed = derived_seed(self._seed, "online", "screening", self.step)
            scores = self._model(rivals, screening.steps, seed).reshape(-1, screening.candidates)
            best[challenging] = np.where(np.isfinite(scores), scores, FITNESS_MIN).argmax(axis=1)
            self.model_steps += len(rivals) * screening.steps
        return best

    def _breed(self, robots: Robots) -> Candidates:
        """Each candidate has parents of its own, so screening chooses among those too."""
        random, count = self._random("proposals"), self.settings.candidates
        dice = random.random((self._robots, count * len(DICE.names or ())), np.float32)
        normal = self._normal(random, robots)
        trials = self._trials.take(robots.repeat(count)).reshape(-1, count)
        candidates = Candidates(trials, np.empty_like(normal))
        populations = self._homes[robots], self._members, self._genomes
        propose_each(*populations, self._rules, dice[robots].view(DICE), normal, *candidates)
        if isinstance(self.settings, PopulationSettings) and self.settings.good_enough is not None:
            self._keep_working(robots, candidates, self.settings.good_enough)
        return candidates

    def _keep_working(self, robots: Robots, candidates: Candidates, good_enough: float) -> None:
        """A robot whose champion is good enough only retests it, until that says otherwise."""
        genomes, fitness = self.champions(robots)
        content, trials = fitness >= good_enough, candidates.trials
        candidates.genomes[content] = genomes[content, np.newaxis]
        names = self._members["name"][self._homes[robots[content]], CHAMPION, np.newaxis]
        trials["kind"][content], trials["parent"][content] = TrialKind.REEVALUATION, names
        trials["sigma"][content], trials["bar"][content] = 0, FITNESS_MIN

    def _normal(self, random: np.random.Generator, robots: Robots) -> Floats:
        """A draw from N(0, 1) for each gene of each of these robots' candidates."""
        shape = self._robots, self.settings.candidates, len(self._lowest)
        return random.standard_normal(shape, np.float32)[robots]
