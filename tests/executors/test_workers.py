"""This machine's workers, which move into processes. Here they do so after their first job."""

import os
import signal
import subprocess
import sys
import time
import warnings

import psutil
import pytest

import evobot
from evobot import EvobotError, EvobotWarning
from evobot.executors import worker
from tests.commands import BRIEF, everything_in
from tests.runs.test_studies import everything_in_study

PATIENCE = 120

WHERE = """\
import evobot
os = __import__("os")  # A plain import would keep this file on threads.

class Where(evobot.Task):
    def score(self, trial):
        if os.getpid() != {caller}:
            {elsewhere}
        return os.getpid()
"""


@pytest.fixture(autouse=True)
def _eager_workers(monkeypatch):
    worker.IDLE.close()
    monkeypatch.setattr(worker, "SECONDS_AS_A_THREAD", 1e-6)
    yield
    worker.IDLE.close()


def processes(parent=None):
    children = psutil.Process(parent).children()
    living = (one for one in children if one.status() != psutil.STATUS_ZOMBIE)
    return [one for one in living if "executors.process" in one.cmdline()[-1]]


def seconds_worked():
    return sum(sum(one.cpu_times()[:2]) for one in processes())


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_for_processes(_=None):
    """Until all that have been started are waiting for a job."""

    def are_still():
        before = seconds_worked()
        time.sleep(0.2)
        is_asleep = all(one.status() == psutil.STATUS_SLEEPING for one in processes())
        return is_asleep and seconds_worked() == before

    wait_until(are_still)


def after_first_generation(act):
    pending = [act]
    return lambda now: now.commits >= 1 and pending and pending.pop()()


def run_with(tmp_path, elsewhere="pass"):
    """A run whose every fitness is the id of the process that gave it."""
    (tmp_path / "where.py").write_text(WHERE.format(caller=os.getpid(), elsewhere=elsewhere))
    changes = BRIEF | {"task": tmp_path / "where.py", "evolution.generations": 4}
    progress = after_first_generation(wait_for_processes)
    run = evobot.evolve("gait", out=tmp_path / "run", changes=changes, workers=2, progress=progress)
    return run.table("individuals")["fitness"]


def test_work_moves_into_processes_whose_words_come_out_here(tmp_path, capsys):
    words = 'print("out"); evobot.errors.warn("mind")'
    with pytest.warns(EvobotWarning, match="mind"):
        places = run_with(tmp_path, words)
    assert places[0] == os.getpid() != places[-1]
    assert set(capsys.readouterr().out.split()) == {"out"}


def test_a_warning_that_is_an_error_here_is_one_there(tmp_path):
    warnings.simplefilter("ignore", EvobotWarning)  # The audit fails too.
    warnings.simplefilter("error", RuntimeWarning)
    assert run_with(tmp_path, "trial.start / 0")[-1] == -10000


@pytest.mark.parametrize("line", ["import logging", "from json import dumps", "open", "global x"])
def test_a_file_that_may_depend_on_this_process_stays_in_it(tmp_path, line):
    assert run_with(tmp_path, line) == [os.getpid()] * 22
    assert not processes()


def test_the_job_of_a_process_that_dies_is_done_here(tmp_path):
    mark = tmp_path / "died"
    places = run_with(tmp_path, f"os.makedirs({str(mark)!r}, exist_ok=True); os._exit(9)")
    assert mark.exists()
    assert places == [os.getpid()] * 22


def test_a_task_from_python_stays_in_this_process():
    robots, world = ["snake"] * 20, {"world": {"duration": 0.1}}
    for _ in range(2):
        scores = evobot.evaluate(robots, world, task=lambda _: os.getpid(), workers=2)
    assert set(scores.fitness) == {os.getpid()}
    assert not processes()


def test_no_process_starts_where_memory_is_short(tmp_path, monkeypatch):
    short = psutil.virtual_memory()._replace(available=10**9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: short)
    assert run_with(tmp_path) == [os.getpid()] * 22


