"""The contract of executors, and a real Dask cluster of processes on loopback."""

import contextlib
import json
import logging.handlers
import math
import socket
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobot
from evobot import EvobotError
from evobot.api.experiments import draft_of
from evobot.api.runs import executor_for
from evobot.executors.executor import LARGEST_SHARE, Executor, Workers
from evobot.experiment.evaluator import Evaluator
from tests.commands import BRIEF, everything_in
from tests.robots import random_robot
from tests.runs.test_studies import everything_in_study, write_study

distributed = pytest.importorskip("distributed")

NOISY = BRIEF | {"world.motor_noise": 0.05, "evolution.generations": 12}
FIVE_BODIES = [random_robot(number) for number in range(5)]


class Cluster:
    """Its workers run in a folder of their own, where none of the tests' files are."""

    def __init__(self, folder):
        self.folder, self.workers = folder, []
        card = folder / "scheduler.json"
        self.scheduler = self.start(
            "scheduler",
            "--port",
            "0",
            "--scheduler-file",
            card,
            "--dashboard-address",
            "127.0.0.1:0",
        )
        while not (card.exists() and card.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(card.read_text())["address"]

    def start(self, *arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        return subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)

    def add_worker(self):
        options = "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"
        self.workers.append(self.start("worker", self.address, *options))

    def wait_for_workers(self):
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(len(self.workers), timeout=120)

    def close(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def running_cluster(tmp_path_factory):
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        started.add_worker()
        started.add_worker()
        yield started


@pytest.fixture
def cluster(running_cluster):
    running_cluster.wait_for_workers()
    return running_cluster


@pytest.fixture(params=["serial", "threads", "cluster"])
def executor(request):
    if request.param == "serial":
        where = contextlib.nullcontext(Executor())
    elif request.param == "threads":
        where = executor_for(3)
    else:
        where = executor_for(None, request.getfixturevalue("cluster").address)
    with where as opened:
        yield opened


def test_scores_come_in_the_order_of_their_robots(executor):
    world = evobot.load_experiment({"world": {"duration": 0.4, "motor_noise": 0.1}})
    robots, seeds = [random_robot(number % 5) for number in range(11)], list(range(11))
    alone = [evobot.simulate(robots[seed], world, seed=seed) for seed in seeds]
    with executor.workers_for(Evaluator(world)) as workers:
        evaluate = workers.evaluate
        first, second = evaluate(robots, seeds), evaluate(robots[::-1], seeds[::-1])
        assert list(first) == list(second)[::-1] == alone
        assert list(evaluate([], [])) == []


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 4), max_size=600), st.integers(1, 5), st.booleans())
def test_a_batch_is_shared_out_in_as_few_packs_as_can_be(bodies, workers, splits_packs):
    task = Height if splits_packs else None
    experiment = draft_of({"world": {"variation": {"draws": 2}}}, task=task).check()
    robots, shares = [FIVE_BODIES[body] for body in bodies], []

    class Echo(Workers):
        count = workers

        def start(self, job, batches):
            shares.extend(seeds for _, seeds in batches)
            return (list(zip(*batch, strict=True)) for batch in batches)

    seeds = range(len(robots))
    outcomes = Echo(Evaluator(experiment, task)).evaluate(robots, seeds)
    assert list(outcomes) == list(zip(robots, seeds, strict=True))
    assert all(0 < len(share) <= LARGEST_SHARE for share in shares)
    if splits_packs:
        assert len(shares) >= min(workers, len(robots))
    else:  # Four robots' two trials fill the engine's eight lanes.
        assert sum(math.ceil(len(share) / 4) for share in shares) == math.ceil(len(robots) / 4)


def test_a_tasks_fault_reaches_the_caller_with_its_line(executor, tmp_path):
    (tmp_path / "t.py").write_text("import evobot\nclass T(evobot.Task):\n def score(s, t): 1 / 0")
    world = evobot.load_experiment({"task": tmp_path / "t.py", "world": {"duration": 0.1}})
    with executor.workers_for(Evaluator(world)) as workers:
        [score] = workers.evaluate([random_robot(0)], [0])
    assert score.failure == "ZeroDivisionError: division by zero"
    assert score.error.place.endswith("t.py, line 3")


