"""Differential drive. A robot slides along what it meets, or sticks to it; either way it turns."""

import math

import numpy as np

from evobot.compiled import compiled, inlined
from evobot.worlds.arena.arrays import (
    HALF,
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
from evobot.worlds.arena.grid import Grid, strip
from evobot.worlds.arena.noise import MOTORS, Keys, jitter
from evobot.worlds.arena.walls import Walls, faces_near, squared_distance, towards

MAX_TURN_DEGREES = 90
"""In one step. Up to here, the series for the arc are exact in float32."""

# The gap that a sliding robot keeps, in radii, so that rounding never leaves it touching.
_SKIN = np.float32(1 / 256)


@compiled
def spin_wheels(
    commands: Floats,
    working: Floats,
    level: Float,
    keys: Keys,
    translation: Floats,
    rotation: Floats,
) -> None:
    """The speeds that the left and right `commands` give, as shares of the top speeds.

    `working` is 1 for each wheel that turns, and 0 for one that does not.
    """
    for robot in range(len(keys)):
        key = keys[robot]
        left = _slipped(commands[0, robot] * working[0, robot], level * jitter(key, MOTORS))
        right = _slipped(commands[1, robot] * working[1, robot], level * jitter(key, MOTORS + 1))
        translation[robot] = HALF * (left + right)
        rotation[robot] = HALF * (right - left)


@compiled
def _slipped(command: Float, error: Float) -> Float:
    return min(max(command * (ONE + error), -ONE), ONE)


@compiled
def turn(
    chassis: Chassis, poses: Records, translation: Floats, rotation: Floats, moves: Floats
) -> None:
    """Turn the robots, and put the moves that they attempt in `moves`: x in row 0, y in row 1."""
    cos, sinc = np.empty_like(rotation), np.empty_like(rotation)
    for robot in range(len(poses)):  # apart from the rest, this loop is vectorised
        cos[robot], sinc[robot] = _cos_and_sinc(HALF * chassis.spin * rotation[robot])
    for robot in range(len(poses)):
        # An arc's chord lies halfway between the headings at its ends.
        sin = sinc[robot] * HALF * chassis.spin * rotation[robot]
        chord = sinc[robot] * chassis.stride * translation[robot]
        pose = poses[robot]
        x, y = _rotated(pose.cos, pose.sin, cos[robot], sin)
        moves[0, robot], moves[1, robot] = chord * x, chord * y
        # One step of Newton's method keeps rounding from changing the heading's length.
        scale = ONE + HALF * (ONE - x * x - y * y)
        pose.cos, pose.sin = _rotated(scale * x, scale * y, cos[robot], sin)


@compiled
def stop_at_walls(
    walls: Walls, radius: Float, poses: Records, close: Flags, moves: Floats, translation: Floats
) -> None:
    """Zero the translation of each robot whose move would touch a wall."""
    for robot in range(len(poses)):
        pose = poses[robot]
        if close[robot]:
            for index in faces_near(walls, pose.x, pose.y):
                if _meets(walls.faces[index], radius, pose, moves[0, robot], moves[1, robot]):
                    translation[robot] = ZERO


@compiled
def move(
    grid: Grid, radius: Float, poses: Records, close: Flags, moves: Floats, translation: Floats
) -> None:
    """Move the robots in turn, but zero the translation of any that would touch another."""
    for robot in range(len(poses)):
        pose, dx, dy = poses[robot], moves[0, robot], moves[1, robot]
        for row in range(-1, 2) if close[robot] else range(0):
            start, end = strip(grid, robot, row)
            for index in range(start, end):
                other = poses[grid.members[index]]
                if _comes_within(TWO * radius, other.x - pose.x, other.y - pose.y, dx, dy):
                    translation[robot] = ZERO
        if translation[robot] != ZERO:
            pose.x += dx
            pose.y += dy


@compiled
def slide(
    walls: Walls,
    grid: Grid,
    radius: Float,
    poses: Records,
    close: Flags,
    moves: Floats,
    translation: Floats,
) -> None:
    """Move the robots in turn, each losing the part of its move that would go into anything."""
    for robot in range(len(poses)):
        pose, dx, dy = poses[robot], moves[0, robot], moves[1, robot]
        if close[robot]:
            x, y = _avoiding(walls, grid, radius, poses, robot, dx, dy, False)
            if (x != dx) | (y != dy):
                # Sliding along one thing may have led it into another.
                x, y = _avoiding(walls, grid, radius, poses, robot, x, y, True)
                translation[robot] *= max((x * dx + y * dy) / (dx * dx + dy * dy), ZERO)
                dx, dy = x, y
        pose.x += dx
        pose.y += dy


@inlined
def _avoiding(
    walls: Walls,
    grid: Grid,
    radius: Float,
    poses: Records,
    robot: int,
    dx: Float,
    dy: Float,
    shorten: bool,
) -> tuple[Float, Float]:
    """A move, deflected by each thing in its way; or else shortened, which makes it safe."""
    pose, skin = poses[robot], _SKIN * radius
    for index in faces_near(walls, pose.x, pose.y):
        if _meets(walls.faces[index], radius, pose, dx, dy):
            x, y = towards(walls.faces[index], pose.x, pose.y)
            dx, dy = _kept_from(x, y, radius + skin, dx, dy, shorten)
    for row in range(-1, 2):
        start, end = strip(grid, robot, row)
        for index in range(start, end):
            other = poses[grid.members[index]]
            x, y = other.x - pose.x, other.y - pose.y
            if _comes_within(TWO * radius, x, y, dx, dy):
                dx, dy = _kept_from(x, y, TWO * radius + skin, dx, dy, shorten)
    return dx, dy


@inlined
def _kept_from(
    x: Float, y: Float, limit: Float, dx: Float, dy: Float, shorten: bool
) -> tuple[Float, Float]:
    """A move from the origin, changed so that it comes no nearer than `limit` to (x, y)."""
    distance = math.sqrt(x * x + y * y)
    x, y = x / distance, y / distance
    approach, gap = x * dx + y * dy, max(distance - limit, ZERO)
    if approach <= gap:
        return dx, dy
    if shorten:
        return dx * gap / approach, dy * gap / approach
    return dx - (approach - gap) * x, dy - (approach - gap) * y


@compiled
def _rotated(x: Float, y: Float, cos: Float, sin: Float) -> tuple[Float, Float]:
    return x * cos - y * sin, y * cos + x * sin


@compiled
def _cos_and_sinc(x: Float) -> tuple[Float, Float]:
    """Taylor series of cos(x) and sin(x) / x."""
    cos = sinc = ONE
    for n in range(8, 0, -2):
        cos = ONE - x * x * np.float32(1 / (n * (n - 1))) * cos
        sinc = ONE - x * x * np.float32(1 / (n * (n + 1))) * sinc
    return cos, sinc


@compiled
def _meets(face: Record, radius: Float, pose: Record, dx: Float, dy: Float) -> bool:
    """A move is no longer than the radius, so it either ends on the face or brushes an end."""
    return bool(
        (squared_distance(face, pose.x + dx, pose.y + dy) < radius * radius)
        | _comes_within(radius, face.left - pose.x, face.bottom - pose.y, dx, dy)
        | _comes_within(radius, face.right - pose.x, face.top - pose.y, dx, dy)
    )


@compiled
def _comes_within(limit: Float, x: Float, y: Float, dx: Float, dy: Float) -> bool:
    """Whether a move from the origin approaches (x, y) to under `limit`. Leaving is always free."""
    approach = x * dx + y * dy
    share = min(approach / (dx * dx + dy * dy), ONE)
    x, y = x - share * dx, y - share * dy
    return bool((approach > ZERO) & (x * x + y * y < limit * limit))
