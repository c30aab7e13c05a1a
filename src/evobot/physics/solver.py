"""A short cut to the accelerations that MuJoCo's solver would find.

Each constraint is either free, and so a stiff spring, or else held at a bound of its force. Given
which, the accelerations solve a linear system. So guess, solve, correct the guess, and repeat:
the primal-dual active set method. A guess that needs no correction is the exact answer.

MuJoCo's Newton method searches along a line, which stops wherever a motor meets its torque limit,
and so needs several times as many rounds. But it always converges, and scales to any scene. It
takes over when the guesses go round in a circle, or the scene is large.
"""

import math
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from evobot.compiled import inlined
from evobot.physics.constraints import Counts, Rows
from evobot.physics.engine import Engine, copy_inertia, solve_by_newton
from evobot.robot.geometry import Array

MOST_FREEDOMS = 128
"""About where the dense matrices here become slower than MuJoCo's sparse ones."""

_MOST_ROWS = 4096
_MOST_GUESSES = 16

_AT_LOW, _FREE, _AT_HIGH = -1, 0, 1


class Solver(NamedTuple):
    """Views of `mjData`, and room to work. Nothing is carried from one step to the next.

    Attributes:
        bias: The forces of gravity and motion, negated.
        accelerations: The result.
        first_guess: Of those, for MuJoCo's solver.
        states: The present guess, by row.
        matrix: That guess's linear system, in its lower triangle; empty if the scene is large.
        loads: The system's right-hand side.
        factors: Once eliminated, each row's entries that are not zero, and its diagonal's inverse.
        coupled: The columns of those entries.
        counts: How many each row has.
    """

    bias: Array
    accelerations: Array
    first_guess: Array
    states: NDArray[np.int8]
    matrix: Array
    loads: Array
    factors: Array
    coupled: Counts
    counts: Counts

    @classmethod
    def of(cls, model: mujoco.MjModel, data: mujoco.MjData) -> "Solver":
        size = model.nv if model.nv <= MOST_FREEDOMS else 0
        return cls(
            data.qfrc_bias,
            data.qacc,
            data.qacc_warmstart,
            np.zeros(_MOST_ROWS, np.int8),
            np.zeros((size, size)),
            np.zeros(size),
            np.zeros((size, size)),
            np.zeros((size, size), np.uint32),
            np.zeros(size, np.uint32),
        )


@inlined
def solve(solver: Solver, engine: Engine, rows: Rows) -> None:
    """Set the accelerations and the rows' forces."""
    fits = len(solver.matrix) > 0 and len(rows.force) <= len(solver.states)
    if not (fits and _solve_by_guessing(solver, engine, rows)):
        _start_from_the_motors(solver.first_guess, rows)
        solve_by_newton(engine)


@inlined
def _start_from_the_motors(accelerations: Array, rows: Rows) -> None:
    """A better start than the last step's accelerations, since motors and impacts are abrupt."""
    for freedom in range(len(accelerations)):
        accelerations[freedom] = 0.0
    for row in range(rows.motors):
        accelerations[rows.columns[rows.start[row]]] = rows.wanted[row]


@inlined
def _solve_by_guessing(solver: Solver, engine: Engine, rows: Rows) -> bool:
    _guess(solver, engine, rows)
    for _ in range(_MOST_GUESSES):
        _copy_system(solver)
        _eliminate(solver.factors, solver.accelerations, solver.coupled, solver.counts)
        _substitute(solver.factors, solver.accelerations, solver.coupled, solver.counts)
        if not _correct(solver, rows):
            return True
    return False


@inlined
def _guess(solver: Solver, engine: Engine, rows: Rows) -> None:
    """That every motor is strong enough, and that contacts push where they are closing."""
    copy_inertia(engine, solver.matrix)
    for freedom in range(len(solver.loads)):
        solver.loads[freedom] = -solver.bias[freedom]
    for row in range(len(rows.force)):
        solver.states[row] = _FREE if row < rows.motors or rows.wanted[row] > 0 else _AT_LOW
        _include(solver, rows, row, 1.0)


