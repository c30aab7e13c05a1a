"""Living any stretch of an on-line run again, from the keyframe before it."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from evobot.algorithms.online.driver import Driver
from evobot.errors import EvobotError
from evobot.experiment.board import EMULATOR, BoardSettings
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.schema import scheme_of
from evobot.runs.online_history import OnlineHistory
from evobot.runs.online_loop import driver_of
from evobot.runs.store import Store
from evobot.worlds.simulation import part


@contextlib.contextmanager
def rewound(evaluator: Evaluator, store: Store, step: int) -> Iterator[Driver]:
    """The run's driver as it was at the last interval by `step`, ready to go on from there."""
    experiment = evaluator.experiment
    if (settings := scheme_of(experiment)) is None:
        raise EvobotError("only an on-line run can be replayed", str(store.folder))
    if not 0 <= step <= settings.steps:
        problem = f"step {step} is not in the run; use 0 to {settings.steps}"
        raise EvobotError(problem, str(store.folder))
    if experiment.board:  # An emulated one does just the same, and the real one may be gone.
        emulated = experiment.model_copy(update={"board": BoardSettings(port=EMULATOR)})
        evaluator = replace(evaluator, experiment=emulated)
    step -= step % settings.interval
    with driver_of(evaluator) as driver:
        if state := OnlineHistory(store).state(step):
            driver.restore(part(state, "driver"))
        driver.advance(step - driver.step)
        yield driver
