from pathlib import Path

import numpy as np
import pytest

import evobot
from evobot import EvobotError
from tests.algorithms.offline.histories import frame, made_up_run
from tests.commands import BRIEF, everything_in

SOURCE = """\
import numpy as np
import evobot

class Snake(evobot.Encoding):
    def random(self, rng):
        return rng.random(3)

    def mutate(self, phases, rng):
        phases += rng.normal(0, 0.1, 3)
        return phases

    def develop(self, phases):
        robot = evobot.Robot.core()
        for phase in phases:
            robot = robot.attach("ActiveHinge", robot.parts[-1])
            robot = robot.with_rhythm(robot.parts[-1], phase=phase)
        return robot
"""


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mine(old="", new="", generations=3):
    Path("mine.py").write_text(SOURCE.replace(old, new))
    table = {"mode": "full", "encoding": "mine.py", "generations": generations}
    return {"evolution": table} | BRIEF


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"evolution.encoding": "cppn", "evolution.algorithm": "hyperneat"},
        {"evolution.algorithm": "nsga2", "evolution.objectives": {"fitness": "max", "mass": "min"}},
        {"evolution.learning": {"evaluations": 1, "inheritance": "baldwinian"}},
    ],
    ids=["es", "cppn", "nsga2", "learning"],
)
def test_a_run_keeps_its_genotypes_and_resumes_exactly(more):
    for name, generations in (("short", 2), ("long", 4)):
        evobot.evolve("l-system", out=name, changes=mine(generations=generations) | more, workers=1)
    Path("mine.py").unlink()
    evobot.resume("short", changes={"evolution.generations": 4}, workers=1)
    assert everything_in(Path("short")) == everything_in(Path("long"))
    assert everything_in(Path("long"))["genotypes"]


def test_it_may_be_a_class_or_an_instance_from_python():
    exec(SOURCE, space := {})
    runs = [
        made_up_run("l-system", Path(str(n)), mine() | {"evolution.encoding": given})
        for n, given in enumerate(("mine.py", space["Snake"], space["Snake"]()))
    ]
    first, *others = (run.table("individuals") for run in runs)
    assert others == [first, first]
    with pytest.raises(EvobotError, match=r"Snake was given from Python.*pass it again"):
        evobot.resume("1", changes={"evolution.generations": 4})
    again = {"evolution.generations": 4, "evolution.encoding": space["Snake"]}
    assert evobot.resume("1", changes=again, workers=1).summary()["generations"] == 4


def test_a_study_compares_encodings_each_with_its_own_settings():
    exec(SOURCE, space := {})
    mine()
    table = {"mode": "full", "generations": 2, "mu": 4, "lambda": 4}
    table |= {"body": {"insert_part": 0.5}, "cppn": {"max_nudge": 0.3}}
    grid = {"evolution.encoding": ["direct", "cppn", "mine.py", space["Snake"]]}
    study = made_up_run({"evolution": table, "study": {"grid": grid}}, Path("study"), {})
    best = study.table("runs")["best_fitness"]
    assert (len(set(best)), best[2]) == (3, best[3])
    assert evobot.open_run("study/runs/condition2-seed1").experiment.evolution.cppn.max_nudge == 0.3


def test_a_run_gives_back_each_genotype():
    exec(SOURCE, space := {})
    run = made_up_run("l-system", Path("run"), mine())
    parent = frame(run, "individuals").parent.iloc[-1]  # pandas has made it a float.
    assert run.genotype(parent).shape == (3,)
    assert space["Snake"]().develop(run.genotype(parent)) == run.robot(parent)
    with pytest.raises(EvobotError, match="no individual 1000"):
        run.genotype(1000)


def test_an_empty_array_comes_back_with_its_shape():
    changes = mine("rng.random(3)", "np.empty((0, 3))")
    source = Path("mine.py").read_text().replace("in phases:", "in phases.sum(axis=0) + 0.5:")
    Path("mine.py").write_text(source)
    assert len(made_up_run("l-system", Path("run"), changes).champion.motors) == 3


def test_a_study_goes_on_with_a_class_that_was_mended_in_python():
    exec(SOURCE, first := {"__name__": "cell"})
    exec(SOURCE.replace("0.1", "0.2"), mended := {"__name__": "cell"})
    changes = mine() | {"evolution.encoding": first["Snake"], "study.replicates": 1}
    study = evobot.evolve("l-system", out="study", changes=changes, workers=1)
    evobot.resume(study, changes={"evolution.encoding": mended["Snake"]}, workers=1)
    for run in (study, evobot.open_run("study/runs/condition1-seed1")):
        assert run.table("events")["kind"] == ["evolution.encoding changed"]


def test_an_experiment_keeps_a_class_from_python():
    exec(SOURCE, space := {})
    experiment = evobot.load_experiment("l-system", mine() | {"evolution.encoding": space["Snake"]})
    assert len(made_up_run(experiment, Path("run"), {}).champion.motors) == 3


def test_a_genotype_that_does_not_develop_fails_alone():
    changes = mine("for phase in phases:", "for phase in phases if phases[0] < 0.5 else None:")
    run = made_up_run("l-system", Path("run"), changes)
    rows = frame(run, "individuals")
    assert run.summary()["failures"] == {"invalid body": (rows.parts == 0).sum()}
    assert 0 < (rows.parts == 0).sum() < len(rows)
    assert len(run.champion.motors) == 3
    assert np.isfinite(run.best_fitness)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rng.random(3)", "1 / 0", "line 6: ZeroDivisionError"),
        ("rng.random(3)", "{1, 2}", r"line 5: random returned \{1, 2\}, which cannot be stored"),
        ("return phases", "pass", "line 8: mutate returned None"),
        ("return robot", "return 3", "line 12: develop returned 3; return an evobot.Robot"),
        ('"ActiveHinge"', '"Hinge"', "line 15: .*'Hinge'"),
        ("rng.random(3)", "np.ones(50)", "line 12: .*51 parts, where evolution.body.max_parts is"),
        (
            "return robot",
            "return robot.attach('J', 'Core', 2, radius=0.08).attach('J', 'Core', 1, radius=0.08)",
            "line 12: develop returned a robot with parts .* that overlap",
        ),
    ],
)
def test_a_fault_in_every_genotype_names_its_line(old, new, message):
    with pytest.raises(EvobotError, match=f"^mine.py, {message}"):
        made_up_run("l-system", Path("run"), mine(old, new))


def test_crossover_is_refused_before_any_work_if_there_is_none():
    with pytest.raises(EvobotError, match=r"crossover_rate.*: Snake has no crossover"):
        evobot.evolve("l-system", out="run", changes=mine() | {"evolution.brain.crossover_rate": 1})
    assert not Path("run").exists()


def test_a_run_goes_on_with_a_mended_file():
    with pytest.raises(EvobotError, match="line 10: NameError") as fault:
        evobot.evolve(
            "l-system", out="run", changes=mine("return phases", "return fases"), workers=1
        )
    assert fault.value.to_mend == ("evolution.encoding", "mine.py")
    evobot.evolve("l-system", out="sound", changes=mine(), workers=1)
    run = evobot.resume("run", changes=dict([fault.value.to_mend]), workers=1)
    assert run.table("individuals") == evobot.open_run("sound").table("individuals")
    assert "evolution.encoding changed" in str(everything_in(run.folder))
    with pytest.raises(EvobotError, match="cannot change this"):
        evobot.resume("run", changes={"evolution.encoding": "direct"})
