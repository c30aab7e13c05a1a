import contextlib
import os
import random
import resource
import shutil
import signal
import sqlite3
import tempfile
import time
from pathlib import Path

import pytest

import evobot
from evobot import EvobotError, EvobotWarning
from evobot.runs.store import Store
from tests.commands import BRIEF, as_options, everything_in, evobot_process
from tests.commands import evobot as command

NOISE = {"world.sensor_noise": 0.05, "world.motor_noise": 0.05}
OFFLINE = BRIEF | NOISE | {"evolution.generations": 60}
LIFE = {"world.faults.0.time": 1.0, "evolution.recovery_steps": 1, "evolution.evaluation_steps": 2}
LEARNING = OFFLINE | {"evolution.learning.evaluations": 2}
KINDS = {
    "plus": ("walker", OFFLINE | {"evolution.brain.oscillator_share": 0.5}),
    "comma": ("walker", OFFLINE | {"evolution.replacement": "comma"}),
    "cma-es": ("gait", OFFLINE),
    "hyperneat": ("hyperneat", OFFLINE),
    "lamarckian": ("learning", LEARNING),
    "baldwinian": ("learning", LEARNING | {"evolution.learning.inheritance": "baldwinian"}),
    "map-elites": ("map-elites", OFFLINE),
    "a user's optimiser": ("optimiser", OFFLINE),
    "off-line in the arena": ("pretrain", {"evolution.mu": 4, "evolution.lambda": 4}),
    "encapsulated": ("group", {"evolution.early_stop_steps": 10}),
    "a life with a fault": ("damage", LIFE),
}
"""An example and its changes, for each off-line algorithm; test_online_runs.py has the schemes."""


def wait_for_commit(folder, process, beyond):
    """Read the live run until it has more evaluations than it had."""
    while process.poll() is None:
        with contextlib.suppress(EvobotError):
            if (evaluations := evobot.open_run(folder).evaluations) > beyond:
                return evaluations
        time.sleep(0.002)
    raise AssertionError(f"the run ended before it could be stopped: {process.communicate()}")


def endless(kind):
    example, changes = KINDS[kind]
    changes = {key: value for key, value in changes.items() if key != "evolution.generations"}
    return example, changes | {"evolution.evaluations": 10**8}


def assert_ends_as_one_left_alone(folder, kind):
    with Store(folder) as store:
        budget = {"evolution.evaluations": store.spent()["evaluations"] + 8}
    (example, changes), done = endless(kind), evobot.open_run(folder).evaluations
    alone = evobot.evolve(example, out=folder.parent / "alone", changes=changes | budget, workers=2)
    assert evobot.resume(folder, changes=budget, workers=1).evaluations > done
    assert everything_in(folder) == everything_in(alone.folder)


@pytest.mark.parametrize("kind", ["plus", "encapsulated"])
def test_a_run_killed_at_random_ends_as_one_left_alone(kind, tmp_path):
    (example, changes), folder = endless(kind), tmp_path / "killed"
    with evobot_process("evolve", example, "--out", folder, *as_options(changes)) as process:
        try:
            wait_for_commit(folder, process, 0)
            time.sleep(random.Random(kind).uniform(0, 0.05))
        finally:
            process.kill()
    assert_ends_as_one_left_alone(folder, kind)


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_stopped_and_resumed_ends_as_one_left_alone(kind, tmp_path):
    (example, changes), folder = endless(kind), tmp_path / "stopped"
    evobot.evolve(example, out=folder, changes=changes | {"evolution.evaluations": 11}, workers=1)
    assert_ends_as_one_left_alone(folder, kind)


def test_a_killed_study_ends_as_one_left_alone(tmp_path):
    changes, folder = (
        OFFLINE | {"evolution.generations": 3, "study.replicates": 5},
        tmp_path / "run",
    )
    with evobot_process(
        "evolve", "gait", "--out", folder, "--workers=1", *as_options(changes)
    ) as process:
        try:
            wait_for_commit(folder, process, 0)
        finally:
            process.kill()
    assert len(evobot.open_run(folder).table("runs")["seed"]) < 5
    alone = evobot.evolve("gait", out=tmp_path / "alone", changes=changes)
    assert everything_in(evobot.resume(folder).folder) == everything_in(alone.folder)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    changes = OFFLINE | {"evolution.generations": 3}
    return evobot.evolve("gait", out=tmp_path_factory.mktemp("run"), changes=changes).folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def test_an_extended_run_is_the_longer_run(folder, tmp_path):
    longer = evobot.evolve(
        "gait", out=tmp_path / "longer", changes=OFFLINE | {"evolution.generations": 7}
    )
    assert (
        command("resume", folder, "--set", "evolution.generations=7", "--json").json["evaluations"]
        == 40
    )
    assert everything_in(folder) == everything_in(longer.folder)
    assert "generations = 7" in (folder / "experiment.toml").read_text()
    assert evobot.resume(folder, changes={"evolution.evaluations": 50}).evaluations == 52


