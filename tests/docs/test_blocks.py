"""Each page's commands and snippets, run in order in an empty folder."""

import re
import shutil
import subprocess
import tomllib
import warnings
from pathlib import Path

import pytest
import typer
from matplotlib.figure import Figure

import evobot
from evobot.analysis.reproductions.registry import REPRODUCTIONS
from evobot.api import reproducing
from evobot.cli.commands import app
from evobot.examples import examples
from evobot.viewer import player
from tests.analysis.test_reproduce import shrunk
from tests.docs import shell
from tests.docs.pages import PAGES
from tests.hardware import test_arduino_sketch
from tests.hardware.c_builds import needs

CRAWLER_FILE = examples()["gait"] / "crawler.txt"

GIVEN = {
    "hyperneat.md": "evobot new hyperneat .",
    "runs.md": "evobot evolve walker",
    "reports.md": "evobot evolve walker\n"
    "evobot evolve gait --set study.replicates=2 --out my-study",
}
"""What a page takes its reader to have done already."""

COURSE_FOLDER = {
    "conf.txt": "scenario=racing\ntimeStep=0.005\nnTimeSteps=40\nactuationFrequency=25\n"
    "terrainType=flat\nterrainLength=2\nterrainWidth=2\nterrainFriction=1\n",
    "evolConf.txt": "simulatorConfFile=conf.txt\nreferenceRobotFile=robot.txt\n"
    "evolutionMode=brain\nmu=3\nlambda=4\nnumGenerations=10\nreplacement=plus\n"
    "pBrainMutate=0.5\nbrainSigma=0.7\nbrainBounds=-3:3\n",
}
"""A reader's own RoboGen files, besides robot.txt."""

TOOLS = {
    "firmware.md": [
        *test_arduino_sketch.pytestmark,
        needs(cc="gcc", arm_none_eabi_gcc="gcc-arm-none-eabi", qemu_system_arm="qemu-system-arm"),
    ]
}

USES = {
    "Task": ("gait", "task"),
    "Reward": ("maze", "task"),
    "Encoding": ("l-system", "evolution.encoding"),
    "Optimiser": ("optimiser", "evolution.algorithm"),
}
"""The example and the setting in which a snippet's subclass is tried."""

BRIEF = {"world.duration": 1.2}


def saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def run_script(text):
    for words in shell.commands_in(text):
        shell.run(words)


def run_python(text):
    """As with TOML, a block that begins with a file's name is saved there."""
    if named := re.match(r"# (\S+\.py)\n", text):
        saved(named[1], text)
    code = compile(text, "the snippet", "exec")
    if "SLURMCluster" in text:  # Not run: it needs a queue.
        return
    with shell.small_budgets():
        exec(code, {"__name__": "snippet"})
        for base in re.findall(r"^class \w+\(evobot\.(\w+)\)", text, re.MULTILINE):
            example, setting = USES[base]
            evobot.evolve(example, changes={setting: saved("snippet.py", text)})


def load_toml(text):
    """A block that begins with a file's name, as a comment, is what the reader saves there."""
    named = re.match(r"# (\S+\.toml)\n", text)
    source = saved(named[1], text) if named else tomllib.loads(text)
    study = evobot.load_experiment(source).study
    for condition in study.conditions if study else ():
        with warnings.catch_warnings():  # A grid's table is meant to replace the experiment's.
            warnings.filterwarnings("ignore", "`changes=` replaces the whole table")
            evobot.load_experiment(source, condition)


def score_by_script(text):
    evobot.simulate(CRAWLER_FILE, {"task": saved("task.js", text)}, changes=BRIEF)


def score_robot(text):
    evobot.simulate(saved("snippet.txt", text), changes=BRIEF)


def score_controller(text):
    evobot.simulate(saved("snippet.json", text))


def evolve_in_map(text):
    evobot.evolve("maze", changes={"world.map": saved("map.txt", text), "evolution.evaluations": 4})


