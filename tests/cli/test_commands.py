import pytest

import evobot as package
from evobot.examples import examples
from evobot.experiment.data import as_data
from tests.commands import BRIEF, as_options, evobot
from tests.robots import CAR, WORM, robot

SHORT = as_options(BRIEF | {"evolution.generations": 2})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "car.txt").write_text(CAR)
    return tmp_path


def test_every_public_name_exists():
    assert all(getattr(package, name).__name__ == name for name in package.__all__)


def test_new_then_evolve_then_simulate(folder):
    assert "evobot evolve mine/experiment.toml" in evobot("new", "gait", "mine").out
    outcome = evobot("evolve", "mine/experiment.toml", *SHORT, "--seed", 4, "--json")
    assert outcome.json["run"] == "runs/mine-seed4"
    assert outcome.json["evaluations"] == 10
    assert "100% best" in outcome.err
    again = evobot("simulate", outcome.json["champion"], "--set", "world.duration=0.4", "--json")
    assert again.json["fitness"] == outcome.json["best_fitness"]
    assert again.json["trials"][0]["ended"] == "completed"


def test_evolve_says_where_the_champion_is():
    printed = evobot("evolve", "walker", *SHORT, "--out", "here").out
    for line in ("Champion: here/champion.json\n", "evobot view here\n", "evobot report here\n"):
        assert line in printed


@pytest.mark.parametrize("has_browser", [True, False])
@pytest.mark.parametrize("has_terminal", [True, False])
def test_evolve_ends_in_the_viewer_only_where_someone_can_watch(
    monkeypatch, has_browser, has_terminal
):
    watched = []
    monkeypatch.setattr("evobot.cli.commands.has_browser", lambda: has_browser)
    monkeypatch.setattr("evobot.cli.commands.has_terminal", lambda: has_terminal)
    monkeypatch.setattr("evobot.viewer.player.watch", lambda playlist, *_: watched.append(playlist))
    assert evobot("evolve", "walker", *SHORT, "--view").status == 0
    assert [playlist.latest() for playlist in watched] == [2] * (has_browser and has_terminal)


@pytest.mark.parametrize("name", examples())
def test_every_example_is_listed_and_valid_once_written_out(name):
    assert name in evobot("new").out
    assert evobot("new", name).status == 0
    written, built_in = map(package.load_experiment, (f"./{name}", examples()[name]))
    assert as_data(written, lambda file: file.text) == as_data(built_in, lambda file: file.text)


def test_a_folder_comes_before_the_example_of_its_name_with_a_warning(folder):
    (folder / "gait").mkdir()
    assert package.load_experiment("gait").seed == 1
    (folder / "gait" / "experiment.toml").write_text("seed = 7")
    with pytest.warns(package.EvobotWarning, match="using ./gait, not the example"):
        assert package.load_experiment("gait").seed == 7
    assert package.load_experiment("./gait").seed == 7


@pytest.mark.parametrize("command", ["simulate", "audit"])
def test_a_champions_file_says_that_it_leaves_its_world_behind(command):
    evobot("evolve", "gait", *SHORT, "--out", "run")
    brief = "--set", "world.duration=0.04"
    assert "for the run's own, name run" in evobot(command, "run/champion.json", *brief).err
    assert evobot(command, "run").err == evobot(command, "run/champion.json", "run").err == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evolve course", "did you mean 'course.toml'?"),
        ("evolve course.toml.txt", "rename it to end in .toml"),
        ("simulate course.toml", "a configuration, not a robot"),
        ("simulate gait", "no file, run or standard body 'gait'"),
    ],
)
def test_a_slip_in_a_files_name_gets_its_remedy(folder, words, message):
    for name in ("course.toml", "course.toml.txt"):
        (folder / name).write_text('task = "racing"\n[world]\ngravity = [0, 0, -1]\n')
    assert message in evobot(*words.split()).err


def test_an_experiment_alone_stands_for_its_robot_in_its_world(folder):
    (folder / "own.toml").write_text('robot.file = "car.txt"\nworld.duration = 0.2\n')
    alone, both = (evobot("simulate", *w, "own.toml", "--json").json for w in ([], ["car.txt"]))
    assert (alone, alone["trials"][0]["time"]) == (both, 0.2)
    assert evobot("view", "own.toml", "--picture", "own.png").status == 0


def test_an_export_of_one_file_may_be_given_its_name(folder):
    assert evobot("export", "snake", "--format", "mjcf", "--out", "new/s.xml").status == 0
    assert (folder / "new/s.xml").read_text().startswith("<mujoco")


def test_overwriting_a_print_leaves_only_the_new_robots_pieces(folder):
    package.export("car.txt", format="print", out="parts")
    (folder / "parts/stl/mine.stl").write_text("mine")
    written = package.export("snake", format="print", out="parts", overwrite=True)
    names = {path.name for path in written if path.suffix == ".stl"}
    assert {path.name for path in (folder / "parts/stl").iterdir()} == {*names, "mine.stl"}


def test_new_replaces_nothing(folder):
    evobot("new", "gait")
    (folder / "gait" / "experiment.toml").write_text("# edited")
    assert evobot("new", "gait").status == 2
    assert (folder / "gait" / "experiment.toml").read_text() == "# edited"