def test_resuming_a_finished_run_only_restores_its_files(folder, finished):
    (folder / "champion.json").unlink()
    evobot.resume(folder)
    assert everything_in(folder) == everything_in(finished)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("evolution.mu=9", "a run that has begun cannot change this"),
        ("seed=2", "a run that has begun cannot change this"),
        ("evolution.generations=2", "2 is below the 3"),
        ("study.replicates=2", "cannot become a study"),
    ],
)
def test_only_the_budget_can_change(folder, finished, change, message):
    outcome = command("resume", folder, "--set", change)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert everything_in(folder) == everything_in(finished)


def test_a_task_from_python_must_be_given_again(tmp_path):
    class Height(evobot.Task):
        def score(self, trial):
            return trial.path[:, 2].max()

    evobot.evolve("gait", out=tmp_path, changes=BRIEF | {"evolution.generations": 1}, task=Height)
    with pytest.raises(EvobotError, match="Height was given from Python"):
        evobot.resume(tmp_path)
    assert (
        evobot.resume(tmp_path, task=Height, changes={"evolution.generations": 2}).evaluations == 10
    )


def test_a_signal_stops_a_run_and_says_how_to_go_on(tmp_path):
    folder, changes = tmp_path / "my run", BRIEF | {"evolution.generations": 10**6}
    with evobot_process("evolve", "gait", "--out", folder, *as_options(changes)) as process:
        try:
            done = wait_for_commit(folder, process, 0)
            assert "another process is writing" in command("resume", folder).err
            assert (
                "another process is writing"
                in command("evolve", "gait", "--out", folder, "--overwrite").err
            )
            process.terminate()
            _, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 128 + signal.SIGTERM
    assert err.endswith(f"evobot resume '{folder}'\n")
    assert "Traceback" not in err
    assert evobot.open_run(folder).evaluations >= done


def test_a_full_disk_keeps_every_finished_generation(tmp_path):
    changes, folder = OFFLINE | {"evolution.generations": 20}, tmp_path / "full"
    alone = evobot.evolve("gait", out=tmp_path / "alone", changes=changes)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(progress):
        if progress.commits == 2:
            room = (folder / "run.sqlite").stat().st_size + 8192
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

    try:
        with pytest.raises(EvobotError, match="is full"):
            evobot.evolve("gait", out=folder, changes=changes, progress=fill_the_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert 0 < evobot.open_run(folder).evaluations < alone.evaluations
    assert everything_in(evobot.resume(folder).folder) == everything_in(alone.folder)


@contextlib.contextmanager
def read_only(folder):
    """Root may write anywhere, so it has to become somebody else for a while."""
    is_root = os.geteuid() == 0
    modes = {path: path.stat().st_mode for path in (folder.parent, folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(0o555 if path.is_relative_to(folder) else mode | 0o111)
    if is_root:
        os.seteuid(65534)
    try:
        yield
    finally:
        if is_root:
            os.seteuid(0)
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_read_only_run_can_be_read_but_not_resumed(finished, is_old):
    finished = Path(__file__).parent / "samples/format-1/map-elites" if is_old else finished
    expected = evobot.open_run(finished).table("individuals")
    resume = evobot.resume
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(finished, Path(scratch, "run"))
        with read_only(folder):
            assert evobot.open_run(folder).table("individuals") == expected
            with pytest.raises(EvobotError, match=r"cannot write in .*permission denied"):
                resume(folder)


def alter(folder, statement):
    with contextlib.closing(sqlite3.connect(folder / "run.sqlite")) as store, store:
        store.execute(statement)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda f: (f / "run.sqlite").write_bytes(b""), "damaged"),
        (lambda f: (f / "run.sqlite").write_bytes(b"not a database" * 99), "damaged"),
        (lambda f: os.truncate(f / "run.sqlite", 30_000), "damaged"),
        (lambda f: alter(f, "UPDATE genomes SET genome = x'00'"), "damaged"),
        (lambda f: alter(f, "DELETE FROM files"), "damaged"),
        (lambda f: alter(f, "DROP TABLE survivors"), "damaged"),
        (lambda f: alter(f, "PRAGMA user_version = 3"), "version 3.*upgrade evobot"),
    ],
)
def test_a_store_that_cannot_be_used_is_named_and_left_alone(folder, harm, message):
    harm(folder)
    before = (folder / "run.sqlite").read_bytes()
    with pytest.raises(EvobotError, match=message):
        evobot.resume(folder)
    assert (folder / "run.sqlite").read_bytes() == before


def test_resuming_under_other_versions_warns_and_is_recorded(folder):
    with Store(folder) as store:
        store.add_versions(store.versions() | {"numpy": "1.0"})
    with pytest.warns(EvobotWarning, match="numpy was 1.0 .* may differ"):
        evobot.resume(folder, changes={"evolution.generations": 4})
    events = evobot.open_run(folder).table("events")
    assert (events["kind"], events["evaluations"]) == (["versions changed"], [16])
