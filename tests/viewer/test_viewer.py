"""The viewer and its page, in a real browser."""

import contextlib
import dataclasses
import http.server
import io
import re
import threading

import pytest
from PIL import Image
from playwright.sync_api import TimeoutError as Timeout

from evobot import EvobotError, evolve, load_experiment, load_robot, open_run, resume, simulate
from evobot.api.playlists import RecentTrials
from evobot.api.replays import Request
from evobot.api.viewer import playlist_of
from evobot.executors.servers.addresses import ServerAddress
from evobot.executors.servers.answering import Answer
from evobot.viewer.controls import PlayerOptions
from evobot.viewer.player import Player
from evobot.viewer.playlist import Playlist
from evobot.viewer.server import listening
from tests.browser import DRAW_ON_REQUEST, HOSTILE, visiting
from tests.commands import evobot
from tests.drawing.watched import (
    SHORT_RUN,
    SIMULATOR,
    amber,
    car_in,
    replay_of,
    scored_ends,
    viewer_url,
)
from tests.processes import DEADLINE, Process
from tests.robots import WORM


@pytest.fixture(autouse=True)
def no_other_browser(monkeypatch):
    monkeypatch.setenv("BROWSER", "true")


def wait_for(page, node, condition, **options):
    """Until the page's own scene has a `node` of which a JavaScript condition holds."""
    found = f"window.__viserMutable?.nodeRefFromName['/world/{node}']"
    page.wait_for_function(
        f"() => {{ const node = {found}; return node && ({condition}); }}", polling=50, **options
    )


def wait_for_robot_at(page, position, **options):
    offsets = ", ".join(
        f"node.position.{a} - {b:.9f}" for a, b in zip("xyz", position, strict=True)
    )
    wait_for(page, "robot/0", f"Math.hypot({offsets.replace('- -', '+ ')}) < 1e-6", **options)


def core_pixels(page):
    """Shaders take a while to compile, so the first pictures may be blank."""
    page.evaluate("window.isDrawing = true; window.__viserMutable.requestRender()")
    for _ in range(20):
        shot = page.screenshot(clip=page.locator("canvas").first.bounding_box())
        if count := amber(Image.open(io.BytesIO(shot))).sum():
            break
    page.evaluate("window.isDrawing = false")
    return count


def type_into(page, slider, value):
    """The box beside the first or second slider that can be seen."""
    page.locator(".mantine-NumberInput-input:visible").nth(slider).fill(str(value))


def test_the_file_viewer_draws_plays_scrubs_and_ends_with_its_page(browser, tmp_path):
    car, world = tmp_path / f"{HOSTILE}.txt", tmp_path / "sim.txt"
    car.write_text(car_in(tmp_path).read_text().replace("Left", "<i>Left"))
    world.write_text(SIMULATOR)
    (scored,) = scored_ends(car, world, seed=7)
    options = "--pause", "--speed", 0.3, "--seed", 7
    with (
        Process("robogen-file-viewer", car, world, *options) as viewer,
        visiting(browser, viewer_url(viewer)) as page,
    ):
        wait_for_robot_at(page, scored.start)
        assert core_pixels(page) > 30
        page.get_by_text(car.name).wait_for()
        page.get_by_text("<i>Left-0").wait_for(state="attached")
        assert page.locator("input[value='0.3×']").count()

        page.keyboard.press("g")
        wait_for(page, "robot/0/shapes", "node.visible")
        page.get_by_role("button", name="Play").click()
        wait_for(page, "robot/0", "node.position.x > 0.02")
        page.keyboard.press("p")
        page.get_by_role("button", name="Play").wait_for()
        type_into(page, 0, 0.56)
        wait_for_robot_at(page, scored.positions[0])

        page.close()
        assert (viewer.wait(), len(viewer.out)) == (0, 1)


def test_the_page_opens_off_line_and_plays(browser, tmp_path):
    car, file = car_in(tmp_path, f"{HOSTILE}.txt"), tmp_path / "car.html"
    changes = {"world.duration": 1.0, "world.motor_noise": 0.3}
    options = "--set", "world.duration=1.0", "--set", "world.motor_noise=0.3"
    assert evobot("view", car, *options, "--html", file).status == 0
    (scored,) = scored_ends(car, changes=changes)
    with visiting(browser, file.as_uri()) as page:
        wait_for(page, "robot/0", "node.position.x > 0.02")
        for attempts_left in reversed(range(20)):  # While it plays, it may overwrite what is typed.
            type_into(page, 0, 1.2)
            with contextlib.suppress(*[Timeout] * bool(attempts_left)):
                wait_for_robot_at(page, scored.positions[0], timeout=3000)
                break
        assert page.get_by_text(car.name).is_visible()
        assert car.name in page.title()


def choose(page, dropdown, option):
    page.get_by_label(dropdown, exact=True).first.click()
    page.get_by_role("option", name=option).click()
    page.wait_for_function("document.activeElement == document.body", polling=50)


