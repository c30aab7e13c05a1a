import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evobot.encodings import body_operators as operators
from evobot.encodings.direct import DirectEncoding
from evobot.encodings.encoding import Origin
from evobot.encodings.rewiring import with_body
from evobot.encodings.settings import BodyVariation, EncodingSettings
from evobot.randomness import stream
from evobot.robot.brain import Address, Kind
from evobot.robot.genes import BrainVariation, Genes
from evobot.robot.hardware import HARDWARE_LIMITS, check_hardware
from evobot.robot.overlap import overlapping_parts
from evobot.robot.robot import Robot
from tests.robots import CAR, CORE, WORM, direct_encoding, random_robots, robot

seeds = st.integers(0, 10**6)
ALWAYS = {operator.__name__: 0.6 for operator in operators.OPERATORS}


def brain_encoding(text, **brain):
    settings = EncodingSettings.checked({"brain": brain})
    return DirectEncoding(settings, Origin(robot(text), board=HARDWARE_LIMITS["robogen"]))


def test_genes_are_the_weights_and_then_each_neurons_own():
    text = WORM.replace("Neck 0 oscillator 0.8 0 1", "Core 1 Neck 0 2.5\nNeck 0 -1")
    brain = robot(text).brain
    genes = Genes.of(brain.layout, BrainVariation())
    assert genes.read(brain) == pytest.approx([0, 2.5, 0, 0, 0, 0, 0, 0, -1, 0.8, 0.25, 1])
    assert genes.low.tolist() == [-3] * 9 + [0.2, -1, 0]


def test_mutation_has_its_rate_and_sigma_and_clips_only_what_it_moves():
    genes, rng = Genes.of(robot(CAR).brain.layout, BrainVariation(weight_sigma=0.1)), stream(0)
    start = np.append(np.zeros(len(genes) - 1), 100)
    moved = np.array([genes.mutated(start, 0.3, rng) for _ in range(2000)])
    weights = moved[:, :-2]
    assert (np.mean(weights != 0), weights[weights != 0].std()) == pytest.approx(
        (0.3, 0.1), rel=0.03
    )
    assert set(moved[:, -1]) == {3, 100}


@given(seeds)
def test_crossover_swaps_the_tails_at_one_point(seed):
    maker, rng = brain_encoding(CAR), stream(seed)
    parents = maker.random(rng), maker.random(rng)
    a, b, x, y = (one.genes for one in (*parents, *maker.crossover(*parents, rng)))
    cut = np.argmax(x != a)
    assert cut > 0
    assert (x.tolist(), y.tolist()) == ([*a[:cut], *b[cut:]], [*b[:cut], *a[cut:]])


@pytest.mark.parametrize(("share", "kind"), [(0, Kind.SIGMOID), (1, Kind.OSCILLATOR)])
def test_hidden_neurons_are_added_to_the_root_up_to_the_boards_limit(share, kind):
    maker = brain_encoding(CAR, add_hidden=1, oscillator_share=share, mutation_rate=0)
    grown, rng = robot(CAR), stream(0)
    for _ in range(25):
        grown = maker.mutate(grown, rng)
    assert grown.brain.layout.hidden == tuple(Address("Core", n) for n in range(6, 26))
    assert {neuron.kind for neuron in grown.brain.neurons[2:]} == {kind}
    assert grown.brain.neurons[:2] == robot(CAR).brain.neurons
    assert not grown.brain.weights[:, :2].any()  # The motors behave as before.


@given(seeds, st.booleans())
def test_a_lineage_stays_valid_and_keeps_one_period(seed, planar):
    brain = {"oscillator_share": 0.5, "add_hidden": 0.3, "shared_period": True}
    maker, rng = direct_encoding(planar, "robogen", brain, max_parts=16, **ALWAYS), stream(seed)
    latest = maker.random(rng)
    for _ in range(8):
        latest = maker.mutate(latest, rng)
        if rng.random() < 0.3:
            latest = maker.crossover(latest, maker.random(rng), rng)[0]
        Robot.checked(latest.body, latest.brain)
        check_hardware(latest, "robogen")
        periods = {n.period for n in latest.brain.neurons if n.kind == Kind.OSCILLATOR}
        assert len(periods) <= 1
        assert all(0.2 <= period <= 2 for period in periods)
        assert len(latest.parts) <= 16
        assert overlapping_parts(latest.body) is None


