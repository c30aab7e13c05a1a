import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from evobot import EvobotError
from evobot.files import File
from evobot.worlds.arena.maps import BUILT_IN, built_in_map, read_map

ROOM = "#####\n#2.##\n#..1#\n#####\n"
SOLID = np.array([[1, 1, 1, 1, 1], [1, 0, 0, 1, 1], [1, 0, 0, 0, 1], [1, 1, 1, 1, 1]], bool)


def saved(picture, name="room.png"):
    content = io.BytesIO()
    picture.save(content, Image.registered_extensions()[File(name, b"").suffix])
    return File(name, content.getvalue())


@pytest.mark.parametrize(
    "text",
    [
        ROOM,
        ROOM.strip(),
        "\ufeff" + ROOM.replace("\n", "\r\n"),
        ROOM.replace("\n", " \t\n\n\t"),
        ROOM.replace(".", " "),
        "; A room\n" + ROOM.replace("\n", "  ; row #1\n"),
    ],
)
def test_text_reads_the_same_however_it_was_saved(text):
    room = read_map(File("room.txt", text.encode()))
    assert np.array_equal(room.solid, SOLID)
    assert [(mark.row, mark.column) for mark in room.marks] == [(2, 3), (1, 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("; nothing\n", "room.txt: the map is empty"),
        (ROOM.replace("1#", "1."), "room.txt, line 3, cell 5: the arena is not closed"),
        (ROOM.replace("#..", "#."), "line 3: this row has 4 cells where others have 5"),
        (ROOM.replace("#..", "#\t"), r"line 3: cell 2 is '\\t'"),
        ("# A room\n" + ROOM, "line 1: cell 3 is 'A'.* begin a comment with ';'"),
        (ROOM.replace("1", "2"), "line 3: start 2 is marked twice"),
        ("#" * 2049, "2049 by 1 cells; keep each side within 2048"),
    ],
)
def test_mistakes_in_text_are_named(text, message):
    with pytest.raises(EvobotError, match=message):
        read_map(File("room.txt", text.encode()))


@pytest.mark.parametrize(
    "file",
    [
        saved(Image.fromarray(~SOLID)),
        saved(Image.fromarray(~SOLID).convert("RGB"), "ROOM.BMP"),
        saved(Image.fromarray(~SOLID).convert("P"), "room.gif"),
        saved(Image.fromarray(np.where(SOLID, 60, 200).astype(np.uint8)), "room.pgm"),
        saved(Image.fromarray(np.where(SOLID, 1000, 60000).astype(np.uint16))),
        saved(Image.fromarray((SOLID[..., None] * [0, 0, 0, 255]).astype(np.uint8))),
    ],
    ids=["one bit", "colour", "palette", "grey", "16 bits", "transparent floor"],
)
def test_dark_pixels_are_wall(file):
    assert np.array_equal(read_map(file).solid, SOLID)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (
            saved(Image.fromarray(~SOLID[:, :4])),
            r"room.png, pixel \(3, 2\): the arena is not closed",
        ),
        (File("room.png", ROOM.encode()), "cannot be read"),
        (File("room.png", saved(Image.fromarray(~SOLID)).content[:45]), "cannot be read"),
        (saved(Image.new("1", (3000, 10))), "3000 by 10"),
    ],
)
def test_mistakes_in_pictures_are_named(file, message):
    with pytest.raises(EvobotError, match=message):
        read_map(file)


def test_the_four_arenas_rise_in_clutter():
    clutter = [read_map(built_in_map(name)).solid.mean() for name in BUILT_IN[1:5]]
    assert len(clutter) == 4
    assert (np.diff(clutter) > 0).all()


def test_only_the_fourth_of_the_mazes_six_starts_is_walled_in():
    maze = read_map(built_in_map("maze"))
    areas, _ = ndimage.label(~maze.solid)
    assert [areas[mark.row, mark.column] for mark in maze.marks] == [1, 1, 1, 2, 1, 1]
