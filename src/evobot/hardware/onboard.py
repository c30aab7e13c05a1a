"""The `onboard` format: a C library with which a robot goes on evolving by itself."""

import re
import zlib
from string import Template
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evobot.algorithms.online.settings import PopulationSettings, SchemeSettings
from evobot.errors import EvobotError
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.schema import Experiment
from evobot.hardware.c_source import array, commented, control_period, defines, floats, shipped
from evobot.hardware.wiring import turns_anticlockwise
from evobot.robot.brain import Brain, Kind, Singles
from evobot.robot.cpg import couplings
from evobot.robot.genes import UNITS, BrainVariation, Genes
from evobot.robot.geometry import Motor
from evobot.robot.network import COUPLING, RESPONSE_TIME
from evobot.robot.robot import Robot, check_has_motor, motor_kinds
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.perceptron import GENE_LIMIT, SIGNED_INPUTS

_MOTOR_RANGES = {
    Motor.SERVO: "a servo: 1 is 45 degrees {}, 0 as far the other way, and NaN holds it",
    Motor.ROTATION: "a rotation motor: 1 is 60 rpm {}, 0 as fast the other way, and NaN stops it",
}
_SENSES = {True: "anticlockwise", False: "clockwise"}


class OnboardNetwork(NamedTuple):
    """What the library needs to know of a network.

    Attributes:
        source: The C file, in `networks/`, that computes it.
        shape: The definitions that only this file reads.
        sensors: What each input is.
        motors: What each output does.
        step_seconds: The length of a control step.
        memory: How many floats it keeps from step to step.
        lowest: The lower bound of each gene.
        highest: The upper bound.
        start: The genome that evolution begins from, if any.
    """

    source: str
    shape: str
    sensors: list[str]
    motors: list[str]
    step_seconds: float
    memory: int
    lowest: NDArray[np.floating]
    highest: NDArray[np.floating]
    start: ArrayLike | None


class Firmware(NamedTuple):
    network: OnboardNetwork
    settings: PopulationSettings

    @property
    def fingerprint(self) -> int:
        """Tells a board that runs this firmware from one that runs any other."""
        return zlib.crc32(b"".join(self._files(fingerprint=0).values()))

    def files(self) -> dict[str, bytes]:
        return self._files(self.fingerprint)

    def _files(self, fingerprint: int) -> dict[str, bytes]:
        network = self.network
        header = Template(shipped("templates")["robot.h.in"].decode()).substitute(
            sensors=_listed(network.sensors),
            motors=_listed(network.motors),
            sizes=_sizes(network),
            rules=_rule_macros(self.settings),
            genes=_genes(network),
            shape=network.shape,
            fingerprint=f"0x{fingerprint:08X}u",
        )
        return {
            **shipped("onboard"),
            "library/network.c": shipped("networks")[network.source],
            "robot.h": header.encode(),
        }


def onboard_files(
    robot: Robot | Controller, experiment: Experiment, *, from_scratch: bool = False
) -> dict[str, bytes]:
    """The library, its ports and a Makefile, by relative path.

    Args:
        robot: Gives the network its shape and, unless `from_scratch`, evolution its start.
        experiment: Gives the control step, the genes' bounds and the rules of (μ+1)-ONLINE, as
            far as it has them. The rest take their defaults.
        from_scratch: Whether to begin with random genomes.
    """
    return Firmware(_network(robot, experiment, from_scratch), _rules(experiment)).files()


def experiment_firmware(evaluator: Evaluator) -> Firmware:
    """What a board must run for an experiment in the arena: it begins as the experiment does."""
    ancestor, keep_brain = evaluator.ancestor()
    network = _network(ancestor, evaluator.experiment, scratch=not keep_brain)
    return Firmware(network, _rules(evaluator.experiment))


def _network(robot: Robot | Controller, experiment: Experiment, scratch: bool) -> OnboardNetwork:
    seconds = control_period(robot, experiment)
    if isinstance(robot, Controller):
        return perceptron_network(robot, seconds, from_scratch=scratch)
    variation = getattr(experiment.evolution, "brain", BrainVariation(shared_period=not scratch))
    return brain_network(robot, seconds, variation, from_scratch=scratch)


def _rules(experiment: Experiment) -> PopulationSettings:
    """An off-line `mu` counts something else, so only an on-line scheme's settings carry over."""
    scheme = experiment.evolution
    given = scheme.model_dump() if isinstance(scheme, SchemeSettings) else {}
    fix = "remove this setting, or export a champion's file without its experiment"
    if given.get("algorithm") == "cma-es":
        raise EvobotError(f"the on-board library has no CMA-ES; {fix}", "evolution.algorithm")
    if given.get("screening"):
        raise EvobotError(f"the on-board library has no simulator; {fix}", "evolution.screening")
    if given.get("good_enough") is not None:
        raise EvobotError(f"the on-board library always searches; {fix}", "evolution.good_enough")
    shared = given.keys() & PopulationSettings.model_fields
    return PopulationSettings(**{name: given[name] for name in shared})


