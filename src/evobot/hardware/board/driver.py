"""The loop that joins a board to a simulated body."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evobot.algorithms.online.driver import Driver
from evobot.algorithms.online.records import EVALUATION, History, Moment, Record, TrialKind
from evobot.algorithms.online.scheme import Retest
from evobot.errors import EvobotError
from evobot.experiment.evaluator import Evaluator
from evobot.hardware.board.board import RemoteBoard
from evobot.hardware.board.link import SerialLink, open_link
from evobot.hardware.board.qemu import emulated
from evobot.hardware.onboard import Firmware, experiment_firmware
from evobot.randomness import derived_seed
from evobot.worlds.arena.readings import Readings
from evobot.worlds.arena.simulation import ArenaSimulation
from evobot.worlds.simulation import Floats, RewardFunction, State, joined, part

# A board is told a finite stand-in for a reward that is not, and its means of that stay far down.
_FAILING_REWARD, _FAILED = -1e30, -1e15


class BoardDriver(Driver):
    """A run in which a board evolves the robot. It can stop at any step."""

    def __init__(
        self,
        link: SerialLink,
        firmware: Firmware,
        simulation: ArenaSimulation,
        reward: RewardFunction,
        seed: int,
    ) -> None:
        own_seed = derived_seed(seed, "board") % 2**32
        self._board = RemoteBoard(link, firmware, own_seed, simulation.observe()[0])
        self._reported = np.full_like(self._board.champion["genome"], np.nan)
        super().__init__(simulation, reward, firmware.settings.steps, len(self._reported))

    def advance(self, steps: int) -> History:
        evaluations, champions, rewards = [], [], []
        for _ in range(min(steps, self.last_step - self.step)):
            _, reward, trial = self._step()
            rewards.append(reward.item())
            if trial is None:
                continue
            champion = self._board.champion
            evaluations.append(self._evaluation(trial, champion))
            if (champion["genome"] != self._reported).any():
                self._reported[:] = champion["genome"]
                champions.append((0, self.step, champion["fitness"], champion["genome"]))
        return self._nothing._replace(
            evaluations=np.array(evaluations, EVALUATION),
            champions=np.array(champions, self._nothing.champions.dtype),
            performance=np.array(rewards, np.float64),
        )

    def watch(self, steps: int) -> Iterator[Moment]:
        for _ in range(min(steps, self.last_step - self.step)):
            yield Moment(*self._step()[:2])

    def state(self) -> State:
        parts = {"world": self.simulation.state(), "board": self._board.state()}
        parts["reward"] = self._reward.state()
        return {"reported": self._reported.copy(), **joined(parts)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._reported[:] = state["reported"]
        self.simulation.restore(part(state, "world"))
        self._board.restore(part(state, "board"))
        self._reward.restore(part(state, "reward"))

    def rescore(self, retest: Retest) -> None:
        """A board keeps its own scores, until its own reevaluations replace them."""

    def _step(self) -> tuple[Readings, Floats, Record | None]:
        """The readings, the reward, and the trial if this step ended it."""
        readings = self.simulation.step([self._board.commands])
        reward = self._reward(readings)
        told = reward.item() if np.isfinite(reward) else _FAILING_REWARD
        return readings, reward, self._board.tell(told, self.simulation.observe()[0])

    def _evaluation(self, trial: Record, champion: Record) -> NDArray[Any]:
        record = np.zeros((), EVALUATION)
        record["step"], record["champion_fitness"] = self.step, champion["fitness"]
        kind = TrialKind.REEVALUATION if trial["is_reevaluation"] else TrialKind.CHALLENGER
        record["kind"] = kind
        for field in ("scored_steps", "score", "accepted", "sigma"):
            record[field] = trial[field]
        for field in ("score", "champion_fitness"):
            record[field] = -np.inf if record[field] < _FAILED else record[field]
        return record


@contextlib.contextmanager
def board_driver(evaluator: Evaluator) -> Iterator[BoardDriver]:
    """Connect to the experiment's board, or start an emulated one, and begin the run on it."""
    experiment = evaluator.experiment
    if (board := experiment.board) is None:
        raise EvobotError("the experiment names no board; add a [board] table")
    board.claim_port()
    firmware = experiment_firmware(evaluator)
    simulation = ArenaSimulation.group(experiment.world, evaluator.ancestor()[0], experiment.seed)
    place = emulated(firmware) if board.is_emulated else contextlib.nullcontext(board.port)
    with place as url, open_link(url, board) as link:
        reward = evaluator.reward(lenient=True)
        yield BoardDriver(link, firmware, simulation, reward, experiment.seed)
