"""Runs in store format 2, and a robot file of version 2. These are never changed or made again."""

import json
import shutil
import struct
import zlib

import numpy as np
import pytest

import evobot
from tests.runs.test_samples import SAMPLES, connect

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*may differ from that of an unbroken run", "ignore:the physics has changed"
)

FORMAT_2 = SAMPLES.with_name("format-2")
OFFLINE = ("individuals", "trials", "survivors", "generations")
ONLINE = ("evaluations", "champions", "births", "performance")
HISTORIES = {
    "cppn-archive": OFFLINE,
    "l-system": OFFLINE,
    "foraging": ONLINE,
    "damage": ONLINE,
    "study/runs/condition2-seed1": OFFLINE,
}


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(FORMAT_2, tmp_path / "samples")


def rows(folder, query):
    """Read without evobot, as docs/runs.md describes the format."""
    with connect(folder) as store:
        cursor = store.execute(query)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]


def assert_begins_with(run, name, written):
    table = run.table(name)
    assert written
    assert [{key: table[key][n] for key in row} for n, row in enumerate(written)] == written


@pytest.mark.parametrize("name", HISTORIES)
def test_it_opens_whole_and_is_not_changed(name, samples):
    folder = samples / name
    run = evobot.open_run(folder)
    latest = ("hall_of_fame", "validations") if HISTORIES[name] is ONLINE else ()
    for table in (*HISTORIES[name], *latest):
        assert_begins_with(run, table, rows(folder, f"SELECT * FROM {table}"))
    for row in rows(folder, "SELECT * FROM genomes"):
        stored = json.loads(zlib.decompress(row["genome"]))
        assert json.loads(run.robot(row["id"]).to_json()) == stored
    again = evobot.simulate(folder, trust=True)
    assert again.fitness == pytest.approx(run.best_fitness, abs=0.05)
    assert (folder / "run.sqlite").read_bytes() == (FORMAT_2 / name / "run.sqlite").read_bytes()


@pytest.mark.parametrize("name", HISTORIES)
def test_it_goes_on_from_where_it_stood(name, samples):
    folder, budget = samples / name, "generations" if HISTORIES[name] is OFFLINE else "evaluations"
    before = {table: rows(folder, f"SELECT * FROM {table}") for table in HISTORIES[name]}
    spent = evobot.open_run(folder).evaluations
    whole = samples / name.partition("/")[0]
    evobot.resume(whole, changes={f"evolution.{budget}": 9}, workers=1, trust=True)
    run = evobot.open_run(folder)
    assert run.evaluations > spent
    for table, written in before.items():
        assert_begins_with(run, table, written)


def test_its_measures_genotypes_and_archive_are_as_written(samples):
    folder = samples / "cppn-archive"
    run = evobot.open_run(folder)
    [fact] = rows(folder, "SELECT value FROM facts WHERE name = 'measures'")
    names, individuals = json.loads(fact["value"]), run.table("individuals")
    for row in rows(folder, "SELECT * FROM measures"):
        for place, value in struct.iter_unpack("<Id", row["measures"]):
            assert individuals[names[place]][row["individual"] - 1] == value
    genotypes = rows(folder, "SELECT genotype FROM genotypes ORDER BY id")
    written = [json.loads(zlib.decompress(row["genotype"])) for row in genotypes]
    assert list(map(run.genotype, individuals["id"])) == written
    archive = run.table("archive")
    cells = zip(archive["x"], archive["y"], archive["z"], archive["individual"], strict=True)
    elites = rows(folder, "SELECT * FROM archive")
    assert set(cells) == {(*json.loads(row["cell"]), row["individual"]) for row in elites}


def test_its_series_and_its_champions_genes_are_as_written(samples):
    folder = samples / "foraging"
    run = evobot.open_run(folder)
    assert sum(run.table("series")["items"]) == run.summary()["items"] == 10
    for row in rows(folder, "SELECT * FROM genes"):
        assert run.robot(row["id"]).genes.astype("<f4").tobytes() == row["genes"]


def test_its_study_has_its_names_and_can_gain_replicates(samples):
    study = evobot.open_run(samples / "study")
    assert study.table("runs")["label"] == ["slippery", "dry"]
    assert study.champion == evobot.load_robot(samples / "study/champion.json")
    runs = evobot.resume(study, changes={"study.replicates": 2}, workers=1).table("runs")
    assert (runs["world.friction"], runs["seed"]) == ([0.5, 0.5, 1.0, 1.0], [1, 2, 1, 2])


def test_a_robot_with_cpgs_and_added_senses_opens_whole_and_evolves(tmp_path):
    file = SAMPLES.with_name("robot-version-2.json")
    robot = evobot.load_robot(file)
    assert robot.sensors == ["Core-target-ahead", "Core-target-left", "Hip-0-angle", "Tail-0-angle"]
    weights = [[0.125, 2.75], [-2.125, 2.75], [-1.125, -0.5], [2, -0.5]]
    hip, tail = [1.25, -1, 0.75, 0.125, -0.375, 0.625], [0.75, -0.125, 0.125, -0.25, -0.625, -0.5]
    assert robot.genes.tolist() == [*np.ravel(weights), *hip, *tail]
    assert json.loads(robot.to_json()) == json.loads(file.read_bytes())
    changes = {"robot.file": file, "robot.senses": None, "world.duration": 0.4}
    run = evobot.evolve("target", changes=changes | {"evolution.generations": 1}, out=tmp_path)
    assert run.robot(1).sensors == robot.sensors
