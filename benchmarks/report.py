"""How long a report on 100,000 evaluations takes, and how large its page is.

The off-line run's scores are made up, which makes it cheap and changes nothing for a report.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import evobot
from benchmarks._measuring import processor_time_of_children, seconds
from benchmarks.evolver import LONG, long_run


def measure(name, run, out):
    """As the command, so that starting Python counts; the first go compiles what it needs."""
    command = [sys.executable, "-m", "evobot", "report", run.folder, "--out", out, "--overwrite"]
    subprocess.run(command, check=True, capture_output=True)
    before = processor_time_of_children()
    elapsed = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    processor = processor_time_of_children() - before
    page = (out / "report.html").stat().st_size / 1e6
    everything = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    print(f"{name}, {run.evaluations:,} evaluations: {elapsed:.1f} s ({processor:.1f} s of CPU)")
    print(f"  the page is {page:.2f} MB, and all files {everything:.1f} MB")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for robots in (5, 100):
            size = {"world.robots": robots, "world.width": 1.0 + robots // 50}
            changes = size | {"evolution.evaluations": LONG // robots}
            run = evobot.evolve("group", out=folder / f"group{robots}", changes=changes)
            measure(f"on-line, {robots} robots", run, folder / f"report{robots}")
        run, *_ = long_run("walker", folder / "walker")
        measure("off-line, bodies and brains", run, folder / "report")


if __name__ == "__main__":
    main()
