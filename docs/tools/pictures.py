"""Make the manual's pictures: all of them, or those that are named as arguments."""

import functools
import io
import math
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import sync_playwright

import evobot
from evobot.drawing.cad.meshes import body_meshes
from evobot.drawing.meshes import uneven_ground
from evobot.drawing.raster import COLOURS, Camera, Mesh, render
from evobot.robot.catalogue import PART_TYPES
from evobot.robot.mirroring import slot_frame
from evobot.robot.standard import STANDARD_BODIES
from evobot.worlds.modular.terrain import relief_of

FOLDER = Path(__file__).parents[1] / "pictures"
SCRATCH = tempfile.TemporaryDirectory()
GREEN, PURPLE = "#00825f", "#8a4fbf"


def sheet(titles, columns, tile=(3.0, 2.1)):
    """A figure of titled tiles with no axes, and those tiles."""
    rows = math.ceil(len(titles) / columns)
    figure = Figure((tile[0] * columns, tile[1] * rows), layout="constrained")
    tiles = [figure.add_subplot(rows, columns, n + 1) for n in range(len(titles))]
    for axes, title in zip(tiles, titles, strict=True):
        axes.set_title(title, fontsize=11)
        axes.set_axis_off()
    return figure, tiles


def gallery(images, columns, tile=(3.0, 2.1)):
    figure, tiles = sheet(list(images), columns, tile)
    for axes, image in zip(tiles, images.values(), strict=True):
        axes.imshow(image)
    return figure


def save(picture, name):
    """Write a figure, or the bytes of an image, with a palette, which keeps the file small."""
    content = io.BytesIO(picture if isinstance(picture, bytes) else b"")
    if isinstance(picture, Figure):
        picture.savefig(content, format="png", dpi=110)
    image = Image.open(content).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    image.save(FOLDER / f"{name}.png", optimize=True)


def still(robot, world):
    path = Path(SCRATCH.name, "still.png")
    with Image.open(evobot.view(robot, world).save(path, overwrite=True)) as image:
        return np.asarray(image)


@functools.cache
def run_of(example, seed, generations=None):
    changes = {"evolution.generations": generations} if generations else {}
    out = Path(SCRATCH.name, f"{example}-{seed}")
    return evobot.evolve(example, seed=seed, changes=changes, out=out, overwrite=True)


def meshes_of(pieces):
    return [Mesh(piece.vertices, piece.faces, COLOURS[piece.role], piece.frame) for piece in pieces]


def draw_part(axes, robot):
    """The robot's last part alone, with the number of each slot that it offers."""
    body, size = robot.body, (440, 330)
    part = body.parts[-1]
    meshes = meshes_of(piece for piece in body_meshes(body) if piece.part == part.id)
    slots = {
        n: [slot_frame(body, part, n).point(np.array([x, 0, 0])) for x in (0, 0.022)]
        for n in body.free_slots(part)
    }
    points = np.vstack([*(mesh.points for mesh in meshes), *slots.values()])
    centre = points.mean(axis=0)
    camera = Camera.framing(centre + 1.15 * (points - centre), size[0] / size[1])
    axes.imshow(render(meshes, camera, size, ground=None))
    for number, ends in slots.items():
        seen = (ends - camera.position) @ camera.projection(*size).T
        x, y = (seen[:, :2] / seen[:, 2:]).T
        axes.plot(x, y, ":", color=GREEN, linewidth=1)
        ball = {"boxstyle": "circle", "color": GREEN}
        axes.text(x[1], y[1], number, color="white", ha="center", va="center", bbox=ball)


def parts():
    figure, tiles = sheet([kind.name for kind in PART_TYPES], 5, (1.9, 1.75))
    for axes, kind in zip(tiles, PART_TYPES, strict=True):
        core = evobot.Robot.core(kind.name) if kind.is_core else evobot.Robot.core()
        draw_part(axes, core if kind.is_core else core.attach(kind.name, "Core", 1))
    save(figure, "parts")


def bodies():
    save(gallery({name: evobot.picture(name) for name in STANDARD_BODIES}, 3), "bodies")


def terrains():
    """A patch of each, from below its rise, with the gecko for scale."""
    kinds = {"rough": {"height": 0.05}, "slope": {"angle": 10}, "stairs": {"height": 0.03}}
    gecko, images = meshes_of(body_meshes(evobot.load_robot("gecko").body)), {}
    for kind, settings in kinds.items():
        world = evobot.load_experiment({"world": {"terrain": {"kind": kind, **settings}}}).world
        x, y, heights = relief_of(world.terrain).patch(np.array([-0.5, -0.4]), np.array([1.1, 0.4]))
        lift = np.array([0, 0, heights[np.ix_(abs(y) < 0.15, abs(x) < 0.05)].max() + 0.02])
        meshes = [Mesh(piece.points + lift, piece.faces, piece.colour) for piece in gecko]
        meshes += uneven_ground(x, y, heights)
        camera = Camera.framing(meshes[-1].points, 4 / 3, np.array([-0.7, -1.0, 0.6]))
        title = ", ".join([kind, *(f"{key} = {value}" for key, value in settings.items())])
        images[title] = render(meshes, camera, (640, 480), ground=None)
    save(gallery(images, 3, (3.2, 2.7)), "terrains")


