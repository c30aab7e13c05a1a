"""What `make demo` breeds, from seeds that it was not tuned on, or else from those given."""

import sys
import tempfile
import time

import evobot
from benchmarks._measuring import spread
from evobot.executors.worker import IDLE

SEEDS = range(11, 21)


def audited_distance(seed):
    IDLE.close()  # Each run starts its own workers, as the command does.
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        summary = evobot.evolve("walker", out=folder, seed=seed).summary()
    print(
        f"seed {seed}: fitness {summary['best_fitness']:.2f} m,"
        f" audited {summary['audit_median']:.2f} m, flags {summary['audit_flags']};"
        f" {time.perf_counter() - began:.0f} s",
        flush=True,
    )
    return summary["audit_median"]


def main():
    evobot.simulate("gecko")  # Loads the compiled code.
    distances = [audited_distance(int(seed)) for seed in sys.argv[1:] or SEEDS]
    print(f"audited metres: {spread(distances)}")


if __name__ == "__main__":
    main()
