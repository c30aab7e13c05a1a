"""`view`, `picture` and `export` from Python, and what a notebook gets of them."""

import html
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import evobot
from evobot import EvobotError
from tests.commands import evobot as command
from tests.drawing.watched import SHORT_RUN, amber, red

BRIEF = {"world": {"duration": 0.2}}
WHEELED = {"sensor_angles": (90.0,), "weights": (0.0,) * 4}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Its task is a function, which the run cannot keep."""

    def ahead(trial):
        return trial.positions[0][0]

    return evobot.evolve("gait", out=tmp_path_factory.mktemp("run"), changes=SHORT_RUN, task=ahead)


def test_a_notebook_gets_the_saved_page_in_a_frame_and_a_picture_to_fall_back_on(capfd):
    animation = evobot.view(evobot.load_robot("rover"), BRIEF)
    [framed] = re.findall(r'<iframe srcdoc="([^"<>]*)"', animation._repr_html_())
    fitness = f"Fitness {evobot.simulate('rover', BRIEF).fitness:.4g} m"
    for page in (html.unescape(framed), animation.save("new/rover.html").read_text("utf-8")):
        assert fitness in page
        assert "__VISER_EMBED_DATA__=" in page
    assert amber(Image.open(io.BytesIO(animation._repr_png_()))).sum() > 100
    assert capfd.readouterr() == ("", "")


def test_any_generation_or_individual_of_a_run_is_shown_without_its_task(run):
    generations, individuals = run.table("generations"), run.table("individuals")
    first = f"Individual {generations['champion'][0]}, born in generation 1"
    assert first in repr(evobot.view(run, generation=np.int64(1)))
    assert f"Fitness {run.best_fitness:.4g}>" in repr(evobot.view(run))
    worst = int(np.argmin(individuals["fitness"]))
    shown = evobot.view(run, individual=individuals["id"][worst])
    assert f"Fitness {individuals['fitness'][worst]:.4g}>" in repr(shown)


def test_the_command_saves_the_chosen_generation_and_moment(run):
    options = "--generation", 1, "--time", 0.2, "--picture", "a.png", "--video", "a.gif"
    assert command("view", run.folder, *options).out == "Wrote a.gif\nWrote a.png\n"
    chosen = evobot.view(run, generation=1, time=0.2).save("b.png").read_bytes()
    assert Path("a.png").read_bytes() == chosen
    assert evobot.view(run, generation=1).save("c.png").read_bytes() != chosen
    with Image.open("a.gif") as gif:
        assert gif.n_frames == 1 + round((0.4 - 0.2) * 25)


def test_a_broken_part_is_red_from_its_fault_on(damage):
    before, after = (evobot.view(damage, time=time).save(f"{time}.png") for time in (2.9, 3))
    assert red(Image.open(before)).sum() == 0
    assert red(Image.open(after)).sum() > 500


def test_the_arenas_events_are_named_and_a_broken_robot_is_marked():
    events = [{"time": 4.0, "dead_wheel": "left", "robot": 2}, {"time": 2.0, "map": "arena3"}]
    run = evobot.evolve("group", changes={"world.events": events, "evolution.evaluations": 1})
    said = "At 2 s, the map becomes arena3; At 4 s, robot 2's left wheel goes dead"
    assert said in repr(evobot.view(run))
    before, after = (evobot.view(run, time=time).save(f"{time}.png") for time in (3.9, 4))
    assert red(Image.open(before)).sum() == 0
    assert 100 < red(Image.open(after)).sum() < 1000


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"generation": 5}, EvobotError, "there is no generation 5; use 1 to 4"),
        ({"individual": 0}, EvobotError, "there is no individual 0; use 1 to 15"),
        ({"generation": 1, "individual": 1}, EvobotError, "give one"),
        ({"generation": 1, "world": BRIEF}, EvobotError, "off-line run in its own world"),
        ({"time": 0.5}, EvobotError, "0.5 s is not in the trial; use 0 to 0.4"),
        ({"time": float("nan")}, EvobotError, "is not in the trial"),
        ({"generation": "2"}, TypeError, "generation must be a whole number"),
        ({"time": "end"}, TypeError, "time must be a number of seconds"),
    ],
    ids=str,
)
def test_a_bad_choice_is_explained(run, options, error, message):
    with pytest.raises(error, match=message):
        evobot.view(run, **options)


@pytest.mark.parametrize(
    "function", [evobot.view, evobot.picture, lambda robot: evobot.export(robot, format="png")]
)
@pytest.mark.parametrize("wrong", [None, ["snake"], np.zeros(3)], ids=str)
def test_what_is_no_robot_is_a_type_error(function, wrong):
    with pytest.raises(TypeError, match="expected a robot"):
        function(wrong)


def test_saving_replaces_nothing_unasked_and_knows_its_suffixes(run):
    Path("mine.png").write_text("mine")
    animation = evobot.view(run)
    for name, message in (("mine.png", "overwrite=True"), ("film.avi", "must end in .html")):
        with pytest.raises(EvobotError, match=message):
            animation.save(name)
    with pytest.raises(TypeError, match="give True or False"):
        animation.save("mine.png", overwrite="False")
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_a_robot_is_pictured_alike_from_python_and_the_command():
    gecko = evobot.load_robot("gecko")
    assert command("export", "gecko", "--format", "png").out == "Wrote gecko.png\n"
    assert evobot.export(gecko, format="png", out="new") == [Path("new/robot.png")]
    picture = evobot.picture(gecko)
    assert np.array_equal(Image.open("gecko.png"), picture)
    assert np.array_equal(Image.open("new/robot.png"), picture)
    assert amber(picture).sum() > 300
    small = Image.open(io.BytesIO(gecko._repr_png_()))
    assert np.array_equal(small, evobot.picture("gecko", small.size))


def test_a_controllers_picture_shows_where_its_sensors_look():
    def middle_of_the_ray(angle):
        picture = np.asarray(
            evobot.picture(evobot.Controller(**WHEELED | {"sensor_angles": (angle,)})), int
        )
        is_ray = picture[..., 0] - picture[..., 2] > 100
        return np.nonzero(is_ray)[1].mean() / picture.shape[1]

    assert middle_of_the_ray(180.0) < 0.4 < 0.6 < middle_of_the_ray(0.0)  # It faces to the right.
    assert evobot.Controller(**WHEELED)._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("size", "error"), [((0, 5), EvobotError), ((5, 4001), EvobotError), (300, TypeError)], ids=str
)
def test_a_bad_size_is_refused(size, error):
    with pytest.raises(error, match="size"):
        evobot.picture("snake", size)


def test_an_exported_robot_reads_back_under_the_name_given(run):
    [path] = evobot.export(run, format="evobot", name="best")
    assert (path, evobot.load_robot(path)) == (Path("best.json"), run.champion)
    with pytest.raises(EvobotError):
        evobot.export(run, format="evobot", out="inner", name="../outside")
    assert not Path("outside.json").exists()