def wait_for_plot(page, label, condition):
    """Until a JavaScript condition holds of the `plot` whose x axis has this label."""
    plots = "Object.values(window.__viserTestpoints.uplots ?? {}).map(one => one.chart)"
    found = f"{plots}.some(plot => plot.axes[0].label == '{label}' && ({condition}))"
    page.wait_for_function(f"() => {found}", polling=50)


def test_the_viewer_follows_a_study_and_shows_any_run_generation_or_member(browser, tmp_path):
    changes = SHORT_RUN | {"evolution.generations": 2, "study.replicates": 2}
    changes |= {"evolution.objectives": {"fitness": "max", "mass": "min"}, "evolution.mu": 6}
    study = evolve("pareto", out=tmp_path, changes=changes, workers=1)
    table = study.table("runs")
    (_, seed, folder), (best, *_) = sorted(
        zip(table["best_fitness"], table["seed"], table["folder"], strict=True)
    )
    other = open_run(tmp_path / folder)
    with (
        playing(playlist_of(study, None, Request())) as (url, thread),
        visiting(browser, url) as page,
    ):
        page.get_by_text(f"Fitness {best:.4g} m").wait_for()
        choose(page, "Run", f"Seed {seed}")
        page.get_by_text(f"Fitness {other.best_fitness:.4g} m").wait_for()
        wait_for_plot(page, "Generation", "plot.scales.x.max == 2")

        resume(study, changes={"evolution.generations": 4}, workers=1)
        wait_for_plot(
            page,
            "Generation",
            f"plot.data[2][3] == {other.best_fitness!r}",
        )
        page.get_by_text(f"Fitness {other.best_fitness:.4g} m").wait_for()
        wait_for_plot(page, "Generation", "plot.data[1].join() == '1,1,1,1'")

        type_into(page, 0, 1)
        wait_for_plot(page, "Generation", "plot.data[1].join() == '1,0,0,0'")
        assert not page.get_by_label("Keep up").is_checked()
        individuals = other.table("individuals")
        _, fitness, lightest = max(
            (-mass, fitness, id)
            for mass, fitness, id in zip(
                *(individuals[name][:6] for name in ("mass", "fitness", "id")), strict=True
            )
        )
        choose(page, "Robot", f"(#{lightest})")
        page.get_by_text(
            f"Individual {lightest}, born in generation 1Fitness {fitness:.4g} m"
        ).wait_for()
        page.get_by_label("Trail").uncheck()  # Keys work even while a checkbox has the focus.
        page.keyboard.press("q")
        thread.join(DEADLINE)
        assert not thread.is_alive()
        page.close()


@contextlib.contextmanager
def playing(playlist, paused=False):
    """A viewer in this process. Yields its address, and its thread."""
    with listening(ServerAddress("127.0.0.1", 0)) as server:
        player = Player(server, playlist, PlayerOptions(paused=paused))
        thread = threading.Thread(target=player.run)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.get_port()}", thread
        finally:
            player.stop()
            thread.join()


class Playlists(dict):
    """Passes for a study, so that one page, which is slow to open, can show them all."""

    def names(self):
        return list(self)

    def playlist(self, name):
        self[name].study, self[name].name = self, name
        return self[name]


class Generations(Playlist):
    """A worm for 2.5 s and a car for 8 s, from a store that can be made to fail."""

    counts = "Generation"

    def __init__(self, folder):
        self.failing = None
        (folder / "worm.txt").write_text(WORM)
        trials = (folder / "worm.txt", 2.5), (car_in(folder), 8.0)
        self.replays = [
            replay_of(robot, changes={"world.duration": time}) for robot, time in trials
        ]

    def latest(self):
        return self._unless("latest", 2)

    def replay(self, selection):
        caption = (f"Champion {selection.number}",)
        return self._unless(
            "replay", dataclasses.replace(self.replays[selection.number - 1], caption=caption)
        )

    def _unless(self, call, result):
        if self.failing == call:
            raise EvobotError("the store is busy")
        return result


@pytest.fixture(scope="module")
def generations(tmp_path_factory):
    return Generations(tmp_path_factory.mktemp("car"))


@pytest.fixture(scope="module")
def playlists(generations, damage, tmp_path_factory):
    changes = {"evolution.evaluations": 3}
    arena = evolve("phototaxis", out=tmp_path_factory.mktemp("arena"), changes=changes)
    runs = {"Damage": damage, "Arena": arena}
    histories = {name: playlist_of(run, None, Request()) for name, run in runs.items()}
    return Playlists(Champions=generations, Server=RecentTrials(), **histories)


@pytest.fixture(scope="module")
def open_page(browser, playlists):
    with (
        playing(playlists.playlist("Damage"), paused=True) as (url, _),
        visiting(browser, url) as page,
    ):
        yield page
        page.close()


def switch(page, run, caption):
    if page.get_by_label("Run", exact=True).first.input_value() != run:
        choose(page, "Run", run)
    page.get_by_text(caption).wait_for()


@pytest.fixture
def page(open_page):
    """Paused at the start of the last of the champions."""
    switch(open_page, "Champions", re.compile(r"Champion \d"))
    type_into(open_page, 0, 2)
    open_page.get_by_text("Champion 2").wait_for()
    type_into(open_page, 1, 0)
    return open_page


