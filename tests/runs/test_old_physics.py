"""Runs that another physics scored say so, and their scores never compete with today's."""

import contextlib
import shutil
import sqlite3

import numpy as np
import pytest

import evobot
from evobot import EvobotWarning
from evobot.experiment.evaluator import Evaluator
from evobot.runs.offline_history import OfflineHistory
from evobot.runs.online_history import OnlineHistory
from evobot.runs.replay import rewound
from evobot.runs.store import Store
from tests.commands import BRIEF, everything_in
from tests.drawing.watched import replay_of
from tests.runs.test_samples import SAMPLES

pytestmark = pytest.mark.filterwarnings("ignore:.*may differ from that of an unbroken run")

CHANGED = "the physics has changed.* from the first release's model in MuJoCo .* to evobot's engine"
FLATTERY = 1000


def sample(name, tmp_path):
    return shutil.copytree(SAMPLES / name, tmp_path / name)


def flatter(folder):
    """Make the old scores so high that any which still counted would win."""
    with contextlib.closing(sqlite3.connect(folder / "run.sqlite")) as store, store:
        store.execute(f"UPDATE individuals SET fitness = fitness + {FLATTERY}")


def resumed(folder, changes=None):
    with pytest.warns(EvobotWarning, match=f"{CHANGED}.* scored afresh"):
        return evobot.resume(folder, changes=changes, workers=1, trust=True)


def physics_events(run):
    return run.table("events")["kind"].count("physics changed")


@pytest.mark.parametrize("name", ["walker", "damage", "study"])
def test_simulating_watching_and_reporting_say_so(name, tmp_path):
    folder = sample(name, tmp_path)
    with pytest.warns(EvobotWarning, match=CHANGED):
        evobot.simulate(folder)
    with pytest.warns(EvobotWarning, match=CHANGED):
        replay = replay_of(folder, number=1)
    assert "The physics has changed" in " ".join(replay.caption)
    if name == "damage":
        evobot.report(folder, out=tmp_path / "report")
        [page] = (tmp_path / "report").glob("*.html")
        assert "The physics has changed" in page.read_text("utf-8")


def test_the_arena_has_not_changed(tmp_path):
    folder = sample("island", tmp_path)
    evobot.simulate(folder)
    assert not physics_events(evobot.resume(folder))


@pytest.mark.parametrize("name", ["walker", "gait", "hyperneat", "learning", "map-elites"])
def test_survivors_are_scored_afresh_and_only_once(name, tmp_path):
    flatter(folder := sample(name, tmp_path))
    old = evobot.open_run(folder).evaluations
    run = resumed(folder)
    assert run.best_fitness == evobot.simulate(folder).fitness < FLATTERY
    for extra in (20, 40):
        run = evobot.resume(folder, changes={"evolution.evaluations": old + extra})
    with Store(folder) as store:
        history = OfflineHistory(store)
        survivors = history.survivors(history.standing().generation)
        records = [species["record"] for species in history.checkpoint().get("species", ())]
        elites = history.elites()
    robots, seeds = [one.robot for one in survivors], [one.seed for one in survivors]
    today = Evaluator(run.experiment)(robots, seeds)
    assert [one.score.fitness for one in survivors] == [score.fitness for score in today]
    assert all(record <= run.best_fitness for record in records)
    assert {elite.individual for elite in elites} in (set(), {one.id for one in survivors})
    assert physics_events(run) == 1


@pytest.mark.parametrize("name", ["hyperneat", "map-elites", "optimiser", "damage"])
def test_stopping_after_the_new_scores_changes_nothing(name, tmp_path):
    budget = {"evolution.evaluations": 40}
    whole = resumed(sample(name, tmp_path / "whole"), budget)
    cut = evobot.resume(resumed(sample(name, tmp_path / "cut")), changes=budget, trust=True)
    table = "evaluations" if name == "damage" else "individuals"
    assert cut.table(table) == whole.table(table)
    assert cut.champion == whole.champion


def test_a_study_scores_all_its_runs_afresh(tmp_path):
    folder = sample("study", tmp_path)
    members = sorted((folder / "runs").iterdir())
    for member in members:
        flatter(member)
    study = resumed(folder)
    assert study.table("runs")["best_fitness"] == [evobot.simulate(m).fitness for m in members]
    assert study.best_fitness == evobot.simulate(folder).fitness
    assert physics_events(study) == 1


def test_a_life_goes_on_from_its_own_time_with_new_scores_and_can_be_replayed(tmp_path):
    folder = sample("damage", tmp_path)
    run = resumed(folder)
    hall = run.table("hall_of_fame")
    assert hall["stored_fitness"] == pytest.approx(hall["validated_fitness"])
    with Store(folder) as store:
        state = OnlineHistory(store).state()
    members, step = state["driver.scheme.members"], int(state["driver.scheme.step"])
    assert members["fitness"][0, 0] in np.float32(hall["validated_fitness"])
    run = evobot.resume(folder, changes={"evolution.evaluations": 30})
    evaluator, last = Evaluator(run.experiment), run.experiment.evolution.steps
    with Store(folder) as store, rewound(evaluator, store, step) as driver:
        assert driver.simulation.steps == step
        scores = driver.advance(last - step).evaluations["score"]
    assert run.table("evaluations")["score"][-len(scores) :] == scores.tolist()


def test_a_later_engine_is_noticed_too(tmp_path):
    run = evobot.evolve("gait", out=tmp_path, changes=BRIEF | {"evolution.generations": 2})
    before = everything_in(tmp_path)
    assert everything_in(evobot.resume(run).folder) == before
    with Store(tmp_path) as store:
        store.add_versions(store.versions() | {"physics": "evobot's engine 0"})
    with pytest.warns(EvobotWarning, match="from evobot's engine 0 to"):
        assert physics_events(evobot.resume(run)) == 1
