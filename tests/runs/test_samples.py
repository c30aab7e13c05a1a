"""Runs stored by earlier versions. These files are never changed or made again."""

import shutil
from pathlib import Path

import pytest

import evobot

SAMPLES = Path(__file__).parent / "samples"
ROWS = {
    "format-1/walker": {"individuals": 12, "trials": 24, "survivors": 12, "generations": 3},
    "format-1/gait": {"individuals": 12, "trials": 12, "survivors": 12, "generations": 3},
    "format-1/hyperneat": {"survivors": 12, "generations": 3},
    "format-1/island": {"evaluations": 40, "performance": 20},
    "format-1/learning": {"individuals": 16, "generations": 2},
    "format-1/map-elites": {"individuals": 12, "generations": 3},
    "format-1/optimiser": {"individuals": 12, "generations": 3},
    "format-1/swarm": {"evaluations": 40, "performance": 20},
    "format-1/damage": {"evaluations": 20, "performance": 20},
    "format-1/study": {"runs": 2},
}


@pytest.fixture(params=ROWS)
def sample(request, tmp_path):
    return shutil.copytree(SAMPLES / request.param, tmp_path / "run"), ROWS[request.param]


def test_it_opens_whole(sample):
    folder, rows = sample
    run = evobot.open_run(folder)
    for table, count in rows.items():
        assert {len(column) for column in run.table(table).values()} == {count}
    assert run.champion == evobot.load_robot(folder / "champion.json")
    assert run.experiment.seed == 1
    assert evobot.simulate(folder).fitness == pytest.approx(run.best_fitness, abs=0.05)


@pytest.mark.filterwarnings("ignore:.*may differ from that of an unbroken run")
def test_it_can_be_extended(sample):
    folder, rows = sample
    table = next(iter(rows))
    before = evobot.open_run(folder).table(table)
    after = evobot.resume(folder, changes={"evolution.evaluations": 30}).table(table)
    if table == "runs":
        assert after["evaluations"] == [30, 30]
    else:
        assert all(after[name][: len(old)] == old != after[name] for name, old in before.items())