def test_inspect_describes_a_robot():
    described = evobot("inspect", "car.txt", "--json").json
    assert described["total_mass"] == pytest.approx((44.5 + 2 * 18 + 2 * 10.2 + 2 * 8 + 3) / 1000)
    assert described["parts"][0]["position"] == pytest.approx([0, 0, 0.042])
    assert described["sensors"][:3] == ["Bumper-left", "Bumper-right", "Core-IMU-x-acceleration"]
    assert "Left-0   output  sigmoid  bias 100" in evobot("inspect", "car.txt").out


@pytest.mark.parametrize(
    ("format", "name"),
    [("robogen-json", "car.json"), ("robogen-dat", "car.dat"), ("robogen-txt", "car.txt")],
)
def test_export_writes_a_file_once(format, name):
    command = "export", "car.txt", "--format", format, "--out", "out"
    assert [
        evobot(*command).status,
        evobot(*command).status,
        evobot(*command, "--overwrite").status,
    ] == [0, 2, 0]
    assert package.load_robot(f"out/{name}") == package.load_robot("car.txt")


@pytest.mark.parametrize(
    ("format", "names"),
    [
        ("print", {"assembly.md", "bill-of-materials.csv", "stl"}),
        ("arduino", {"NeuralNetwork.h", "sketch"}),
        ("onboard", {"Makefile", "robot.h", "library", "link", "ports"}),
        ("mjcf", {"worm.xml"}),
    ],
)
def test_export_writes_what_builds_a_robot(folder, format, names):
    (folder / "worm.txt").write_text(WORM)
    assert evobot("export", "worm.txt", "--format", format, "--out", "out").status == 0
    assert {path.name for path in (folder / "out").iterdir()} >= names


def test_firmware_starts_from_the_robot_unless_told_or_made_from_an_experiment(folder):
    def has_start(*arguments):
        assert evobot("export", *arguments, "--format", "onboard", "--overwrite").status == 0
        return "#define EVOBOT_HAS_START 1" in (folder / "robot.h").read_text()

    evobot("new", "hybrid")
    assert has_start("car.txt")
    assert not has_start("car.txt", "--from-scratch")
    assert not has_start("hybrid/experiment.toml")


def test_a_warning_is_one_plain_line(folder):
    (folder / "still.txt").write_text(WORM.replace("0.8", "0"))
    outcome = evobot("simulate", "still.txt", "--json")
    assert outcome.json["fitness"] < 0.001
    assert outcome.err.startswith("warning: still.txt: an oscillator has period 0")
    assert outcome.err.count("\n") == 1


def test_what_a_task_prints_stays_out_of_the_json(folder):
    source = "import evobot\nclass T(evobot.Task):\n def score(self, t): return print('hi') or 1\n"
    (folder / "chatty.py").write_text(source)
    assert evobot("simulate", "car.txt", "--set", "task=chatty.py", "--json").json["fitness"] == 1
    assert (
        evobot("evolve", "gait", *SHORT, "--set", "task=chatty.py", "--json").json["best_fitness"]
        == 1
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evolve walkr", "did you mean 'walker'"),
        ("evolve none.toml", "cannot read none.toml"),
        ("evolve car.txt", "not a RoboGen configuration"),
        ("inspect world.toml", "a configuration, not a robot"),
        ("resume car.txt", "name the folder"),
        (
            "simulate car.txt --set world.time_step=1e-5 --set world.control_frequency=1e6",
            "not a multiple",
        ),
        ("evolve world.toml", "no evolution"),
        ("evolve gait --workers 0", "--workers"),
        ("evolve gait --seed -1", "seed"),
        ("evolve gait --servers nowhere", "write host:port"),
        ("evolve gait --servers nowhere --workers 2", "give one"),
        ("evolve gait --set mu", "section.key=value"),
        ("evolve gait --set robot.file=world.toml", "world.toml, line 1"),
        ("evolve gait --set task=none.py", "cannot read none.py"),
        ("evolve gait --out car.txt", "this is a file"),
        ("evolve gait --out car.txt/run", "cannot write"),
        ("simulate none.json", "cannot read none.json"),
        ("simulate car.txt --set world.time_step=0", "world.time_step"),
        ("inspect .", "not a run's folder"),
        ("inspect " + "x" * 300 + ".txt", "too long"),
        ("resume nowhere", "not a run's folder"),
        ("new walk", "did you mean 'walker'"),
        ("export car.txt --format mjcf --from-scratch", "only --format onboard"),
        ("export car.txt --format stl", "use one of"),
    ],
)
def test_bad_input_is_one_message_and_status_2_before_any_work(folder, command, message):
    (folder / "world.toml").write_text("[world]\nfriction = 0.5\n")
    outcome = evobot(*command.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert outcome.err.startswith("error: ")
    assert message in outcome.err
    assert {path.name for path in folder.iterdir()} == {"car.txt", "world.toml"}


def test_a_loaded_robot_can_be_inspected_as_not_planar():
    assert not package.inspect(robot(WORM), planar=False)["planar"]
