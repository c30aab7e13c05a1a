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
BRIEF = {"evolution.evaluations": 100}
"""For a run that only loads the compiled code."""
REPEATS = 3


def run_seconds(example, changes=None, **where):
    changes = RUNS[example] | (changes or {})
    with tempfile.TemporaryDirectory() as folder:
        return seconds(lambda: evobot.evolve(example, out=folder, changes=changes, **where))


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


def on_dask(example, cores):
    """The cluster lasts no longer than this, since even an idle one slows what runs beside it."""
    options = {"n_workers": cores, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        run_seconds(example, BRIEF, cluster=cluster.scheduler_address)
        return run_seconds(example, cluster=cluster.scheduler_address)


def one_round(example, cores):
    """The ways of running take turns, so that they meet the same load."""
    IDLE.close()
    one, first = on_one_core(example), run_seconds(example)
    worked = first
    while worked < 3 * SECONDS_AS_A_THREAD:  # A short run ends before its processes are there.
        worked += run_seconds(example)
    return one, first, run_seconds(example), on_dask(example, cores)


def main():
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores over one, in physics alone: {spread(machines_own_gain(cores))}")
    for example in sys.argv[1:] or RUNS:
        run_seconds(example, BRIEF)
        one, first, later, dask = np.transpose([one_round(example, cores) for _ in range(REPEATS)])
        print(f"{example}: {spread(one, 1)} s on one core")
        print(f"  {cores} cores over one, once the processes are there: {spread(one / later)}")
        print(f"  the same in a first run, which starts them: {spread(one / first)}")
        print(f"  Dask over this machine's own workers: {spread(later / dask)}", flush=True)


if __name__ == "__main__":
    main()
