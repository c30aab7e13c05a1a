"""MuJoCo as an oracle for our kinematics and smooth dynamics, and as a second engine."""

import subprocess
import sys

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobot
from evobot.worlds.modular.agent import Ending
from evobot.worlds.modular.mjcf import mjcf
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.simulation import Entry, ModularSimulation, episode_of
from tests.robots import CAR, CORE, WORM, direct_encoding, random_robot, robot, simulation
from tests.tasks.scripting import hooks
from tests.worlds.modular.test_world import WALL, picture

ENGINES = ("evobot", "mujoco")
MUJOCO = {"world.engine": "mujoco", "world.duration": 0.4}
IN_SPACE = {"terrain": {"kind": "empty"}, "gravity": [0, 0, 0]}
LEGS = (
    CORE
    + "\t0 ActiveCardan Hip 0\n\t\t0 ParametricJoint Thigh 0 0.06 30 0\n"
    + "\t\t\t0 PassiveHinge Knee 1\n\t\t\t\t0 FixedBrick Foot 0\n"
    + "\t1 Rotator Neck 0\n\t\t0 ParametricJoint Arm 0 0.05 50 0\n\t\t\t0 FixedBrick Hand 0\n"
    + "\t2 PassiveWheel Wheel 0 0.04\n"
    + "\n\n\nHip 0 oscillator 0.5 0 0.5\nHip 1 oscillator 0.7 0.3 0.5\nNeck 0 1\n"
)


def films(text, **world):
    return [simulation(text, engine=engine, **world).record() for engine in ENGINES]


def degrees_between(ours, theirs):
    return np.degrees(2 * np.arccos(np.abs((ours * theirs).sum(axis=-1)).clip(max=1)))


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.booleans())
def test_links_and_their_centre_of_mass_are_where_mujoco_puts_them(seed, planar):
    world = ModularSettings(duration=0.3)
    episode = episode_of(random_robot(seed, planar), world)
    links = episode.record()[-1]["links"]
    pack, parts = episode.runner.batch.scene.packs[0], episode.robot.body.parts
    model = mujoco.MjModel.from_xml_string(mjcf(episode.robot.body, world, (), ()))
    data = mujoco.MjData(model)
    data.qpos[:7] = *links["position"][0], *links["quaternion"][0]
    joints = [
        f"joint{n}.{k}" for n, part in enumerate(parts) for k in range(len(part.geometry.joints))
    ]
    for name, angle in zip(joints, pack.links["angle"][1:, 0], strict=True):
        data.joint(name).qpos = angle
    mujoco.mj_forward(model, data)
    theirs = [data.body(f"link{n}") for n in range(len(links))]
    assert links["position"] == pytest.approx(np.array([one.xpos for one in theirs]), abs=1e-5)
    assert degrees_between(links["quaternion"], [one.xquat for one in theirs]).max() < 0.2
    masses, middles = pack.links["mass"][:, 0], pack.links["middle"][..., 0]
    assert masses.sum() == pytest.approx(model.body_mass.sum(), rel=1e-5)
    centre = links["position"][0] + masses @ middles / masses.sum()
    assert centre == pytest.approx(theirs[0].subtree_com, abs=1e-5)


def test_driven_and_free_joints_move_a_body_in_space_as_in_mujoco():
    ours, theirs = films(LEGS, duration=0.4, time_step=0.0002, **IN_SPACE)
    places = ours["parts"]["position"]
    assert np.linalg.norm(places[-1] - places[0], axis=1).max() > 0.03
    assert places == pytest.approx(theirs["parts"]["position"], abs=0.0003)
    assert degrees_between(ours["parts"]["quaternion"], theirs["parts"]["quaternion"]).max() < 1
    assert ours["motors"]["angle"] == pytest.approx(theirs["motors"]["angle"], abs=0.005)


def test_the_difference_from_mujoco_vanishes_with_the_time_step():
    def difference(step):
        ours, theirs = films(LEGS, duration=0.4, time_step=step, **IN_SPACE)
        return np.abs(ours["parts"]["position"][-1] - theirs["parts"]["position"][-1]).max()

    assert difference(0.0005) < difference(0.004) / 4


@pytest.mark.parametrize("seed", range(8))
def test_random_bodies_move_in_space_as_in_mujoco(seed):
    """Until a body touches itself, after which the two contact models differ."""
    grown = direct_encoding(planar=False, initial_parts=[4, 6]).random(np.random.default_rng(seed))
    episodes = [
        episode_of(grown, ModularSettings(engine=e, duration=0.1, time_step=2e-4, **IN_SPACE))
        for e in ENGINES
    ]
    for _ in range(50):
        ours, theirs = (episode.record(10)[-1]["parts"]["position"] for episode in episodes)
        if max(episode.deepest for episode in episodes) > 1e-6:
            break
        assert ours == pytest.approx(theirs, abs=0.0002)
    assert episodes[0].ticks > 200


