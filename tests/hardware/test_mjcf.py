import math

import mujoco
import numpy as np
import pytest
from hypothesis import given

import evobot
from evobot.hardware.mjcf import mjcf_file
from evobot.worlds.modular.settings import ModularSettings
from tests.robots import CAR, CORE, WORM, random_robots, robot
from tests.worlds.modular.test_world import picture


def loaded(grown, **world):
    model = mujoco.MjModel.from_xml_string(
        mjcf_file(grown, ModularSettings.checked(world)).decode()
    )
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


@given(random_robots)
def test_plain_mujoco_finds_the_same_masses_and_poses(grown):
    (model, data), described = loaded(grown), evobot.inspect(grown)
    assert model.body_mass.sum() == pytest.approx(described["total_mass"])
    assert [model.actuator(n).name for n in range(model.nu)] == grown.motors
    for part in described["parts"]:
        site = data.site(part["id"])
        assert site.xpos == pytest.approx(part["position"], abs=1e-9)
        assert abs(data.site_xquat[site.id] @ part["quaternion"]) == pytest.approx(1)


def test_its_actuators_drive_the_robot():
    model, data = loaded(robot(CAR), starts=[{"position": [1, 2], "heading": 90}])
    data.ctrl = -2 * math.pi, 2 * math.pi
    mujoco.mj_step(model, data, 400)
    assert data.qpos[:2] == pytest.approx([1, 2 + 2 * 2 * math.pi * 0.04], abs=0.02)
    model, data = loaded(robot(WORM))
    data.ctrl = 0.5, -0.3
    mujoco.mj_step(model, data, 200)
    assert data.actuator_length == pytest.approx([0.5, -0.3], abs=0.01)
    assert np.linalg.norm(data.sensor("Core accelerometer").data) == pytest.approx(9.81, abs=0.5)


def test_a_height_map_is_embedded_at_its_true_heights():
    rows = np.kron([[51, 102], [204, 153]], np.ones((4, 4)))
    terrain = {"kind": "height-map", "picture": picture(rows), "height": 0.1}
    model, data = loaded(robot(CORE), terrain=terrain, starts=[{"position": [0.8, 0.8]}])
    mujoco.mj_step(model, data, 200)
    assert data.qpos[2] == pytest.approx(0.1 * 102 / 255 + 0.01775, abs=0.001)


def test_ids_stay_text():
    name = """<x"&'é\x01>"""
    model, _ = loaded(robot(WORM.replace("Neck", name).replace("Head", name[:-2])))
    assert model.site(name[:-2]).id >= 0
    assert model.actuator(0).name == ascii(f"{name}-0")
