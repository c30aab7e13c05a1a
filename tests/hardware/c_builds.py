"""Building exported C, and robots to build it for."""

import ctypes
import functools
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest

import evobot
from evobot.robot.brain import Address, Brain, Kind, Neuron, motor_addresses, sensor_addresses
from evobot.robot.cpg import couplings
from evobot.robot.network import Network, update
from evobot.robot.robot import Robot
from tests.robots import CORE, robot

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
FLOATS = ctypes.POINTER(ctypes.c_float)

EVERY_DEVICE = (
    CORE
    + "\t0 ActiveHinge Hip 0\n\t\t0 FixedBrick Leg 0\n"
    + "\t\t\t0 TouchSensor Toe 0\n\t\t\t1 IrSensor Eye 0\n\t\t\t2 IrSensor Ear 0\n"
    + "\t1 ActiveHinge Neck 0\n\t\t0 LightSensor Nose 0\n"
    + "\t2 ActiveWheel Wheel 0 0.04\n"
)
AWKWARD_IDS = ["a*/ #error", "/*b", "c??/", "d\\", "é\U0001f916", "f\n#error\r", "$g%s\0"]


def needs(**packages):
    """Skip without these programs, which are given with `_` for `-`, and their Debian packages."""
    missing = [name for tool, name in packages.items() if not shutil.which(tool.replace("_", "-"))]
    return pytest.mark.skipif(bool(missing), reason=f"needs Debian's {' '.join(missing)}")


needs_cc = needs(cc="gcc", make="make")


def exported(robot, world=None, *, format, **options):
    """The content of each file that `export` writes, by its relative name."""
    with tempfile.TemporaryDirectory() as out, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* overlap; ")  # Firmware does not mind.
        paths = evobot.export(robot, world, format=format, out=out, **options)
        return {path.relative_to(out).as_posix(): path.read_bytes() for path in paths}


arduino_files = functools.partial(exported, format="arduino")
onboard_files = functools.partial(exported, format="onboard")


def unpack(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def library(files, folder, *sources, hooks=None):
    """Load some of the on-board library's sources. `hooks` names what hooks.c stands in for."""
    unpack(files, folder)
    paths = [f"library/{source}.c" for source in sources]
    if hooks:
        paths += [Path(__file__).with_name("hooks.c"), *(f"-DHOOK_{hook}" for hook in hooks)]
    flags = ["-std=c99", "-O1", *STRICT, "-shared", "-fPIC", "-I.", "-Ilibrary"]
    run("cc", *flags, *paths, "-lm", "-o", "library.so", cwd=folder)
    return ctypes.CDLL(str(folder / "library.so"))


def sizes(image, tool):
    """Bytes of flash and of RAM."""
    text, data, bss = map(int, run(tool, image).splitlines()[1].split()[:3])
    return text + data, data + bss


def chain(kind, count):
    """Lines of a robot's file, for parts in a row from the core."""
    return "".join("\t" * (1 + n) + f"0 {kind} {kind}{n} 0\n" for n in range(count))


def with_every_kind(body_text=EVERY_DEVICE, hidden=4):
    """A robot with all four kinds of neuron, all connected, at random."""
    body, rng = robot(body_text).body, np.random.default_rng(1)
    inputs, outputs = sensor_addresses(body), motor_addresses(body)
    targets = [*outputs, *(Address("Core", 6 + number) for number in range(hidden))]
    kinds = [Kind.OSCILLATOR, Kind.SIGMOID, Kind.CTRNN, Kind.LINEAR]
    neurons = [
        Neuron(address, kinds[number % 4], *rng.uniform(0.2, 0.9, 5))
        for number, address in enumerate(targets)
    ]
    weights = {(a, b): rng.uniform(-0.3, 0.3) for a in inputs + targets for b in targets}
    return Robot(body, Brain.of(inputs, neurons[: len(outputs)], neurons[len(outputs) :], weights))


def simulated_outputs(robot, inputs, period, steps=None):
    network, outputs = Network.of(robot.brain, couplings(robot.body, robot.brain.layout)), []
    for step, row in zip(range(len(inputs)) if steps is None else steps, inputs, strict=True):
        network.inputs[:] = row
        update(network, step * period, period)
        outputs.append(network.values[: len(robot.motors)].copy())
    return np.array(outputs)