def perceptron_network(
    controller: Controller, step_seconds: float, *, from_scratch: bool
) -> OnboardNetwork:
    network = controller.shape
    names = (re.sub(r" (\S+)°", r" at \1 degrees", name) for name in controller.input_names)
    return OnboardNetwork(
        source="perceptron.c",
        shape=defines(EVOBOT_HIDDEN=network.hidden, EVOBOT_RECURRENT=int(controller.recurrent)),
        sensors=[f"{name}, from {-1 if name in SIGNED_INPUTS else 0} to 1" for name in names],
        motors=[f"the {side} wheel's speed, from -1 to 1" for side in ("left", "right")],
        step_seconds=step_seconds,
        memory=network.first_layer,
        lowest=np.full(network.genes, -GENE_LIMIT),
        highest=np.full(network.genes, GENE_LIMIT),
        start=None if from_scratch else controller.weights,
    )


def brain_network(
    robot: Robot, step_seconds: float, variation: BrainVariation, *, from_scratch: bool
) -> OnboardNetwork:
    check_has_motor(robot)
    brain, variation = robot.brain, variation.model_copy(update=UNITS)
    genes = Genes.of(brain.layout, variation)
    if not from_scratch and genes.write(brain, genes.read(brain)) != brain:
        # Its oscillators have periods of their own, which one gene cannot hold.
        genes = Genes.of(brain.layout, variation.model_copy(update={"shared_period": False}))
    first = genes.read(brain)
    lowest, highest = (genes.low - first) / genes.sigma, (genes.high - first) / genes.sigma
    motors = zip(robot.motors, motor_kinds(robot), turns_anticlockwise(robot), strict=True)
    return OnboardNetwork(
        source="brain.c",
        shape=_brain_shape(genes.write(brain, first), genes, couplings(robot.body, brain.layout)),
        sensors=robot.sensors,
        motors=[
            f"{label}, {_MOTOR_RANGES[kind].format(_SENSES[way])}" for label, kind, way in motors
        ],
        step_seconds=step_seconds,
        memory=(3 if Kind.CPG in brain.layout.kinds else 2) * len(brain.layout.kinds),
        # Wide enough for the given brain, or else its every mutant would be far from it.
        lowest=lowest if from_scratch else np.minimum(lowest, 0),
        highest=highest if from_scratch else np.maximum(highest, 0),
        start=None if from_scratch else np.zeros(len(genes)),
    )


def _brain_shape(brain: Brain, genes: Genes, pulls: Singles) -> str:
    cells = np.concatenate([brain.weights.ravel(), brain.parameters.ravel()])
    gene_of_cell = np.full(len(cells), -1)
    gene_of_cell[genes.cells] = genes.gene_of_cell
    return "\n".join(
        [
            defines(
                EVOBOT_NEURONS=len(brain.layout.kinds),
                EVOBOT_HAS_CPG=int(len(pulls) > 0),
                EVOBOT_COUPLING=COUPLING,
                EVOBOT_RESPONSE_TIME=RESPONSE_TIME,
            ),
            array("static const float EVOBOT_COUPLINGS[]", floats(pulls if len(pulls) else 0)),
            array("static const uint8_t EVOBOT_KINDS[]", map(int, brain.layout.kinds)),
            array("static const int32_t EVOBOT_GENE_OF_CELL[]", gene_of_cell),
            array("static const float EVOBOT_FIRST_CELLS[]", floats(cells)),
            array("static const float EVOBOT_GENE_UNITS[]", floats(genes.sigma)),
        ]
    )


def _listed(meanings: list[str]) -> str:
    lines = [f" *   {index}: {commented(meaning)}" for index, meaning in enumerate(meanings)]
    return "\n".join(lines or [" *   none"])


def _sizes(network: OnboardNetwork) -> str:
    return defines(
        EVOBOT_SENSORS=len(network.sensors),
        EVOBOT_MOTORS=len(network.motors),
        EVOBOT_STEP_SECONDS=network.step_seconds,
        EVOBOT_GENES=len(network.lowest),
        EVOBOT_MEMORY=network.memory,
    )


def _rule_macros(settings: PopulationSettings) -> str:
    weights = {"overwrite": 1.0, "average": 0.0, "moving-average": settings.moving_average_weight}
    initial, least, most = floats([settings.sigma_initial, settings.sigma_min, settings.sigma_max])
    return defines(
        EVOBOT_MU=settings.mu,
        EVOBOT_RECOVERY_STEPS=settings.recovery_steps,
        EVOBOT_EVALUATION_STEPS=settings.evaluation_steps,
        EVOBOT_SIGMA_INITIAL=initial,
        EVOBOT_SIGMA_MIN=least,
        EVOBOT_SIGMA_MAX=most,
        EVOBOT_REEVALUATION_RATE=settings.reevaluation_rate,
        EVOBOT_REEVALUATE_CHAMPION=int(settings.reevaluate == "champion"),
        EVOBOT_NEW_SCORE_WEIGHT=weights[settings.combine],
        EVOBOT_TOURNAMENT=settings.tournament,
        EVOBOT_CROSSOVER_RATE=settings.crossover_rate,
        EVOBOT_EARLY_STOP_STEPS=settings.early_stop_steps or settings.evaluation_steps,
        EVOBOT_EARLY_STOP_MARGIN=settings.early_stop_margin,
    )


def _genes(network: OnboardNetwork) -> str:
    start = np.zeros(1) if network.start is None else network.start
    rows = {"LOWEST": network.lowest, "HIGHEST": network.highest, "START": start}
    arrays = [
        array(f"static const float EVOBOT_{name}[EVOBOT_GENES]", floats(row))
        for name, row in rows.items()
    ]
    return "\n".join([defines(EVOBOT_HAS_START=int(network.start is not None)), *arrays])
