"""The table of walkers in docs/figures.md: the default brain, `cppn` and `pareto`."""

import sys
import tempfile
import time

import moocore
import numpy as np

import evobot
from evobot.analysis.statistics import medians

SEEDS = range(1, 11)
"""Nothing was tuned on these."""

FAR = 1.5
BARE = {"evolution": {"mode": "full", "generations": 25}}
CASES = {
    "cppn": ("cppn", {}),
    "pareto": ("pareto", {}),
    "default": (BARE, {}),
    "sigmoids": (BARE, {"evolution.brain.oscillator_share": 0.0}),
    "cpg": (BARE, {"evolution.brain.cpg": True}),
}


def front_of(run):
    """The distance and energy of each different robot that no other survivor beats in both."""
    individuals, survivors = run.table("individuals"), run.table("survivors")
    is_last = np.equal(survivors["generation"], survivors["generation"][-1])
    rows = np.array(survivors["individual"])[is_last] - 1
    points = np.array([individuals["distance"], individuals["energy"]], float).T[rows]
    return points[moocore.is_nondominated(points, maximise=[True, False])]


def outcome(name, seed):
    experiment, changes = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        run = evobot.evolve(experiment, out=folder, seed=seed, changes=changes, workers=1)
        figures = {"CPU s": time.process_time() - start, "distance": run.best_fitness}
        if name == "pareto":
            distances, energies = front_of(run).T
            figures |= {"front": len(distances), "moving": (distances > 0.1).sum()}
            figures |= {"least J": energies.min(), "most J": energies.max()}
        return figures | {"evaluations": run.evaluations}


def main():
    for name in sys.argv[1:] or CASES:
        outcomes = [outcome(name, seed) for seed in SEEDS]
        far = sum(one["distance"] > FAR for one in outcomes)
        print(f"{name}: {far} of {len(SEEDS)} seeds pass {FAR} m")
        for key in outcomes[0]:
            values = np.array([one[key] for one in outcomes], float)
            middle, low, high = medians(values)
            print(
                f"  {key}: {middle:.2f} ({low:.2f}–{high:.2f}); least {values.min():.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
