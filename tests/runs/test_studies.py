import operator
import shutil

import pandas as pd
import polars as pl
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


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"cma-es"', '"cma"', "line 14: study.grid.evolution.algorithm: .* algorithm 'cma'"),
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


@pytest.mark.filterwarnings("ignore:this changes only one run")
def test_a_run_that_is_ahead_of_its_study_is_left_there(study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "copy")
    evobot.resume(folder / "runs" / "condition1-seed5", changes={"evolution.generations": 5})
    extended = evobot.resume(folder, changes={"evolution.generations": 3})
    assert extended.table("runs")["evaluations"] == [20] + [12] * 7


def test_an_extended_on_line_study_keeps_its_best_runs_champion(tmp_path):
    changes = {"evolution.evaluations": 150, "study.replicates": 2}
    evobot.evolve("group", out=tmp_path, seed=11, changes=changes, workers=1)
    extended = evobot.resume(tmp_path, changes={"evolution.evaluations": 200}, workers=1)
    assert evobot.simulate(extended).fitness == extended.best_fitness


def test_tables_on_the_grid_take_the_budget_and_then_the_keys_within_them(tmp_path):
    grid = {
        "evolution.mu": [2, 3],
        "evolution": [{"mu": 9, "lambda": 1}],
        "world.friction": [1, 0.5],
    }
    study = evobot.evolve(
        write_study(tmp_path), out=tmp_path / "out", changes={"study": {"grid": grid}}
    )
    runs = pl.DataFrame(evobot.resume(study, changes={"evolution.generations": 3}).table("runs"))
    assert runs["evaluations"].to_list() == [4, 4, 5, 5]
    assert runs["world.friction"].to_list() == [1, 0.5, 1, 0.5]


def test_files_of_one_name_are_told_apart(tmp_path):
    path = write_study(tmp_path)
    twin = (tmp_path / "bodies" / "car.txt").rename(tmp_path / "bodies" / "worm.txt")
    changes = {"study": {"grid": {"robot.file": [tmp_path / "worm.txt", twin]}}}
    study = evobot.evolve(path, out=tmp_path / "out", changes=changes)
    assert study.table("runs")["robot.file"] == ["worm.txt", "worm-2.txt"]


def test_a_change_that_the_grid_would_undo_is_refused(study, tmp_path):
    with pytest.raises(EvobotError, match="would undo this"):
        evobot.evolve(study, out=tmp_path, changes={"evolution.algorithm": "es"})


@pytest.mark.parametrize(
    ("evolution", "grid", "follower", "expected"),
    [
        (
            {"scheme": "master", "algorithm": "cma-es"},
            {"evolution.algorithm": ["cma-es", "mu-plus-one"]},
            "evolution.mu",
            [6, 1],
        ),
        (
            {"scheme": "distributed", "algorithm": "gene-transfer"},
            {"evolution.algorithm": ["gene-transfer", "medea"]},
            "evolution.sigma",
            [0.7, 0.3],
        ),
        (
            {"scheme": "master", "screening": {}},
            {"world.motor_noise": [0.0, 0.3]},
            "model.motor_noise",
            [0.0, 0.3],
        ),
    ],
)
def test_defaults_follow_the_grid_when_a_study_is_extended(
    evolution, grid, follower, expected, tmp_path
):
    tables = {
        "world": {"kind": "arena", "robots": 2, "motor_noise": 0.1},
        "evolution": evolution | {"evaluations": 1},
        "study": {"grid": grid},
    }
    evobot.evolve(tables | ({"model": {}} if "screening" in evolution else {}), out=tmp_path)
    study = evobot.resume(tmp_path, changes={"study.replicates": 2})
    runs = [evobot.open_run(tmp_path / folder) for folder in study.table("runs")["folder"]]
    found = [operator.attrgetter(follower)(run.experiment) for run in runs]
    assert found[::2] == found[1::2] == expected


