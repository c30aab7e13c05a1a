"""What the editor does to designs and to files, with no browser."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

import evobot
from evobot import EvobotError, EvobotWarning
from evobot.editor.evolution import BackgroundRun
from evobot.editor.session import Session
from evobot.editor.workspace import SceneItem, Slot, Workspace
from evobot.robot.geometry import Frame, X, Z, rotation

WORM = """\
# My worm.
0 CoreComponent Core 0   # It carries the board.
    # The front end.
    1 ActiveHinge Neck 0
        0 FixedBrick Head 0 # Heavy.
    0 ActiveHinge #1 0  # An odd name.

# Its beat.
Neck 0 oscillator 0.8 0 1  # Quick.
# The end.
"""
TABLES = """\
# A pen.
[robot]
file = "worm.txt"  # Ours.

[world]
duration = 1.0  # Seconds.

[[world.obstacles]]
position = [0.5, 0, 0.02]  # Ahead.
size = [0.1, 0.1, 0.04]

# How it evolves.
[evolution]
mode = "brain"
mu = 2
lambda = 2
generations = 1000
"""
DOTTED = """\
# A pen.
world.duration = 1.0  # Seconds.
seed = 3
world.obstacles = [
    # The only one.
    {position = [0.5, 0, 0.02], size = [0.1, 0.1, 0.04]},
]
"""
INLINE = "world = {duration = 1.0}  # Seconds.\n"
SCATTERED = '[world.terrain]\nkind = "flat"\n# Far apart.\n[robot]\n[world]\nduration = 1.0\n'


@pytest.fixture
def session():
    Path("worm.txt").write_text(WORM)
    Path("pen.toml").write_text(TABLES)
    return Session("worm.txt", "pen.toml")


def change(session, edit):
    session.edit(session.design.with_robot(edit(session.design.robot)))


def with_tail(robot):
    return robot.attach("FixedBrick", "Core", 2, id="Tail")


def test_what_is_built_from_a_bare_core_is_saved_as_ordinary_files():
    Path("robot.txt").write_text("Someone else's.")
    desk = Workspace(Session())
    desk.attach("ActiveHinge", Slot("Core", 3))
    desk.rename("LeftHip")
    desk.mirror()
    desk.begin_copy()
    desk.select(Slot("Core", 0))
    for scenery in ("obstacles", "lights", "starts"):
        desk.add(scenery)
    desk.move(SceneItem("obstacles", 0), Frame(np.array([1, 2, 0.30001]), rotation(X, 30)))
    desk.move(SceneItem("starts", 1), Frame(np.array([-1, 0.5, 0]), rotation(Z, -120)))
    desk.session.save()

    world = evobot.load_experiment("experiment.toml").world
    assert evobot.load_robot("robot2.txt").parts == ["Core", "RightHip1", "RightHip", "LeftHip"]
    assert tomllib.loads(Path("experiment.toml").read_text())["robot"]["file"] == "robot2.txt"
    assert Path("robot.txt").read_text() == "Someone else's."
    (box,) = world.obstacles
    assert (box.position, box.axis, box.angle) == ((1, 2, 0.3), (1, 0, 0), 30)
    assert [(s.position, s.heading) for s in world.starts] == [((0, 0), 0), ((-1, 0.5), -120)]
    assert (len(world.lights), desk.session.has_unsaved_edits) == (1, False)


def test_new_scenery_stands_on_sloping_ground():
    desk = Workspace(Session())
    desk.change_settings({("world", "terrain"): {"kind": "slope", "angle": 45.0}})
    desk.add("obstacles")
    [box] = desk.design.world.obstacles
    x, _, z = box.position
    assert z - box.size[2] / 2 == pytest.approx(x, abs=0.011)


def test_undo_and_redo_walk_the_history_and_a_drag_is_one_step(session):
    first, desk = session.design, Workspace(session)
    for seconds in (2.0, 3.0, 4.0):
        desk.change_settings({("world", "duration"): seconds})
    change(session, with_tail)
    last = session.design
    session.undo()
    assert (session.design.robot, session.design.world.duration) == (first.robot, 4)
    session.undo()
    assert (session.design, session.can_undo, session.has_unsaved_edits) == (first, False, False)
    session.redo()
    session.redo()
    assert (session.design, session.can_redo) == (last, False)


def test_saving_a_robot_keeps_every_comment_with_its_subject(session):
    change(session, with_tail)
    change(session, lambda robot: robot.remove_limb("Head").with_rhythm("Neck", phase=0.5))
    session.save()
    assert Path("worm.txt").read_text().split("\n") == [
        "# My worm.",
        "0 CoreComponent Core 0   # It carries the board.",
        "# Heavy.",
        "\t0 ActiveHinge #1 0  # An odd name.",
        "    # The front end.",
        "\t1 ActiveHinge Neck 0",
        "\t2 FixedBrick Tail 0",
        *["", "", ""],
        "#1 0 sigmoid 0",
        "# Its beat.",
        "Neck 0 oscillator 0.8 0.5 1  # Quick.",
        "# The end.",
        "",
    ]
    assert evobot.load_robot("worm.txt") == session.design.robot
    assert Path("pen.toml").read_text() == TABLES


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(TABLES, "utf-8"), (DOTTED, "utf-8-sig"), (INLINE, "utf-16"), (SCATTERED, "cp1252")],
)
def test_saving_an_experiment_keeps_its_comments_however_it_is_laid_out(text, encoding):
    Path("pen.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    desk = Workspace(Session("snake", "pen.toml"))
    for scenery in ("obstacles", "obstacles", "starts", "lights"):
        desk.add(scenery)
    desk.change_item(SceneItem("obstacles", 1), density=50.0)
    desk.select(SceneItem("obstacles", 0))
    desk.delete()
    desk.change_settings({("world", "duration"): 2.0})
    desk.session.edit(desk.design.with_terrain("empty"))
    desk.session.save()

    world, saved = evobot.load_experiment("pen.toml").world, Path("pen.toml").read_bytes()
    assert (world.duration, world.terrain.kind, world.obstacles[0].density) == (2, "empty", 50)
    comments = {line[line.find("#") :] for line in text.split("\n") if "#" in line} - {"# Ahead."}
    assert [comment for comment in comments if comment.encode() not in saved] == []
    assert saved.count(b"\n") == saved.count(b"\r\n")


@pytest.mark.parametrize("format", ["evobot", "robogen-json", "robogen-dat"])
def test_a_robot_is_saved_in_the_format_that_it_was_opened_in(format):
    name, gecko = "gecko.dat" if "dat" in format else "gecko.json", evobot.load_robot("gecko")
    evobot.save_robot(gecko, name, format=format)
    session = Session(name)
    change(session, lambda robot: robot.remove_limb("Waist"))
    session.save()
    saved = Path(name).read_bytes()
    evobot.save_robot(gecko.remove_limb("Waist"), name, format=format)
    assert saved == Path(name).read_bytes()


@pytest.mark.filterwarnings("ignore:RoboGen's formats cannot say")
def test_a_body_is_not_saved_in_a_format_that_would_change_it(session):
    session.edit(session.design.with_planar(False))
    with pytest.raises(EvobotError, match=r"ending \.json"):
        session.save()
    session.save("worm.json")
    assert evobot.load_robot("worm.json") == session.design.robot
    assert Path("worm.txt").read_text() == WORM


def test_an_experiment_alone_opens_its_robot_and_an_example_brings_its_files():
    Path("work").mkdir()
    Path("work/worm.txt").write_text(WORM)
    Path("work/pen.toml").write_text(TABLES)
    assert Session("work/pen.toml").robot_file.path == Path("work/worm.txt")
    Session("rover", "optimiser").save()
    assert Path("cross_entropy.py").is_file()
    assert evobot.load_experiment("experiment.toml").robot.file.name == "robot.txt"
    assert evobot.load_robot("robot.txt") == evobot.load_robot("rover")


@pytest.mark.parametrize(
    "name", ["../up.txt", "sub/x.txt", "..\\x.txt", "C:x.txt", ".x.txt", "x.py", ""]
)
def test_the_page_can_name_no_file_elsewhere_or_of_another_kind(session, name):
    with pytest.raises(EvobotError, match="cannot be the file's name"):
        session.save(name)


def test_no_file_that_the_user_did_not_open_is_replaced(session):
    Path("notes.toml").write_text("mine")
    Path("link.txt").symlink_to("absent.txt")
    change(session, with_tail)
    for names in ((None, "notes.toml"), ("link.txt", None)):
        with pytest.raises(EvobotError, match="exists; choose another"):
            session.save(*names)
    assert (Path("notes.toml").read_text(), Path("worm.txt").read_text()) == ("mine", WORM)
    assert not Path("absent.txt").exists()


def test_a_file_that_changed_on_disk_is_read_again_and_never_overwritten(session):
    change(session, with_tail)
    mine = session.design
    Path("worm.txt").write_text(WORM.replace("Head", "Nose"))
    with pytest.raises(EvobotError, match="another program has changed it"):
        session.save()
    assert (session.reload(), session.reload()) == ([Path("worm.txt")], [])
    assert "Nose" in session.design.robot.parts
    session.undo()
    assert session.design == mine


def test_what_a_changed_experiment_says_of_the_robot_is_followed_or_reported(session):
    Path("pen.toml").write_text(TABLES.replace('"worm.txt"', '"snake"\nplanar = false'))
    with pytest.warns(EvobotWarning, match="goes on with worm.txt"):
        session.reload()
    assert not session.design.robot.body.planar


@pytest.mark.parametrize(
    ("name", "broken", "line"),
    [
        ("worm.txt", WORM.replace("FixedBrick", "Brik"), 5),
        ("pen.toml", TABLES.replace("1.0", "-1"), 6),
        ("pen.toml", TABLES.replace("[world]", "[world"), 5),
    ],
)
def test_a_mistake_in_a_file_is_shown_and_the_design_stays(session, name, broken, line):
    before = session.design
    Path(name).write_text(broken)
    with pytest.raises(EvobotError, match=f"{name}, line {line}"):
        session.reload()
    with pytest.raises(EvobotError, match="another program"):
        session.save()
    assert (session.design, Path(name).read_text()) == (before, broken)


def test_unsaved_edits_come_back_in_the_next_session_until_they_are_saved(session):
    change(session, with_tail)
    again = Session("worm.txt", "pen.toml")
    assert (again.design, again.is_restored) == (session.design, True)
    assert not Session("worm.txt").is_restored
    again.save()
    assert not Session("worm.txt", "pen.toml").can_undo


def test_unsaved_edits_do_not_hide_a_later_change_to_the_file(session):
    change(session, with_tail)
    Path("worm.txt").write_text(WORM.replace("Head", "Nose"))
    with pytest.warns(EvobotWarning, match="Redo"):
        again = Session("worm.txt", "pen.toml")
    assert "Nose" in again.design.robot.parts
    again.redo()
    assert again.design == session.design


def test_faults_name_the_parts_concerned_and_stop_a_trial():
    desk = Workspace(Session())
    for slot in range(4):
        desk.attach("ActiveWheel", Slot("Core", slot))
    desk.change_robot(desk.robot.with_parameters("ActiveWheel1", radius=0.08))
    desk.change_robot(desk.robot.with_parameters("ActiveWheel3", radius=0.08))
    *overlaps, (board, wheels) = desk.design.faults.items()
    assert ["ActiveWheel1", "ActiveWheel3"] in [parts for _, parts in overlaps]
    assert ("4 rotation motors" in board, wheels) == (True, desk.robot.parts[1:])
    with pytest.raises(EvobotError, match="red parts"):
        desk.design.to_try()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["snak"], "snake"), ([None, "phototaxis"], "not the arena"), ([None, "wakler"], "walker")],
)
def test_what_cannot_be_edited_is_refused(arguments, message):
    with pytest.raises(EvobotError, match=message):
        Session(*arguments)


def test_a_run_can_be_stopped_and_resumed_like_any_other(session):
    run = BackgroundRun(session.design.to_evolve(), "worm")
    while run.is_running and len(run.curve) < 2:
        run.wait(0.01)
    run.stop()
    run.wait()
    stored = evobot.open_run(run.progress.run)
    assert (run.error, run.champion) == (None, stored.champion)
    assert stored.folder.name == "worm-seed1"
    assert run.curve[-1][1] == stored.best_fitness
    assert (spent := stored.evaluations) < 2000
    more = {"evolution.generations": len(run.curve) + 1}
    assert evobot.resume(stored, changes=more, workers=1).evaluations > spent
