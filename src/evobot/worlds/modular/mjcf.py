"""A robot and its scenery as MuJoCo XML, with contacts that are fitted to RoboGen's.

Every link's frame is the root's, as assembled; so the assembly's coordinates serve throughout.
Elements are named by number, never by the user's ids.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from evobot.errors import EvobotError
from evobot.robot.assembly import assemble, solids_of
from evobot.robot.body import Body
from evobot.robot.geometry import Array, Joint, Solids
from evobot.worlds.modular.model import TORQUE, sunk_plates
from evobot.worlds.modular.settings import LIGHT_RADIUS, Light, ModularSettings, Obstacle
from evobot.worlds.modular.terrain import Terrain, elevations

# Contacts, fitted to RoboGen's measurements: a spring (1/s²), a damper (1/s), and an impedance.
_STIFFNESS, _DAMPING, _IMPEDANCE = 4000, 235, 0.78
_FITTED_AT = 0.005
"""The time step of that fit. Longer steps get softer contacts, or they would be unstable."""

_RIGID = 'solimpfriction="0.9999 0.9999"'
_NO_SURFACE = 'contype="0" conaffinity="0"'

_THREE = "%.12g %.12g %.12g"
_BOX, _CYLINDER = f'type="box" size="{_THREE}"', 'type="cylinder" size="%.12g %.12g"'
_POSE = f'pos="{_THREE}" xyaxes="{_THREE} {_THREE}"'

_SCENERY = 1
"""Shapes collide only if their groups differ. The scenery is one group, and each part another."""


def mjcf(
    body: Body, world: ModularSettings, obstacles: Iterable[Obstacle], lights: Iterable[Light]
) -> str:
    obstacles = tuple(obstacles)
    return f"""<mujoco>
<compiler discardvisual="true" boundinertia="1e-12"/>
<size memory="{64 + len(body.parts) + len(obstacles) // 4}M"/>
<option timestep="{world.time_step}" gravity="{numbers(world.gravity)}" jacobian="sparse">
<flag filterparent="disable" island="disable"/>
</option>
<default><geom {_contact(world)}/></default>
<asset>{_height_map(world.terrain)}</asset>
<worldbody>
{_ground(world.terrain)}
{_robot(body, world)}
{"".join(_obstacles(obstacles))}
{"".join(_light(number, light) for number, light in enumerate(lights))}
</worldbody>
</mujoco>"""


def _contact(world: ModularSettings) -> str:
    rate = min(1, _FITTED_AT / world.time_step)
    spring = f'solref="{-_STIFFNESS * rate**2} {-_DAMPING * rate}"'
    # A pyramid with next to no friction is ill-conditioned; one dimension has none at all.
    grip = f'friction="{world.friction} 0 0"' if world.friction > 1e-3 else 'condim="1"'
    return f'{spring} solimp="{_IMPEDANCE} {_IMPEDANCE}" {grip}'


def numbers(values: Array | Iterable[float]) -> str:
    return " ".join(f"{value:.12g}" for value in values)


def _forms_and_poses(solids: Solids) -> Iterator[tuple[str, str]]:
    """Each solid's attributes. All at once, since a small robot's trial takes little longer."""
    poses = np.hstack([solids.centres, solids.axes[..., 0], solids.axes[..., 1]]).tolist()
    halves = (solids.sizes / 2).tolist()
    for (x, y, z), is_cylinder, pose in zip(halves, solids.is_cylinder, poses, strict=True):
        yield _CYLINDER % (x, z) if is_cylinder else _BOX % (x, y, z), _POSE % tuple(pose)


def _group(number: int) -> str:
    # Of two different numbers, one has a bit that the other lacks, and that is MuJoCo's test.
    return f'contype="{number}" conaffinity="{0x7FFFFFFF ^ number}"'


def _robot(body: Body, world: ModularSettings) -> str:
    parts, solids = assemble(body), _forms_and_poses(solids_of(body)[0])
    inside: defaultdict[int, list[str]] = defaultdict(list, {0: ["<freejoint/>"]})
    parent_of: dict[int, int] = {}
    for number, (placed, sunk) in enumerate(zip(parts, sunk_plates(body), strict=True)):
        for index, joint in enumerate(placed.joints):
            inside[joint.link].append(_joint(f"joint{number}.{index}", joint, world))
            parent_of[joint.link] = joint.parent_link
        for index, shape in enumerate(placed.part.geometry.shapes):
            group = _NO_SURFACE if index in sunk else _group(_SCENERY + 1 + number)
            solid = f'{" ".join(next(solids))} mass="{shape.mass * world.mass_scale:.12g}"'
            inside[placed.links[shape.link]].append(
                f'<geom name="shape{number}.{index}" {solid} {group}/>\n'
            )
    # Children were met after their parents, so this folds the tree up from its leaves.
    for link, parent in reversed(parent_of.items()):
        inside[parent].append(_link(f"link{link}", inside[link]))
    return _link("link0", inside[0])


def _link(name: str, elements: list[str]) -> str:
    return f'<body name="{name}">{"".join(elements)}</body>\n'


def _joint(name: str, joint: Joint, world: ModularSettings) -> str:
    line = f'pos="{numbers(joint.anchor.tolist())}" axis="{numbers(joint.axis.tolist())}"'
    if joint.motor:
        line += f' frictionloss="{TORQUE[joint.motor] * world.motor_strength}" {_RIGID}'
    return f'<joint name="{name}" {line}/>\n'


def _height_map(terrain: Terrain) -> str:
    if terrain.is_generated:
        problem = f"MuJoCo has no endless {terrain.kind} ground; use a height map"
        raise EvobotError(problem, "world.terrain.kind")
    if terrain.picture is None:
        return ""
    rows, columns = elevations(terrain.picture).shape
    length, width = terrain.size
    size = numbers((length / 2, width / 2, max(terrain.height, 1e-9), 0.1))
    return f'<hfield name="terrain" nrow="{rows}" ncol="{columns}" size="{size}"/>'


def _ground(terrain: Terrain) -> str:
    if terrain.kind == "empty":
        return ""
    is_flat = terrain.kind == "flat"
    form = 'type="plane" size="0 0 1"' if is_flat else 'type="hfield" hfield="terrain"'
    return f"<geom {form} {_group(_SCENERY)}/>"


def _obstacles(obstacles: tuple[Obstacle, ...]) -> Iterator[str]:
    walls, shapes = [], [obstacle.shape for obstacle in obstacles]
    for number, (form, pose) in enumerate(_forms_and_poses(Solids.of(shapes))):
        if obstacles[number].is_movable:
            solid = f'{form} mass="{max(shapes[number].mass, 1e-6):.12g}" {_group(2**20 + number)}'
            yield f'<body name="obstacle{number}" {pose}><freejoint/><geom {solid}/></body>'
        else:
            walls.append(f"<geom {form} {pose} {_group(_SCENERY)}/>\n")
    if obstacles:
        yield f'<body name="walls">{"".join(walls)}</body>'


def _light(number: int, light: Light) -> str:
    sphere = f'<geom name="light{number}" size="{LIGHT_RADIUS}" {_group(_SCENERY)}/>'
    return f'<body mocap="true" pos="{numbers(light.position)}">{sphere}</body>'