class Height(evobot.Task):
    def score(self, trial):
        return float(trial.path[:, 2].mean())


def test_a_task_class_travels_to_workers_that_cannot_import_it(cluster, tmp_path):
    local = evobot.evolve("gait", out=tmp_path / "a", changes=NOISY, task=Height)
    evobot.evolve("gait", out=tmp_path / "b", changes=NOISY, task=Height, cluster=cluster.address)
    assert everything_in(tmp_path / "b") == everything_in(local.folder)


def test_a_study_is_the_same_on_a_cluster_in_many_legs(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("evobot.runs.loops.SECONDS_PER_LEG", 0.0)
    study, longer = write_study(tmp_path), {"evolution.generations": 4}
    local = evobot.evolve(study, out=tmp_path / "a", changes=longer)
    evobot.evolve(study, out=tmp_path / "b", changes=longer, cluster=cluster.address)
    assert everything_in_study(tmp_path / "b") == everything_in_study(local.folder)


def test_an_on_line_run_goes_whole_and_comes_home_the_same(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("evobot.runs.loops.SECONDS_PER_LEG", 0.0)
    changes, reports = {"evolution.evaluations": 250}, []
    local = evobot.evolve("island", out=tmp_path / "a", changes=changes)
    away = {"cluster": cluster.address, "progress": reports.append}
    evobot.evolve("island", out=tmp_path / "b", changes=changes, **away)
    assert [report.commits for report in reports] == [0, 1, 2, 3]
    assert everything_in(tmp_path / "b") == everything_in(local.folder)


def test_workers_may_die_and_join_in_mid_run(cluster, tmp_path):
    def turn_over(progress):
        if doomed and progress.evaluations >= 40 // len(doomed):
            cluster.workers.remove(worker := doomed.pop())
            worker.kill()
            worker.wait()
            cluster.add_worker()

    doomed = list(cluster.workers)
    local = evobot.evolve("walker", out=tmp_path / "a", changes=NOISY)
    evobot.evolve(
        "walker", out=tmp_path / "b", changes=NOISY, cluster=cluster.address, progress=turn_over
    )
    assert not doomed
    assert everything_in(tmp_path / "b") == everything_in(local.folder)


def test_an_unreachable_scheduler_is_an_error_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr("evobot.executors.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(EvobotError, match="no Dask scheduler answers"):
            evobot.evolve(
                "gait", out=tmp_path / "run", cluster=f"127.0.0.1:{silent.getsockname()[1]}"
            )
    assert not (tmp_path / "run").exists()


def test_a_cluster_cannot_reach_a_real_board(cluster, tmp_path):
    with pytest.raises(EvobotError, match="cannot reach the board"):
        evobot.evolve(
            "hybrid", out=tmp_path, changes={"board.port": "absent"}, cluster=cluster.address
        )


def test_a_lost_scheduler_leaves_a_run_that_resumes(cluster, tmp_path):
    """Last, because it ends the cluster."""

    def cut_off(progress):
        if progress.commits == 3 and cluster.scheduler.poll() is None:
            cluster.scheduler.kill()
            time.sleep(0.5)  # Once the client has noticed, its methods fail in other ways.

    logged = logging.handlers.BufferingHandler(1000)
    logging.getLogger("distributed.client").addHandler(logged)
    with pytest.raises(EvobotError, match="scheduler was lost"):
        evobot.evolve(
            "gait", out=tmp_path / "b", changes=NOISY, cluster=cluster.address, progress=cut_off
        )
    logging.getLogger("distributed.client").removeHandler(logged)
    assert not logged.buffer  # Dask would print each record, with its traceback.
    local = evobot.evolve("gait", out=tmp_path / "a", changes=NOISY)
    assert everything_in(evobot.resume(tmp_path / "b").folder) == everything_in(local.folder)