def test_processes_give_the_same_bytes_and_are_kept_for_the_next_call(tmp_path, monkeypatch):
    offline = BRIEF | {"evolution.lambda": 30, "evolution.generations": 3}
    online = {"evolution.evaluations": 250, "study.replicates": 3}
    evobot.evaluate(["snake"] * 20, workers=2)
    wait_for_processes()
    kept, worked = processes(), seconds_worked()
    monkeypatch.chdir(tmp_path)
    for example, changes, contents in (
        ("walker", offline, everything_in),
        ("cppn", offline | {"study.replicates": 3}, everything_in_study),
        ("island", online, everything_in_study),
    ):
        one, two = (
            evobot.evolve(example, out=f"{example}{n}", changes=changes, workers=n) for n in (1, 2)
        )
        assert contents(two.folder) == contents(one.folder)
        assert worked < (worked := seconds_worked())
    assert set(kept) <= set(processes())


def test_a_studys_runs_move_in_mid_life_and_end_the_same(tmp_path):
    changes = {"evolution.evaluations": 450, "study.replicates": 2}
    alone = evobot.evolve("group", out=tmp_path / "a", changes=changes, workers=1)
    (tmp_path / "slow.py").write_text(
        "os, time = map(__import__, ['os', 'time'])\n"
        "from evobot.tasks.fast_forward import FastForward\n"
        "class Slow(FastForward):\n"
        "    def per_step(self, readings):\n"
        f"        os.makedirs({str(tmp_path)!r} + f'/{{os.getpid()}}.pid', exist_ok=True)\n"
        f"        time.sleep(0.05 * (os.getpid() == {os.getpid()}))\n"
        "        return super().per_step(readings)\n"
    )
    changes["task"] = tmp_path / "slow.py"
    moved = evobot.evolve("group", out=tmp_path / "b", changes=changes, workers=2)
    assert len(list(tmp_path.glob("*.pid"))) == 3
    for name in alone.table("runs")["folder"]:
        ours, theirs = (everything_in(study.folder / name) for study in (alone, moved))
        for table in ours.keys() - {"facts", "files"}:
            assert ours[table] == theirs[table]


def test_a_fault_in_a_process_is_told_by_its_line(tmp_path):
    (tmp_path / "late.py").write_text(
        "import evobot\n"
        "class Late(evobot.Encoding):\n"
        "    def random(self, rng): return 0\n"
        "    def develop(self, age): return evobot.load_robot('snake')\n"
        "    def mutate(self, age, rng): return age + 1 if age < 2 else 1 / 0\n"
    )
    evolution = {"mode": "full", "encoding": tmp_path / "late.py", "generations": 9}
    experiment = {"world": {"duration": 0.1}, "evolution": evolution | {"mu": 1, "lambda": 30}}
    progress = after_first_generation(wait_for_processes)
    with pytest.raises(EvobotError, match=r"late\.py, line 5: ZeroDivisionError"):
        evobot.evolve(experiment, out=tmp_path / "run", workers=2, progress=progress)
    assert evobot.open_run(tmp_path / "run").evaluations == 61
    assert not processes()


def test_a_study_that_was_stopped_in_a_slow_batch_can_be_resumed_at_once(tmp_path):
    delays = [3.5]

    def slow(trial):
        time.sleep(delays.pop() if delays else 0)
        return 1.0

    def stop_in_the_delay(_):
        if not delays:
            raise InterruptedError

    changes = BRIEF | {"study.replicates": 2, "evolution.generations": 1}
    with pytest.raises(InterruptedError):
        evobot.evolve("gait", out=tmp_path, changes=changes, task=slow, progress=stop_in_the_delay)
    assert evobot.resume(tmp_path, task=slow).evaluations == 8


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize("ending", [signal.SIGINT, 9])
def test_no_process_outlives_a_study_that_is_stopped(tmp_path, ending):
    options = "--set", "study.replicates=2", "--set", "evolution.evaluations=1000000"
    command = "evolve", "group", "--workers", "2", "--out", tmp_path, *options
    with subprocess.Popen([sys.executable, "-m", "evobot", *command]) as caller:
        try:
            wait_until(lambda: len(processes(caller.pid)) == 2)
            children = processes(caller.pid)
            wait_until(lambda: all("run.sqlite" in str(one.open_files()) for one in children))
        finally:
            caller.send_signal(ending)
    wait_until(lambda: all(map(has_ended, children)))
    with pytest.raises(InterruptedError):
        evobot.resume(tmp_path, progress=stop_once_going)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def stop_once_going(now):
    if now.evaluations:
        raise InterruptedError
