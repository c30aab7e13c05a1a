"""An experiment's world and task, joined so that they can score batches of robots."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.encodings.encoding import ConfiguredEncoding, Origin
from evobot.encodings.registry import make_encoding
from evobot.errors import EvobotError, located, warn
from evobot.experiment.data import code_of
from evobot.experiment.robot_files import read_robot
from evobot.experiment.schema import (
    Experiment,
    built_in_task,
    style_of,
    worlds_of,
)
from evobot.files import File
from evobot.plugins import PythonObject, own_name
from evobot.randomness import stream
from evobot.robot.hardware import HARDWARE_LIMITS
from evobot.robot.phenotype import Phenotype
from evobot.score import Score
from evobot.tasks.fitness import Fitness, RewardFitness
from evobot.tasks.registry import PythonTask, load_built_in, load_file, load_python
from evobot.tasks.reward import RunningReward
from evobot.user_code import is_self_contained
from evobot.worlds.world import World
from evobot.worlds.world_set import WorldSet


@dataclass(frozen=True)
class Evaluator:
    """A pure function from robots and seeds to scores. It carries all it needs to any process.

    Attributes:
        experiment: The settings, with every file that they name.
        python_task: The task, if it was given from Python and so is not in the experiment.
    """

    experiment: Experiment
    python_task: PythonTask | None = None

    def __call__(self, robots: Sequence[Phenotype], seeds: Sequence[int]) -> list[Score]:
        return self.worlds.evaluate(robots, self.fitness(), seeds)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what it has cached."""
        return Evaluator, (self.experiment, self.python_task)

    @functools.cached_property
    def worlds(self) -> WorldSet:
        return worlds_of(self.experiment)

    @property
    def world(self) -> World[Any, Any]:
        return self.worlds.first

    @functools.cached_property
    def encoding(self) -> ConfiguredEncoding[Any]:
        """That of an off-line experiment."""
        settings = self.experiment.evolution
        assert isinstance(settings, OfflineEvolution)
        rng = stream(self.experiment.seed, "oscillators")
        return make_encoding(settings.encoding, settings, self.origin(), rng)

    @functools.cached_property
    def has_built_in_task(self) -> bool:
        return built_in_task(self.experiment) is not None

    @functools.cached_property
    def _code(self) -> list[File | str]:
        return list(code_of(self.experiment).values())

    @property
    def has_users_code(self) -> bool:
        return bool(self._code)

    @functools.cached_property
    def is_portable(self) -> bool:
        """Whether another process would surely do its jobs as this one does.

        An object from Python may depend on anything in this one, and so may the link to a board.
        """
        files = (one for one in self._code if isinstance(one, File) and one.suffix == ".py")
        is_tied = self.python_objects or self.experiment.board
        return not is_tied and all(map(is_self_contained, files))

    @property
    def python_objects(self) -> list[object]:
        """The task, the encoding and the algorithm, if they were given from Python."""
        plugins = dict(self.experiment.evolution or {}).values()
        given = [plugin.value for plugin in plugins if isinstance(plugin, PythonObject)]
        return [one for one in (self.python_task, *given) if one is not None]

    @property
    def is_noise_free(self) -> bool:
        """Whether no score depends on its seed. A user's task may always draw random numbers."""
        return self.has_built_in_task and all(w.is_noise_free for w in self.worlds.worlds.values())

    def fitness(self) -> Fitness:
        """Load the task, and see that the world has what it needs. This runs a user's file."""
        fitness = self._loaded()
        if need := self.worlds.unmet_need(fitness.task.needs):
            raise EvobotError(f"it needs {need}", "task")
        return fitness

    def _loaded(self) -> Fitness:
        task, style = self.experiment.task, style_of(self.experiment)
        if isinstance(task, File):
            return load_file(task, style)
        if built_in := built_in_task(self.experiment):
            return load_built_in(built_in)
        if self.python_task is None:
            name = own_name(task)
            problem = f"the task {name} was given from Python, and a run cannot keep such a task"
            fix = 'from Python, pass it again as task=, or name a file in `changes={"task": ...}`'
            raise EvobotError(f"{problem}; {fix}")
        return load_python(self.python_task, style)

    def reward(self, lenient: bool = False) -> RunningReward:
        """The task of an experiment that is on-line, or in the arena; see `RunningReward`."""
        fitness = self.fitness()
        assert isinstance(fitness, RewardFitness)
        return fitness.reward(lenient)

    def check_robot(self, robot: Phenotype) -> None:
        for world in self.worlds.worlds.values():
            world.check_robot(robot, self.experiment.robot)

    def origin(self) -> Origin:
        """What off-line evolution starts from, and what its robots must fit."""
        settings = self.experiment.robot
        board = HARDWARE_LIMITS[settings.hardware]
        origin = Origin(*self.ancestor(), settings.planar is not False, board)
        if (senses := getattr(settings, "senses", None)) is not None:
            return replace(origin, senses=senses)
        is_ours = isinstance(getattr(self.experiment.evolution, "encoding", None), str)
        is_blind = "target" not in getattr(origin.ancestor, "senses", ())
        if is_ours and is_blind and getattr(self.experiment.world, "targets", None):
            warn('the robot cannot sense its target; set robot.senses to ["target"]')
        return origin

    def ancestor(self) -> tuple[Any, bool]:
        """The robot that evolution starts from, if any, and whether its brain is kept."""
        settings, world = self.experiment.robot, self.world
        if settings.file is None:
            return world.ancestor(settings, None), False
        with located(settings.file.name):
            given = read_robot(settings.file, settings.planar)
            self.check_robot(given)
            ancestor = world.ancestor(settings, given)
        has_brain = ancestor != world.at_rest(ancestor)
        return ancestor, has_brain if settings.keep_brain is None else settings.keep_brain
