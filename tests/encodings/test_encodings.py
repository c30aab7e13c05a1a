"""The contract of every encoding, in each mode and world in which it works."""

import functools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobot
from evobot.encodings.encoding import Origin
from evobot.encodings.registry import ENCODINGS, make_encoding
from evobot.encodings.settings import EncodingSettings
from evobot.examples import examples
from evobot.experiment.format_1 import with_old_defaults
from evobot.files import File
from evobot.randomness import stream
from evobot.robot.brain import Kind
from evobot.robot.genes import BrainVariation
from evobot.robot.hardware import HARDWARE_LIMITS, check_hardware
from tests.algorithms.offline.histories import made_up_run
from tests.robots import ADDABLE, CAR, WORM, robot

CONTROLLER = evobot.Controller(sensor_angles=(0.0, 1.0), weights=(0.0,) * 6, recurrent=False)
L_SYSTEM = File.read(examples()["l-system"] / "l_system.py")
CASES = {
    f"{name} {mode}": (name, mode, robot(WORM) if mode == "brain" else None, True)
    for name, encoding in ENCODINGS.items()
    for mode in encoding.modes
} | {
    "cppn upright": ("cppn", "full", None, False),
    "direct arena": ("direct", "brain", CONTROLLER, True),
    "l-system": (L_SYSTEM, "full", None, True),
}
every_case = pytest.mark.parametrize("case", CASES)


@functools.cache
def build(case):
    name, mode, ancestor, planar = CASES[case]
    tables = {"brain": {"oscillator_share": 0.5}, "body": {"parts": ADDABLE, "max_parts": 14}}
    origin = Origin(ancestor, planar=planar, board=HARDWARE_LIMITS["robogen"])
    return make_encoding(name, EncodingSettings.checked(tables | {"mode": mode}), origin, stream(0))


def family(encoding, seed):
    """Two parents, their offspring, and a line of mutants."""
    rng = stream(seed)
    genotypes = [encoding.random(rng), encoding.random(rng)]
    genotypes += encoding.crossover(*genotypes, rng)
    for _ in range(3):
        genotypes.append(encoding.mutate(genotypes[-1], rng))
    return genotypes


@every_case
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6))
def test_whatever_develops_can_be_built_and_develops_alike_from_plain_data(case, seed):
    encoding = build(case)
    for genotype in family(encoding, seed):
        grown = encoding.develop(genotype)
        data = json.loads(json.dumps(encoding.to_data(genotype)))
        assert encoding.develop(encoding.from_data(data)) == grown
        if encoding.is_direct:
            assert encoding.develop(encoding.encode(grown)) == grown
        if isinstance(grown, evobot.Robot):
            evobot.Robot.checked(grown.body, grown.brain)
            check_hardware(grown, "robogen")
            assert (grown.overlaps, len(grown.parts) <= 14) == ([], True)


@every_case
def test_operators_follow_the_seed_alone_and_leave_their_parents_be(case):
    encoding = build(case)
    one, again, other = ([*map(encoding.develop, family(encoding, seed))] for seed in (1, 1, 2))
    assert one == again != other
    assert encoding.develop(encoding.random(stream(1))) == one[0] != one[1]
    assert one[-1] != one[-4]


@every_case
def test_the_body_varies_in_full_mode_alone(case):
    grown = [build(case).develop(build(case).random(stream(seed))) for seed in range(5)]
    bodies = {getattr(one, "body", None) for one in grown}
    assert (len(bodies) > 1) == (CASES[case][1] == "full")


@pytest.mark.parametrize("algorithm", ["es", "cma-es", "hyperneat"])
@pytest.mark.parametrize(("share", "oscillators"), [(0, 0), (0.5, 1), (1, 2)])
def test_oscillator_share_acts_on_a_given_body(algorithm, share, oscillators, tmp_path):
    (tmp_path / "car.txt").write_text(CAR)
    table = {
        "algorithm": algorithm,
        "mu": 4,
        "generations": 1,
        "brain": {"oscillator_share": share},
    }
    changes = {"robot": {"file": tmp_path / "car.txt", "keep_brain": False}, "evolution": table}
    neurons = made_up_run("gait", tmp_path / "run", changes).champion.brain.neurons
    assert sum(one.kind == Kind.OSCILLATOR and one.period > 0 for one in neurons) == oscillators


@pytest.mark.parametrize(
    ("example", "changes", "message"),
    [
        ("walker", {"encoding": "cpnn"}, "encoding.*: .*did you mean 'cppn'"),
        ("walker", {"encoding": "vector"}, "encoding.*: .*tunes brains only"),
        ("walker", {"cppn.max_nudge": 3}, "max_nudge.*: it would have no effect"),
        ("gait", {"encoding": "cppn"}, "encoding.*: CMA-ES needs 'vector'"),
        ("cppn", {"body.insert_part": 0.5}, "insert_part.*: it would have no effect"),
        ("cppn", {"learning": {"evaluations": 1}}, 'inheritance.*: .*use "baldwinian"'),
        ("l-system", {"mode": "brain"}, 'encoding: .*set mode to "full"'),
        ("pretrain", {"algorithm": "es", "encoding": "cppn"}, "needs a modular body"),
    ],
)
def test_an_encoding_that_cannot_work_is_refused(example, changes, message):
    with pytest.raises(evobot.EvobotError, match=message):
        evobot.load_experiment(example, {f"evolution.{key}": changes[key] for key in changes})


@pytest.mark.parametrize(
    ("changes", "walks"),
    [
        ({}, True),
        ({"evolution.brain.mutation_rate": 0.1}, True),
        ({"evolution.body.parts": ["ActiveHinge", "LightSensor"]}, False),
        ({"evolution.body.parts": ["ActiveWheel"]}, False),
        ({"robot.file": "rover"}, False),
    ],
)
def test_bodies_that_can_only_walk_get_oscillators_with_one_beat_by_default(changes, walks):
    experiment = evobot.load_experiment({"evolution": {"mode": "full", "generations": 1}}, changes)
    for brain in (experiment.evolution.brain, evobot.load_experiment(experiment).evolution.brain):
        assert (brain.oscillator_share, brain.shared_period) == (walks, walks)


def test_a_study_of_format_1_keeps_its_sigmoids():
    study = {"evolution": {"mode": "full", "generations": 1}, "study": {"replicates": 2}}
    brain = evobot.load_experiment(with_old_defaults(study)).evolution.brain
    assert brain.model_dump() == BrainVariation().model_dump()
