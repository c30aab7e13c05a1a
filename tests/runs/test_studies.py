import shutil

import pandas as pd
import pytest

import evobot
from evobot import EvobotError
from tests.commands import everything_in
from tests.robots import CAR, WORM

STUDY = """\
seed = 5
[robot]
file = "worm.txt"
[world]
duration = 0.4
motor_noise = 0.05
[evolution]
mu = 4
lambda = 4
generations = 2
[study]
replicates = 2
[study.grid]
evolution.algorithm = ["es", "cma-es"]
"robot.file" = ["worm.txt", "bodies/car.txt"]
"""


def write_study(folder, old="\n", new="\n"):
    (folder / "bodies").mkdir(parents=True)
    (folder / "worm.txt").write_text(WORM)
    (folder / "bodies" / "car.txt").write_text(CAR)
    (folder / "study.toml").write_text(STUDY.replace(old, new))
    return folder / "study.toml"


def everything_in_study(folder):
    return {path.name: everything_in(path) for path in (folder / "runs").iterdir()} | everything_in(
        folder
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return evobot.evolve(write_study(folder / "lab"), out=folder / "out", workers=2)


def test_every_condition_is_run_for_every_replicate(study):
    runs = pd.DataFrame(study.table("runs"))
    assert list(zip(runs["evolution.algorithm"], runs["robot.file"], runs.seed, strict=True)) == [
        (algorithm, body, seed)
        for algorithm in ("es", "cma-es")
        for body in ("worm.txt", "car.txt")
        for seed in (5, 6)
    ]
    assert (study.evaluations, study.best_fitness) == (64, runs.best_fitness.max())
    assert study.champion == evobot.load_robot(
        study.folder / runs.folder[runs.best_fitness.idxmax()]
    )
    assert evobot.simulate(study.folder).fitness == study.best_fitness


def test_a_member_is_the_run_that_its_settings_give_alone(study, tmp_path):
    changes = {"study": None, "evolution.algorithm": "cma-es"}
    alone = evobot.evolve(write_study(tmp_path), out=tmp_path / "out", seed=6, changes=changes)
    member = evobot.open_run(study.folder / "runs" / "condition3-seed6")
    assert (member.table("individuals"), member.champion) == (
        alone.table("individuals"),
        alone.champion,
    )


def test_a_stopped_study_is_finished_by_resume_without_its_files(study, tmp_path):
    def stop_halfway(progress):
        if progress.fraction > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evobot.evolve(
            write_study(tmp_path / "lab"), out=tmp_path / "out", workers=1, progress=stop_halfway
        )
    shutil.rmtree(tmp_path / "lab")
    assert len(evobot.open_run(tmp_path / "out").table("runs")["seed"]) < 8
    assert everything_in_study(evobot.resume(tmp_path / "out").folder) == everything_in_study(
        study.folder
    )


def test_an_extended_study_is_the_larger_study(study, tmp_path):
    more = {"study.replicates": 3, "evolution.generations": 3}
    larger = evobot.evolve(study.folder / "experiment.toml", out=tmp_path / "larger", changes=more)
    extended = evobot.resume(shutil.copytree(study.folder, tmp_path / "copy"), changes=more)
    assert extended.evaluations == 12 * 12
    assert (extended.table("runs"), extended.champion) == (larger.table("runs"), larger.champion)


def test_overwriting_a_study_removes_its_runs(study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "copy")
    evobot.evolve(study.experiment, out=folder, overwrite=True, changes={"study": None})
    assert not (folder / "runs").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"cma-es"', '"cma"', "line 14: study.grid.evolution.algorithm: 'cma' is not valid"),
        ("evolution.algorithm", "evolution.algoritm", "line 14: .*did you mean 'algorithm'"),
        ('["es", "cma-es"]', '"es"', "line 14: .*list the values"),
        ('"cma-es"', '"es"', "line 14: .*listed twice"),
        ("evolution.algorithm", "seed", "line 14: .*cannot be on the grid"),
        ("bodies/car", "bodies/van", "cannot read .*van.txt"),
        ("bodies/car.txt", "study.toml", "study.toml, line 1"),
        ("replicates = 2", "replicates = 999999", "line 12: .*the limit is"),
    ],
)
def test_a_fault_in_any_condition_is_found_before_any_work(tmp_path, old, new, message):
    with pytest.raises(EvobotError, match=message):
        evobot.evolve(write_study(tmp_path, old, new), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
