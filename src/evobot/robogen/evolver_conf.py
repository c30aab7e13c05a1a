"""RoboGen's evolver configuration, as our evolution. It also tells the two kinds of file apart."""

from evobot.encodings.settings import PLAIN_BRAIN
from evobot.errors import EvobotError, located, warn
from evobot.files import File
from evobot.robogen import simulator_conf
from evobot.robogen.configuration import Configuration, KeyValue, Translation, keys_in
from evobot.robogen.neat_params import translate_neat
from evobot.robot.body import MAX_PARTS
from evobot.robot.catalogue import part_type

_SHORTEST_PERIOD = 0.05
"""In place of a lower bound of 0 s, at which an oscillator gives NaN."""

_PART_SETS = {"all": "BDFHIL", "allwithlegacy": "BDFHILGJRW"}
_GENES = {"tau": "tau", "period": "period", "phaseOffset": "phase", "amplitude": "amplitude"}
_BRAIN_RATES = {
    "pBrainCrossover": "crossover_rate",
    "pAddHiddenNeuron": "add_hidden",
    "pOscillatorNeuron": "oscillator_share",
}
_BODY_RATES = {
    "pSubtreeRemove": "remove_subtree",
    "pSubtreeDuplicate": "duplicate_subtree",
    "pSubtreeSwap": "swap_subtrees",
    "pNodeInsert": "insert_part",
    "pNodeRemove": "remove_part",
    "pParameterModify": "modify_part",
}
KEYS = (
    *("simulatorConfFile", "referenceRobotFile", "useBrainSeed", "socket"),
    *("evolutionMode", "evolutionaryAlgorithm", "neatParamsFile"),
    *("mu", "lambda", "numGenerations", "selection", "tournamentSize", "replacement"),
    *("pBrainMutate", *_BRAIN_RATES),
    *(gene + end for gene in ("brain", "weight", "bias", *_GENES) for end in ("Bounds", "Sigma")),
    *("numInitialParts", "addBodyPart", "maxBodyParts", "maxBodyMutationAttempts"),
    *("bodyParamSigma", *_BODY_RATES),
)


def read_configuration(file: File) -> Translation:
    """Either of RoboGen's configuration files, known by whose keys it has more of."""
    keys = {key.lower() for key in keys_in(file)}
    if keys <= {""}:
        raise EvobotError("the file has no settings", file.name)
    if any(key.startswith("[") and key.endswith("]") for key in keys):
        raise EvobotError("this has tables, as TOML does; rename it to end in .toml", file.name)
    evolver, simulator = ({key.lower() for key in kind} for kind in (KEYS, simulator_conf.KEYS))
    if not keys & (evolver | simulator):
        kinds = "a robot goes before its world, and our own experiments end in .toml"
        raise EvobotError(f"this is not a RoboGen configuration; {kinds}", file.name)
    into = Translation()
    if len(keys & evolver) > len(keys & simulator):
        translate_evolver(Configuration(file, KEYS, into))
    else:
        simulator_conf.translate_simulator(file, into)
    return into


def translate_evolver(conf: Configuration) -> None:
    mode = conf.require("evolutionMode").choice({"brain": "brain", "full": "full"})
    conf.into.put("evolution.mode", mode)
    simulator_conf.translate_simulator(conf.require("simulatorConfFile").file(), conf.into)
    robot = (conf.require if mode == "brain" else conf.get)("referenceRobotFile")
    conf.carry(robot, "robot.file", KeyValue.file)
    conf.carry(conf.get("evolutionaryAlgorithm"), "evolution.algorithm", _algorithm)
    conf.carry(conf.require("mu"), "evolution.mu", KeyValue.whole)
    conf.carry(conf.require("numGenerations"), "evolution.generations", KeyValue.whole)
    _gene_bounds(conf)
    if conf.into.values.get("evolution.algorithm") == "hyperneat":
        if mode == "full":
            raise conf.require("evolutionMode").error("RoboGen's HyperNEAT evolves brains only")
        _hyperneat(conf)
        return
    conf.warn_of_unused("neatParamsFile", because="evolutionaryAlgorithm is not HyperNEAT")
    if robot:
        conf.carry(conf.get("useBrainSeed"), "robot.keep_brain", KeyValue.flag, False)
    elif (seed := conf.get("useBrainSeed")) and seed.flag():
        conf.warn_of_unused("useBrainSeed", because="there is no referenceRobotFile")
    _selection(conf)
    _brain_variation(conf)
    if mode == "full":
        if (rate := conf.get("pBrainCrossover")) and rate.number():
            problem = "it would have no effect, because bodies differ; remove it"
            raise EvobotError(problem, rate.place)
        for key, value in PLAIN_BRAIN.items():  # Our own files have other defaults in this mode.
            conf.into.values.setdefault(f"evolution.brain.{key}", value)
        _body(conf)
    else:
        rates = [key for key in _BODY_RATES if (rate := conf.get(key)) and rate.number()]
        conf.warn_of_unused(*rates, "addBodyPart", because="evolutionMode is brain")


