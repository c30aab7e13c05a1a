"""A replay is the very trial that was scored, in both worlds."""

import itertools

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from evobot import EvobotError, Reward, Task, evolve, load_experiment, load_robot, simulate
from evobot.api.playlists import RecentTrials
from evobot.api.replays import Request
from evobot.api.viewer import playlist_of
from evobot.drawing import replay as replays
from evobot.drawing import replay_arena
from evobot.engine.height_map import highest_within
from evobot.executors.servers.answering import Answer
from evobot.hardware.board.qemu import missing_packages
from evobot.runs.online_history import OnlineHistory
from evobot.runs.store import Store
from evobot.viewer.playlist import Selection
from evobot.worlds.modular.scenery import height_map
from tests.drawing.watched import NOISY, SHORT_RUN, car_in, replay_of, scored_ends
from tests.tasks.scripting import hooks

RANGER = "0 CoreComponent Core 0\n\t1 IrSensor Eye 0\n"


def root_path(replay):
    return replay.robot[0].positions[:, 0]


def places(replay, frame):
    return np.concatenate([group.positions[frame, :, :2] for group in replay.robot])


def turn_of(group, frame):
    return Rotation.from_quat(group.quaternions[frame, 0], scalar_first=True)


def drawn_points(replay, frame, kind):
    return np.concatenate(
        [
            group.positions[frame, 0] + turn_of(group, frame).apply(mesh.points)
            for group in replay.robot
            for mesh in getattr(group, kind)
        ]
    )


@pytest.mark.parametrize("start", [1, 2])
def test_the_robot_ends_where_the_scored_one_did(tmp_path, start):
    changes = NOISY | {"world.starts": [{}, {"position": [1.0, 2.0], "heading": 70.0}]}
    car = car_in(tmp_path)
    replay = replay_of(car, trial=start, seed=5, changes=changes)
    scored = scored_ends(car, seed=5, changes=changes)[start - 1]
    assert np.array_equal(root_path(replay)[-1], scored.positions[0])
    assert replay.duration == pytest.approx(scored.time)
    for kind, tolerance in (("shapes", 1e-3), ("meshes", 6e-3)):
        points = drawn_points(replay, -1, kind)
        box = np.array([points.min(axis=0), points.max(axis=0)])
        assert box == pytest.approx(scored.bounding_box, abs=tolerance)
    other_noise = replay_of(car, trial=start, seed=6, changes=changes)
    assert not np.allclose(root_path(other_noise)[-1], scored.positions[0], atol=1e-5)


def test_a_script_that_moves_a_light_and_stops_early_is_followed(tmp_path):
    step = """this.steps = (this.steps || 0) + 1;
        var light = this.getEnvironment().getLightSources()[0];
        if (this.steps == 20) { light.setPosition(0.5, 0.25, 1); light.setIntensity(0); }
        if (this.steps == 62) this.stopSimulationNow()"""
    fitness = "this.x"
    end = "this.x = this.getRobot().getCoreComponent().getRootPosition().x"
    (tmp_path / "task.js").write_text(hooks(step=step, end=end, fitness=fitness))
    world = {"task": str(tmp_path / "task.js"), "world": {"lights": [{"position": [0, 0, 1]}]}}
    car = car_in(tmp_path)
    replay = replay_of(car, world, changes=NOISY)
    assert replay.duration == pytest.approx(0.31)
    assert root_path(replay)[-1, 0] == pytest.approx(simulate(car, world, changes=NOISY).fitness)
    assert replay.lights.positions[[0, -1], 0].tolist() == [[0, 0, 1], [0.5, 0.25, 1]]
    assert replay.lights.intensities[[0, -1], 0].tolist() == [1, 0]
    assert replay.caption[-1] == "Ended at 0.31 s: stopped"


def test_a_pushed_box_ends_where_the_scored_one_did(tmp_path):
    box = {"position": [0.1, 0.0, 0.03], "size": [0.04, 0.2, 0.06], "density": 20.0}
    changes = NOISY | {"world.obstacles": [box]}
    (boxes,) = replay_of(car_in(tmp_path), changes=changes).movables
    (scored,) = scored_ends(car_in(tmp_path), changes=changes)
    assert np.array_equal(boxes.positions[-1], scored.obstacle_positions)
    assert boxes.positions[-1, 0, 0] > 0.12


def test_an_infrared_ray_ends_on_the_wall(tmp_path):
    (tmp_path / "ranger.txt").write_text(RANGER)
    wall = {"position": [0.2, 0.0, 0.1], "size": [0.1, 1.0, 0.2]}
    changes = {"world.duration": 0.4, "world.obstacles": [wall]}
    replay = replay_of(tmp_path / "ranger.txt", changes=changes)
    assert replay.rays[-1, 0, 1, 0] == pytest.approx(0.15, abs=1e-4)
    charts = {chart.title: chart for chart in replay.charts}
    assert charts["Infrared sensors (0 to 1)"].names == ("Eye",)
    assert charts["Accelerometer (m/s²)"].values[-1] == pytest.approx([0, 0, 9.81], abs=0.05)


