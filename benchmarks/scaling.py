"""Whole runs of `walker` and `gait`: two threads against one, and Dask against threads."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import distributed

import evobot
from benchmarks._measuring import seconds, spread
from evobot.examples import examples

EVALUATIONS = 300
REPEATS = 3


def run_seconds(example, evaluations=EVALUATIONS, **where):
    with tempfile.TemporaryDirectory() as folder:
        changes = {"evolution.evaluations": evaluations}
        return seconds(lambda: evobot.evolve(example, out=folder, changes=changes, **where))


def machines_own_gain():
    """Two long trials at once against one after the other: no Python, and no waiting."""
    robot = evobot.load_robot(examples()["gait"] / "crawler.txt")

    def both(threads):
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(evobot.simulate, [robot] * 2, [{"world": {"duration": 200}}] * 2))

    both(2)
    return [seconds(lambda: both(1)) / seconds(lambda: both(2)) for _ in range(REPEATS)]


def main():
    print(f"this machine's two cores over one, in MuJoCo alone: {spread(machines_own_gain())}")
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
