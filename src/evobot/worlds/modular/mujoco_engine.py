"""A second, independent engine: MuJoCo, through its public Python interface, one robot at a time.

MuJoCo finds the contacts and the motion. After each tick they are copied into a scene of ours that
is never stepped, and from which sensors, limits, tasks and replays read as they always do.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.engine.algebra import matrix_of
from evobot.engine.datatypes import WIDTH, Quaternion, Vector
from evobot.engine.dynamics import locate
from evobot.engine.lanes import lane
from evobot.engine.pack import BALL, FEATURES, GROUND, ITSELF, OBSTACLE, Pack, velocity_at
from evobot.engine.scene import CROWDED, EXPLODED, MAX_CONTACTS
from evobot.engine.solver import SERVO_GAIN
from evobot.errors import EvobotError
from evobot.extras import needs_extra
from evobot.robot.geometry import Array, quaternion_of
from evobot.worlds.modular.agent import STEP_AWAITED, STEP_TAKEN
from evobot.worlds.modular.episode import Runner
from evobot.worlds.modular.mjcf import mjcf
from evobot.worlds.modular.model import model_of
from evobot.worlds.modular.rigging import WorldCopy
from evobot.worlds.modular.settings import NO_LIVES_IN_MUJOCO
from evobot.worlds.modular.terrain import elevations
from evobot.worlds.simulation import State

with needs_extra("mujoco", 'world.engine = "mujoco"'):
    import mujoco

OLDEST = (3, 1, 6)
if tuple(map(int, re.findall(r"\d+", mujoco.__version__))) < OLDEST:
    raise EvobotError(
        f"MuJoCo {mujoco.__version__} is too old, and {'.'.join(map(str, OLDEST))} is needed; "
        'run: pip install "evobot[mujoco]"',
        "world.engine",
    )

PHYSICS = f"MuJoCo {mujoco.__version__}"

Numbers = NDArray[np.int64]

_ROOT_POSITIONS, _ROOT_SPEEDS = 7, 6
_FASTEST = 5000.0
"""In m/s or rad/s. Only a failing solver comes near it."""


class MujocoRunner(Runner):
    """Runs one trial of one robot."""

    def __init__(self, copies: Sequence[WorldCopy], is_life: bool) -> None:
        if is_life:
            raise EvobotError(NO_LIVES_IN_MUJOCO, "world.engine")
        super().__init__(copies, is_life)
        self.batch.put(stepper=STEP_AWAITED)
        [copy], [agent] = copies, self.batch.agents
        self._model, self._data = _set_up(copy)
        self._pack = self.batch.scene.packs[0]
        boxes = (n for n, box in enumerate(copy.placement.obstacles) if box.is_movable)
        names = "link0", *(f"obstacle{n}" for n in boxes)
        members = int(agent["member"]), *agent.boxes[:].tolist()
        self._roots = {n: self._model.body(name) for n, name in zip(members, names, strict=True)}
        self._hinges = _hinge_joints(self._model, copy)
        self._owners, self._slots = self._shapes(copy)

    def _shapes(self, copy: WorldCopy) -> tuple[Numbers, Numbers]:
        """For each geom, the member or the scenery that it belongs to, and its shape there."""
        model, body = self._model, copy.robots[0].body
        owners = np.where(model.geom_bodyid == 0, GROUND, OBSTACLE)
        owners[model.body_mocapid[model.geom_bodyid] >= 0] = BALL
        for member, root in self._roots.items():
            owners[model.body_rootid[model.geom_bodyid] == root.id] = member
        slots, next_slots = np.zeros_like(owners), self._pack.links["first_shape"].copy()
        names = [
            f"shape{number}.{index}"
            for number, part in enumerate(body.parts)
            for index in range(len(part.geometry.shapes))
        ]
        for name, piece in zip(names, model_of(body).mechanism.pieces[:], strict=True):
            if piece["group"] >= 0:
                slots[model.geom(name).id] = next_slots[piece["link"]]
                next_slots[piece["link"]] += 1
        return owners, slots

    def _enable_step(self) -> None:
        trouble = self._step()
        self.batch.scene.worlds["trouble"][0] = trouble
        if not trouble:
            self._copy_contacts()
            self._copy_torques()
            self._copy_motion()
        self.batch.put(stepper=STEP_TAKEN)

    def _step(self) -> int:
        """The stages of `mj_step`, without its checks, which would print and write a log."""
        model, data = self._model, self._data
        data.mocap_pos[:] = self.batch.scene.worlds.balls["centre"][: model.nmocap, :, 0]
        try:
            mujoco.mj_fwdPosition(model, data)
            mujoco.mj_fwdVelocity(model, data)
            self._aim_motors()
            mujoco.mj_fwdAcceleration(model, data)
            mujoco.mj_fwdConstraint(model, data)
            mujoco.mj_Euler(model, data)
        except mujoco.FatalError as error:
            return CROWDED if "memory" in str(error) else EXPLODED
        warnings, kinds = data.warning.number, mujoco.mjtWarning
        is_full = warnings[kinds.mjWARN_CONTACTFULL] or warnings[kinds.mjWARN_CNSTRFULL]
        if is_full or 2 * data.ncon > MAX_CONTACTS:
            return CROWDED
        return 0 if np.abs(data.qvel).max() < _FASTEST else EXPLODED

    def _aim_motors(self) -> None:
        """A motor is a joint's dry friction, aimed at a speed other than zero."""
        model, data, links = self._model, self._data, self._pack.links
        targets, limits = links["target"][1:, 0], links["servo_speed"][1:, 0]
        errors = targets - data.qpos[model.jnt_qposadr[self._hinges]]
        closing = (errors * (SERVO_GAIN / model.opt.timestep)).clip(-limits, limits)
        wanted = np.zeros(model.nv)
        wanted[model.jnt_dofadr[self._hinges]] = np.where(limits > 0, closing, targets)
        wanted[np.isnan(wanted)] = 0
        rows = data.efc_type == mujoco.mjtConstraint.mjCNSTR_FRICTION_DOF.value
        data.efc_aref[rows] = (wanted - data.qvel)[data.efc_id[rows]] / model.opt.timestep

    def _copy_torques(self) -> None:
        model, data, torques = self._model, self._data, np.zeros(self._model.nv)
        rows = data.efc_type == mujoco.mjtConstraint.mjCNSTR_FRICTION_DOF.value
        torques[data.efc_id[rows]] = data.efc_force[rows]
        self._pack.links["torque"][1:, 0] = torques[model.jnt_dofadr[self._hinges]]
        self._pack["work"][0] += np.abs(torques * data.qvel).sum() * model.opt.timestep

    def _copy_contacts(self) -> None:
        """Each is given to the members on both its sides."""
        model, data, scene = self._model, self._data, self.batch.scene
        forces = np.zeros((data.ncon, 6))
        for number, force in enumerate(forces):
            mujoco.mj_contactForce(model, data, number, force)
        geoms = data.contact.geom.reshape(-1, 2)
        for member in self._roots:
            pack, n = scene.packs[member // WIDTH], member % WIDTH
            contacts, sides = np.nonzero(self._owners[geoms] == member)
            own, other, count = geoms[contacts, sides], geoms[contacts, 1 - sides], len(contacts)
            if count > len(pack.touches):
                pack.put(contact_rows=count)
                scene.make_room()
            touches, mates = pack.touches[:count], self._owners[other]
            touches["key"][:, n] = self._slots[own] * FEATURES
            touches["mate"][:, n] = np.where(mates == member, ITSELF, mates)
            touches["against"][:, n] = self._slots[other]
            touches["depth"][:, n] = depths = -data.contact.dist[contacts]
            touches["gripping_impulse"][:, 0, n] = forces[contacts, 0] * model.opt.timestep
            pack["touch_count"][n] = count
            pack["deepest"][n] = depths.max(initial=pack["deepest"][n])

    def _copy_motion(self) -> None:
        """The centre of mass and the momentum, which only predict a flight, are a tick old."""
        model, data, packs = self._model, self._data, self.batch.scene.packs
        mujoco.mj_subtreeVel(model, data)
        for member, root in self._roots.items():
            pack, n, joint = packs[member // WIDTH], member % WIDTH, root.jntadr[0]
            hinges = self._hinges if pack is self._pack else self._hinges[:0]
            pose = data.qpos[model.jnt_qposadr[joint] :][:_ROOT_POSITIONS]
            speeds = data.qvel[model.jnt_dofadr[joint] :][:_ROOT_SPEEDS]
            angles, rates = model.jnt_qposadr[hinges], model.jnt_dofadr[hinges]
            _move(pack, n, pose, speeds, data.qpos[angles], data.qvel[rates])
            mass = root.subtreemass[0]
            pack["root_mass"][n] = np.sqrt(mass)
            pack["centre"][:, n] = data.subtree_com[root.id] - data.xpos[root.id]
            pack["momentum"][:, n] = data.subtree_linvel[root.id] * mass

    def _changing(self) -> State:
        return {f"mujoco.{n}": getattr(self._data, n) for n in ("qpos", "qvel", "qacc_warmstart")}

    def state(self) -> State:
        return super().state() | {name: array.copy() for name, array in self._changing().items()}

    def restore(self, state: Mapping[str, NDArray[Any]], world: int | None = None) -> None:
        super().restore(state, world)
        mujoco.mj_resetData(self._model, self._data)
        for name, array in self._changing().items():
            array[:] = state[name]


def _set_up(copy: WorldCopy) -> tuple[Any, Any]:
    """MuJoCo's model, and its data with the robot at its start."""
    world, placement, [robot], _ = copy
    xml = mjcf(robot.body, world, placement.obstacles, placement.lights)
    model = mujoco.MjModel.from_xml_string(xml)
    if world.terrain.picture:
        model.hfield_data[:] = elevations(world.terrain.picture).ravel()
    data = mujoco.MjData(model)
    data.qpos[:_ROOT_POSITIONS] = *placement.frame.position, *quaternion_of(placement.frame.axes)
    return model, data


def _hinge_joints(model: Any, copy: WorldCopy) -> Numbers:
    """MuJoCo's joint for each of our hinges."""
    names = [
        f"joint{number}.{index}"
        for number, part in enumerate(copy.robots[0].body.parts)
        for index in range(len(part.geometry.joints))
    ]
    return np.array([model.joint(name).id for name in names], np.int64)


@compiled
def _move(pack: Pack, n: int, pose: Array, speeds: Array, angles: Array, rates: Array) -> None:
    """Give a member the state of a free joint, whose spin is in its own frame, and of hinges."""
    member, position = lane(pack, n), Vector(pose[0], pose[1], pose[2])
    for link in member.links:
        link.old_spin, link.old_velocity = link.spin, velocity_at(link, link.position)
    member.position = position
    member.position_error = position - member.position
    root = member.links[0]
    root.orientation = Quaternion(pose[3], Vector(pose[4], pose[5], pose[6]))
    root.velocity = Vector(speeds[0], speeds[1], speeds[2])
    root.spin = matrix_of(root.orientation) @ Vector(speeds[3], speeds[4], speeds[5])
    for hinge in range(len(angles)):
        link = member.links[hinge + 1]
        link.angle, link.speed = angles[hinge], rates[hinge]
    locate(pack)