def wanderer():
    """A controller that turns away from what it senses."""
    path = Path(SCRATCH.name, "wanderer.json")
    path.write_text(
        '{"format": "evobot-controller", "version": 1, "sensors": ["proximity"], "hidden": 0,'
        ' "recurrent": false, "sensor_angles": [30, -30], "weights": [2, -4, 1, -4, 2, 1]}'
    )
    return path


def maps():
    images = {}
    for name in ("arena1", "arena2", "arena3", "arena4", "maze", "round"):
        world = {"kind": "arena", "map": name, "sensor_angles": [30, -30]}
        images[name] = still(wanderer(), {"world": world})[:, 130:-130]
    save(gallery(images, 3, (3.0, 2.5)), "maps")


def schemes():
    """Dots are genomes, and arrows show where they travel."""
    captions = {
        "encapsulated": "Each robot has\nits own population.",
        "island": "Champions migrate\nbetween populations.",
        "master": "The robots try genomes\nfor one population.",
        "distributed": "Each robot has one genome,\nand they share genes.",
    }
    robot = evobot.picture(wanderer(), (240, 200))
    places = np.array([[0, 1.25], [-1.3, -0.9], [1.3, -0.9]])
    hub = places.mean(axis=0)
    figure, tiles = sheet(list(captions), 4, (2.3, 3.0))
    for axes, (scheme, caption) in zip(tiles, captions.items(), strict=True):
        for x, y in places:
            axes.imshow(robot, extent=(x - 0.6, x + 0.6, y - 0.5, y + 0.5))
        count = 1 if scheme == "distributed" else 4
        rows = [hub, hub - (0, 0.24)] if scheme == "master" else places + np.array([0, 0.65])
        for x, y in rows:
            offsets = 0.24 * (np.arange(count) - (count - 1) / 2)
            axes.plot(x + offsets, [y] * count, "o", color=GREEN, markersize=6)
        others = [hub] * 3 if scheme == "master" else np.roll(places, 1, axis=0)
        for one, other in zip(places, others, strict=True) if scheme != "encapsulated" else ():
            gap = 20 if scheme == "master" else 29
            arrow = {"arrowstyle": "<->", "color": PURPLE, "shrinkA": gap, "shrinkB": gap}
            axes.annotate("", one, other, arrowprops=arrow | {"linewidth": 1.5})
        axes.text(0, -1.6, caption, ha="center", va="top")
        axes.set(xlim=(-2, 2), ylim=(-2.3, 2.2))
    save(figure, "schemes")


def champions():
    images = {}
    for seed in (1, 2):
        for example in ("walker", "cppn", "l-system"):
            images[f"{example}, seed {seed}"] = evobot.picture(run_of(example, seed, 20))
    save(gallery(images, 3), "champions")


def walker():
    animation = evobot.view(run_of("walker", 1, 20), changes={"world.duration": 2.4})
    animation.save(FOLDER / "walker.gif", overwrite=True)


def report():
    folder = Path(SCRATCH.name, "report")
    evobot.report(run_of("map-elites", 1), out=folder)
    save((folder / "archive.png").read_bytes(), "archive")


def encodings():
    """From a whole study, which takes several minutes."""
    folder = Path(SCRATCH.name, "paper")
    evobot.new("l-system", folder)
    evobot.report(evobot.evolve(folder / "paper.toml", out=folder / "run"), out=folder / "report")
    save((folder / "report" / "champion-bodies.png").read_bytes(), "encodings")


def editor():
    """This needs Chromium."""
    command = [sys.executable, "-m", "evobot", "edit", "gecko", "--port", "0", "--no-browser"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=SCRATCH.name, **output) as process, sync_playwright() as web:
        try:
            found = (re.search(r"http://[\w.:]+\d", line) for line in process.stdout)
            browser = web.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
            )
            page = browser.new_page(viewport={"width": 1200, "height": 700})
            page.set_default_timeout(120_000)
            page.goto(next(filter(None, found))[0])
            page.get_by_role("button", name="Evolve").wait_for()
            # The notice that this browser has no graphics card.
            page.add_style_tag(content=".mantine-Notifications-root { display: none }")
            page.wait_for_timeout(3000)
            save(page.screenshot(), "editor")
        finally:
            process.terminate()


PICTURES = parts, bodies, terrains, maps, schemes, champions, walker, report, encodings, editor

if __name__ == "__main__":
    by_name = {draw.__name__: draw for draw in PICTURES}
    with SCRATCH:
        for name in sys.argv[1:] or by_name:
            print(name, flush=True)
            by_name[name]()
