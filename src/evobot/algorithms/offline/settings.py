"""What the `[evolution]` table holds for every off-line algorithm. Each adds its own keys."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    model_serializer,
    model_validator,
)

from evobot.encodings.encoding import Encoding
from evobot.encodings.registry import ENCODINGS, encoding_class
from evobot.encodings.settings import BODY, BOUNDS, BRAIN, CPPN, STEPS, EncodingSettings
from evobot.errors import quoted, suggestion
from evobot.plugins import Plugin, names_plugin, open_plugin, plugin_name
from evobot.settings import Count, SettingError, Settings, UnusedSettingError

MAX_POPULATION = 100_000
PopulationSize = Annotated[int, Field(strict=True, ge=1, le=MAX_POPULATION)]

_CONTROLLER_KEYS = {"mutation_rate", "crossover_rate", "weight_bounds", "weight_sigma"}
"""Of `[evolution.brain]`. A controller's bias counts as the weight of a constant input."""


def _encoding(value: object, info: ValidationInfo) -> str | Plugin:
    if names_plugin(value, Encoding):
        return open_plugin(value, info)
    if not isinstance(value, str) or value not in ENCODINGS:
        hint = suggestion(str(value), [*ENCODINGS, "the path of a .py file"])
        raise ValueError(f"there is no encoding {quoted(value)}; {hint}")
    return value


EncodingChoice = Annotated[str | Plugin, PlainValidator(_encoding), PlainSerializer(plugin_name)]


class Learning(Settings):
    """Each offspring tries so many other brains, and is selected by the best.

    It may be none, so that a study's grid can have a control.
    """

    evaluations: Annotated[int, Field(strict=True, ge=0, le=100_000)]
    inheritance: Literal["lamarckian", "baldwinian"] = "lamarckian"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.evaluations:
            self.refuse_unused("inheritance", because="nothing is learned in 0 evaluations")
        return self


class OfflineEvolution(EncodingSettings):
    """Generation 1 is `mu` individuals, and each later one up to `lambda` more, before learning.

    Attributes:
        title: What a message calls the algorithm.
        breeds: Whether it uses only the mutation and crossover of an encoding, and so works with
            any. If not, it varies the genotypes of its default `encoding` in its own way.
    """

    title: ClassVar[str] = "this algorithm"
    breeds: ClassVar[bool] = True

    scheme: Literal["offline"] = "offline"
    algorithm: Any
    encoding: EncodingChoice = "direct"
    mu: PopulationSize = 20
    lambda_: PopulationSize = Field(20, alias="lambda")
    generations: Count | None = None
    evaluations: Count | None = None
    learning: Learning | None = None

    @property
    def measures(self) -> dict[str, str]:
        """The measures that the algorithm selects by, each with the setting that names it."""
        return {}

    def share_spent(self, generations: float, evaluations: int) -> float:
        """The share of whichever budget is nearer its end. The last generation may pass 1."""
        budgets = (generations, self.generations), (evaluations, self.evaluations)
        return max(spent / budget for spent, budget in budgets if budget)

    def check_robot(self, is_given: bool, keep_brain: bool) -> None:
        """Refuse a modular `[robot]` that does not suit. Keys are from the top of the file."""
        if self.mode == "brain" and not is_given:
            fix = 'name a robot, or set evolution.mode to "full"'
            raise SettingError("robot.file", f"evolving only a brain needs a body; {fix}")
        if encoding_class(self.encoding).is_direct:
            return
        if is_given and self.mode == "full":
            raise UnusedSettingError("robot.file", f"{self._encoder} grows every body afresh")
        if keep_brain:
            because = f"{self._encoder} makes every brain afresh"
            raise UnusedSettingError("robot.keep_brain", because)

    def check_controllers(self, gene_limit: float) -> None:
        """Refuse what cannot evolve the arena's controllers. Keys are within this table."""
        if not encoding_class(self.encoding).is_direct:
            problem = f"{self._encoder} needs a modular body; in the arena, remove this setting"
            raise SettingError("encoding" if self.breeds else "algorithm", problem)
        unused = BRAIN - {f"brain.{key}" for key in _CONTROLLER_KEYS}
        because = "in the arena only a perceptron's weights evolve"
        self.refuse_unused("mode", *sorted(unused), because=because)
        if max(map(abs, bounds := self.brain.weight_bounds)) > gene_limit:
            problem = f"{list(bounds)} is too wide for a perceptron; stay within ±{gene_limit:g}"
            raise SettingError("brain.weight_bounds", problem)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.generations is None and self.evaluations is None:
            raise SettingError("generations", "the run needs an end; set this or `evaluations`")
        self._check_encoding()
        if self.learning:
            self._check_learning(self.learning)
        for key, because in self._unused().items():
            self.refuse_unused(key, because=because)
        return self

    def _check_encoding(self) -> None:
        needed = type(self).model_fields["encoding"].default
        if not self.breeds and self.encoding != needed:
            raise SettingError("encoding", f"{self.title} needs {needed!r}; remove this setting")
        if self.mode not in (modes := encoding_class(self.encoding).modes):
            does = "tunes brains only" if self.mode == "full" else "grows whole robots"
            problem = f'{self._encoder} {does}; set mode to "{modes[0]}", or choose another'
            raise SettingError("encoding" if self.breeds else "algorithm", problem)

    def _check_learning(self, learning: Learning) -> None:
        if self.mode == "brain":
            problem = "learning fits a brain to a new body, and no body evolves here"
            raise SettingError("learning", f'{problem}; remove it, or use mode "full"')
        is_inherited = learning.evaluations and learning.inheritance == "lamarckian"
        if is_inherited and not encoding_class(self.encoding).is_direct:
            problem = f"{self._encoder} cannot write a learned brain back into a genotype"
            raise SettingError("learning.inheritance", f'{problem}; use "baldwinian"')

    @property
    def _encoder(self) -> str:
        """What a message blames for the limits of the encoding."""
        name = self.encoding if isinstance(self.encoding, str) else self.encoding.name
        return f"the encoding {name!r}" if self.breeds else self.title

    def _unused(self) -> dict[str, str]:
        """The keys of the encodings' tables that this run never reads, each with the reason."""
        read = encoding_class(self.encoding).uses | {"brain.crossover_rate"}
        reasons = dict.fromkeys((BRAIN | BODY | CPPN) - read, f"{self._encoder} does not use it")
        if not self.breeds:
            operators = (BRAIN - BOUNDS) | CPPN
            reasons |= dict.fromkeys(operators, f"{self.title} varies genotypes in its own way")
        if self.mode == "brain":
            reasons |= dict.fromkeys(BODY, 'only mode "full" evolves bodies')
        learned = BOUNDS | STEPS if self.learning else frozenset()
        return {key: reasons[key] for key in sorted(reasons.keys() - learned)}

    @model_serializer(mode="wrap")
    def _without_unused(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        data = serialize(self)
        for table, _, key in (name.partition(".") for name in self._unused()):
            data.get(table, {}).pop(key, None)
        return {key: value for key, value in data.items() if value != {}}
