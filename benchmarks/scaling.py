"""Whole runs, by the clock: more threads against one, and Dask against threads.

The machine must be otherwise idle.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import distributed
import numpy as np

import evobot
from benchmarks._measuring import seconds, spread
from evobot.examples import examples
from evobot.executors.cores import worker_count

RUNS = {
    "walker": {"evolution.generations": 8},
    "gait": {},
    "group": {"study.replicates": 4},
}
REPEATS = 3


def run_seconds(example, changes, where):
    with tempfile.TemporaryDirectory() as folder:
        return seconds(lambda: evobot.evolve(example, out=folder, changes=changes, **where))


def thread_counts():
    """Two, four, eight and so on, and then every core."""
    cores = max(2, worker_count(None))
    return sorted({cores, *(2**power for power in range(1, cores.bit_length()))})


def machines_own_gain(threads):
    """Long trials at once against one alone: no Python, and no waiting."""
    robot = evobot.load_robot(examples()["gait"] / "crawler.txt")

    def each(count):
        with ThreadPoolExecutor(count) as pool:
            worlds = [{"world": {"duration": 800}}] * count
            return seconds(lambda: list(pool.map(evobot.simulate, [robot] * count, worlds))) / count

    each(1)
    return [each(1) / each(threads) for _ in range(REPEATS)]


def timings(example, places):
    """For each place, its seconds in every round. They take turns, to meet the same load."""
    brief = {"evolution.evaluations": 30}
    if "study.replicates" in RUNS[example]:
        brief["study.replicates"] = 4
    for where in places:
        run_seconds(example, brief, where)  # Loads the compiled code.
    rounds = [[run_seconds(example, RUNS[example], at) for at in places] for _ in range(REPEATS)]
    return np.transpose(rounds)


def main():
    counts = thread_counts()
    for threads in counts:
        print(f"{threads} threads over one, in physics alone: {spread(machines_own_gain(threads))}")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        places = [{"cluster": cluster.scheduler_address}, *({"workers": n} for n in (1, *counts))]
        for example in RUNS:
            dask, one, *several = timings(example, places)
            print(f"{example}: {spread(one, 1)} s on one thread")
            for threads, taken in zip(counts, several, strict=True):
                print(f"  {threads} threads over one: {spread(one / taken)}")
            print(f"  Dask over threads, two each: {spread(several[0] / dask)}", flush=True)


if __name__ == "__main__":
    main()
