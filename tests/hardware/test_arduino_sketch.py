import shutil
from pathlib import Path

import numpy as np
import pytest

import evobot
from evobot.experiment.schema import Experiment
from evobot.hardware.wiring import assign_pins
from tests.hardware.avr_bench import SIMAVR, Bench, Imu, RangeFinder
from tests.hardware.c_builds import (
    arduino_files,
    chain,
    needs,
    run,
    simulated_outputs,
    sizes,
    unpack,
    with_every_kind,
)
from tests.robots import CORE, robot

ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
pytestmark = [
    needs(avr_gcc="gcc-avr", make="make"),
    pytest.mark.skipif(not ARDUINO.is_dir(), reason="needs Debian's arduino-core-avr"),
]
needs_simavr = pytest.mark.skipif(
    not (SIMAVR.is_dir() and shutil.which("cc")), reason="needs Debian's libsimavr-dev and gcc"
)

MOST_NEURONS, MOST_INPUTS = 28, 20
TIMER0_COMPARE_A = 0x47  # The duty of D11, by the data sheet.
CARDAN = "0 CoreComponent Core 0\n\t0 ActiveCardan K 0\n"

# Every pin is taken, and there are as many neurons as the board allows.
LARGEST = (
    CORE
    + chain("ActiveHinge", 8)
    + "\t1 FixedBrick A 0\n\t\t0 IrSensor A0 0\n\t\t1 IrSensor A1 0\n\t\t2 LightSensor A2 0\n"
    + "\t2 FixedBrick B 0\n\t\t0 TouchSensor B0 0\n\t\t1 TouchSensor B1 0\n\t\t2 IrSensor B2 0\n"
)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """All builds share a folder, so that Arduino's core is compiled once."""
    folder = tmp_path_factory.mktemp("arduino")

    def build(robot, experiment=None, edits=None):
        files = arduino_files(robot, experiment)
        for old, new in (edits or {}).items():
            files["sketch/calibration.h"] = files["sketch/calibration.h"].replace(old, new)
        run("make", "WARNINGS=-Wall -Wextra -Werror", cwd=unpack(files, folder) / "sketch")
        return folder / "sketch/build/sketch.elf"

    return build


def next_step(bench, milliseconds=36):
    """Let the sketch take a step. Returns its number, and the inputs and values that it had."""
    before = bench.read("nextStep", "<u4")[0]
    while bench.read("nextStep", "<u4")[0] == before:
        bench.wait(1)
        assert bench.milliseconds < 20_000, "the sketch has stopped"
    bench.wait(milliseconds)
    floats = bench.read("network", "<f4", 2 * MOST_NEURONS + MOST_INPUTS)
    return int(bench.read("nextStep", "<u4")[0]) - 1, floats[-MOST_INPUTS:], floats[:MOST_NEURONS]


def check_network(robot, steps, period=0.04):
    numbers, inputs, values = map(np.array, zip(*steps, strict=True))
    expected = simulated_outputs(robot, inputs[:, : len(robot.sensors)], period, numbers)
    assert numbers.tolist() == list(range(len(numbers)))
    np.testing.assert_allclose(values[:, : len(robot.motors)], expected, rtol=0, atol=1e-5)


def test_the_largest_robot_fits_with_room_for_the_stack(build):
    flash, ram = sizes(build(with_every_kind(LARGEST, hidden=20)), "avr-size")
    assert flash < 28 * 1024
    assert ram < 2560 - 1024


def test_a_robot_with_nothing_to_wire_compiles(build):
    assert build(robot("0 CoreComponentNoIMU Core 0\n")).with_suffix(".hex").stat().st_size > 0


@needs_simavr
def test_on_a_simulated_chip_it_senses_thinks_and_drives_as_the_simulator_does(build, tmp_path):
    creature, rng, steps = with_every_kind(), np.random.default_rng(3), []
    wiring, bench = assign_pins(creature), Bench(build(creature), tmp_path)
    pins = {c.label: c.pin.name for c in wiring.motors + wiring.sensors if c.pin}
    imu, drift = bench.attach(Imu()), np.array([0.05, -0.02, 0.03])
    finders = {name: bench.attach(RangeFinder(), pins[name]) for name in ("Ear", "Eye")}
    bench.wait(1550)
    imu.feel([0, 0, 9.81], drift)
    steps.append(next_step(bench))
    assert [finders["Ear"].registers[at] for at in (0x021, 0x024, 0x02D)] == [10, 256 - 6, 0x10]

    for distance in [0, 2, 254, 256, 300, 500, *2 * rng.integers(128, size=14)]:
        truth = dict(zip(creature.sensors[:6], rng.uniform(-9, 9, 6), strict=True))
        imu.feel([*truth.values()][:3], [*truth.values()][3:] + drift)
        for name, millimetres in (("Ear", int(distance)), ("Eye", 2 * int(rng.integers(128)))):
            finders[name].see(millimetres)
            truth[name] = max(1 - millimetres / 255, 0)
        truth["Nose"] = rng.random()
        bench.set_millivolts(pins["Nose"], round(truth["Nose"] * 1000 / 1023 * 5000))
        for pad in ("Toe-left", "Toe-right"):
            truth[pad] = int(rng.integers(2))
            bench.set_level(pins[pad], 1 - truth[pad])
        steps.append(next_step(bench))
        _, inputs, (_, _, wheel, *_) = steps[-1]
        assert dict(zip(creature.sensors, inputs, strict=False)) == pytest.approx(truth, abs=0.004)
        assert (pins["Wheel-0"], wiring.neutral.name) == ("D11", "D13")
        volts = 7.4 * (bench.read(TIMER0_COMPARE_A, "u1")[0] / 255 - 0.5)
        assert 100 / 6 * volts == pytest.approx(60 * (2 * wheel - 1), abs=0.5)  # In rpm.
    check_network(creature, steps)


