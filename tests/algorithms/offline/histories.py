"""Evolution under a made-up score, which takes a moment and has known answers."""

import contextlib
import itertools

import pandas as pd

from evobot.algorithms.offline.algorithm import Individual
from evobot.algorithms.offline.registry import make_algorithm
from evobot.api.experiments import draft_of, load_experiment
from evobot.api.runs import start
from evobot.encodings.encoding import Origin
from evobot.encodings.registry import make_encoding
from evobot.executors.executor import Executor, Workers
from evobot.randomness import stream
from evobot.robot.brain import PHASE
from evobot.score import Score


def made_up_fitness(robot):
    """It rises with the number of motors, and as their phases near 0.5."""
    return float(sum(2 - abs(robot.brain.parameters[:, PHASE] - 0.5)))


def as_score(value):
    return value if isinstance(value, Score) else Score(value)


def made_up_run(example, folder, changes, batches=None, score=made_up_fitness):
    """A whole run. The size of each batch of evaluations is added to `batches`."""

    changes = {"world.duration": 0.4} | changes  # The champion's audit is real.

    class MadeUpWorkers(Workers):
        def evaluate(self, robots, seeds):
            if batches is not None:
                batches.append(len(robots))
            return (as_score(score(robot)) for robot in robots)

    class MadeUp(Executor):
        def workers_for(self, evaluator):
            return contextlib.nullcontext(MadeUpWorkers(evaluator))

    return start(
        draft_of(example, changes), folder, False, None, contextlib.nullcontext(MadeUp()), None
    )


def frame(run, table):
    return pd.DataFrame(run.table(table))


def evolution(**settings):
    """A checked `[evolution]` table. The task is a user's, so any measure may be named."""
    return load_experiment("race", {"evolution": {"generations": 1} | settings}).evolution


def algorithm_of(ancestor, **settings):
    table = evolution(**settings)
    encoding = make_encoding(table.encoding, table, Origin(ancestor), stream(0, "oscillators"))
    return make_algorithm(table, encoding, 0)


def scored(number, fitness, genotype=None, **measures):
    """An individual with no robot. A fitness of None is a failure."""
    score = Score.of_failure("collision") if fitness is None else Score(fitness, (), measures)
    return Individual(number, genotype, None, score)


def generations(algorithm, score, seed, count, first=0, develops=True):
    """Yield each generation's candidates and individuals, once the algorithm has been told."""
    ids = itertools.count(1 + 1000 * first)
    for number in range(first, first + count):
        asked = [one.completed(algorithm.encoding) for one in algorithm.ask(stream(seed, number))]
        told = []
        for one in asked:
            robot = algorithm.encoding.develop(one.genotype) if develops else None
            told.append(
                Individual(next(ids), one.genotype, robot, as_score(score(robot or one.genotype)))
            )
        algorithm.tell(told)
        yield asked, told