def load_neat_parameters(text):
    neat = f"evolutionaryAlgorithm=HyperNEAT\nneatParamsFile={saved('neat.txt', text)}\n"
    evobot.load_experiment(saved("neatConf.txt", COURSE_FOLDER["evolConf.txt"] + neat))


def link_with_onboard_library(text):
    sources = [saved("port.c", text), *Path("onboard/library").glob("*.c")]
    subprocess.run(
        ["cc", "-std=c99", "-Ionboard", "-Ionboard/library", *sources, "-lm"], check=True
    )


def only_read(text):
    """A diagram or an equation has nothing to run."""


BY_LANGUAGE = {"sh": run_script, "python": run_python, "toml": load_toml, "js": score_by_script}
BY_PAGE = {
    ("architecture.md", "text"): only_read,
    ("engine.md", "text"): only_read,
    ("arena.md", "json"): score_controller,
    ("arena.md", "text"): evolve_in_map,
    ("firmware.md", "c"): link_with_onboard_library,
    ("hyperneat.md", "text"): load_neat_parameters,
    ("robots.md", "text"): score_robot,
}


def runner_of(name, block):
    runner = BY_PAGE.get((name, block.language)) or BY_LANGUAGE.get(block.language)
    assert runner, f"{name}:{block.line}: no test knows what to do with this block"
    return runner


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CRAWLER_FILE, "robot.txt")
    for name, text in COURSE_FOLDER.items():
        saved(name, text)


@pytest.fixture
def brief_commands(monkeypatch):
    """Leave out what other tests cover at length: serving a replay, and rendering a plot."""
    monkeypatch.setattr(player, "watch", lambda playlist, *_: playlist.replay(playlist.highlight()))
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)
    for name, paper in REPRODUCTIONS.items():
        monkeypatch.setitem(REPRODUCTIONS, name, shrunk(paper))
    monkeypatch.setattr(reproducing, "worker_count", lambda _: 1)


@pytest.mark.filterwarnings("error:`changes=` replaces the whole table")
@pytest.mark.usefixtures("readers_folder", "brief_commands")
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=TOOLS.get(name, ())) for name in PAGES if PAGES[name].blocks]
)
def test_a_reader_can_follow_the_page(name):
    run_script(GIVEN.get(name, ""))
    for block in PAGES[name].blocks:
        print(f"The block at {name}:{block.line}")
        runner_of(name, block)(block.text)


@pytest.mark.parametrize(
    "name", [f"tutorials/{name}.md" for name in ("own-loop", "pymoo", "policy")]
)
def test_a_python_tutorial_is_one_short_program_that_checks_its_result_and_draws_it(name):
    [program] = (block.text for block in PAGES[name].blocks)
    assert len([line for line in program.splitlines() if line]) < 40
    assert "\nassert " in program
    assert re.findall(r'"([\w-]+\.png)"', program)[-1] in PAGES[name].links


def test_the_tutorials_file_is_the_example_with_the_two_stated_edits():
    (shown,) = (block.text for block in PAGES["tutorial.md"].blocks if block.language == "toml")
    example = tomllib.loads((examples()["gait"] / "experiment.toml").read_text())
    example["world"]["friction"], example["evolution"]["generations"] = 0.3, 20
    assert tomllib.loads(shown) == example


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("line", ["curl -O robot.txt", "evobot evolve walkr", "evobot new | less"])
def test_an_unknown_or_failing_command_is_not_passed_over(line):
    with pytest.raises(AssertionError, match=line.split()[1]):
        run_script(line)


def test_a_command_that_is_not_run_still_has_its_flags_checked():
    with pytest.raises(Exception, match="No such option"):
        run_script("evobot serve --prot 0 &")


def test_commands_in_running_text_have_real_names_and_flags():
    commands = typer.main.get_command(app).commands
    for span in (span for page in PAGES.values() for span in page.code_spans):
        if found := re.match(r"evobot ([a-z]+)\b", span):
            flags = {flag for p in commands[found[1]].params for flag in p.opts + p.secondary_opts}
            assert set(re.findall(r"--[\w-]+", span)) <= {*flags, "--help"}, span