def degrees(bench, pin):
    """Anticlockwise, for an SG90."""
    length, interval = bench.pulses[pin]
    assert interval == pytest.approx(20, abs=0.05)
    return (length - 1.5) / 1.9 * 180


@needs_simavr
def test_a_cardans_servos_follow_the_brain_in_opposite_senses(build, tmp_path):
    creature = robot(CARDAN + "\n\n\nK 0 oscillator 1.5 0 1\nK 1 oscillator 1.5 0.1 1\n")
    bench = Bench(build(creature), tmp_path)
    for pin in ("D9", "D10"):
        bench.time_pulses(pin)
    next_step(bench)
    next_step(bench)  # They begin at rest, and need time to get there.
    for _ in range(30):
        near, far = 90 * next_step(bench, 38)[2][:2] - 45
        assert (degrees(bench, "D9"), degrees(bench, "D10")) == pytest.approx((-near, far), abs=3)


@needs_simavr
def test_the_check_moves_one_motor_at_a_time_no_faster_than_simulated(build, tmp_path):
    edits = {b"CHECKING_MOTORS 0": b"CHECKING_MOTORS 1", b"= {1, 1,": b"= {1, -1,"}
    bench, angles = Bench(build(robot(CARDAN), edits=edits), tmp_path), []
    for pin in ("D9", "D10"):
        bench.time_pulses(pin)
    bench.wait(1400)
    for _ in range(230):
        bench.wait(20)
        angles.append((degrees(bench, "D9"), degrees(bench, "D10")))
    assert np.array(angles)[[0, 50, 190, -1]] == pytest.approx(
        np.array([(0, 0), (-45, 0), (0, 0), (0, -45)]), abs=1.5
    )
    assert abs(np.diff(angles, axis=0)).max() / 0.02 == pytest.approx(300, rel=0.15)


@needs_simavr
@pytest.mark.parametrize(
    ("gravity", "error"),
    [
        ([0, 0, 9.81], [0.45, -0.4, -1.3]),
        ([0, 0, -9.81], [0, 0.3, 0.7]),
        ([5.886, 0, 7.848], [0.48, 0, 0.64]),
    ],
    ids=["level", "upside down", "tilted"],
)
def test_the_accelerometers_error_is_measured_but_a_tilt_is_kept(gravity, error, build, tmp_path):
    bench = Bench(build(robot(CORE)), tmp_path)
    imu = bench.attach(Imu())
    bench.wait(1550)
    for felt in (gravity, [1, -2, 3]):
        imu.feel(np.add(felt, error), np.zeros(3))
        assert next_step(bench)[1][:3] == pytest.approx(felt, abs=0.01)


@needs_simavr
def test_a_calibrated_light_sensor_reads_as_simulated_at_any_control_period(build, tmp_path):
    creature = with_every_kind(CARDAN + "\t1 LightSensor Nose 0\n")
    experiment = Experiment.checked({"world": {"time_step": 0.00125, "control_frequency": 32.0}})
    edits = {b"= {40,": b"= {100,", b"= {195,": b"= {180,"}
    bench = Bench(build(creature, experiment, edits), tmp_path)
    steps, start = [next_step(bench, 28)], bench.milliseconds
    for metres in np.linspace(0.4, 3, 32):
        bench.set_millivolts("A0", round((100.5 + 80 / metres**2) / 1023 * 5000))
        steps.append(next_step(bench, 28))
        assert steps[-1][1][6] == pytest.approx(min(0.04 + 0.155 / metres**2, 1), abs=0.003)
    assert bench.milliseconds - start == pytest.approx(1000, abs=3)
    check_network(creature, steps, period=1 / 32)


@needs_simavr
@pytest.mark.parametrize("name", ["brain_starfish_1", "cart_avoid_1"])
def test_on_a_simulated_chip_champions_match_the_simulator(name, build, robogen_data, tmp_path):
    champion = evobot.load_robot(robogen_data / f"reference/robots/evolved_{name}.json")
    bench, rng, steps = Bench(build(champion), tmp_path), np.random.default_rng(4), []
    imu = bench.attach(Imu())
    for _ in range(20):
        steps.append(next_step(bench))
        imu.feel(*rng.normal(size=(2, 3)))
    check_network(champion, steps)
