"""Whole runs, by the clock: more cores against one, and Dask against this machine's own workers.

The machine must be otherwise idle. Only Linux can hold a run to one core, so this needs Linux.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import distributed
import numpy as np

import evobot
from benchmarks._measuring import seconds, spread
from evobot.examples import examples
from evobot.executors.worker import IDLE, SECONDS_AS_A_THREAD

RUNS = {"walker": {}, "gait": {}, "group": {"study.replicates": 20}}
REPEATS = 3


def run_seconds(example, **where):
    with tempfile.TemporaryDirectory() as folder:
        return seconds(lambda: evobot.evolve(example, out=folder, changes=RUNS[example], **where))


def on_one_core(example):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})  # Or its storing would have a second core to itself.
    try:
        return run_seconds(example, workers=1)
    finally:
        os.sched_setaffinity(0, cores)


def machines_own_gain(cores):
    """Long trials at once against one alone: no Python, and no waiting."""
    robot = evobot.load_robot(examples()["gait"] / "crawler.txt")

    def each(count):
        with ThreadPoolExecutor(count) as pool:
            worlds = [{"world": {"duration": 800}}] * count
            return seconds(lambda: list(pool.map(evobot.simulate, [robot] * count, worlds))) / count

    each(1)
    return [each(1) / each(cores) for _ in range(REPEATS)]


def one_round(example, cluster):
    """The ways of running take turns, so that they meet the same load."""
    IDLE.close()
    one, first = on_one_core(example), run_seconds(example)
    worked = first
    while worked < 3 * SECONDS_AS_A_THREAD:  # A short run ends before its processes are there.
        worked += run_seconds(example)
    return one, first, run_seconds(example), run_seconds(example, cluster=cluster)


def main():
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores over one, in physics alone: {spread(machines_own_gain(cores))}")
    options = {"n_workers": cores, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        address = cluster.scheduler_address
        for example in sys.argv[1:] or RUNS:
            with tempfile.TemporaryDirectory() as folder:  # Loads the compiled code.
                brief = RUNS[example] | {"evolution.evaluations": 100}
                evobot.evolve(example, out=f"{folder}/here", changes=brief)
                evobot.evolve(example, out=f"{folder}/there", changes=brief, cluster=address)
            rounds = [one_round(example, address) for _ in range(REPEATS)]
            one, first, later, dask = np.transpose(rounds)
            print(f"{example}: {spread(one, 1)} s on one core")
            print(f"  {cores} cores over one, once the processes are there: {spread(one / later)}")
            print(f"  the same in a first run, which starts them: {spread(one / first)}")
            print(f"  Dask over this machine's own workers: {spread(later / dask)}", flush=True)


if __name__ == "__main__":
    main()
