"""The robots' sensors. Those with a ray sit on the rim, look straight out, and read 0 to 1.

`rays` holds the cosines of the sensors' bearings in row 0, and their sines in row 1.
`readings` is sensors × robots, and starts at zero.
"""

import math

import numpy as np

from evobot.compiled import compiled
from evobot.worlds.arena.arrays import (
    ONE,
    TWO,
    ZERO,
    Chassis,
    Flags,
    Float,
    Floats,
    Record,
    Records,
)
from evobot.worlds.arena.ecology import Items, cells_around, floor_of
from evobot.worlds.arena.grid import Grid, pairs_within
from evobot.worlds.arena.noise import Keys, jitter
from evobot.worlds.arena.walls import Walls, faces_near, in_sight, squared_distance

_FAR = np.float32(np.inf)
# Faces are this much longer to a ray, so that rounding cannot let one slip through a corner.
_SEAM = np.float32(1e-6)

# An e-puck's infrared, at each 5 mm from 0 to 7 cm. Webots' table, measured on a robot, has these.
_MILLIMETRES = 0, 5, 10, 15, 20, 30, 40, 50, 60, 70
_COUNTS = 4095, 2133.33, 1465.73, 601.46, 383.84, 234.93, 158.03, 120, 104.09, 67.19
E_PUCK_CURVE = (np.interp(range(0, 71, 5), _MILLIMETRES, _COUNTS) / _COUNTS[0]).astype(np.float32)


@compiled
def sense_walls(
    walls: Walls, chassis: Chassis, rays: Floats, poses: Records, readings: Floats, close: Flags
) -> None:
    """Read the walls, and set `close` to whether each robot could reach one in a step."""
    sight, touch = chassis.radius + chassis.sensor_range, chassis.radius + TWO * chassis.stride
    seen = np.empty(rays.shape[1], np.float32)
    for robot in range(len(poses)):
        pose = poses[robot]
        close[robot] = False
        for index in faces_near(walls, pose.x, pose.y):
            face = walls.faces[index]
            squared = squared_distance(face, pose.x, pose.y)
            close[robot] |= squared < touch * touch
            if squared < sight * sight:
                for ray in range(rays.shape[1]):
                    distance = _distance_to_face(face, pose, rays[0, ray], rays[1, ray])
                    seen[ray] = _proximity(chassis, distance)
                _keep_nearest(seen, readings, robot)


@compiled
def sense_robots(
    grid: Grid, chassis: Chassis, rays: Floats, poses: Records, readings: Floats, close: Flags
) -> None:
    """Read the other robots, and set `close` for each robot that could meet one in a step."""
    sight = TWO * chassis.radius + chassis.sensor_range
    touch = TWO * (chassis.radius + chassis.stride)
    seen = np.empty(rays.shape[1], np.float32)
    pairs = pairs_within(grid, poses, max(sight, touch))
    for pair in range(len(pairs)):
        for side in range(2):
            robot, other = pairs[pair, side], poses[pairs[pair, 1 - side]]
            ahead, left = _seen_from(poses[robot], other.x, other.y)
            close[robot] |= ahead * ahead + left * left < touch * touch
            for ray in range(rays.shape[1]):
                cos, sin = rays[0, ray], rays[1, ray]
                distance = _distance_to_disc(ahead, left, chassis.radius, cos, sin)
                seen[ray] = _proximity(chassis, distance)
            _keep_nearest(seen, readings, robot)


@compiled
def sense_lights(
    walls: Walls,
    shadows: bool,
    lights: Floats,
    reach: Float,
    rays: Floats,
    poses: Records,
    readings: Floats,
) -> None:
    """A light gives the cosine of its angle to the sensor, over 1 + (distance / reach)²."""
    for robot in range(len(poses)):
        for light in range(len(lights)):
            pose, x, y = poses[robot], lights[light, 0], lights[light, 1]
            if shadows and not in_sight(walls, pose.x, pose.y, x, y):
                continue
            ahead, left = _seen_from(pose, x, y)
            squared = ahead * ahead + left * left
            brightness = ONE / (ONE + squared / (reach * reach))
            for ray in range(rays.shape[1]):
                along = ahead * rays[0, ray] + left * rays[1, ray]
                facing = along / math.sqrt(squared) if squared > ZERO else ONE
                readings[ray, robot] += brightness * max(facing, ZERO)


@compiled
def sense_items(
    items: Items, chassis: Chassis, rays: Floats, poses: Records, readings: Floats, close: Flags
) -> None:
    """Read the items, and set `close` for each robot that could touch one in a step."""
    sight = chassis.radius + chassis.sensor_range + items.radius
    touch = chassis.radius + TWO * chassis.stride + items.radius
    seen = np.empty(rays.shape[1], np.float32)
    for robot in range(len(poses)):
        floor, pose = floor_of(items, robot), poses[robot]
        for cell in cells_around(items, pose.x, pose.y):
            index = items.first[floor, cell]
            while index >= 0:
                item = items.all[floor, index]
                ahead, left = _seen_from(pose, item.x, item.y)
                squared = ahead * ahead + left * left
                close[robot] |= squared < touch * touch
                if squared < sight * sight:
                    for ray in range(rays.shape[1]):
                        cos, sin = rays[0, ray], rays[1, ray]
                        distance = _distance_to_disc(ahead, left, items.radius, cos, sin)
                        seen[ray] = min(_proximity(chassis, distance), ONE)
                    _keep_nearest(seen, readings, robot)
                index = items.next[floor, index]