def test_grown_bodies_have_the_sizes_asked_for_and_live_brains():
    maker = direct_encoding(parts=["I", "F"], initial_parts=[3, 5])
    grown = [maker.random(stream(seed)) for seed in range(40)]
    assert {len(one.parts) for one in grown} == {4, 5, 6}
    assert all(one.motors and one.brain.parameters[:, [0, 3]].any() for one in grown)


def outcomes(operator, text, **settings):
    """Every shape of tree that an operator gives, as each part's type, parent and slot."""
    body, rng = robot(text).body, stream(0)
    edits = filter(None, (operator(body, BodyVariation(**settings), rng) for _ in range(600)))
    bodies = (body.changed(edit.put, edit.remove) for edit in edits)
    return {" ".join(f"{p.id}@{p.parent}.{p.slot}" for p in new.parts[1:]) for new in bodies}


LEG = CORE + "\t1 ActiveHinge H 0\n\t\t0 LightSensor L 0\n"


def test_remove_subtree():
    assert outcomes(operators.remove_subtree, LEG) == {"", "H@Core.1"}


def test_remove_part_moves_its_children_to_the_first_free_slots():
    assert outcomes(operators.remove_part, LEG) == {"L@Core.0", "H@Core.1"}
    fork = CORE + "\t1 ActiveHinge H 0\n\t\t0 FixedBrick B 0\n\t\t\t0 L L 0\n\t\t\t1 L M 0\n"
    assert all("B@" in tree for tree in outcomes(operators.remove_part, fork))


def test_swap_subtrees_never_takes_an_ancestor():
    swapped = outcomes(operators.swap_subtrees, LEG + "\t3 IrSensor D 0\n")
    assert swapped == {"D@Core.1 H@Core.3 L@H.0", "H@Core.1 D@H.0 L@Core.3"}


def test_insert_part_takes_any_slot_and_carries_its_occupant():
    trees = outcomes(operators.insert_part, LEG, parts=["PassiveHinge"])
    assert len(trees) == 5
    assert {"part1@Core.1 H@part1.0 L@H.0", "H@Core.1 part1@H.0 L@part1.0"} < trees
    assert len(outcomes(operators.insert_part, LEG, parts=["IrSensor"])) == 3
    assert not outcomes(operators.insert_part, LEG, max_parts=3)


def test_duplicate_subtree_respects_the_limit_of_parts():
    assert "H@Core.1 L@H.0 part1@Core.2 part2@part1.0" in outcomes(operators.duplicate_subtree, LEG)
    assert len(outcomes(operators.duplicate_subtree, LEG, max_parts=4)) == 3


@given(random_robots, seeds)
def test_modify_part_changes_one_thing_and_never_twists_a_planar_joint(grown, seed):
    if edit := operators.modify_part(grown.body, BodyVariation(), stream(seed)):
        (new,) = edit.put
        old = grown.body[new.id]
        pairs = zip(
            (new.orientation, *new.parameters), (old.orientation, *old.parameters), strict=True
        )
        assert sum(now != before for now, before in pairs) == 1
        assert new.parameters[2:] in ((), (0,))


def test_a_duplicated_limb_keeps_its_neurons_and_wiring():
    wiring = "\nH sigmoid\n\nCore 2 H 0 1\nL 0 H 1 2\nH 1 H 0 3\n\nH 0 0.5\nH 1 -0.5\n"
    original, rng = robot(LEG + wiring), stream(0)
    edits = (operators.duplicate_subtree(original.body, BodyVariation(), rng) for _ in range(99))
    edit = next(edit for edit in edits if edit and len(edit.put) == 2)
    doubled = with_body(
        original, original.body.changed(edit.put), edit.copies, BrainVariation(), rng
    )
    assert {f"{s} {t}": w for (s, t), w in doubled.brain.connections.items() if w} == {
        "Core-2 H-0": 1,
        "L-0 H-1": 2,
        "H-1 H-0": 3,
        "Core-2 part1-0": 1,
        "part2-0 part1-1": 2,
        "part1-1 part1-0": 3,
    }
    assert [neuron.bias for neuron in doubled.brain.neurons] == [0.5, 0.5, -0.5, -0.5]
