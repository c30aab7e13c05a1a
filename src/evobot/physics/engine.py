"""MuJoCo's C functions, callable from compiled code, and the parts of its state that we use."""

import ctypes
import functools
import logging
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding
import mujoco
import numpy as np
from numba import carray, cfunc, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.robot.geometry import Array
from evobot.robot.vectors import Vector, put

Indices = NDArray[np.int64]

_KEPT_ALIVE: list[object] = []


def _library() -> Path:
    names = ("libmujoco.so*", "libmujoco.[0-9]*.dylib", "mujoco.dll")
    folder = Path(mujoco.__file__).parent
    return next(path for name in names for path in folder.glob(name))


# Functions found by name, unlike ctypes' pointers, let Numba cache the code that calls them.
llvmlite.binding.load_library_permanently(str(_library()))
_POINTER = types.uintp
_mj_step1 = types.ExternalFunction("mj_step1", types.void(_POINTER, _POINTER))
_mj_step2 = types.ExternalFunction("mj_step2", types.void(_POINTER, _POINTER))
_mj_ray = types.ExternalFunction(
    "mj_ray", types.float64(*[_POINTER] * 5, types.uint8, types.int32, _POINTER, _POINTER)
)


@functools.cache
def configure() -> None:
    """Change two things for the whole process, before the first model is built.

    MuJoCo would print, and leave a log file, whenever a trial went unstable. And it would spend a
    tenth of each step reading the clock for its profiler, so it gets a clock that stands still.
    """
    if mujoco.get_mju_user_warning() is None:
        mujoco.set_mju_user_warning(logging.getLogger("evobot.mujoco").debug)
    _KEPT_ALIVE.append(still := cfunc(types.float64())(lambda: 0.0))
    ctypes.c_void_p.in_dll(ctypes.CDLL(str(_library())), "mjcb_time").value = still.address


class Engine(NamedTuple):
    """The addresses of a model and its data, and views of that data under MuJoCo's names.

    The constraints' arrays move about from step to step, so for them it views the pointers.
    """

    model: np.uintp
    data: np.uintp
    qpos: Array
    qvel: Array
    xpos: Array
    xquat: Array
    mocap_pos: Array
    sensordata: Array
    efc_aref: NDArray[np.uintp]
    efc_force: NDArray[np.uintp]
    ray: Array
    ray_hit: NDArray[np.int32]

    @classmethod
    def of(cls, model: mujoco.MjModel, data: mujoco.MjData) -> "Engine":
        """The caller must keep both alive for as long as the result is in use."""
        views = data.qpos, data.qvel, data.xpos, data.xquat, data.mocap_pos, data.sensordata
        pointers = _word(data, _offset_of("efc_aref")), _word(data, _offset_of("efc_force"))
        scratch = np.zeros((2, 3)), np.zeros(1, np.int32)
        return cls(np.uintp(model._address), np.uintp(data._address), *views, *pointers, *scratch)


def _word(data: mujoco.MjData, offset: int) -> NDArray[np.uintp]:
    word = ctypes.c_size_t.from_address(data._address + offset)
    return np.frombuffer(memoryview(word), np.uintp)


@functools.cache
def _offset_of(pointer: str) -> int:
    """Where `mjData` keeps a pointer. That varies by version, so look for it in a small one."""
    braked = '<body><joint frictionloss="1"/><geom size="1"/></body>'
    model = mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{braked}</worldbody></mujoco>")
    # With islands, other pointers would lead to the same arrays.
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    data = mujoco.MjData(model)
    mujoco.mj_step1(model, data)
    wanted, read = getattr(data, pointer).ctypes.data, ctypes.c_size_t.from_address
    offsets = range(0, 2**20, ctypes.sizeof(ctypes.c_size_t))
    return next(offset for offset in offsets if read(data._address + offset).value == wanted)


@intrinsic  # type: ignore[untyped-decorator]
def _as_pointer(typing_context: Any, address: Any) -> Any:
    doubles = types.CPointer(types.float64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(doubles))

    return doubles(address), generate


@compiled
def first_rows(pointer: NDArray[np.uintp], count: int) -> Array:
    """The start of one of the constraints' arrays; empty if MuJoCo had no room to make it."""
    rows: Array = carray(_as_pointer(pointer[0]), count if pointer[0] else 0)
    return rows


@compiled
def integrate(engine: Engine) -> None:
    """The second half of `mj_step`: solve for the forces, and move the joints."""
    _mj_step2(engine.model, engine.data)


@compiled
def locate(engine: Engine) -> None:
    """The first half of `mj_step`: poses, contacts and constraints for where the joints are."""
    _mj_step1(engine.model, engine.data)


@compiled
def cast_ray(engine: Engine, origin: Vector, direction: Vector) -> tuple[float, int]:
    """The distance to the nearest shape along a unit vector, and its number; or −1 and −1."""
    start, along, hit = engine.ray[0], engine.ray[1], engine.ray_hit
    put(start, origin)
    put(along, direction)
    distance = _mj_ray(
        engine.model,
        engine.data,
        start.ctypes.data,
        along.ctypes.data,
        0,
        1,
        -1,
        hit.ctypes.data,
        0,
    )
    return distance, hit[0]
