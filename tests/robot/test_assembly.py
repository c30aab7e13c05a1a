import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import evobot
from evobot.robot.assembly import assemble
from evobot.robot.geometry import Solids, quaternion_of
from evobot.worlds.modular.placement import place
from evobot.worlds.modular.settings import ModularSettings, Start
from tests.robots import CORE, random_robots, reference, robot

SOME_HAVE_PERIOD_ZERO = pytest.mark.filterwarnings("ignore:.*period 0")


def test_a_hinge_and_brick_worked_by_hand():
    _, hinge, brick = assemble(robot(CORE + "\t0 ActiveHinge H 1\n\t\t0 FixedBrick B 0\n").body)
    (joint,) = hinge.joints
    assert hinge.frame.position == pytest.approx([-0.01975, 0, 0])
    assert joint.anchor == pytest.approx([-0.0345, 0, 0])
    assert abs(joint.axis[2]) == 1
    assert brick.frame.position == pytest.approx([-0.0765, 0, 0])
    assert brick.frame.axes == pytest.approx(np.diag([-1, -1, 1]))


def test_orientation_turns_a_cube_only_when_not_planar():
    text = CORE + "\t1 FixedBrick B 1\n"
    assert assemble(robot(text).body)[1].frame.axes == pytest.approx(np.eye(3))
    turned = Rotation.from_euler("x", -90, degrees=True).as_matrix()
    assert assemble(robot(text, planar=False).body)[1].frame.axes == pytest.approx(turned)


@given(random_robots)
def test_a_planar_body_lies_in_one_plane_with_upright_cubes(grown):
    for placed in assemble(grown.body):
        assert placed.frame.position[2] == pytest.approx(0, abs=1e-12)
        assert np.linalg.det(placed.frame.axes) == pytest.approx(1)
        assert not placed.part.type.is_cube or placed.frame.axes[2, 2] == pytest.approx(1)


def angle_between(axes, quaternion):
    turn = Rotation.from_matrix(axes).inv() * Rotation.from_quat(quaternion, scalar_first=True)
    return turn.magnitude()


@SOME_HAVE_PERIOD_ZERO
def test_every_shape_is_where_robogen_puts_it(robogen_data):
    records = reference(robogen_data, "geometry.json")["robots"]
    assert len(records) > 40
    for record, form in itertools.product(records, ("file", "text_file")):
        if not record.get(form):
            continue
        loaded = evobot.load_robot(robogen_data / "reference" / record[form])
        start = Start(position=record["start"][:2], heading=record["start"][2])
        frame = place(loaded.body, ModularSettings(), start).frame
        tolerance = 1e-4 + 3e-5 * len(record["parts"])
        assert loaded.sensors == record["sensors"]
        assert loaded.motors == [f"{m['part']}-{m['io_id']}" for m in record["motors"]]
        assert loaded.parts == [part["id"] for part in record["parts"]]
        for placed, part in zip(assemble(loaded.body), record["parts"], strict=True):
            for shape, theirs in zip(placed.shapes, part["primitives"], strict=True):
                position, axes = frame.compose(shape.frame)
                size = [shape.size[0] / 2, shape.size[2]] if shape.is_cylinder else shape.size
                assert np.linalg.norm(position - theirs["position"]) < tolerance
                assert angle_between(axes, theirs["quaternion"]) < 1e-4
                assert shape.mass == pytest.approx(theirs["mass"], abs=1e-7)
                assert size == pytest.approx(theirs["size"], abs=1e-6)


@SOME_HAVE_PERIOD_ZERO
def test_inspect_agrees_with_robogen(robogen_data):
    for record in reference(robogen_data, "geometry.json")["robots"]:
        if any(record["start"]):
            continue
        described = evobot.inspect(evobot.load_robot(robogen_data / "reference" / record["file"]))
        assert described["total_mass"] == pytest.approx(record["total_mass"], abs=1e-6)
        for ours, theirs in zip(described["parts"], record["parts"], strict=True):
            assert ours["position"] == pytest.approx(theirs["position"], abs=1e-3)
            assert abs(np.dot(ours["quaternion"], theirs["quaternion"])) == pytest.approx(1)


@given(st.integers(0, 10**6))
def test_quaternions_and_extents_of_turned_boxes_agree_with_scipy_and_their_corners(seed):
    rng = np.random.default_rng(seed)
    turns, whole = Rotation.random(5, rng=rng), Rotation.random(rng=rng)
    found = Rotation.from_quat(quaternion_of(turns.as_matrix()), scalar_first=True)
    assert (found.inv() * turns).magnitude() == pytest.approx(0, abs=1e-12)
    centres, sizes = rng.normal(size=(5, 3)), rng.random((5, 3))
    boxes = Solids(centres, turns.as_matrix(), sizes, np.zeros(5, bool))
    signs = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    corners = [whole.apply(centres + turns.apply(sizes * sign)) for sign in signs]
    lows, highs = boxes.extents(whole.as_matrix())
    assert lows == pytest.approx(np.min(corners, axis=0))
    assert highs == pytest.approx(np.max(corners, axis=0))