@inlined
def _correct(solver: Solver, rows: Rows) -> bool:
    """Work out the forces, and change each guess that they belie. Return whether any did."""
    has_changed = False
    for row in range(len(rows.force)):
        low, high = _bounds(rows, row)
        force = rows.stiffness[row] * (rows.wanted[row] - _along(rows, row, solver.accelerations))
        rows.force[row] = min(max(force, low), high)
        state = _AT_LOW if force < low else _AT_HIGH if force > high else _FREE
        if state != solver.states[row]:
            _include(solver, rows, row, -1.0)
            # A motor that went straight from one limit to the other would soon go back.
            solver.states[row] = state if solver.states[row] == _FREE else _FREE
            _include(solver, rows, row, 1.0)
            has_changed = True
    return has_changed


@inlined
def _bounds(rows: Rows, row: int) -> tuple[float, float]:
    return (-rows.limit[row], rows.limit[row]) if row < rows.motors else (0.0, math.inf)


@inlined
def _along(rows: Rows, row: int, accelerations: Array) -> float:
    total = 0.0
    for entry in range(rows.start[row], rows.start[row] + rows.length[row]):
        total += rows.jacobian[entry] * accelerations[rows.columns[entry]]
    return total


@inlined
def _include(solver: Solver, rows: Rows, row: int, sign: float) -> None:
    """Add a row to the linear system, as it is now guessed to be; or take it out again."""
    if solver.states[row] == _FREE:
        _add_spring(solver.matrix, rows, row, sign * rows.stiffness[row])
        _add_force(solver.loads, rows, row, sign * rows.stiffness[row] * rows.wanted[row])
    elif row < rows.motors:
        _add_force(solver.loads, rows, row, sign * solver.states[row] * rows.limit[row])


@inlined
def _add_force(loads: Array, rows: Rows, row: int, force: float) -> None:
    for entry in range(rows.start[row], rows.start[row] + rows.length[row]):
        loads[rows.columns[entry]] += force * rows.jacobian[entry]


@inlined
def _add_spring(matrix: Array, rows: Rows, row: int, stiffness: float) -> None:
    first = rows.start[row]
    for entry in range(first, first + rows.length[row]):
        column, weight = rows.columns[entry], stiffness * rows.jacobian[entry]
        for earlier in range(first, entry + np.uint32(1)):
            matrix[column, rows.columns[earlier]] += weight * rows.jacobian[earlier]


@inlined
def _copy_system(solver: Solver) -> None:
    for row in range(len(solver.loads)):
        solver.accelerations[row] = solver.loads[row]
    for entry in range(solver.matrix.size):
        solver.factors.flat[entry] = solver.matrix.flat[entry]


@inlined
def _eliminate(factors: Array, loads: Array, coupled: Counts, counts: Counts) -> None:
    """Gaussian elimination from the last row up: from a tree's leaves, which keeps its zeros."""
    for row in range(len(loads) - 1, -1, -1):
        columns, entries, inverse = coupled[row], factors[row], 1 / factors[row, row]
        counts[row] = _pack(entries, row, columns)
        for n in range(counts[row]):
            above, share = factors[columns[n]], entries[n] * inverse
            loads[columns[n]] -= share * loads[row]
            for m in range(n + 1):
                above[columns[m]] -= share * entries[m]
        entries[row] = inverse


@inlined
def _pack(entries: Array, size: int, columns: Counts) -> int:
    """Move the entries that are not zero to the front, note their columns, and count them."""
    count = np.uint64(0)
    for column in range(size):
        entry = entries[column]
        entries[count], columns[count] = entry, column
        count += np.uint64(entry != 0)
    return int(count)


@inlined
def _substitute(factors: Array, values: Array, coupled: Counts, counts: Counts) -> None:
    """Turn the loads that elimination left into accelerations."""
    for row in range(len(values)):
        load = values[row]
        for n in range(counts[row]):
            load -= factors[row, n] * values[coupled[row, n]]
        values[row] = load * factors[row, row]
