"""A Cortex-M3 board for those who have none: the firmware, built and run under QEMU."""

import contextlib
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from evobot.errors import EvobotError
from evobot.files import disk_errors
from evobot.hardware.onboard import Firmware

_COMPILER, _EMULATOR = "arm-none-eabi-gcc", "qemu-system-arm"
_PACKAGES = {"make": "make", _COMPILER: "gcc-arm-none-eabi", _EMULATOR: "qemu-system-arm"}
_C_LIBRARY_PACKAGE = "libnewlib-arm-none-eabi"

# Runs a command until standard input closes, as it does however this process ends, and then
# removes the file $0.
_WHILE_WE_LIVE = '"$@" & read -r _; kill -KILL $! 2>/dev/null; wait; rm -f "$0"'


@contextlib.contextmanager
def emulated(firmware: Firmware) -> Iterator[str]:
    """Run the firmware on an LM3S6965 evaluation board. Yields the URL of its serial port."""
    if sys.platform == "win32":
        problem = "an emulated board needs Linux or macOS; use WSL, or a real board"
        raise EvobotError(problem, "board.port")
    if packages := missing_packages():
        raise EvobotError(
            "an emulated board needs programs that are not installed; on Debian or Ubuntu, "
            f"run: apt-get install {' '.join(packages)}",
            "board.port",
        )
    content = cortex_m3_image(firmware)
    with tempfile.TemporaryFile() as log, socket.create_server(("127.0.0.1", 0)) as listener:
        # It has a name, since on macOS /dev/fd/N would share its offset with every reader.
        with (
            disk_errors("cannot write the firmware"),
            tempfile.NamedTemporaryFile(prefix="evobot-", suffix=".bin", delete=False) as image,
        ):
            image.write(content)
        with _qemu(image.name, listener.fileno(), log):
            try:
                yield f"socket://127.0.0.1:{listener.getsockname()[1]}"
            except EvobotError as error:
                error.problem += _complaints(log)
                raise


def missing_packages() -> list[str]:
    """Those of Debian's that an emulated board needs, and that seem not to be installed."""
    missing = [package for tool, package in _PACKAGES.items() if not shutil.which(tool)]
    return missing if _has_c_library() else [*missing, _C_LIBRARY_PACKAGE]


def cortex_m3_image(firmware: Firmware) -> bytes:
    """What goes into the board's flash."""
    with disk_errors("cannot build the firmware"), tempfile.TemporaryDirectory() as folder:
        for name, content in firmware.files().items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        # An argument overrides the environment's CFLAGS, which are meant for another compiler.
        command = ["make", "--silent", "cortex_m3", "CFLAGS=-O2"]
        made = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if made.returncode == 0:
            return Path(folder, "build", "cortex_m3.bin").read_bytes()
    if "RAM" in made.stderr:
        raise EvobotError(
            f"{firmware.settings.mu} genomes of {len(firmware.network.lowest):,} genes do not fit "
            "in the board's 64 kB of RAM; use a lower mu, or a smaller controller",
            "evolution.mu",
        )
    raise EvobotError(f"the firmware does not build with this {_COMPILER}:\n{made.stderr.strip()}")


def _has_c_library() -> bool:
    if not shutil.which(_COMPILER):
        return False
    # A file that it cannot find, it prints without a folder.
    return Path(subprocess.getoutput(f"{_COMPILER} -print-file-name=nano.specs")).is_absolute()


def _qemu(image: str, listener: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
    """QEMU is handed its socket ready made, so nothing can take the port in between."""
    command = [
        *(_EMULATOR, "-machine", "lm3s6965evb", "-nodefaults", "-display", "none"),
        *("-kernel", image, "-serial", "chardev:link"),
        *("-chardev", f"socket,id=link,fd={listener},server=on,wait=on,nodelay=on"),
    ]
    return subprocess.Popen(
        ["/bin/sh", "-c", _WHILE_WE_LIVE, image, *command],
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        pass_fds=(listener,),
        start_new_session=True,  # Ctrl-C is for evobot, which then stops QEMU in good order.
    )


def _complaints(log: IO[bytes]) -> str:
    log.seek(0)
    lines = log.read().decode(errors="replace").splitlines()
    errors = [line for line in lines if line.startswith("qemu") and "info:" not in line]
    return "".join(f"\n{line}" for line in errors)