def test_a_damaged_run_opens_at_its_fault_and_shows_it(open_page):
    page = open_page
    assert page.title() == "evobot"
    switch(page, "Damage", "From 0 to 20 sAt 3 s, robot 0's")
    wait_for_plot(page, "Time (s)", "plot.scales.x.max == 20 && plot.scales.y.max > 0.05")
    assert page.get_by_label("Chart").first.input_value() == "Speed (m/s)"
    type_into(page, 0, 10)
    page.get_by_text("From 2.4 to 24 s").wait_for()
    for seconds, condition in ((3.1, "node.visible"), (2.9, "!node.visible")):
        type_into(page, 1, seconds)
        wait_for(page, "faults/0", condition)

    choose(page, "Chart", "Motor commands")  # A jammed motor has none, which is NaN.
    wait_for_plot(page, "Time (s)", "plot.scales.x.max < 9 && plot.scales.y.max > 0.5")
    page.keyboard.press("g")
    wait_for(page, "robot/0/shapes/0", "node.visible")
    page.keyboard.press("g")


def test_a_group_drives_in_the_arena_with_its_score(open_page):
    page = open_page
    switch(page, "Arena", re.compile(r"Mean reward -?[.\d]+5 robots, from 0 to 18 s"))
    others = "window.__viserSceneTree.getState()['/world/robot/1/0']?.message.props"
    before = page.wait_for_function(f"{others}?.batched_positions?.join()").json_value()
    assert before.count(",") == 4 * 3 - 1
    type_into(page, 1, 10)
    page.wait_for_function(f"{others}.batched_positions.join() != '{before}'")
    assert not page.get_by_label("Follow robot").is_checked()
    choose(page, "Chart", "Infrared sensors")
    page.locator(".u-label", has_text="-150°").wait_for(state="attached")


def test_a_server_shows_nothing_until_it_has_scored_a_robot(open_page, playlists):
    switch(open_page, "Server", "Nothing to show yet")
    robot, world = load_robot("rover"), load_experiment({"world": {"duration": 0.1}})
    score = simulate(robot, world)
    playlists["Server"].add(Answer(b"", robot, world, 1, score))
    open_page.get_by_text(f"Trial 1Fitness {score.fitness:.4g} m").wait_for()


def wait_for_chart_of(page, start, end):
    error = f"Math.hypot(plot.scales.x.min - {start}, plot.scales.x.max - {end})"
    wait_for_plot(page, "Time (s)", f"{error} < 0.05")


def test_a_click_on_the_time_slider_during_play_moves_the_slider_with_the_scene(page, generations):
    share = 0.8
    track = page.locator(".mantine-Slider-track:visible").nth(1)
    page.get_by_role("button", name="Play").click()
    page.get_by_role("button", name="Pause").wait_for()
    track.click(position={"x": share * track.bounding_box()["width"], "y": 1})
    page.get_by_role("button", name="Play").wait_for()
    seconds = float(page.locator(".mantine-NumberInput-input:visible").nth(1).input_value())
    assert seconds == pytest.approx(8 * share, abs=0.4)
    replay = generations.replays[1]
    wait_for_robot_at(page, replay.robot[0].positions[replay.frame_at(seconds), 0])


def test_the_chart_fits_its_page_after_each_change_of_generation(page):
    page.get_by_role("button", name="Play").click()
    for generation, end in ((1, 2.5), (2, 3)):
        type_into(page, 0, generation)
        wait_for_chart_of(page, 0, end)
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("button", name="Play").wait_for()
    type_into(page, 1, 7.5)
    wait_for_chart_of(page, 5, 8)


@pytest.mark.parametrize(("failing", "generation"), [("latest", 2), ("replay", 1)])
def test_an_error_goes_once_it_has_passed(page, generations, failing, generation):
    generations.failing = failing
    type_into(page, 0, generation)
    page.get_by_text("the store is busy").wait_for()
    generations.failing = None
    page.get_by_text(f"Champion {generation}").wait_for()
    assert not page.get_by_text("the store is busy").count()


def test_another_page_can_neither_connect_nor_lend_the_viewer_its_server(browser, open_page):
    """The other page is served here too, from another port of loopback."""
    asked = []

    class Other(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    connect = """url => new Promise(resolve => {
        const line = new WebSocket(url.replace("http", "ws"), "viser-v");
        line.onopen = () => resolve("open");
        line.onerror = () => resolve("refused");
    })"""
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Other) as other,
        browser.new_page() as page,
    ):
        threading.Thread(target=other.serve_forever, args=[0.05], daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        assert page.evaluate(connect, open_page.url) == "refused"
        assert open_page.evaluate(connect, open_page.url) == "open"

        page.add_init_script(DRAW_ON_REQUEST)
        page.goto(f"{open_page.url}?websocket=ws://127.0.0.1:{other.server_port}/scene")
        worker = page.workers[0] if page.workers else page.wait_for_event("worker")
        worker.evaluate(connect, f"http://127.0.0.1:{other.server_port}/scene")  # As viser does.
        other.shutdown()
    assert "/scene" not in asked