def test_a_study_cannot_lose_an_empty_table_when_it_is_resumed(tmp_path):
    study = write_study(tmp_path, "[evolution]", "[world.variation]\n[evolution]")
    with pytest.raises(ZeroDivisionError):
        evobot.evolve(study, out=tmp_path / "out", workers=1, progress=lambda _: 1 / 0)
    with pytest.raises(
        EvobotError, match=r"world\.variation.*: a run that has begun cannot change"
    ):
        evobot.resume(tmp_path / "out", changes={"world.variation": None})


@pytest.mark.parametrize(
    ("study", "labels"),
    [
        ({}, ["All runs"]),
        (
            {"grid": {"evolution.mu": [2, 3], "world.friction": [0.5]}},
            ["evolution.mu = 2", "evolution.mu = 3"],
        ),
        (
            {
                "grid": {
                    "evolution": [
                        {"lambda": 2, "mu": 2},
                        {"lambda": 2, "mu": 3, "brain": {"mutation_rate": 1}},
                    ]
                }
            },
            ["mu = 2", "mu = 3, brain.mutation_rate = 1"],
        ),
        (
            {
                "grid": {"world.friction": [1, 0.1], "robot.file": ["worm.txt", "bodies/car.txt"]},
                "names": {"world.friction": ["Dry", "Ice"]},
            },
            [
                f"{ground}, robot.file = {body}.txt"
                for ground in ("Dry", "Ice")
                for body in ("worm", "car")
            ],
        ),
    ],
)
def test_a_condition_is_labelled_by_what_sets_it_apart(study, labels, tmp_path, monkeypatch):
    monkeypatch.chdir(write_study(tmp_path).parent)
    run = evobot.evolve("study.toml", changes={"study": study, "evolution.generations": 1})
    assert run.table("runs")["label"] == labels
    assert f"<td>{labels[-1]}</td><td>1</td>" in run._repr_html_()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ('evolution.algorithm = ["ES"]', "line 17: .*one name for each"),
        ('evolution.algorithms = ["a", "b"]', "line 17: .*did you mean 'evolution.algorithm'"),
    ],
)
def test_names_must_match_the_grid(names, message, tmp_path):
    path = write_study(tmp_path, 'car.txt"]\n', f'car.txt"]\n[study.names]\n{names}\n')
    with pytest.raises(EvobotError, match=message):
        evobot.load_experiment(path)


def test_a_run_whose_robots_all_failed_is_never_the_best(tmp_path):
    class Costly(evobot.Task):
        def score(self, trial):
            return -20000

    grid = {"world.limits.spin_change": [1e-9, 1e9]}
    changes = {"study": {"grid": grid}, "evolution.generations": 1}
    study = evobot.evolve(write_study(tmp_path), out=tmp_path / "out", changes=changes, task=Costly)
    assert (study.table("runs")["best_fitness"], study.best_fitness) == ([None, -20000], -20000)
    assert study.champion == evobot.load_robot(study.folder / "runs/condition2-seed5")
    assert study.summary()["failures"] == {"acceleration": 4}


def test_a_loaded_study_keeps_the_classes_on_its_grid(tmp_path):
    class Still(evobot.Optimiser):
        def ask(self, count):
            return [self.low]

        def tell(self, genes, fitness):
            pass

    changes = {"study": {"grid": {"evolution.algorithm": ["es", Still]}}}
    loaded = evobot.load_experiment(write_study(tmp_path), changes)
    study = evobot.evolve(loaded, out=tmp_path / "out", workers=1)
    assert study.table("runs")["evaluations"] == [8, 5]


@pytest.mark.filterwarnings("ignore:this changes only one run")
def test_a_run_that_was_extended_alone_and_stopped_stays_unfinished(tmp_path):
    def stop(progress):
        if progress.commits > 4:
            raise KeyboardInterrupt

    brief = {"evolution.generations": 2, "evolution.mu": 4, "world.duration": 0.2}
    study = evobot.evolve("gait", out=tmp_path, changes=brief | {"study.replicates": 1})
    [member] = (tmp_path / name for name in study.table("runs")["folder"])
    with pytest.raises(KeyboardInterrupt):
        evobot.resume(member, changes={"evolution.generations": 9}, progress=stop)
    evobot.resume(study)
    assert "unfinished" in evobot.report(member, out=tmp_path / "page")[0].read_text("utf-8")