def test_a_car_rolls_senses_and_stops_alike_in_both_engines():
    seeing = CAR.replace("\t\t\t1 Passive", "\t\t\t0 LightSensor Eye 0\n\t\t\t1 Passive")
    post = WALL | {"size": [0.02, 0.03, 0.1]}
    world = {"obstacles": [post], "lights": [{"position": [-0.8, 0, 0.05]}], "duration": 1.2}
    ours, theirs = films(seeing, **world)
    rolling = slice(40, 80)
    assert theirs["parts"]["position"][80] == pytest.approx(ours["parts"]["position"][80], abs=0.01)
    for group, name in [("sensors", "reading"), ("contacts", "force"), ("motors", "speed")]:
        expected = ours[group][name][rolling].mean(axis=0)
        assert theirs[group][name][rolling].mean(axis=0) == pytest.approx(expected, abs=0.1)
    pads = [label.startswith("Bumper") for label in robot(seeing).sensors]
    assert theirs["sensors"]["reading"][:, pads].max(axis=0).tolist() == [1, 1]
    assert theirs["parts"]["position"][:, 0, 0].max() < 0.2


def test_mujoco_pushes_boxes_keeps_limits_and_lets_robots_fall():
    box = {"position": [0.2, 0, 0.05], "size": [0.1, 0.1, 0.1], "density": 10}
    pushed = simulation(CAR, engine="mujoco", duration=2.0, obstacles=[box]).record()
    assert pushed["obstacles"]["position"][-1, 0, 0] > 0.4
    table = {"position": [0, 0, -0.05], "size": [0.4, 0.4, 0.1]}
    for world, ending in [
        ({"obstacles": [WALL], "limits": {"forbid_collisions": True}}, Ending.COLLISION),
        ({"obstacles": [table], "terrain": {"kind": "empty"}}, Ending.FELL),
    ]:
        trial = simulation(CAR, engine="mujoco", duration=3.0, **world)
        trial.finish()
        assert trial.ending is ending


def test_an_explosion_in_mujoco_fails_the_trial_and_leaves_no_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial = simulation(WORM, engine="mujoco")
    state = trial.runner.state()
    state["mujoco.qvel"][:] = 1e12
    trial.runner.restore(state)
    trial.finish()
    assert (trial.ending, list(tmp_path.iterdir())) == (Ending.UNSTABLE, [])


def test_mujoco_has_the_same_height_map():
    rows = np.kron([[51, 102], [204, 153]], np.ones((4, 4)))
    terrain = {"kind": "height-map", "picture": picture(rows), "size": [2, 1], "height": 0.1}
    ours, theirs = films(CORE, duration=0.4, terrain=terrain, starts=[{"position": [0.8, -0.4]}])
    assert theirs["parts"]["position"][-1] == pytest.approx(ours["parts"]["position"][-1], abs=1e-3)


def test_a_trial_in_mujoco_can_be_restored():
    world = ModularSettings(engine="mujoco", duration=0.6)
    first, second = (ModularSimulation.of_trials(world, [Entry(robot(WORM))]) for _ in range(2))
    first.advance(5)
    second.restore(first.state())
    np.testing.assert_equal(list(second.advance(10)), list(first.advance(10)))


def test_evolution_and_scripts_run_in_mujoco(tmp_path):
    script = tmp_path / "height.js"
    script.write_text(hooks("t = 0;", "t += this.getRobot().getAABB().maxZ;", fitness="t"))
    sizes = {"evolution.mu": 2, "evolution.lambda": 4, "evolution.generations": 2}
    run = evobot.evolve("gait", out=tmp_path / "run", changes=MUJOCO | sizes | {"task": script})
    ours = evobot.simulate(run, changes={"world.engine": "evobot"}).fitness
    assert evobot.simulate(run).fitness == run.best_fitness != ours
    assert run.best_fitness == pytest.approx(ours, rel=0.1)


@pytest.mark.parametrize(
    ("example", "changes", "message"),
    [
        ("damage", {"world.faults": []}, r"world\.engine: MuJoCo runs only trials"),
        ("damage", {}, r"world\.faults: MuJoCo cannot"),
        ("gait", {"world.terrain.kind": "rough"}, r"world\.terrain\.kind: MuJoCo has no"),
        ("damage", {"world.robots": 2}, r"world\.robots: .* one robot at a time"),
        ("gait", {"world.solver": "converged"}, r"world\.solver: .*MuJoCo has its own"),
    ],
)
def test_what_mujoco_cannot_do_is_refused_by_name(example, changes, message):
    with pytest.raises(evobot.EvobotError, match=message):
        evobot.load_experiment(example, changes | {"world.engine": "mujoco"})


def test_only_that_engine_needs_mujoco(tmp_path):
    program = f"""
import sys
sys.modules["mujoco"] = None
import evobot
assert evobot.audit("gecko", changes={{"world.duration": 0.2}})["fitness"] > 0
evobot.evolve("gait", out="run", changes={MUJOCO})
"""
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path, check=False
    )
    assert 'pip install "evobot[mujoco]"' in result.stderr
    assert not list(tmp_path.iterdir())


def test_too_old_a_mujoco_is_named_in_one_line(monkeypatch):
    monkeypatch.setattr(mujoco, "__version__", "2.3.7")
    monkeypatch.delitem(sys.modules, "evobot.worlds.modular.mujoco_engine", raising=False)
    with pytest.raises(evobot.EvobotError, match=r"MuJoCo 2\.3\.7 is too old, and 3\.1\.6"):
        evobot.simulate("gecko", changes=MUJOCO)
