"""Living worlds for tests, and one setting of every scheme."""

import functools
from typing import NamedTuple

import numpy as np

from evobot.algorithms.online.driver import SchemeDriver
from evobot.algorithms.online.records import WINDOW_STEPS
from evobot.algorithms.online.registry import ONLINE_SCHEMES, scheme_type
from evobot.algorithms.online.scheme import Repertoire, SearchSpace
from evobot.algorithms.online.settings import ChallengeSettings
from evobot.experiment.schema import Experiment
from evobot.worlds.arena.perceptron import PerceptronSettings
from tests.worlds.arena.scenes import fast_forward, group


def table(scheme, **settings):
    """Checked as the `[evolution]` table of an experiment is."""
    world = {"kind": "arena", "robots": 2}
    model = {"model": {}} if settings.get("screening") is not None else {}
    data = {"world": world, "evolution": {"scheme": scheme, **settings}, **model}
    return Experiment.checked(data).evolution


encapsulated, distributed, island, master = (
    functools.partial(table, name) for name in ("encapsulated", "distributed", "island", "master")
)

_TIMING = {"recovery_steps": 30, "evaluation_steps": 30}
_UNUSUAL = {
    ("encapsulated", "mu-plus-one"): {
        "mu": 3,
        "tournament": 2,
        "crossover_rate": 0.5,
        "combine": "average",
    },
    ("encapsulated", "cma-es"): {"mu": 2},
    ("encapsulated", "trial-and-error"): {"repertoire_evaluations": 16},
    ("distributed", "mating"): {"early_stop_steps": 10},
    ("distributed", "medea"): {"lifetime_evaluations": 2},
    ("distributed", "hit"): {"sigma": 0.1},
    ("island", None): {"mu": 3, "early_stop_steps": 5, "broadcast_steps": 20},
    ("master", "mu-plus-one"): {"mu": 4, "early_stop_steps": 10},
    ("master", "cma-es"): {"mu": 3, "early_stop_steps": 10},
}
SCHEMES = {
    " ".join(filter(None, key)): row.settings_type(
        scheme=key[0], **_TIMING, **_UNUSUAL.get(key, {})
    )
    for key, row in ONLINE_SCHEMES.items()
}
"""One setting of everything in the registry."""
CHALLENGING = [name for name, one in SCHEMES.items() if isinstance(one, ChallengeSettings)]


def changed(settings, **changes):
    return type(settings).checked({**settings.model_dump(), **changes})


class Life(NamedTuple):
    """What a `SchemeDriver` needs of a world."""

    simulation: object
    reward: object
    genes: SearchSpace


def gene_space(lowest, highest):
    """With a repertoire of random genomes, which promises too much."""
    rng = np.random.default_rng(1)
    genomes = rng.uniform(lowest, highest, (50, len(lowest))).astype(np.float32)
    repertoire = Repertoire(genomes, genomes[:, :3].astype(float), rng.uniform(1, 2, 50))
    return SearchSpace(lowest, highest, np.zeros_like(lowest), repertoire)


def new_driver(settings, world, seed, start=None, **options):
    return SchemeDriver(
        settings, world.simulation, world.reward, world.genes, seed, start, **options
    )


def new_scheme(settings, world, seed, **options):
    return scheme_type(settings)(settings, world.robots, world.genes, seed, **options)


def arena(seed, controller=PerceptronSettings(), reward=fast_forward, **settings):  # noqa: B008
    """The chapter's group of five, unless the settings say otherwise."""
    resting = np.zeros(controller.network(8).genes, np.float32)
    simulation = group(controller, seed, **{"map": "arena2", "robots": 5, **settings})
    return Life(simulation, reward, gene_space(resting - 4, resting + 4))


class Heights:
    """A hill's readings are its rewards."""

    __call__, state = staticmethod(np.asarray), staticmethod(dict)

    def restore(self, state):
        assert not state


class Hill:
    """Not an arena: the reward is nearness to a summit, and robots hear whom they are told to."""

    counts = {}  # noqa: RUF012
    summit = np.array([1, 0.5, -1], np.float32)
    gene_bounds = np.array([0, -1, -3], np.float32), np.array([2, 1, 0], np.float32)
    genes = gene_space(*gene_bounds)

    def __init__(self, heard=(1, 2, 3, 0)):
        self.heard = np.array(heard, np.int32)
        self.robots = len(heard)
        self.step = 0
        self.simulation, self.reward = self, Heights()

    def install(self, genomes):
        self.genomes = genomes

    def listen(self):
        return self.heard

    def advance(self, steps):
        self.step += steps
        return np.tile(-np.linalg.norm(self.genomes - self.summit, axis=1), (steps, 1))

    def state(self):
        return {"step": np.array(self.step)}

    def restore(self, state):
        self.step = int(state["step"])


WORLDS = {
    "arena": lambda seed: arena(
        seed, PerceptronSettings(hidden=2, recurrent=True), radio_range=0.5, message_loss=0.2
    ),
    "hill": lambda seed: Hill(),
}


class Performance(NamedTuple):
    """Mean reward per robot and step: in the first 1,200 steps, in all, and in the last 1,200."""

    initial: float
    mean: float
    final: float

    @classmethod
    def of(cls, by_step):
        return cls(by_step[:WINDOW_STEPS].mean(), by_step.mean(), by_step[-WINDOW_STEPS:].mean())