@compiled
def sense_landmarks(landmarks: Floats, diagonal: Float, poses: Records, readings: Floats) -> None:
    """The nearest one's distance over the map's diagonal, and its bearing's cosine and sine."""
    for robot in range(len(poses)):
        nearest: Float = _FAR
        for landmark in range(len(landmarks)):
            ahead, left = _seen_from(poses[robot], landmarks[landmark, 0], landmarks[landmark, 1])
            distance = math.sqrt(ahead * ahead + left * left)
            if distance < nearest:
                nearest, readings[0, robot] = distance, min(distance / diagonal, ONE)
                readings[1, robot] = ahead / distance if distance > ZERO else ONE
                readings[2, robot] = left / distance if distance > ZERO else ZERO


@compiled
def hide_behind(nearest: Floats, readings: Floats) -> None:
    """Zero each reading of a thing that is further off than the `nearest` on its ray."""
    for ray in range(len(readings)):
        for robot in range(readings.shape[1]):
            reading = readings[ray, robot]
            readings[ray, robot] = reading if reading >= nearest[ray, robot] else ZERO


@compiled
def robots_only(nearest: Floats, walls: Floats, readings: Floats) -> None:
    """What is nearer than the wall on a ray is a robot."""
    for ray in range(len(readings)):
        for robot in range(readings.shape[1]):
            reading = nearest[ray, robot]
            readings[ray, robot] = reading if reading > walls[ray, robot] else ZERO


@compiled
def bend_like_an_e_puck(readings: Floats) -> None:
    """Put linear readings on an e-puck's curve, which is stretched to the sensors' range."""
    last = len(E_PUCK_CURVE) - 1
    for ray in range(len(readings)):
        for robot in range(readings.shape[1]):
            if readings[ray, robot] > ZERO:
                place = max(ONE - readings[ray, robot], ZERO) * last
                below = min(int(place), last - 1)
                rise = E_PUCK_CURVE[below + 1] - E_PUCK_CURVE[below]
                readings[ray, robot] = E_PUCK_CURVE[below] + (place - below) * rise


@compiled
def scale(readings: Floats, gains: Floats) -> None:
    for ray in range(min(len(readings), len(gains))):
        for robot in range(readings.shape[1]):
            readings[ray, robot] *= gains[ray, robot]


@compiled
def add_noise(readings: Floats, level: Float, keys: Keys, first_channel: int) -> None:
    """Add uniform noise to the readings, and clip them to their range."""
    for sensor in range(len(readings)):
        channel = first_channel + sensor
        for robot in range(len(keys)):
            noisy = readings[sensor, robot] + level * jitter(keys[robot], channel)
            readings[sensor, robot] = min(max(noisy, ZERO), ONE)


@compiled
def _keep_nearest(seen: Floats, readings: Floats, robot: int) -> None:
    """A loop of its own, since casting rays straight into a column of `readings` is slower."""
    for ray in range(len(seen)):
        readings[ray, robot] = max(readings[ray, robot], seen[ray])


@compiled
def _proximity(chassis: Chassis, distance: Float) -> Float:
    """1 for a thing at the rim, falling in a straight line to 0 at the sensor's range."""
    per_metre = ONE / chassis.sensor_range  # Inlined, this divides once for all the rays.
    return ONE - (distance - chassis.radius) * per_metre


@compiled
def _seen_from(pose: Record, x: Float, y: Float) -> tuple[Float, Float]:
    """How far a point is ahead of a robot, and to its left."""
    dx, dy = x - pose.x, y - pose.y
    return dx * pose.cos + dy * pose.sin, dy * pose.cos - dx * pose.sin


@compiled
def _distance_to_face(face: Record, pose: Record, cos: Float, sin: Float) -> Float:
    """From the robot's centre along a ray; infinite if the ray misses."""
    dx, dy = pose.cos * cos - pose.sin * sin, pose.sin * cos + pose.cos * sin
    if face.bottom == face.top:
        return _distance_to_line(face.top - pose.y, face.left - pose.x, face.right - pose.x, dy, dx)
    return _distance_to_line(face.left - pose.x, face.bottom - pose.y, face.top - pose.y, dx, dy)


@compiled
def _distance_to_line(offset: Float, low: Float, high: Float, across: Float, along: Float) -> Float:
    """The line is `offset` away, and runs from `low` to `high`; the ray is (across, along)."""
    distance = offset / across
    hit = (low - _SEAM <= distance * along) & (distance * along <= high + _SEAM)
    return distance if hit & (distance > ZERO) else _FAR


@compiled
def _distance_to_disc(ahead: Float, left: Float, radius: Float, cos: Float, sin: Float) -> Float:
    """From the robot's centre along a ray; infinite if the ray misses."""
    along, across = ahead * cos + left * sin, left * cos - ahead * sin
    distance = along - math.sqrt(abs(radius * radius - across * across))
    return distance if (along > ZERO) & (abs(across) < radius) else _FAR