def test_a_height_map_is_drawn_where_the_physics_has_it(tmp_path):
    heights = np.random.default_rng(0).integers(0, 256, (5, 7), np.uint8)
    Image.fromarray(heights).save(tmp_path / "map.png")
    terrain = {"kind": "height-map", "picture": str(tmp_path / "map.png"), "height": 0.2}
    world = {"world": {"duration": 0.1, "terrain": terrain | {"size": [3.0, 2.0]}}}
    car = car_in(tmp_path)
    ground = height_map(load_experiment(world).world.terrain)
    for mesh in replay_of(car, world).scenery:
        middles = mesh.vertices[mesh.faces].mean(axis=1, dtype=float)
        heights = highest_within(ground, middles[:, :2].copy(), middles[:, :2].copy())
        assert heights == pytest.approx(middles[:, 2], abs=1e-6)


def test_a_trial_that_fails_before_it_begins_is_one_frame(tmp_path):
    wall = {"position": [0.0, 0.0, 0.1], "size": [0.2, 0.2, 0.2]}
    changes = {"world.on_overlap": "fail", "world.obstacles": [wall]}
    replay = replay_of(car_in(tmp_path), changes=changes)
    assert (replay.times.tolist(), replay.caption[-1]) == ([0], "Ended at 0 s: overlap")


def test_a_long_trial_has_few_frames_and_still_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(replays, "MAX_FRAMES", 8)
    replay = replay_of(car_in(tmp_path), changes=NOISY)
    (scored,) = scored_ends(car_in(tmp_path), changes=NOISY)
    assert len(replay.times) == 8
    assert np.array_equal(root_path(replay)[-1], scored.positions[0])


def test_each_generations_champion_has_the_noise_that_it_was_scored_under(tmp_path):
    run = evolve("gait", out=tmp_path / "run", changes=SHORT_RUN)
    history, individuals = run.table("generations"), run.table("individuals")
    assert len(set(history["champion"])) > 1
    for generation, champion in zip(history["generation"], history["champion"], strict=True):
        replay, row = replay_of(run, number=generation), individuals["id"].index(champion)
        (scored,) = scored_ends(run.robot(champion), run.folder, seed=individuals["seed"][row])
        assert np.array_equal(root_path(replay)[-1], scored.positions[0])
        assert replay.caption[-1] == f"Fitness {individuals['fitness'][row]:.4g} m"


def test_a_study_shows_its_best_run(tmp_path):
    study = evolve("gait", out=tmp_path / "study", changes=SHORT_RUN | {"study.replicates": 2})
    replay = replay_of(study.folder)
    assert replay.caption[-1] == f"Fitness {max(study.table('runs')['best_fitness']):.4g} m"


def test_an_unfinished_study_offers_the_runs_that_it_has_begun(tmp_path):
    calls = itertools.count(1)

    def interrupting(trial):
        if next(calls) > 8:  # In the third generation.
            raise KeyboardInterrupt
        return trial.positions[0][0]

    changes = SHORT_RUN | {"study.grid": {"world.friction": [0.5, 1.0]}}
    with pytest.raises(KeyboardInterrupt):
        evolve("gait", out=tmp_path, changes=changes, workers=1, task=interrupting)
    playlist = playlist_of(tmp_path, None, Request())
    assert playlist.study.names() == ["Seed 1, world.friction = 0.5"]
    assert playlist.latest() == 2
    assert replay_of(tmp_path).caption[0].endswith("Seed 1, world.friction = 0.5")


def test_every_elite_of_an_archive_is_offered(tmp_path):
    changes = {"world.duration": 0.2, "evolution.mu": 6, "evolution.evaluations": 6}
    run = evolve("map-elites", out=tmp_path, changes=changes)
    archive, members = run.table("archive"), playlist_of(run, None, Request()).members(1)
    assert list(members) == archive["individual"]
    motors, limbs, fitness = (archive[name][0] for name in ("motors", "limbs", "fitness"))
    assert (
        next(iter(members.values()))
        == f"motors {motors:g}, limbs {limbs:g}, fitness {fitness:.3g} m"
    )


def test_a_users_task_has_its_unit_though_it_is_not_run(tmp_path):
    class Height(Task):
        unit = "mm"

        def score(self, trial):
            return 1000 * trial.positions[0][2]

    run = evolve(
        "gait", out=tmp_path, changes=SHORT_RUN | {"evolution.generations": 1}, task=Height
    )
    assert replay_of(run).caption[-1] == f"Fitness {run.best_fitness:.4g} mm"
    assert playlist_of(run, None, Request()).progress().title == "Fitness (mm)"


def test_a_life_charts_its_speed_and_covers_only_the_robot_that_is_struck(damage):
    replay = replay_of(damage)
    speeds, performance = replay.charts[0], damage.table("performance")["performance"]
    assert speeds.title == "Speed (m/s)"
    assert speeds.values[-20:].mean() == pytest.approx(performance[-1], abs=2e-3)
    [mark] = replay.faults
    assert (mark.time, {cover.positions.shape[1] for cover in mark.covers}) == (3, {1})


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    """Its states are kept after 100 and 200 evaluations, and at its end."""
    changes = {"evolution.evaluations": 205}
    return evolve("group", out=tmp_path_factory.mktemp("group"), changes=changes)


