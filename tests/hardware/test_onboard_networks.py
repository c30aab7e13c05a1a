import ctypes
import dataclasses
import re

import numpy as np
import pytest

import evobot
from evobot.errors import EvobotError
from evobot.experiment.schema import Experiment
from evobot.robot.body import Body
from evobot.robot.genes import BrainSpace
from evobot.robot.robot import Robot
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.perceptron import PerceptronSettings
from evobot.worlds.arena.settings import ArenaSettings
from evobot.worlds.arena.simulation import ArenaSimulation
from tests.hardware.c_builds import (
    AWKWARD_IDS,
    FLOATS,
    library,
    needs_cc,
    onboard_files,
    simulated_outputs,
    with_every_kind,
)
from tests.robots import CORE, WORM, robot

pytestmark = needs_cc

START = '#include "robot.h"\nconst float *start(void) { return EVOBOT_START; }\n'


def compiled_outputs(files, folder, inputs, motors, genome=None):
    """What a genome, or the one that evolution starts from, makes of each row of inputs in turn."""
    code = library(files | {"library/start.c": START.encode()}, folder, "network", "start")
    code.start.restype = FLOATS
    memory, outputs = (ctypes.c_float * 1000)(), np.zeros((len(inputs), motors), np.float32)
    for step, (row, output) in enumerate(zip(inputs, outputs, strict=True)):
        row = np.ascontiguousarray(row, np.float32)
        code.evobot_think(genome or code.start(), row.ctypes, step, memory, output.ctypes)
    return outputs


def check_brain(robot, folder, experiment=None, period=0.04):
    inputs = np.random.default_rng(0).normal(size=(200, len(robot.sensors)))
    outputs = compiled_outputs(onboard_files(robot, experiment), folder, inputs, len(robot.motors))
    np.testing.assert_allclose(outputs, simulated_outputs(robot, inputs, period), rtol=0, atol=1e-5)
    assert np.ptp(outputs, axis=0).max() > 0.01


def test_all_kinds_of_neuron_match_the_simulator_at_the_experiments_frequency(tmp_path):
    experiment = Experiment.checked({"world": {"control_frequency": 10.0}})
    check_brain(with_every_kind(), tmp_path, experiment, period=0.1)


def test_steered_cpgs_with_periods_of_their_own_match_the_simulator(tmp_path):
    gecko = evobot.load_robot("gecko").with_cpgs().with_senses("joint-angles", "target")
    low, high = gecko.gene_bounds
    low[np.equal(gecko.gene_kinds, "period")] = 1.0
    check_brain(gecko.with_genes(np.random.default_rng(0).uniform(low, high)), tmp_path)


@pytest.mark.parametrize("example", ["walker", "gait"])
def test_our_champions_match_the_simulator(example, tmp_path):
    changes = {"evolution.generations": 2, "evolution.mu": 4, "evolution.lambda": 4}
    run = evobot.evolve(example, out=tmp_path / "run", changes=changes | {"world.duration": 1.0})
    check_brain(run.champion, tmp_path, run.experiment)


@pytest.mark.parametrize("name", ["brain_hyperneat_1", "cart_avoid_1", "full_40_parts_1"])
def test_robogens_champions_match_the_simulator(name, robogen_data, tmp_path):
    check_brain(evobot.load_robot(robogen_data / f"reference/robots/evolved_{name}.json"), tmp_path)


def test_a_brain_survives_settings_that_could_not_have_evolved_it(tmp_path):
    worm = robot(WORM.replace("CoreComponent", "CoreComponentNoIMU").replace("0.8 0 1", "3 0 1"))
    brain = {"shared_period": True, "period_bounds": [0.5, 1.0]}
    evolution = {"mode": "full", "generations": 1, "brain": brain}
    experiment = Experiment.checked({"evolution": evolution})
    check_brain(worm, tmp_path, experiment)
    highest = re.search(r"HIGHEST.*?= \{(.*?)\}", (tmp_path / "robot.h").read_text(), re.DOTALL)[1]
    assert min(map(float, re.findall(r"[^\s,]+(?=f)", highest))) == 0


def test_a_gene_moves_a_brain_as_it_does_in_a_life(tmp_path):
    worm, inputs = robot(WORM), np.zeros((50, 6))
    genes, step = BrainSpace.of(worm), np.array([1, -2, -0.5, 0.25, -3], np.float32)
    files = onboard_files(worm, evobot.load_experiment("damage", {"evolution.good_enough": None}))
    outputs = compiled_outputs(files, tmp_path, inputs, motors=2, genome=step.ctypes)
    expected = simulated_outputs(genes.robot(genes.inherited + step), inputs, 0.04)
    np.testing.assert_allclose(outputs, expected, atol=1e-5)


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"recurrent": True},
        {"hidden": 3, "sensors": ["light"]},
        {"hidden": 5, "recurrent": True, "sensors": ["light", "proximity"]},
    ],
)
def test_a_perceptron_gives_the_commands_that_it_gave_in_the_arena(shape, tmp_path):
    arena = ArenaSettings.checked({"map": "maze", "lights": [[0.5, 0.5]]})
    controller = Controller.at_rest(PerceptronSettings.checked(shape), arena)
    rng = np.random.default_rng(2)
    controller = controller.with_weights(rng.uniform(-2, 2, len(controller.weights)))
    starts, seeds = arena.floor.marked_starts[:1], np.ones(1, np.uint64)
    log = ArenaSimulation(arena, controller, starts, seeds, together=False).advance(300)
    kinds = [kind for kind in ("proximity", "light") if kind in controller.sensors]
    inputs = np.hstack([getattr(log, kind)[:, 0] for kind in kinds])
    outputs = compiled_outputs(onboard_files(controller), tmp_path, inputs, motors=2)
    np.testing.assert_array_equal(outputs, log.commands[:, 0])


def test_part_ids_cannot_break_out_of_their_comments(tmp_path):
    core, hinge = robot(WORM).body.parts[:2]
    chain = zip(AWKWARD_IDS, ["Core", *AWKWARD_IDS], strict=False)
    parts = [dataclasses.replace(hinge, id=name, parent=parent, slot=0) for name, parent in chain]
    files = onboard_files(Robot.at_rest(Body((core, *parts))))
    assert files["robot.h"].isascii()
    assert (compiled_outputs(files, tmp_path, np.zeros((1, 6)), len(parts)) == 0.5).all()


def test_a_robot_without_motors_is_refused():
    with pytest.raises(EvobotError, match="no motor"):
        onboard_files(robot(CORE))
