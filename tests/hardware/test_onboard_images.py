import pytest

from evobot.hardware.board.qemu import missing_packages
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.perceptron import PerceptronSettings
from evobot.worlds.arena.settings import ArenaSettings
from tests.hardware.c_builds import (
    STRICT,
    needs_cc,
    onboard_files,
    run,
    sizes,
    unpack,
    with_every_kind,
)
from tests.robots import WORM, robot

ARM_PACKAGES = [package for package in missing_packages() if not package.startswith("qemu")]
FLAGS = f"CFLAGS=-O2 {' '.join(STRICT)}"
KILOBYTE = 1024

EPUCK = Controller.at_rest(PerceptronSettings(), ArenaSettings())
GROUP = {"world": {"kind": "arena", "robots": 5}, "evolution": {"scheme": "island", "mu": 13}}
EXPORTS = {
    "e-puck": lambda: onboard_files(EPUCK, GROUP, from_scratch=True),
    "modular": lambda: onboard_files(with_every_kind()),
}


@pytest.mark.skipif(bool(ARM_PACKAGES), reason=f"needs Debian's {' '.join(ARM_PACKAGES)}")
@pytest.mark.parametrize("export", EXPORTS)
def test_the_cortex_m3_image_is_small_and_has_no_heap(export, tmp_path):
    run("make", "cortex_m3", FLAGS, cwd=unpack(EXPORTS[export](), tmp_path))
    flash, ram = sizes(tmp_path / "build/cortex_m3.elf", "arm-none-eabi-size")
    assert flash < 32 * KILOBYTE
    assert ram < 8 * KILOBYTE
    symbols = run("arm-none-eabi-nm", tmp_path / "build/cortex_m3.elf")
    assert "evobot_run_trial" in symbols
    assert "malloc" not in symbols
    assert "sbrk" not in symbols


@needs_cc
def test_a_robot_without_sensors_builds_for_the_host_without_a_warning(tmp_path):
    blind = robot(WORM.replace("CoreComponent", "CoreComponentNoIMU"))
    run("make", "host", FLAGS, cwd=unpack(onboard_files(blind), tmp_path))
    assert (tmp_path / "build/host").is_file()


def test_only_an_online_experiment_gives_its_rules():
    offline = {"world": {"kind": "arena"}, "evolution": {"mu": 13, "generations": 1}}
    assert b"#define EVOBOT_MU 13\n" in EXPORTS["e-puck"]()["robot.h"]
    assert b"#define EVOBOT_MU 1\n" in onboard_files(EPUCK, offline)["robot.h"]
