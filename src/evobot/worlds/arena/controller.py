"""A wheeled robot's evolved controller, and its file. See docs/arena.md."""

import json
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from evobot.errors import EvobotError
from evobot.robot.geometry import Array
from evobot.robot.phenotype import checked_genes
from evobot.settings import SettingError, Settings
from evobot.worlds.arena.perceptron import GENE_LIMIT, SENSES, Layers, PerceptronSettings
from evobot.worlds.arena.settings import Angles, ArenaSettings

FORMAT = "evobot-controller"
VERSION = 1

Weight = Annotated[float, Field(strict=True, ge=-GENE_LIMIT, le=GENE_LIMIT)]


class Controller(PerceptronSettings):
    """The perceptron that drives a robot in the arena. Its attributes mirror its file.

    Get one from `load_robot` or `Run.champion`. It never changes; `with_genes` makes another.

    Attributes:
        sensors: The kinds of sensor that it reads, such as "proximity".
        sensor_angles: The direction of each sensor, in degrees anticlockwise from straight ahead.
        hidden: How many hidden neurons it has.
        recurrent: Whether its first layer also reads its own last outputs.
        weights: For each neuron in turn, a weight for each of its inputs and then its bias.
    """

    sensor_angles: Angles
    weights: tuple[Weight, ...]

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if len(self.weights) != self.shape.genes:
            raise SettingError(
                "weights",
                f"there are {len(self.weights)}, but these sensors and neurons take "
                f"{self.shape.genes}; give each neuron one for each input, and a bias",
            )
        return self

    @classmethod
    def at_rest(cls, perceptron: PerceptronSettings, arena: ArenaSettings) -> Self:
        return cls(
            **{name: getattr(perceptron, name) for name in PerceptronSettings.model_fields},
            sensor_angles=arena.sensor_angles,
            weights=(0.0,) * perceptron.network(len(arena.sensor_angles)).genes,
        )

    @property
    def shape(self) -> Layers:
        return self.network(len(self.sensor_angles))

    def with_weights(self, weights: Iterable[SupportsFloat]) -> Self:
        """As `with_genes`, unchecked. Each is cut to the fewest digits of single precision."""
        short = tuple(float(str(weight)) for weight in np.fromiter(weights, np.float32))
        return self.model_copy(update={"weights": short})

    @property
    def genes(self) -> Array:
        """The weights, biases included, as a new one-dimensional array."""
        return np.array(self.weights)

    @property
    def gene_bounds(self) -> tuple[Array, Array]:
        """The lowest and the highest value of each gene, as two arrays shaped like `genes`."""
        limits = np.full(len(self.weights), float(GENE_LIMIT))
        return -limits, limits

    @property
    def gene_kinds(self) -> tuple[str, ...]:
        """What each of `genes` is. All are "weight", since a bias weighs a constant input."""
        return ("weight",) * len(self.weights)

    def with_genes(self, genes: ArrayLike) -> Self:
        """Return a controller of the same shape with other weights.

        Args:
            genes: Numbers in the order of `genes`. They are rounded to single precision.

        Raises:
            EvobotError: If their count is wrong, or one is outside `gene_bounds`.
        """
        return self.with_weights(checked_genes(genes, len(self.weights), GENE_LIMIT))

    def _repr_png_(self) -> bytes:
        """What a notebook shows. It asks the robot itself, hence this import from a layer above."""
        from evobot.drawing.portrait import notebook_png

        return notebook_png(self)

    @property
    def part_count(self) -> int:
        return 1

    def to_json(self, indent: int | None = None) -> bytes:
        """Return the content of the controller's own file."""
        document = {"format": FORMAT, "version": VERSION, **self.model_dump()}
        return json.dumps(document, indent=indent).encode()

    def check_fits(self, arena: ArenaSettings) -> None:
        if len(self.sensor_angles) != len(arena.sensor_angles):
            raise EvobotError(
                f"the controller reads sensors at {len(self.sensor_angles)} angles, but this "
                f"world's robots have {len(arena.sensor_angles)}; set world.sensor_angles to "
                f"{list(self.sensor_angles)}"
            )
        if problem := missing_input(self.sensors, arena):
            raise EvobotError(f"the controller reads {problem}")

    @property
    def input_names(self) -> list[str]:
        """What each of the first layer's inputs is, but for recurrent ones."""
        return [
            name
            for sense in self.shape.senses
            for name in SENSES[sense].names or [f"{sense} {a:g}°" for a in self.sensor_angles]
        ]


def neurons_of(controller: Controller) -> Iterator[tuple[str, list[str], list[float], float]]:
    """Each neuron's name, the names of its sources, a weight for each of those, and its bias."""
    hidden = [f"hidden {number}" for number in range(1, controller.hidden + 1)]
    wheels = ["left wheel", "right wheel"]
    first_layer = hidden or wheels
    inputs = controller.input_names + first_layer * controller.recurrent
    genes = iter(controller.weights)
    for name in hidden + wheels:
        sources = inputs if name in first_layer else hidden
        yield name, sources, [next(genes) for _ in sources], next(genes)


def missing_input(senses: Iterable[str], arena: ArenaSettings) -> str | None:
    """If one of these senses would never have anything to sense: which, and what to do."""
    for sense in senses:
        need = SENSES[sense].needs
        if need and not any(getattr(phase, need) for phase in arena.phases):
            return f"{sense} sensors, but the arena has no {need}; add world.{need}"
    return None


class _Header(Settings):
    format: Literal["evobot-controller"]
    version: Literal[1]


def controller_from_document(data: dict[str, Any]) -> Controller:
    if isinstance(version := data.get("version"), int) and version > VERSION:
        raise EvobotError(f"the file is of version {version}; upgrade evobot to read it")
    header = {key: data[key] for key in _Header.model_fields if key in data}
    try:
        _Header.checked(header)
        return Controller.checked({key: data[key] for key in data if key not in header})
    except EvobotError as error:
        raise EvobotError(str(error)) from None  # The key goes after the name of the file.
