"""The compiled loop of sensing, thinking, moving and feeding.

Each stage loops over all the robots itself. Were it called for each robot instead, Numba would
count references to its arrays every time, which costs more than the stage's own work. Arrays have
robots on their last axis, so that the processor can do several at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.worlds.arena.arrays import ZERO, Chassis, Flags, Float, Floats, Records
from evobot.worlds.arena.ecology import Items, Metabolism, bring_back, collect, metabolise
from evobot.worlds.arena.grid import Grid, sort_into_grid
from evobot.worlds.arena.motion import move, slide, spin_wheels, stop_at_walls, turn
from evobot.worlds.arena.noise import (
    LIGHT,
    MAX_SENSORS,
    PROXIMITY,
    TOLD_APART,
    Keys,
    Seeds,
    step_keys,
)
from evobot.worlds.arena.perceptron import SENSES, copy_row, think
from evobot.worlds.arena.sensors import (
    add_noise,
    bend_like_an_e_puck,
    hide_behind,
    robots_only,
    scale,
    sense_items,
    sense_landmarks,
    sense_lights,
    sense_robots,
    sense_walls,
)
from evobot.worlds.arena.walls import Walls

ITEMS_COLLECTED, STOPPAGES = 0, 1
_PROXIMITY, _LIGHT, _WALLS, _ROBOTS, _ITEMS, _LANDMARK, _ENERGY = range(len(SENSES))


class Surroundings(NamedTuple):
    """All that stays the same between two events."""

    walls: Walls
    item_points: Floats
    lights: Floats
    light_reach: Float
    shadows: bool
    landmarks: Floats
    diagonal: Float
    chassis: Chassis
    rays: Floats
    e_puck_curve: bool
    slides: bool
    together: bool
    has_energy: bool
    metabolism: Metabolism
    working_sensors: Floats  # 1 or 0 for each sensor angle and robot; no rows if none ever fails
    working_wheels: Floats
    seeds: Seeds


class Brains(NamedTuple):
    genes: Floats
    memory: Floats
    inputs: Floats
    reads: Flags  # whether the first layer reads each of `SENSES`
    recurrent: int
    hidden: int


class Changing(NamedTuple):
    """All else that changes from step to step."""

    poses: Records
    grid: Grid
    items: Items
    energy: Floats
    recharges: NDArray[np.int64]
    counts: NDArray[np.int64]


class Log(NamedTuple):
    """Rows for steps, starting at zero. A sense that is not needed has no values."""

    senses: tuple[Floats, ...]  # in the order of `SENSES`
    commands: Floats
    translation: Floats
    rotation: Floats
    poses: Records
    collected: Floats
    energy: Floats


@compiled
def run(
    around: Surroundings, brains: Brains, now: Changing, actions: Floats, first: int, log: Log
) -> None:
    """Fill the log, from step `first` on. Any `actions`, wheels × robots, overrule the brains."""
    poses, chassis, working = now.poses, around.chassis, around.working_wheels.copy()
    close, moves = np.empty(len(poses), np.bool_), np.empty((2, len(poses)), np.float32)
    genes, memory, inputs, _, recurrent, hidden = brains
    sums = np.empty_like(memory)
    for row in range(len(log.poses)):
        keys, commands = step_keys(around.seeds, first + row), log.commands[row]
        translation, rotation = log.translation[row], log.rotation[row]

        sense(around, brains, now, keys, log, row, close)
        think(recurrent, hidden, genes, inputs, memory, sums, commands)
        for wheel in range(len(actions)):
            copy_row(actions, wheel, commands, wheel)

        if around.has_energy:
            _cut_power(around.working_wheels, now.energy, working)
        spin_wheels(commands, working, chassis.motor_noise, keys, translation, rotation)
        turn(chassis, poses, translation, rotation, moves)
        if around.slides:
            slide(around.walls, now.grid, chassis.radius, poses, close, moves, translation)
        else:
            stop_at_walls(around.walls, chassis.radius, poses, close, moves, translation)
            move(now.grid, chassis.radius, poses, close, moves, translation)

        if around.has_energy or now.items.all.size:
            if not brains.reads[_ITEMS]:  # Nobody has looked where the items are.
                close[:] = True
            _feed(around, now, keys, first + row + 1, commands, close, log.collected[row])
        for robot in range(len(poses)):
            log.poses[row, robot], log.energy[row, robot] = poses[robot], now.energy[robot]


@compiled
def sense(
    around: Surroundings,
    brains: Brains,
    now: Changing,
    keys: Keys,
    log: Log,
    row: int,
    close: Flags,
) -> None:
    """Fill a row of the log's senses, and the brains' inputs.

    Also set `close` to whether each robot could touch anything within a step.
    """
    poses, chassis, rays = now.poses, around.chassis, around.rays
    proximity, light = log.senses[_PROXIMITY][row], log.senses[_LIGHT][row]
    sense_walls(around.walls, chassis, rays, poses, proximity, close)
    tells_apart = brains.reads[_WALLS] or brains.reads[_ROBOTS] or brains.reads[_ITEMS]
    if tells_apart:
        _copy_rows(proximity, log.senses[_WALLS][row], 0)
    if around.together:  # otherwise the grid stays empty, and no robot meets another
        sort_into_grid(now.grid, poses)
        sense_robots(now.grid, chassis, rays, poses, proximity, close)
    if tells_apart:
        _tell_apart(around, now, keys, log, row, close)
    _finish_rays(around, proximity, keys, PROXIMITY)
    if len(around.lights):
        sense_lights(
            around.walls, around.shadows, around.lights, around.light_reach, rays, poses, light
        )
        add_noise(light, chassis.sensor_noise, keys, LIGHT)
        scale(light, around.working_sensors)
    if brains.reads[_LANDMARK]:
        sense_landmarks(around.landmarks, around.diagonal, poses, log.senses[_LANDMARK][row])
    if brains.reads[_ENERGY]:
        copy_row(now.energy.reshape((1, -1)), 0, log.senses[_ENERGY][row], 0)
    filled = 0
    for kind in range(len(brains.reads)):
        if brains.reads[kind]:
            filled = _copy_rows(log.senses[kind][row], brains.inputs, filled)


@compiled
def _tell_apart(
    around: Surroundings, now: Changing, keys: Keys, log: Log, row: int, close: Flags
) -> None:
    """Sort what each ray meets into walls, robots and items. An item hides nothing."""
    nearest, walls = log.senses[_PROXIMITY][row], log.senses[_WALLS][row]
    robots, items = log.senses[_ROBOTS][row], log.senses[_ITEMS][row]
    robots_only(nearest, walls, robots)
    hide_behind(nearest, walls)
    if len(items):
        sense_items(now.items, around.chassis, around.rays, now.poses, items, close)
        hide_behind(nearest, items)
    for kind in range(3):
        _finish_rays(around, log.senses[_WALLS + kind][row], keys, TOLD_APART + kind * MAX_SENSORS)


@compiled
def _finish_rays(around: Surroundings, readings: Floats, keys: Keys, channel: int) -> None:
    if around.e_puck_curve:
        bend_like_an_e_puck(readings)
    add_noise(readings, around.chassis.sensor_noise, keys, channel)
    scale(readings, around.working_sensors)


@compiled
def _copy_rows(source: Floats, target: Floats, first: int) -> int:
    """Copy as many rows as fit, and return the target's next row."""
    for row in range(min(len(source), len(target) - first)):
        copy_row(source, row, target, first + row)
    return first + len(source)


@compiled
def _cut_power(sound: Floats, energy: Floats, working: Floats) -> None:
    for wheel in range(len(working)):
        for robot in range(len(energy)):
            working[wheel, robot] = sound[wheel, robot] if energy[robot] > ZERO else ZERO


@compiled
def _feed(
    around: Surroundings,
    now: Changing,
    keys: Keys,
    step: int,
    commands: Floats,
    close: Flags,
    collected: Floats,
) -> None:
    """`step` is the one that is about to begin."""
    if now.items.all.size:
        collect(now.items, around.chassis.radius, now.poses, close, now.energy, step, collected)
        now.counts[ITEMS_COLLECTED] += int(collected.sum())
        bring_back(now.items, around.item_points, keys, step)
    if around.has_energy:
        rules, energy = around.metabolism, now.energy
        now.counts[STOPPAGES] += metabolise(rules, commands, collected, step, energy, now.recharges)
