"""The direct encoding: a modular robot is its own genotype, a tree of parts with a network."""

import functools
import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from evobot.encodings.body_operators import OPERATORS, Edit, Operator, graft, insert_part
from evobot.encodings.encoding import ConfiguredEncoding, Origin
from evobot.encodings.rewiring import with_body, with_graft, with_hidden_neuron
from evobot.encodings.settings import BODY, BOUNDS, STEPS
from evobot.robot.body import Body, PartError
from evobot.robot.document import robot_from_document, robot_to_json
from evobot.robot.genes import Genes
from evobot.robot.geometry import Array
from evobot.robot.overlap import overlapping_parts
from evobot.robot.phenotype import Phenotype
from evobot.robot.robot import Robot

REGROWTHS = 10


def bare_core(origin: Origin) -> Robot:
    return Robot.core(planar=origin.planar).with_senses(*origin.senses)


class DirectEncoding(ConfiguredEncoding[Robot]):
    """Every robot that it makes fits the board, and has no overlap that its ancestor lacked."""

    uses = BOUNDS | STEPS | BODY | {"brain.add_hidden"}
    is_direct = True

    def random(self, rng: Generator) -> Robot:
        """The ancestor's body, or else a random one, with a random brain."""
        ancestor = self.origin.ancestor
        robot = ancestor if isinstance(ancestor, Robot) else self._grown(rng)
        return self._with_genes(robot, self._genes(robot).random(rng))

    def mutate_named(self, genotype: Robot, rng: Generator) -> tuple[Robot, tuple[str, ...]]:
        robot, applied, brain = genotype, [], self.settings.brain
        has_room = len(robot.brain.layout.hidden) < self.origin.board.hidden
        if rng.random() < brain.add_hidden and has_room:
            robot = with_hidden_neuron(robot, brain, rng)
            applied.append("add_hidden")
        genes = self._genes(robot)
        before = genes.read(robot.brain)
        after = genes.mutated(before, brain.mutation_rate, rng)
        if not np.array_equal(before, after):
            robot = Robot(robot.body, genes.write(robot.brain, after))
            applied.append("mutate_brain")
        for operator in OPERATORS if self.settings.mode == "full" else ():
            fires = rng.random() < getattr(self.settings.body, operator.__name__)
            if fires and (edited := self._edited(robot, operator, rng)):
                robot = edited
                applied.append(operator.__name__)
        return robot, tuple(applied)

    def crossover(self, one: Robot, other: Robot, rng: Generator) -> list[Robot]:
        """The parents exchange their genes from one point on; or, if they are unalike, limbs."""
        if one.body != other.body or one.brain.layout != other.brain.layout:
            return [self._grafted(one, other, rng), self._grafted(other, one, rng)]
        genes = self._genes(one)
        first, second = genes.crossed(genes.read(one.brain), genes.read(other.brain), rng)
        return [self._with_genes(one, first), self._with_genes(other, second)]

    def develop(self, genotype: Robot) -> Robot:
        return genotype

    def encode(self, robot: Phenotype) -> Robot | None:
        return robot if isinstance(robot, Robot) else None

    def to_data(self, genotype: Robot) -> Any:
        return json.loads(robot_to_json(genotype))

    def from_data(self, data: Any) -> Robot:
        return robot_from_document(data)

    def _grown(self, rng: Generator) -> Robot:
        """A body with no motor would waste its place, so it is grown again, a few times."""
        bodies = (self._grown_once(rng) for _ in range(REGROWTHS))
        return next((robot for robot in bodies if robot.motors), None) or self._grown_once(rng)

    def _grown_once(self, rng: Generator) -> Robot:
        robot = bare_core(self.origin)
        fewest, most = self.settings.body.initial_parts
        wanted = int(rng.integers(fewest, most + 1))
        for _ in range(min(wanted, self.settings.body.max_parts - 1)):
            robot = self._edited(robot, insert_part, rng) or robot
        return robot

    def _edited(self, robot: Robot, operator: Operator, rng: Generator) -> Robot | None:
        attempt = functools.partial(operator, robot.body, self.settings.body, rng)
        found = self._first_valid(robot, robot, attempt)
        return with_body(robot, *found, self.settings.brain, rng) if found else None

    def _grafted(self, robot: Robot, donor: Robot, rng: Generator) -> Robot:
        attempt = functools.partial(graft, robot.body, donor.body, self.settings.body, rng)
        found = self._first_valid(robot, donor, attempt)
        return with_graft(robot, *found, donor, self.settings.brain) if found else robot

    def _first_valid(
        self, robot: Robot, donor: Robot, attempt: Callable[[], Edit | None]
    ) -> tuple[Body, dict[str, str]] | None:
        """The body from the first try that gives a valid one, and what it copies from `donor`."""
        for edit in filter(None, (attempt() for _ in range(self.settings.body.attempts))):
            try:
                body = robot.body.changed(edit.put, edit.remove)
            except PartError:  # A limb has grown past the limit of depth, or needs another slot.
                continue
            hidden = sum(address.part in body.index for address in robot.brain.layout.hidden)
            hidden += sum(a.part in edit.copies.values() for a in donor.brain.layout.hidden)
            if not self.origin.board.excess(body, hidden) and not overlapping_parts(body):
                return body, edit.copies
        return None

    def _genes(self, robot: Robot) -> Genes:
        return Genes.of(robot.brain.layout, self.settings.brain)

    def _with_genes(self, robot: Robot, values: Array) -> Robot:
        return Robot(robot.body, self._genes(robot).write(robot.brain, values))
