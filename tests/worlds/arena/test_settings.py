import re

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from evobot import EvobotError
from evobot.files import File
from evobot.worlds.arena.maps import built_in_map, read_map
from evobot.worlds.arena.settings import ArenaSettings
from tests.worlds.arena.scenes import RADIUS, drawn, group, wall_distances

OPEN_MAP = File("open.txt", b"###\n#..\n###")
SPECKLED = np.pad((np.indices((600, 600)) % 2).all(axis=0), 1, constant_values=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"starts": [[0.05, 0.5, 0]]},
            r"starts.0: a robot at \[0.05, 0.5\] would be inside a wall",
        ),
        ({"map": "arena2", "starts": [[0.5, 0.5, 0]]}, "starts.0: .* inside a wall"),
        ({"starts": [[-7, 1e9, 0]]}, "starts.0: .* outside the map of 1 by 1 m"),
        ({"validation_starts": [[0.5, 0.5, 0], [1, 1, 0]]}, "validation_starts.1: "),
        ({"starts": [[0.5, 0.5]]}, "starts.0: .* too few numbers"),
        ({"starts": [[0.5, 0.5, 0]], "robots": 2}, "starts: .* one start for each robot"),
        ({"starts": [[0.5, 0.5, 0], [0.55, 0.5, 0]], "robots": 2}, "starts.0: .* overlap"),
        ({"map": "maze", "width": 0.3}, r"map: maze, line \d+, cell \d+: .* inside a wall"),
        ({"robots": 200}, r"robots: arena1 has room for 1\d\d robots"),
        ({"width": 0.05}, "map: arena1 has room for 0 robots"),
        ({"map": OPEN_MAP}, "map: open.txt, line 2, cell 3: the arena is not closed"),
        ({"map": drawn(SPECKLED)}, "map: drawn.txt: the walls have too much detail"),
        ({"map": drawn(np.ones((9, 3))), "width": 100}, "width: .* 300 m from top to bottom"),
        ({"map": "mazes"}, "map: .* did you mean 'maze'"),
        ({"map": "missing.txt"}, "map: cannot read missing.txt"),
        ({"map": 3}, "map: 3 is not valid"),
        ({"message_loss": 1.5}, "message_loss: 1.5 is not valid"),
        ({"message_loss": 0.5, "radio_range": 0}, "message_loss: it would have no effect"),
        ({"light_reach": 2}, "light_reach: it would have no effect"),
        ({"top_speed": 1}, "top_speed: .* control_step below 0.037"),
        ({"sensor_range": 7}, "sensor_range: .* within 20 diameters"),
        ({"axle": 0.01}, "axle: .* turn by more than 90°"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(EvobotError, match="^" + message):
        ArenaSettings.checked(settings)


def test_a_map_is_read_from_its_file_and_then_carried(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_bytes(built_in_map("arena2").content)
    arena = ArenaSettings.checked({"map": str(path)})
    path.unlink()
    assert arena.floor.solid[12, 12]


def test_settings_survive_being_written_out():
    arena = ArenaSettings.checked({"map": "Maze", "robots": 3, "lights": [[0.5, 0.5]]})
    assert ArenaSettings.checked(arena.model_dump()) == arena


def test_as_many_robots_as_there_is_said_to_be_room_for_can_be_placed():
    with pytest.raises(EvobotError) as refusal:
        ArenaSettings.checked({"map": "maze", "robots": 999})
    room = int(re.search(r"room for (\d+)", str(refusal.value))[1])
    places = group(map="maze", robots=room).places[:, :2]
    assert len(places) == room
    assert pdist(places).min() >= 2 * RADIUS
    assert wall_distances(places, read_map(built_in_map("maze")).solid, 1).min() >= RADIUS - 1e-6


def test_random_starts_are_never_in_the_enclosure():
    x, y, _ = ArenaSettings.checked({"map": "maze"}).floor.sample(3000, np.random.default_rng(0)).T
    assert not ((x > 0.7) & (y < 0.3)).any()
    assert ((x > 0.7) & (y > 0.7)).any()
