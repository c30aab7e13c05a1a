"""A run keeps no code that was given from Python, and must still notice when that changes."""

import functools
import os
import subprocess
import sys
import types

import numpy as np
import pytest

import evobot
from evobot.fingerprint import fingerprint

OFFLINE = {"evolution.generations": 2, "world.duration": 0.4}
ONLINE = {"evolution.evaluations": 4}


class Offset(evobot.Task):
    def __init__(self, offset=0.0):
        self.offset = offset

    def score(self, trial):
        return self.offset + trial.path[-1, 0]


@pytest.fixture
def elsewhere():
    """A module of the user's, which no fingerprint looks into."""
    module = types.ModuleType("elsewhere")
    module.offset = 100
    return module


def test_a_task_that_is_mended_under_the_same_name_is_retested(tmp_path):
    run = evobot.evolve("gait", changes=OFFLINE, task=Offset(100), out=tmp_path, workers=1)
    evobot.resume(run, task=Offset(0), changes={"evolution.generations": 4}, workers=1)
    assert run.best_fitness == evobot.simulate(run, task=Offset(0)).fitness < 1
    assert run.table("events")["kind"] == ["task changed"]


@pytest.mark.parametrize(
    ("example", "changes"),
    [("gait", OFFLINE), ("maze", ONLINE), ("gait", OFFLINE | {"study.replicates": 2})],
    ids=["off-line", "on-line", "study"],
)
def test_a_change_that_only_the_scores_show_is_found(example, changes, elsewhere, tmp_path):
    def task(given):
        return elsewhere.offset + (given.translation if example == "maze" else given.path[-1, 0])

    run = evobot.evolve(example, changes=changes, task=task, out=tmp_path, workers=1)
    one = evobot.open_run(tmp_path / "runs/condition1-seed1") if run.experiment.study else run
    before = evobot.resume(run, task=task, workers=1).summary()
    assert before["best_fitness"] > 99
    assert one.table("events")["kind"] == []
    elsewhere.offset = 0
    evobot.resume(run, task=task, workers=1)
    assert run.best_fitness == evobot.simulate(run, task=task).fitness < 1
    assert one.table("events")["kind"] == ["task changed"]


def test_runs_have_one_task_only_if_its_code_and_values_are_the_same(tmp_path):
    tasks = Offset(1), Offset(1), Offset(2), lambda t: t.path[-1, 0], lambda t: t.path[-1, 2]
    first, *others = (
        evobot.evolve("gait", changes=OFFLINE, task=task, out=tmp_path / str(n)).experiment.task
        for n, task in enumerate(tasks)
    )
    assert first == others[0]
    assert len(set(others)) == 4


SOURCE = """
import functools
import numpy as np
import evobot
WEIGHTS, NAMES = np.ones(2), {"a", "b", "c"}
def helper(x, scale=2):
    return [scale * WEIGHTS[0] * x for _ in NAMES]
def closing(k):
    return lambda trial: k * helper(1)
class Base(evobot.Task):
    limit = 3
class Mine(Base):
    extra = staticmethod(functools.partial(closing(4), 5))
    def score(self, trial):
        return max(self.extra(), 6)
"""


def print_of(source):
    exec(source, space := {"__name__": "mine"})
    return fingerprint(space["Mine"])


@pytest.mark.parametrize(
    "edit", ["ones zeros", '"c" "d"', "=2 =1", "* +", "3 0", "(4) (0)", "5) 0)", "max min", "6 0"]
)
def test_a_fingerprint_follows_all_that_a_task_uses(edit):
    assert print_of(SOURCE.replace(*edit.split())) != print_of(SOURCE)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("argparse.Namespace(a=1)", "argparse.Namespace(a=2)"),
        ("[[1], [2, 3]]", "[[1, 2], [3]]"),
        ("functools.cache(lambda: 1)", "functools.cache(lambda: 2)"),
        ("Table(a=1)", "Table(a=2)"),
    ],
)
def test_a_fingerprint_looks_into_whatever_holds_a_setting(one, other):
    source = "import argparse, functools\nclass Table(dict): __getattr__ = dict.__getitem__\n"
    source += "held = {}\ndef Mine(trial): return held"
    assert print_of(source.format(one)) != print_of(source.format(other))


def test_a_fingerprint_ignores_a_global_that_is_only_named_like_an_attribute():
    source = "start = {}\ndef Mine(trial): return trial.start[0]"
    assert print_of(source.format(1)) == print_of(source.format(2))


def test_a_fingerprint_is_the_same_in_any_process_and_with_any_comments():
    program = f"from evobot.fingerprint import fingerprint\n{SOURCE}print(fingerprint(Mine))"
    command, env = [sys.executable, "-c", program], os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    assert printed.strip() == print_of(SOURCE.replace(":\n", ":  # Why.\n\n"))


def test_a_fingerprint_survives_cycles_and_great_size():
    loop = [np.zeros(3), list(range(10**6))]
    loop.append(loop)
    assert len(fingerprint(functools.partial(max, loop))) == 8
