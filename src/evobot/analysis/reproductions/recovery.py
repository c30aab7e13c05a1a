"""Recovery from every fault of one motor: intelligent trial and error, against (μ+1)-ONLINE."""

import functools
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from evobot.algorithms.online.driver import SchemeDriver
from evobot.analysis.reproductions.reproduction import (
    Claim,
    Condition,
    Preparation,
    Replicate,
    Replicates,
    Reproduction,
    Row,
    select,
)
from evobot.analysis.statistics import medians
from evobot.analysis.style import GREY, PALETTE, legend_above, stacked
from evobot.experiment.evaluator import Evaluator
from evobot.robot.robot import Robot
from evobot.runs.folder import MAPPING
from evobot.runs.replay import rewound
from evobot.runs.run import Run
from evobot.runs.store import Store

BODIES = ("hexapod", "spider", "gecko")

_TRIAL_AND_ERROR, _MU_PLUS_ONE = "trial-and-error", "mu-plus-one"
_NAMES = {_TRIAL_AND_ERROR: "Trial and error", _MU_PLUS_ONE: "(μ+1)-ONLINE"}
_SOUND_TRIALS, _TRIALS = 4, 20
_TRIAL_SECONDS = 4.0
_SETTLING_STEPS, _TIMED_STEPS = 50, 300
_COSTLY, _TARGET = 0.75, 0.8
"""Shares of the sound speed."""
_SOUND_LIFE: Row = {"world.faults": [], "evolution.evaluations": _TRIALS, "evolution.stop_at": 1.0}
"""A map's best gait may have been lucky, and would then be an easy standard to return to."""


def _changes(algorithm: str, prepared: Run) -> Row:
    """Both algorithms begin with the gait that a sound robot chose, and meet each fault in turn."""
    robot, speed = prepared.champion, prepared.best_fitness or 0
    assert isinstance(robot, Robot)
    parts = [motor.part for motor in robot.brain.layout.outputs]
    own: Row = {"evolution.repertoire": prepared.folder / MAPPING}
    if algorithm == _MU_PLUS_ONE:  # As in the example `damage`.
        own = {"evolution.good_enough": _TARGET * speed, "evolution.reevaluation_rate": 0.1}
        own |= {"evolution.sigma_min": 0.4, "evolution.sigma_initial": 0.5}
        own |= {"evolution.sigma_max": 0.9}
    return own | {
        "robot": {"file": prepared.folder, "keep_brain": True},
        "world.faults": [{"time": _SOUND_TRIALS * _TRIAL_SECONDS, "kind": "jam", "part": parts[0]}],
        "evolution.algorithm": algorithm,
        "evolution.evaluations": _SOUND_TRIALS + _TRIALS,
        "study.grid": {"world.faults.0.part": parts, "world.faults.0.kind": ["jam", "limp"]},
    }


def _recovery(run: Run) -> dict[str, float]:
    """The champion's real speed before the fault, and its share of that after it and at the end."""
    evaluator = Evaluator(run.experiment)
    with Store(run.folder) as store, rewound(evaluator, store, 0) as driver:
        assert isinstance(driver, SchemeDriver)
        sound = _champions_speed(driver)
        driver.advance(evaluator.world.last_change)
        frozen = _champions_speed(driver)
        driver.advance()
        recovered = _champions_speed(driver)
    return {
        "sound_speed": sound,
        "frozen": frozen / sound,
        "recovered": recovered / sound,
        "costly": float(frozen < _COSTLY * sound),
        "target": _TARGET,
        "gaits_tried": run.table("evaluations")["kind"].count("challenger"),
    }


def _champions_speed(driver: SchemeDriver) -> float:
    """Let the champion walk on from this moment of the life, and then take that back."""
    state = driver.state()
    driver.simulation.install(driver.champions()[0])
    speeds = driver.simulation.advance(_SETTLING_STEPS + _TIMED_STEPS).forward
    driver.restore(state)
    return float(speeds[_SETTLING_STEPS:].mean())


def _costly(replicates: Replicates, **wanted: object) -> list[Replicate]:
    return [one for one in select(replicates, **wanted) if one.measures["costly"]]


def _faults(replicates: Replicates) -> Iterator[Row]:
    for one in replicates:
        [fault] = one.run.experiment.world.faults
        yield one.values | {"part": fault.part, "kind": fault.kind} | one.measures


def _medians(replicates: Replicates) -> Iterator[Row]:
    """Over the costly faults, with 95% intervals."""
    for algorithm in _NAMES:
        for body in ({}, *({"body": body} for body in BODIES)):
            runs = _costly(replicates, algorithm=algorithm, **body)
            row: Row = {"algorithm": algorithm, "body": "all", **body, "faults": len(runs)}
            for name in ("frozen", "recovered", "gaits_tried"):
                values = np.array([one.measures[name] for one in runs] or [np.nan])
                keys = name, f"{name}_low", f"{name}_high"
                row |= zip(keys, map(float, medians(values)), strict=True)
            yield row


def _figure(replicates: Replicates) -> Figure:
    bodies = list(dict.fromkeys(one.values["body"] for one in replicates))
    x_label = "Share of sound speed that a fault leaves"
    figure, panels = stacked(*[1.9] * len(bodies), x_label=x_label)
    for axes, body in zip(panels, bodies, strict=True):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, label="No recovery")
        axes.axhline(_TARGET, color=GREY, linestyle=":", label=f"{_TARGET:.0%}")
        for (algorithm, name), colour, mark in zip(_NAMES.items(), PALETTE, "ox", strict=False):
            runs = [one.measures for one in select(replicates, body=body, algorithm=algorithm)]
            shares = ([one[measure] for one in runs] for measure in ("frozen", "recovered"))
            axes.plot(*shares, mark, color=colour, label=name)
        axes.set(title=body.capitalize(), ylabel=f"Share after {_TRIALS} trials")
    legend_above(figure, panels[0])
    return figure


def _conditions() -> Iterator[Condition]:
    for body in BODIES:
        sound = Preparation(body, {"robot": {"file": body, "keep_brain": False}} | _SOUND_LIFE)
        for algorithm in _NAMES:
            values = {"body": body, "algorithm": algorithm}
            changes = functools.partial(_changes, algorithm)
            yield Condition(values, "recovery", {}, 1, sound, changes)


_OWN = ({"algorithm": _TRIAL_AND_ERROR},)
RECOVERY = Reproduction(
    conditions=list(_conditions()),
    measure=_recovery,
    claims=(
        Claim(
            "After a costly fault, trial and error wins speed back",
            "recovered",
            "rises",
            strata=_OWN,
            baseline="frozen",
            among="costly",
        ),
        Claim(
            f"In most such cases it has over {_TARGET:.0%} of the sound speed in {_TRIALS} trials",
            "recovered",
            "rises",
            strata=_OWN,
            baseline="target",
            among="costly",
        ),
        Claim(
            "Over all faults, it ends faster than (μ+1)-ONLINE does in the same time",
            "recovered",
            "rises",
            "algorithm",
            (_MU_PLUS_ONE, _TRIAL_AND_ERROR),
        ),
    ),
    figures={"recovery.png": _figure},
    tables={"faults.csv": _faults, "medians.csv": _medians},
)