def _algorithm(entry: KeyValue) -> str:
    return entry.choice({"Basic": "es", "HyperNEAT": "hyperneat"})


def _hyperneat(conf: Configuration) -> None:
    """RoboGen demands lambda, rates and sigmas even here, where it ignores them; so do not warn."""
    for key, read in (("useBrainSeed", KeyValue.flag), ("pAddHiddenNeuron", KeyValue.number)):
        if (entry := conf.get(key)) and read(entry):
            warn(f"{entry.place}: it has no effect with HyperNEAT, here or in RoboGen")
    if not (parameters := conf.get("neatParamsFile")):
        return
    try:
        file = parameters.file()
    except EvobotError as error:
        if not isinstance(error.__cause__, FileNotFoundError):
            raise
        warn(f"{error}; as in RoboGen, the default parameters are used")
    else:
        translate_neat(file, conf.into)


def _selection(conf: Configuration) -> None:
    conf.carry(conf.require("lambda"), "evolution.lambda", KeyValue.whole)
    conf.carry(conf.get("tournamentSize"), "evolution.tournament", KeyValue.whole)
    replacement = conf.require("replacement").choice({"plus": "plus", "comma": "comma"})
    conf.into.put("evolution.replacement", replacement)
    if selection := conf.get("selection"):
        selection.choice({"deterministic-tournament": ""})


def _brain_variation(conf: Configuration) -> None:
    brain = "evolution.brain"
    conf.carry(conf.require("pBrainMutate"), f"{brain}.mutation_rate", KeyValue.number)
    for theirs, ours in _BRAIN_RATES.items():
        conf.carry(conf.get(theirs), f"{brain}.{ours}", KeyValue.number)
    for gene in ("weight", "bias"):
        sigma = conf.require("brainSigma", f"{gene}Sigma")
        conf.carry(sigma, f"{brain}.{gene}_sigma", KeyValue.number)
    for theirs, ours in _GENES.items():
        conf.carry(conf.get(f"{theirs}Sigma"), f"{brain}.{ours}_sigma", KeyValue.number)


def _gene_bounds(conf: Configuration) -> None:
    brain = "evolution.brain"
    for gene in ("weight", "bias"):
        bounds = conf.require("brainBounds", f"{gene}Bounds")
        conf.carry(bounds, f"{brain}.{gene}_bounds", KeyValue.bounds)
    for theirs, ours in _GENES.items():
        conf.carry(conf.get(f"{theirs}Bounds"), f"{brain}.{ours}_bounds", KeyValue.bounds)
    low, high = conf.into.values.get(f"{brain}.period_bounds", (0.0, 2.0))
    conf.into.put(f"{brain}.period_bounds", [low if low > 0 else min(_SHORTEST_PERIOD, high), high])


def _body(conf: Configuration) -> None:
    body = "evolution.body"
    for theirs, ours in _BODY_RATES.items():
        conf.carry(conf.get(theirs), f"{body}.{ours}", KeyValue.number, 0.0)
    conf.carry(conf.get("numInitialParts"), f"{body}.initial_parts", _whole_bounds)
    conf.carry(conf.get("maxBodyParts"), f"{body}.max_parts", _part_limit, MAX_PARTS)
    conf.carry(conf.get("maxBodyMutationAttempts"), f"{body}.attempts", KeyValue.whole)
    conf.carry(conf.get("bodyParamSigma"), f"{body}.parameter_sigma", KeyValue.number)
    first, names = conf.require("addBodyPart"), []
    for entry in conf.entries["addBodyPart"]:
        with located(entry.place):
            kinds = map(part_type, _PART_SETS.get(entry.text.lower()) or [entry.text])
            names += [kind.name for kind in kinds if not kind.is_core]
    if not names:
        raise first.error("name at least one type of part that is not a core")
    conf.into.put(f"{body}.parts", names)


def _whole_bounds(entry: KeyValue) -> list[float]:
    return [int(bound) if bound.is_integer() else bound for bound in entry.bounds()]


def _part_limit(entry: KeyValue) -> int:
    return min(entry.whole(), MAX_PARTS)
