"""Whole runs of `walker` and `gait`: two threads against one, and Dask against threads."""

import tempfile

import distributed

import evobot
from benchmarks._measuring import seconds, spread

EVALUATIONS = 300
REPEATS = 3


def run_seconds(example, evaluations=EVALUATIONS, **where):
    with tempfile.TemporaryDirectory() as folder:
        changes = {"evolution.evaluations": evaluations}
        return seconds(lambda: evobot.evolve(example, out=folder, changes=changes, **where))


def main():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        sites = {"workers": 1}, {"workers": 2}, {"cluster": cluster.scheduler_address}
        for example in ("walker", "gait"):
            for where in sites:
                run_seconds(example, 30, **where)  # Loads the compiled code.
            rounds = [[run_seconds(example, **where) for where in sites] for _ in range(REPEATS)]
            print(f"{example}: two threads over one: {spread(one / two for one, two, _ in rounds)}")
            print(f"{example}: Dask over threads, two each: {spread(t / d for _, t, d in rounds)}")


if __name__ == "__main__":
    main()
