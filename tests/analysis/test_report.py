"""Reports, read back from their pages and CSV files."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evobot import Task, __version__, evolve, export, open_run, report
from evobot.analysis import style
from evobot.runs.offline_history import Elite
from evobot.runs.online_history import OnlineHistory
from evobot.runs.store import Store
from tests.analysis.reports import Report
from tests.commands import BRIEF, evobot
from tests.robots import CAR, WORM, robot
from tests.runs.stores import failed, finished, made_up_run

AWKWARD = "=<b>$x^$&"


def table(folder, name):
    return pd.DataFrame(open_run(folder).table(name))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    grid = {"replicates": 4, "grid": {"evolution.mu": [1, 3]}}
    changes = {"evolution.evaluations": 25, "world.robots": 2, "study": grid}
    return evolve("group", out=tmp_path_factory.mktemp("study"), changes=changes, workers=1).folder


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old").mkdir()
    Path("old/BestAvgStd.txt").write_text("1 1 -4999.5 5000.5\n2 2 1.5 0.5\n")
    return Path("old")


def test_an_offline_report_is_self_contained_and_agrees_with_the_run(tmp_path):
    changes = BRIEF | {"evolution.generations": 4, "evolution.learning.evaluations": 1}
    run, out = evolve("learning", out=tmp_path / "run", changes=changes), tmp_path / "out"
    result = evobot("report", run.folder, "--out", out, "--json").json
    assert sorted(result["files"]) == sorted(map(str, out.glob("[!.]*")))
    page = Path(result["page"]).read_text()
    links = [link for link in re.findall(r'(?:src|href)="(.*?)"', page) if link[:5] != "data:"]
    assert sorted(links) == sorted(Path(file).name for file in result["files"][1:])
    assert {"ancestry.pdf", "body.png", "body-size.csv", "diversity.csv"} < set(links)

    rows = table(run, "individuals").set_index("id")
    rows["fitness"] = rows.fitness.where(rows.failure.isna())
    survivors = table(run, "survivors").join(rows.fitness, on="individual")
    fitness = pd.read_csv(out / "fitness.csv")
    assert np.allclose(fitness.best_so_far, table(run, "generations").champion_fitness)
    assert np.allclose(fitness.survivors_median, survivors.groupby("generation").fitness.median())

    born = rows[rows.operators != "learn"].copy()
    lessons = rows[rows.operators == "learn"].groupby("parent").fitness.max()
    born["learned"] = np.fmax(born.fitness, lessons.reindex(born.index))
    medians = born.groupby("generation")[["fitness", "learned"]].median()
    assert np.allclose(
        pd.read_csv(out / "learning.csv")[["at_birth_median", "learned_median"]], medians
    )
    line = pd.read_csv(out / "ancestry.csv")
    assert np.allclose(line.fitness, born.learned[line.id])
    assert (line.generation[0], line.fitness.iloc[-1]) == (1, pytest.approx(run.best_fitness))


def test_failures_are_counted_by_reason_and_stay_out_of_everything_else(tmp_path):
    first = [failed("collision"), failed("collision")]
    second = [finished(-30000, grip=1), failed("unstable"), finished(-20000, grip=3)]
    found = Report(made_up_run(tmp_path / "run", [first, second]), out=tmp_path / "out")
    assert found["failures"].to_numpy().tolist() == [["collision", 2, 40], ["unstable", 1, 20]]
    np.testing.assert_allclose(
        found["fitness"][["best_so_far", "survivors_median", "newborn_failed_share"]],
        [[np.nan, np.nan, 1], [-20000, -25000, 1 / 3]],
    )
    assert found.figures["fitness"].axes[0].get_ylim()[1] < -19000
    assert found["measures"].iloc[-1].tolist() == ["grip", 2, 3, 1.5, 2, 2.5]


def test_a_run_in_which_all_failed_ranks_last(tmp_path):
    runs = [
        made_up_run(tmp_path / str(seed), [[score]], changes={"seed": seed})
        for seed, score in enumerate([failed("overlap"), finished(-20000)])
    ]
    found = Report(*runs, out=tmp_path / "both")
    assert f"The best of them: {runs[1].folder}" in found.page
    assert found["runs"]["failed: overlap"].tolist() == [1, 0]
    assert "10,000" not in found.page + Report(runs[0], out=tmp_path / "alone").page


def test_the_gallery_puts_each_body_between_the_marks_of_its_descriptors(tmp_path):
    places = {1: (0.15, 1), 2: (0.35, 2), 3: (0.25, 3)}
    elites = [
        Elite((int(length * 10), limbs), number, number, {"length": length, "limbs": limbs})
        for number, (length, limbs) in places.items()
    ]
    changes = {"evolution.archive": {"descriptors": ["length", "limbs"], "cell_size": [0.1, 1.0]}}
    scores = [finished(1), finished(2), failed("overlap")]
    run = made_up_run(tmp_path / "run", [scores], "map-elites", changes, elites)
    found = Report(run, out=tmp_path / "out")
    assert found["archive"].to_dict("list") == run.table("archive")
    axes = found.figures["archive"].axes[0]
    lengths = [float(label.get_text()) for label in axes.get_xticklabels()]
    limbs = [int(label.get_text()) for label in axes.get_yticklabels()]
    for number, image in zip((1, 2), axes.images, strict=True):
        column, _, row, _ = map(int, image.get_extent())
        assert lengths[column] <= places[number][0] < lengths[column + 1]
        assert limbs[row] == places[number][1]
        assert np.ptp(image.get_array()) > 100
    assert [text.get_text() for text in axes.texts] == ["1.00", "2.00"]


def test_an_online_report_agrees_with_the_run(study, tmp_path):
    folder = shutil.copytree(study / "runs/condition1-seed1", tmp_path / "run")
    with Store(folder) as store:
        store.add_event("task changed", "a.py to b.py")
    found = Report(folder, out=tmp_path / "out")
    evaluations = table(folder, "evaluations").sort_values(["robot", "step"])
    assert np.allclose(found["robots"].score, evaluations.score)
    assert np.allclose(found["robots"].minutes, evaluations.step / 600)
    assert np.allclose(found["performance"].performance, table(folder, "performance").performance)
    assert found["paths"].seconds.max() == 150
    assert found["sigma"]["median"].max() <= evaluations.sigma.max()
    assert re.search(r"After 50 evaluations, .*task changed \(a.py to b.py\)", found.page)


def test_lineages_and_series_follow_what_was_stored(study, tmp_path):
    folder = shutil.copytree(study / "runs/condition1-seed1", tmp_path / "run")
    parents = {1: 0, 2: 0, 3: 1, 4: 2, 5: 3, 6: 5, 7: 6}
    births = {"id": parents.keys(), "parent": parents.values(), "step": [0, 0, 9, 9, 9, 70, 70]}
    births = pd.DataFrame(births).assign(robot=0, other_parent=0).to_records()
    with Store(folder) as store, store.transaction():
        for name in ("births", "series"):
            store.database.rows(f"DELETE FROM {name}")
        OnlineHistory(store).add_births(births)
        OnlineHistory(store).add_series([30, 60, 120], {"active": [1, 2, 0]})
    found = Report(folder, out=tmp_path / "out")
    assert np.allclose(found["lineages"], [[0.1, 2, 2 / 3, 1 / 3], [0.2, 1, 1, 0]])
    assert found["population"].active[:2].tolist() == [1.5, 0]


def test_a_study_is_grouped_and_tested(study, tmp_path):
    found, runs = Report(study, out=tmp_path), table(study, "runs").groupby("condition")
    groups, tests = found["groups"], found["tests"]
    assert groups.group.tolist() == ["evolution.mu = 1", "evolution.mu = 3"] * 2
    wanted = [*runs.mean_performance.median(), *runs.final_performance.median()]
    assert np.allclose(groups["median"], wanted)
    one, other = (own.mean_performance for _, own in runs)
    assert tests.cliffs_delta[0] == np.mean([np.sign(a - b) for a in one for b in other])
    assert tests.adjusted_p.min() == pytest.approx(min(2 * tests.p.min(), 1))
    assert "too few runs for 2 tests" in found.page


def test_a_studys_figures_show_its_names_whole_with_its_bodies(tmp_path):
    names = [f"{AWKWARD} " + "a very long name, " * 8 + "to its end", "Ice"]
    study = {"grid": {"world.friction": [1, 0.1]}, "names": {"world": {"friction": names}}}
    changes = BRIEF | {"evolution.generations": 1, "study": study}
    found = Report(evolve("walker", out=tmp_path / "run", changes=changes), out=tmp_path / "out")
    for labels in (
        found.figures["outcomes"].axes[0].get_yticklabels(),
        found.figures["progress"].legends[0].get_texts(),
    ):
        assert [label.get_text().replace("\n", " ") for label in labels] == names
    assert found["champion-bodies"].group.tolist() == [f"'{names[0]}", "Ice"]
    assert found["groups"].settings.tolist() == ["world.friction = 1.0", "world.friction = 0.1"]
    assert "<b>" not in found.page


def test_repeats_and_unfinished_runs_do_not_count_as_replicates(tmp_path):
    *runs, stopped, repeat = (
        made_up_run(tmp_path / name, [[finished(1)]], changes={"seed": int(name[0])})
        for name in ("1", "2", "3", "1-again")
    )
    with Store(stopped.folder) as store:
        store.set_finished(False)
    found = Report(*runs, stopped, repeat, out=tmp_path / "out")
    assert found["groups"].runs.tolist() == [2]
    assert f"unfinished: {stopped.folder}" in found.page
    assert f"seed: {repeat.folder}" in found.page


def test_a_partly_finished_study_says_what_is_to_come(tmp_path):
    study = made_up_run(tmp_path / "study", [], changes={"study.replicates": 8})
    made_up_run(study.folder / "runs/condition1-seed1", [[finished(1)]])
    second = made_up_run(study.folder / "runs/condition1-seed2", [])
    page = Report(study, out=tmp_path / "out").page
    assert "has begun only 2 of its 8 runs" in page
    assert f"No results yet from 1 run: {second.folder}" in page


def test_unlike_runs_are_compared_with_a_caution_or_not_at_all(log):
    long = made_up_run(Path("long"), [[finished(1), finished(3)], [finished(2), finished(9)]])
    short = made_up_run(Path("short"), [[finished(2)] * 3], changes={"world.friction": 0.5})
    found = Report(long, short, log, out="out")
    for words in ("different worlds (world.friction)", "from 3 to 4 evaluations", "not all compar"):
        assert words in found.page
    assert found["outcomes"].value.tolist() == [3, 2]


def test_names_stay_text_in_the_page_the_tables_and_the_figures(tmp_path):
    odd = robot(WORM).rename("Neck", AWKWARD)
    births = [{"robot": odd, "score": finished(n, **{AWKWARD: n})} for n in (1, 2)]
    found = Report(made_up_run(tmp_path / "=<b>\udce9", [births]), out=tmp_path / "out")
    assert "<b>" not in found.page
    assert '<td class="text">=&lt;b&gt;$x^$&amp;-0</td>' in found.page
    assert f"'{AWKWARD}" in set(found["body"].id) & set(found["measures"].measure)
    with style.styled():
        assert style.rendered(found.figures["measures"]).startswith(b"\x89PNG")


def test_only_the_reports_own_files_are_replaced_and_only_when_asked(log):
    assert [report(log)[0].parent.name for _ in range(2)] == ["report", "report-2"]
    assert "this file exists" in evobot("report", log, "--out", "report").err
    Path("report/fitness.csv").write_text("mine")
    (log / "BestAvgStd.txt").write_text("1 1 -4999.5 5000.5\n2 7 1.5 0.5\n")
    assert (
        "kept as fitness.csv.edit1" in evobot("report", log, "--out", "report", "--overwrite").err
    )
    assert [path.read_text() for path in Path("report").glob("*.edit*")] == ["mine"]
    assert pd.read_csv("report/fitness.csv").best.tolist() == [1, 7]
    assert "left out in 1 generation," in Path("report/report.html").read_text()


def test_overwriting_removes_what_is_left_of_the_earlier_report_and_nothing_else(log):
    run = made_up_run(Path("run"), [[finished(1)]])
    Report(run, out="out")
    [picture] = export("snake", format="png", out="out")
    Path("out/body.csv").write_text("mine")
    written = report(log, out="out", overwrite=True)
    assert set(Path("out").glob("[!.]*")) == {*written, picture, Path("out/body.csv")}


def test_groups_are_named_by_the_kind_of_their_terrain_if_that_is_enough(tmp_path):
    terrains = [{}, {"kind": "rough"}, {"kind": "rough", "seed": 2}]
    runs = [
        made_up_run(tmp_path / str(n), [[finished(1)]], changes={"world.terrain": terrain})
        for n, terrain in enumerate(terrains)
    ]
    two, three = (Report(*runs[:n], out=tmp_path / f"of{n}")["groups"] for n in (2, 3))
    assert two.group.tolist() == ["world.terrain.kind = flat", "world.terrain.kind = rough"]
    assert three.group.nunique() == 3


def test_a_radio_that_a_scheme_does_not_use_makes_no_other_world(tmp_path):
    radios = [{}, *({"evolution.scheme": "island", "world.radio_range": r} for r in (0.4, 0.2))]
    runs = [
        evolve("group", out=tmp_path / str(n), changes={"evolution.evaluations": 1} | radio)
        for n, radio in enumerate(radios)
    ]
    assert "different worlds" not in Report(*runs[:2], out=tmp_path / "same").page
    assert "different worlds (world.radio_range)" in Report(*runs, out=tmp_path / "other").page


def test_a_study_gives_its_audits_and_its_versions(tmp_path):
    changes = BRIEF | {"evolution.generations": 1, "study.replicates": 2}
    study = evolve("gait", out=tmp_path / "study", changes=changes)
    found, runs = Report(study, out=tmp_path / "out"), table(study, "runs")
    assert np.allclose(found["runs"].audit_median, runs.audit_median)
    assert study.summary()["audit_median"] == runs.audit_median[runs.best_fitness.idxmax()]
    assert study.versions["evobot"] == __version__
    assert f"evobot {__version__}, " in found.page


def test_tasks_from_python_are_told_apart_by_more_than_their_names(tmp_path):
    tasks = lambda trial: trial.path[-1, 0], lambda trial: 100 * trial.path[-1, 2]
    changes = BRIEF | {"evolution.generations": 1}
    runs = [
        evolve("gait", out=tmp_path / str(seed), seed=seed, changes=changes, task=tasks[seed // 2])
        for seed in range(3)
    ]
    found = Report(*runs, out=tmp_path / "out")
    assert found["runs"].seed.tolist() == [0, 1]
    assert "not all comparable" in found.page


def test_several_logs_give_a_median(log):
    Path("other.csv").write_text("1,3,1,1\n2,4,1,1\n3,9,1,1\n")
    assert Report(log, "other.csv", out="out")["progress"]["median"].tolist() == [2, 3]


def test_what_cannot_be_reported_is_explained_and_leaves_no_folder(log):
    made_up_run(Path("new"), [])
    for path, message in {
        "new": "no generation has finished yet",
        "lost": "no such file or folder",
        ".": "neither run.sqlite nor BestAvgStd.txt",
        "new/run.sqlite": "not a run",
    }.items():
        outcome = evobot("report", path)
        assert (outcome.status, message in outcome.err) == (2, True)
    assert not Path("report").exists()


def test_a_front_and_its_hypervolume_are_those_worked_out_by_hand(tmp_path):
    changes = {"evolution.objectives": {"fitness": "max", "energy": "min"}}
    first = [finished(0, energy=0), finished(5, energy=10), failed("unstable")]
    second = [finished(10, energy=10), finished(4, energy=6), finished(5, energy=5), first[0]]
    found = Report(made_up_run(tmp_path / "run", [first, second], "pareto", changes), out=tmp_path)
    assert found["front"].to_numpy().tolist() == [[7, 0, 0], [6, 5, 5], [4, 10, 10]]
    areas = [0.1 * 1.1 + 0.5 * 0.1, 0.1 * 1.1 + 0.5 * 0.6 + 0.5 * 0.1]
    assert np.allclose(found["hypervolume"].hypervolume, np.divide(areas, 1.1**2))


@pytest.mark.parametrize("names", ["a", "abc"])
def test_an_archive_of_brains_is_mapped_along_each_pair_of_descriptors(names, tmp_path):
    cells = {1: (0, 0, 0), 2: (1, 0, 0), 3: (1, 0, 1)}
    values = dict.fromkeys(names, 0.0)
    elites = [Elite(cell[: len(names)], n, n, values) for n, cell in cells.items()]
    archive = {"descriptors": list(names), "cell_size": [1.0] * len(names)}
    evolution = {"algorithm": "map-elites", "archive": archive, "generations": 1}
    scores, changes = list(map(finished, cells)), {"evolution": evolution}
    run = made_up_run(tmp_path / "run", [scores], "race", changes, elites)
    *panels, _ = Report(run, out=tmp_path / "out").figures["archive"].axes
    maps = [axes.collections[0].get_array().tolist() for axes in panels]
    assert maps == [[[1, 3]], [[1, 2], [None, 3]], [[2], [3]]][: len(names)]


def test_the_spread_of_forms_is_the_distance_between_survivors(tmp_path):
    worm, car = robot(WORM), robot(CAR)
    runs = [
        made_up_run(
            tmp_path / str(seed),
            [[{"robot": one, "score": finished(1)} for one in (worm, other)]],
            "walker",
            {"seed": seed},
        )
        for seed, other in enumerate([worm, car])
    ]
    names = [
        "branching",
        "relative_limbs",
        "length_of_limbs",
        "joints",
        "coverage",
        "proportion",
        "symmetry",
    ]
    gap = np.linalg.norm([worm.measures[name] - car.measures[name] for name in names])
    assert np.allclose(Report(*runs, out=tmp_path / "out")["champion-measures"].value, [0, gap])


def test_a_failure_is_not_the_best_of_logs_whose_scores_are_lower(log):
    Path("failing.txt").write_text("1 -10000 -10000 0\n2 -50000 -50000 0\n")
    Path("sound.txt").write_text("1 -10000 -10000 0\n2 -40000 -40000 0\n")
    page = Report("failing.txt", "sound.txt", out="out").page
    assert "The best of them: sound.txt" in page
    assert re.search(r"Best fitness\D*(4e|40)", page.partition("The best of them")[2])


def test_a_life_is_reported_with_its_faults(tmp_path):
    timing = {"evaluations": 3, "recovery_steps": 1, "evaluation_steps": 9}
    changes = {f"evolution.{key}": value for key, value in timing.items()}
    run = evolve("damage", out=tmp_path / "run", changes=changes | {"world.faults.0.time": 0.4})
    found = Report(run, out=tmp_path / "out")
    assert f"At 0.4 s, {run.experiment.world.faults[0].part} " in found.page
    assert found.figures["performance"].axes[0].get_ylabel() == "Mean reward (m/s)"


def test_the_arenas_events_are_marked_on_the_plot_of_performance(tmp_path):
    changes = {"evolution.evaluations": 2, "world.events": [{"time": 9.0, "dead_sensor": 0}]}
    found = Report(evolve("maze", out=tmp_path / "run", changes=changes), out=tmp_path / "out")
    [mark] = (x for x in found.figures["performance"].axes[0].lines if x.get_label() == "Event")
    assert mark.get_xdata()[0] == 9 / 60
    assert "At 9 s, every robot&#39;s sensor 0 goes dead." in found.page


def test_fitness_has_the_unit_of_a_users_task(tmp_path):
    class Lift(Task):
        unit = "N"

        def score(self, trial):
            return 1

    changes = BRIEF | {"evolution.generations": 1}
    run = evolve("gait", out=tmp_path / "run", changes=changes, task=Lift)
    figure = Report(run, out=tmp_path / "out").figures["fitness"]
    assert figure.axes[0].get_ylabel() == "Fitness (N)"
