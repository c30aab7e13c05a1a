"""Runs stored by earlier versions. These files are never changed or made again."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
import tomli_w

import evobot
from evobot.experiment.evaluator import Evaluator
from evobot.runs.online_loop import driver_of
from tests.commands import everything_in

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*may differ from that of an unbroken run", "ignore:the physics has changed"
)

SAMPLES = Path(__file__).parent / "samples" / "format-1"
OLD_MEDEA = SAMPLES.with_name("medea-format-1")
INTERNAL = {"facts", "files", "genomes", "genes", "states"}
RESULTS = {"archive", "hall_of_fame", "validations", "runs"}
"""These hold only the latest scores, which a new physics replaces."""


@pytest.fixture(params=sorted(path.name for path in SAMPLES.iterdir()))
def folder(request, tmp_path):
    return shutil.copytree(SAMPLES / request.param, tmp_path / "run")


def connect(folder):
    return contextlib.closing(sqlite3.connect(folder / "run.sqlite"))


def as_written(folder):
    """Each table of the history, read without evobot."""
    tables = {}
    with connect(folder) as store:
        for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            if name not in INTERNAL:
                rows = store.execute(f"SELECT * FROM {name}")
                columns = [column[0] for column in rows.description]
                tables[name] = dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))
    return tables


def assert_has(run, tables):
    for name, columns in tables.items():
        assert {column: run.table(name)[column] for column in columns} == columns


def test_it_opens_whole_and_is_not_changed(folder):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    run = evobot.open_run(folder)
    assert_has(run, as_written(folder))
    assert run.champion == evobot.load_robot(folder / "champion.json")
    assert (run.experiment.seed, run.table("events")["kind"]) == (1, [])
    assert evobot.simulate(folder).fitness == pytest.approx(run.best_fitness, abs=0.05)
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_it_is_migrated_whole_and_can_be_extended(folder):
    tables = as_written(folder)
    run = evobot.resume(folder, workers=1, trust=True)
    for name, columns in tables.items():
        if run.experiment.world.kind == "arena" or name not in RESULTS:
            assert all(run.table(name)[key][: len(old)] == old for key, old in columns.items())
    with connect(folder) as store:
        assert store.execute("PRAGMA user_version").fetchone() == (2,)
    name = next(iter(tables))
    after = evobot.resume(folder, changes={"evolution.evaluations": 60}, trust=True).table(name)
    if name == "runs":
        assert min(after["evaluations"]) >= 60
    else:
        assert all(after[key][: len(old)] == old != after[key] for key, old in tables[name].items())
    assert not list(folder.rglob("*.edit*"))


def test_failures_get_their_reasons_from_the_trials(tmp_path):
    folder = shutil.copytree(SAMPLES / "walker", tmp_path / "run")
    with connect(folder) as store, store:
        store.execute("UPDATE individuals SET fitness = -10000 WHERE id = 2")
        store.execute("UPDATE trials SET ended = 'collision' WHERE individual = 2 AND trial = 1")
    for opening in (evobot.open_run, evobot.resume):
        run = opening(folder)
        assert run.table("individuals")["failure"][:3] == [None, "collision", None]
        assert run.summary()["failures"] == {"collision": 1}


def test_a_migration_that_fails_changes_nothing(tmp_path):
    folder = shutil.copytree(SAMPLES / "map-elites", tmp_path / "run")
    with connect(folder) as store, store:
        store.execute("CREATE TABLE new_runs (obstacle)")
    before = everything_in(folder)
    with pytest.raises(evobot.EvobotError, match="new_runs"):
        evobot.resume(folder)
    assert everything_in(folder) == before


def test_an_old_study_keeps_its_defaults_in_the_runs_that_it_gains(tmp_path):
    folder = shutil.copytree(SAMPLES / "study", tmp_path / "run")
    evobot.resume(folder, changes={"study.replicates": 3}, workers=1)
    old, new = (evobot.open_run(folder / f"runs/condition1-seed{n}").experiment for n in (1, 3))
    assert (new.world, new.robot.keep_brain) == (old.world, False)
    assert (new.world.on_overlap, new.world.overlap_test) == ("remove", "bounding-boxes")


@pytest.mark.parametrize(
    ("sample", "old"),
    [
        (SAMPLES / "walker", {"on_overlap": "remove", "overlap_test": "bounding-boxes"}),
        (OLD_MEDEA, {"contact": "stick", "shadows": False}),
    ],
    ids=["3-D", "arena"],
)
def test_the_experiment_file_of_an_old_run_means_what_it_meant(sample, old, tmp_path):
    folder = shutil.copytree(sample, tmp_path / "run")
    with connect(folder) as store:
        [(settings,)] = store.execute("SELECT value FROM facts WHERE name = 'experiment'")
        files = dict(store.execute("SELECT name, content FROM files"))
    (folder / "inputs").mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (folder / "experiment.toml").write_text(tomli_w.dumps(json.loads(settings)))
    from_file = evobot.load_experiment(folder / "experiment.toml")
    assert {name: getattr(from_file.world, name) for name in old} == old
    assert from_file == evobot.open_run(folder).experiment


@pytest.mark.parametrize("sample", [SAMPLES / "island", OLD_MEDEA], ids=lambda path: path.name)
def test_a_life_in_the_arena_is_lived_again_as_it_was_and_goes_on_so(sample, tmp_path):
    """Robots stuck to walls then, and mEDEA drew among messages."""
    run = evobot.open_run(shutil.copytree(sample, tmp_path / "run"))
    stored = run.table("evaluations")["score"]
    evobot.resume(run, changes={"evolution.evaluations": 30})
    with driver_of(Evaluator(evobot.open_run(run).experiment)) as driver:
        scores = driver.advance().evaluations["score"].tolist()
    assert scores[: len(stored)] == stored
    assert scores == run.table("evaluations")["score"]
