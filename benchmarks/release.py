"""Evaluations for each second of processor time, here and in an older checkout of evobot.

Run `python -m benchmarks --release CHECKOUT`. Both versions run the older one's examples, whole,
with one worker and once they have compiled. This environment must have what both depend on.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks._measuring import spread

EXAMPLES = ("walker", "pretrain")

SEEDS = range(1, 6)
"""Several, since a run's cost depends much on the bodies that its seed happens to evolve."""

_RUN = """
import sys, tempfile, time
import evobot

with tempfile.TemporaryDirectory() as folder:
    evobot.evolve(sys.argv[1], out=f"{folder}/a", workers=1, changes={"evolution.generations": 2})
    began = time.process_time()
    run = evobot.evolve(sys.argv[1], out=f"{folder}/b", workers=1, seed=int(sys.argv[2]))
    print(run.evaluations, time.process_time() - began)
"""


def evaluations_and_seconds(checkout, experiment, seed):
    command = [sys.executable, "-c", _RUN, experiment, str(seed)]
    printed = subprocess.check_output(
        command, env=os.environ | {"PYTHONPATH": str(checkout / "src")}
    )
    return [float(word) for word in printed.split()]


def main():
    older, ours = Path(sys.argv[1]).resolve(), Path(__file__).parents[1]
    for example in sys.argv[2:] or EXAMPLES:
        experiment = older / "src/evobot/examples" / example / "experiment.toml"
        if not experiment.is_file():
            sys.exit(f"There is no {experiment}; name the top folder of a checkout of evobot.")
        runs = [[evaluations_and_seconds(at, experiment, n) for at in (older, ours)] for n in SEEDS]
        evaluations, seconds = np.transpose(runs)
        then, now = evaluations.sum(axis=1) / seconds.sum(axis=1)
        print(f"{example}: {now:,.0f} a second against {then:,.1f}, or {now / then:.1f} times")
        for name, rates in zip(("then", "now"), evaluations / seconds, strict=True):
            print(f"  {name}, seed by seed: {spread(rates, 0)}", flush=True)


if __name__ == "__main__":
    main()
