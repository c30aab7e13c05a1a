"""A board that runs the on-board library. The other side of this is the firmware's link/main.c."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evobot.algorithms.online.records import Record
from evobot.errors import EvobotError
from evobot.hardware.board.link import SerialLink
from evobot.hardware.onboard import Firmware
from evobot.worlds.simulation import Floats, State

_START, _READ, _WRITE, _STEP, _REFUSED = b"S", b"R", b"W", b"T", b"X"
_CHUNK_BYTES = 128
_FLOAT = np.dtype("<f4")
_TRIAL = np.dtype(
    [
        ("is_reevaluation", "<u4"),
        ("scored_steps", "<u4"),
        ("score", _FLOAT),
        ("accepted", "<u4"),
        ("sigma", _FLOAT),
    ]
)


class RemoteBoard:
    """Evolves by itself; it is told only what its sensors read and what each step earned.

    Its memory is copied after every trial, and what it has been told since is kept. From those
    two, any board can be brought to the same state, even in the middle of a trial.

    Attributes:
        commands: What it wants of the motors in the coming step.
    """

    def __init__(self, link: SerialLink, firmware: Firmware, seed: int, sensors: Floats) -> None:
        """Start it afresh from a 32-bit `seed`, on a body whose first readings are `sensors`."""
        self._link, self._layout = link, memory_layout(firmware)
        self._fingerprint, self._motors = firmware.fingerprint, len(firmware.network.motors)
        self._trial_steps = firmware.settings.trial_steps
        self.commands: Floats = np.zeros(self._motors, np.float32)
        self._memory, self._told = b"", list[Floats]()
        self._start(seed)
        self._begin_trial(sensors)

    @property
    def champion(self) -> Record:
        """Its `genome` and `fitness`."""
        return np.frombuffer(self._memory, self._layout)[0]["population"][0]

    def tell(self, reward: float, sensors: Floats) -> Record | None:
        """Report a step's reward and the next readings. Returns the trial, if that ended one."""
        if self._step(np.array([reward, *sensors], _FLOAT)):
            return None
        self._begin_trial(sensors)
        return np.frombuffer(self._memory, self._layout)[0]["last_trial"]

    def state(self) -> State:
        return {"memory": np.frombuffer(self._memory, np.uint8), "told": np.array(self._told)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._start(seed=0)
        self._memory, self._told = state["memory"].tobytes(), []
        for offset in range(0, len(self._memory), _CHUNK_BYTES):
            self._ask(_WRITE, _word(offset) + self._memory[offset : offset + _CHUNK_BYTES], 0)
        for news in state["told"]:
            self._step(news)

    def _start(self, seed: int) -> None:
        if self._ask(_START, _word(seed), 4) != _word(self._fingerprint):
            raise self._link.error(
                "runs firmware for other settings, or from another version of evobot; "
                "export this experiment with `format='onboard'`, and flash that"
            )

    def _begin_trial(self, sensors: Floats) -> None:
        size = self._layout.itemsize
        self._memory = b"".join(
            self._ask(_READ, _word(offset), min(_CHUNK_BYTES, size - offset))
            for offset in range(0, size, _CHUNK_BYTES)
        )
        self._told = []
        self._step(np.array([0, *sensors], _FLOAT))

    def _step(self, news: Floats) -> bool:
        """Send a reward and readings. Returns whether the trial goes on."""
        answer = self._ask(_STEP, news.tobytes(), 0, self._motors * _FLOAT.itemsize)
        if answer:
            self._told.append(news)
            self.commands = np.frombuffer(answer, _FLOAT)
            if len(self._told) > self._trial_steps:
                raise self._faulty(f"drove on after the {self._trial_steps} steps of a trial")
            if not np.isfinite(self.commands).all():
                raise self._faulty(f"drives its motors at {self.commands.tolist()}")
        return bool(answer)

    def _ask(self, kind: bytes, body: bytes, *sizes: int) -> bytes:
        """The body of the answer, which must have one of these sizes."""
        answer = self._link.ask(kind, body)
        if answer.kind == _REFUSED:
            raise self._link.error("has been reset, and has lost its place; check its power")
        if answer.kind != kind or len(answer.body) not in sizes:
            raise self._faulty("gave an answer that does not fit the request")
        return answer.body

    def _faulty(self, symptom: str) -> EvobotError:
        return self._link.error(f"{symptom}; check any changes that were made to its firmware")


def memory_layout(firmware: Firmware) -> np.dtype[Any]:
    """The struct `Evobot` of library/evobot.h."""
    genome = ("genome", _FLOAT, (len(firmware.network.lowest),))
    member = np.dtype([("fitness", _FLOAT), ("sigma", _FLOAT), ("scores", "<u4"), genome])
    return np.dtype(
        [
            ("population", member, (firmware.settings.mu,)),
            ("last_trial", _TRIAL),
            ("random", "<u4", (4,)),
            ("steps", "<u4"),
            ("memory", _FLOAT, (firmware.network.memory,)),
        ]
    )


def _word(number: int) -> bytes:
    return number.to_bytes(4, "little")
