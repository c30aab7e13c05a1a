"""The share of a run's processor time that no worker can take over.

That is all that the calling process still does once 32 workers have moved into processes of their
own: selecting, sending and receiving robots, and storing them. This needs about 4 GB of memory.
"""

import tempfile
import time

import evobot
from evobot.executors import worker

EXAMPLES = ("walker", "gait")
WORKERS = 32


def cost(example, workers, **changes):
    """The seconds of this process's time for each evaluation."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        run = evobot.evolve(example, out=folder, changes=changes, workers=workers)
        return (time.process_time() - began) / run.evaluations


def main():
    worker.SECONDS_AS_A_THREAD = 1e-3
    for example in EXAMPLES:
        cost(example, 1, **{"evolution.generations": 2})  # Loads the compiled code.
        whole = cost(example, 1)
        cost(example, WORKERS)  # Starts the processes.
        own = cost(example, WORKERS)
        print(f"{example}: {own * 1e3:.2f} of the {whole * 1e3:.1f} ms that an evaluation takes")
        print(f"  that is {own / whole:.1%}, so it can feed {whole / own:.0f} cores at most")


if __name__ == "__main__":
    main()
