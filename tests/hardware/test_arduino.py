import dataclasses
import re

import numpy as np
import pytest

from evobot.errors import EvobotError, EvobotWarning
from evobot.experiment.schema import Experiment
from evobot.hardware.arduino import neural_network_header
from evobot.robot.body import Body
from evobot.robot.brain import Address, Brain, Kind, Neuron
from evobot.robot.robot import Robot
from evobot.worlds.arena.controller import Controller
from tests.hardware.c_builds import (
    AWKWARD_IDS,
    STRICT,
    arduino_files,
    chain,
    needs_cc,
    run,
    with_every_kind,
)
from tests.robots import CORE, WORM, robot

# What a sketch defines before it includes the header, and a program that prints the tables.
PRINTER = """
#include <stdio.h>
#define PROGMEM
enum { NONE = -1, D5 = 5, D6, D9 = 9, D10, D11, D13 = 13, ROLL = 16, A0 = 18, A1, A2, A3 };
#include "NeuralNetwork.h"
#define PRINT(table, type) \\
    for (size_t n = 0; n < sizeof table / sizeof(type); n++) \\
        printf("%a ", (double)((const type *)table)[n]); \\
    puts("");
int main(void) {
    PRINT(inputTab, int) PRINT(irIndices, int) PRINT(outputTab, int)
    PRINT(EAWeight, float) PRINT(EAParams, float) PRINT(EATypes, unsigned)
}
"""


def compiled_tables(robot, folder):
    (folder / "NeuralNetwork.h").write_bytes(arduino_files(robot)["NeuralNetwork.h"])
    (folder / "printer.c").write_text(PRINTER)
    run("cc", "-std=c99", *STRICT, "printer.c", "-o", "printer", cwd=folder)
    lines = run(folder / "printer").splitlines()
    return [[float.fromhex(word) for word in line.split()] for line in lines]


def macros(header):
    return dict(re.findall(r"^#define (\w+) (.+)", header.decode(), re.MULTILINE))


@needs_cc
def test_the_tables_are_as_robogens_sketch_expects_and_exact(tmp_path):
    creature = with_every_kind()
    inputs, infrared, outputs, weights, parameters, kinds = compiled_tables(creature, tmp_path)
    assert creature.sensors[6:] == ["Ear", "Eye", "Nose", "Toe-left", "Toe-right"]
    assert inputs == [0, 2] * 6 + [18, 3, 19, 3, 20, 0, 5, 1, 6, 1]
    assert infrared == [-1] * 6 + [0, 1, -1, -1, -1]
    assert outputs == [9, 0, 10, 0, 11, 1]
    assert kinds == [3, 1, 2, 0, 3, 1, 2]
    layout = creature.brain.layout
    for (source, target), weight in creature.brain.connections.items():
        place = layout.sources.index(source) * 7 + layout.targets.index(target)
        assert weights[place] == np.float32(weight)
    hip, neck, wheel, *_ = creature.brain.neurons
    expected = [hip.period, hip.phase, hip.gain, neck.bias, neck.gain, 0]
    assert parameters[:9] == np.float32([*expected, wheel.bias, wheel.gain, wheel.tau]).tolist()


def test_it_counts_and_lists_what_is_wired():
    experiment = Experiment.checked({"world": {"control_frequency": 10.0}})
    header = arduino_files(with_every_kind(), experiment)["NeuralNetwork.h"]
    counts = {"LIGHTSENSORS": 1, "TOUCH_SENSORS": 2, "IR_SENSORS": 2, "ACC_GYRO_SENSORS": 6}
    counts |= {"SERVO_MOTORS": 2, "ROTATION_MOTORS": 1, "INPUTS": 11, "OUTPUTS": 3, "HIDDEN": 4}
    assert {name: int(macros(header)[f"NB_{name}"]) for name in counts} == counts
    assert (macros(header)["ACTUATION_PERIOD"], macros(header)["NEUTRAL_PIN"]) == ("100", "D13")
    assert b"// Branch Wheel 0 to D11\n// Branch Ear to A0\n" in header
    assert "NEUTRAL_PIN" not in macros(arduino_files(robot(WORM))["NeuralNetwork.h"])


def test_a_period_of_no_whole_milliseconds_is_kept_and_only_robogens_sketch_is_warned_of():
    experiment = Experiment.checked({"world": {"time_step": 0.00125, "control_frequency": 32.0}})
    header = arduino_files(robot(WORM), experiment)["sketch/NeuralNetwork.h"]
    assert macros(header)["STEP_MICROSECONDS"] == "31250L"
    with pytest.warns(EvobotWarning, match="every 31 ms, not every 31.25 ms"):
        assert macros(neural_network_header(robot(WORM), experiment))["ACTUATION_PERIOD"] == "31"


@needs_cc
def test_part_ids_cannot_break_out_of_their_comments(tmp_path):
    core, hinge = robot(WORM).body.parts[:2]
    pairs = zip(AWKWARD_IDS, ["Core", *AWKWARD_IDS], strict=False)
    parts = [dataclasses.replace(hinge, id=name, parent=parent, slot=0) for name, parent in pairs]
    assert compiled_tables(Robot.at_rest(Body((core, *parts))), tmp_path)[-1] == [1] * len(parts)
    assert (tmp_path / "NeuralNetwork.h").read_text().count("\n// Branch ") == len(parts)


def backwards_imu():
    worm = robot(WORM)
    outputs = [Neuron(address, Kind.SIGMOID) for address in worm.brain.layout.outputs]
    return Robot(worm.body, Brain.of([Address("Core", 5 - n) for n in range(6)], outputs, [], {}))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: robot(CORE + chain("ActiveHinge", 10)), "'ActiveHinge8-0', 'ActiveHinge9-0'"),
        (lambda: robot(CORE + chain("ActiveHinge", 13)), "no pin left for 'ActiveHinge9-0'"),
        (lambda: with_every_kind(hidden=21), "21 hidden neurons.*'Core-26'"),
        (lambda: robot(CORE + "\t0 CoreComponent Twin 0\n"), "one IMU, but 'Core', 'Twin'"),
        (backwards_imu, "out of order"),
        (lambda: Controller(sensor_angles=(0.0,), weights=(0.0,) * 4), "format='onboard'"),
    ],
)
def test_what_the_board_cannot_run_is_refused_by_name(make, message):
    with pytest.raises(EvobotError, match=message):
        arduino_files(make())
