"""What every world and its simulation promise, whichever kind they are."""

import io
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobot
from evobot.experiment.evaluator import Evaluator
from evobot.worlds.registry import WORLDS
from evobot.worlds.simulation import NOBODY
from tests.worlds.samples import BRIEF, GROUPS, ROBOTS, SCENERY

pytestmark = pytest.mark.parametrize("kind", WORLDS)

STEPS = 12
NOISE = {"sensor_noise": 0.05, "motor_noise": 0.05}


def evaluator_of(kind, **world):
    table = {"kind": kind, **SCENERY[kind], **BRIEF[kind], **NOISE, **world}
    return Evaluator(evobot.load_experiment({"world": table}))


def life_of(kind):
    """An evaluator for three robots that hear each other, the robot, and a genome for each."""
    evolution = {"scheme": "island", "evaluation_steps": 3, "recovery_steps": 0}
    world = {"kind": kind, "robots": 3, "message_loss": 0.3, **SCENERY[kind], **NOISE}
    tables = {"world": world, "robot": GROUPS[kind], "evolution": evolution}
    evaluator = Evaluator(evobot.load_experiment(tables))
    ancestor, _ = evaluator.ancestor()
    low, high = evaluator.world.gene_space(ancestor).bounds
    genomes = np.random.default_rng(0).uniform(low, high, (3, len(low))).astype(np.float32)
    return evaluator, ancestor, genomes


def opened(kind, seed=1):
    evaluator, ancestor, genomes = life_of(kind)
    simulation = evaluator.world.open([ancestor] * 3, seed)
    simulation.install(genomes)
    return simulation


def in_a_row(blocks):
    return [np.concatenate(arrays) for arrays in zip(*blocks, strict=True)]


@settings(max_examples=5)
@given(st.lists(st.integers(0, 10), min_size=1, max_size=11))
def test_no_score_depends_on_the_rest_of_its_batch(kind, chosen):
    evaluate = evaluator_of(kind)
    robots = [ROBOTS[kind](n) for n in chosen]
    alone = [evaluate([robot], [n])[0] for robot, n in zip(robots, chosen, strict=True)]
    assert evaluate(robots, chosen) == alone
    assert evaluate([], []) == []


def test_a_score_depends_on_the_robot_and_the_seed(kind):
    robots = [ROBOTS[kind](n) for n in (0, 0, 2, 2)]
    assert len({score.fitness for score in evaluator_of(kind)(robots, [1, 2, 1, 2])}) == 4


def test_no_validation_or_screening_depends_on_the_rest_of_its_batch(kind):
    evaluator, ancestor, genomes = life_of(kind)
    genome = evaluator.world.gene_space(ancestor)
    robots = list(map(genome.robot, genomes))
    assert evaluator(robots, [4, 5, 6])[1:] == evaluator(robots[1:], [5, 6])
    model = evaluator.world.changed(robots=1)
    together, alone = (
        model.predict_rewards(genome, evaluator.reward(), rows, STEPS, 4)
        for rows in (genomes, genomes[2:])
    )
    assert (len(set(together)), together[2]) == (3, alone[0])


@pytest.mark.parametrize("is_life", [False, True])
def test_the_cases_of_an_audit_score_together_as_they_do_apart(kind, is_life):
    evaluator = life_of(kind)[0] if is_life else evaluator_of(kind)
    world, task = evaluator.world, evaluator.fitness()
    robot = world.gene_space(life_of(kind)[1]).robot(life_of(kind)[2][0])
    cases = dict(enumerate(world.perturbed(seed=1, turned=True).values()))
    apart = {seed: case.evaluate([robot], task, [seed])[0] for seed, case in cases.items()}
    assert world.evaluate_cases(robot, task, cases) == apart


def test_stepping_with_the_brains_own_actions_is_advancing(kind):
    advanced, stepped = opened(kind), opened(kind)
    for _ in range(STEPS):
        np.testing.assert_equal(stepped.observe(), advanced.observe())
        readings = advanced.advance(1)
        np.testing.assert_equal(list(stepped.step(readings.commands[0])), list(readings))
    assert stepped.steps == advanced.steps == STEPS


@settings(max_examples=8)
@given(st.lists(st.integers(1, 7), min_size=2, max_size=4))
def test_short_advances_equal_one_long_one(kind, lengths):
    whole, pieces = opened(kind), opened(kind)
    expected = whole.advance(sum(lengths))
    blocks = []
    for steps in lengths:
        pieces.observe(), pieces.listen(), pieces.state()  # Looking changes nothing.
        blocks.append(pieces.advance(steps))
    np.testing.assert_equal(in_a_row(blocks), list(expected))
    np.testing.assert_equal(pieces.state(), whole.state())
    assert all(array.shape[:2] == (sum(lengths), 3) for array in expected if array.size)


@pytest.mark.parametrize("cut", [0, 5])
def test_a_stored_state_takes_any_simulation_back_or_on_to_that_moment(kind, cut):
    first, new = opened(kind), opened(kind)
    if cut:
        first.advance(cut)
    state, stored = first.state(), io.BytesIO()
    expected, heard = list(first.advance(STEPS)), first.listen()
    np.savez(stored, allow_pickle=False, **state)  # Only now, since it must be a copy.
    for simulation in (first, new):
        simulation.restore(np.load(io.BytesIO(stored.getvalue())))
        assert simulation.steps == cut
        np.testing.assert_equal(list(simulation.advance(STEPS)), expected)
        np.testing.assert_equal(simulation.listen(), heard)


def test_observations_and_readings_neither_share_memory_nor_stay_constant(kind):
    simulation, observations, blocks = opened(kind), [], []
    for _ in range(STEPS):
        observations.append(simulation.observe())
        blocks.append(simulation.advance(1))
    assert all(one.shape[0] == 3 and one.dtype == np.float32 for one in observations)
    assert np.isfinite(observations).all()
    assert np.ptp(observations, axis=0).any(axis=1).all()
    for arrays in (observations, *zip(*blocks, strict=True)):
        assert not any(itertools.starmap(np.shares_memory, itertools.combinations(arrays, 2)))
    before = simulation.observe().copy()
    simulation.observe()[:] = 7
    np.testing.assert_equal(simulation.observe(), before)


def test_the_seed_and_the_genomes_make_a_difference(kind):
    usual, other, idle = opened(kind), opened(kind, seed=2), opened(kind)
    evaluator, ancestor, _ = life_of(kind)
    idle.install(np.tile(evaluator.world.gene_space(ancestor).resting, (3, 1)))
    moves = [simulation.advance(STEPS) for simulation in (usual, other, idle)]
    assert not np.array_equal(moves[0].translation, moves[1].translation)
    assert moves[0].commands.any()
    assert not moves[2].commands.any()


def test_a_robot_hears_another_or_nobody(kind):
    simulation, heard = opened(kind), []
    for _ in range(STEPS):
        simulation.advance(1)
        heard.append(simulation.listen())
    assert set(np.ravel(heard)) == {NOBODY, 0, 1, 2}
    assert (np.array(heard) != np.arange(3)).all()


def test_actions_of_the_wrong_shape_are_refused(kind):
    with pytest.raises(evobot.EvobotError, match=r"shape \(2,\)"):
        opened(kind).step([0, 0])