@pytest.mark.parametrize("evaluation", [200, 205])
def test_the_group_ends_where_the_run_had_it(group, evaluation):
    with Store(group.folder) as store:
        poses = OnlineHistory(store).state(60 * evaluation)["driver.world.poses"]
    replay = replay_of(group, number=evaluation)
    assert np.array_equal(places(replay, -1), np.column_stack([poses["x"], poses["y"]]))
    ahead = turn_of(replay.robot[0], -1).apply([1, 0, 0])
    assert ahead[:2] == pytest.approx([poses["cos"][0], poses["sin"][0]], abs=1e-5)
    assert (replay.start, replay.end) == pytest.approx((6 * evaluation - 60, 6 * evaluation))


@pytest.mark.skipif(bool(missing_packages()), reason="needs QEMU and a compiler for ARM")
def test_a_run_on_a_board_is_replayed_on_an_emulated_one(tmp_path):
    run = evolve("hybrid", out=tmp_path / "run", changes={"evolution.evaluations": 2})
    with Store(run.folder) as store:
        (pose,) = OnlineHistory(store).state()["driver.world.poses"]
    replay = replay_of(run.folder)
    assert places(replay, -1).tolist() == [[pose["x"], pose["y"]]]
    rewards = replay.charts[-1].values[-31:-1]
    assert rewards.mean() == pytest.approx(run.table("evaluations")["score"][-1], abs=1e-6)


def test_the_charted_reward_is_what_the_run_scored(group):
    trials = group.table("evaluations")
    rows = zip(trials["step"], trials["robot"], trials["score"], strict=True)
    score, step = max((score, step) for step, robot, score in rows if robot == 0 and step > 6600)
    rewards = replay_of(group, number=step // 60).charts[-1].values
    assert score > 0
    assert rewards[-31:-1].mean() == pytest.approx(score, rel=1e-5)


def test_a_group_shows_its_mean_reward_and_can_begin_at_any_moment(group):
    performance = group.table("performance")["performance"]
    assert f"Mean reward {np.mean(performance[40:50]):.3g}" in replay_of(group, number=50).caption
    playlist = playlist_of(group, None, Request())
    curve = playlist.progress()
    assert (curve.numbers[-1], curve.series["mean reward"][-1]) == pytest.approx(
        (205, performance[-1])
    )
    later, whole = playlist.replay(playlist.starting_at(243.0)), replay_of(group, number=50)
    assert (later.start, later.end) == pytest.approx((243, 303))
    assert np.array_equal(places(later, 0), places(whole, whole.frame_at(243)))


def test_a_big_group_is_cut_short_and_says_so(group, monkeypatch):
    monkeypatch.setattr(replay_arena, "MAX_DRAWN_ROBOTS", 3)
    monkeypatch.setattr(replay_arena, "MAX_POSES", 3 * 101)
    replay = replay_of(group, number=50)
    assert replay.caption[-1] == "3 of 5 robots, from 290 to 300 s"
    assert (len(replay.times), len(places(replay, 0))) == (101, 3)


def test_a_controller_alone_drives_its_validation_trial(group):
    seen = []

    class Witness(Reward):
        def per_step(self, readings):
            seen.append(readings.translation[:, 1].copy())
            return readings.translation

    simulate(group.folder, task=Witness)
    replay = replay_of(group.folder, trial=2)
    strides = np.linalg.norm(np.diff(root_path(replay), axis=0), axis=1)
    assert strides == pytest.approx(0.0129 * np.abs(np.concatenate(seen)[-300:]), abs=2e-4)
    rewards = replay.charts[-1].values[:-1]
    assert rewards.mean() == pytest.approx(simulate(group.folder).trials[1].fitness, rel=1e-5)


def test_the_walls_are_those_of_the_map(group):
    _, walls = replay_of(group, number=1).scenery
    floor = group.experiment.world.floor
    solid = trimesh.Trimesh(walls.vertices, walls.faces, process=False)
    rows, columns = np.nonzero(floor.solid)
    assert solid.volume == pytest.approx(len(rows) * floor.cell_size**2 * solid.extents[2])
    middle = (np.array([columns.mean(), rows.mean()]) + 0.5) * floor.cell_size
    assert solid.center_mass[:2] == pytest.approx(middle)


def test_a_server_keeps_only_its_latest_trials(tmp_path):
    car, world = load_robot(car_in(tmp_path)), load_experiment({"world": {"duration": 0.1}})
    recent = RecentTrials()
    answer = Answer(b"", car, world, 1, simulate(car, world))
    for _ in range(201):
        recent.add(answer)
    assert (recent.latest(), recent.replay(Selection(2)).caption[0]) == (201, "Trial 2")
    with pytest.raises(EvobotError, match="only the last 200 trials"):
        recent.replay(Selection(1))
