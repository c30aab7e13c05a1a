"""The numbers in limits.md are the code's."""

import re

from evobot import files
from evobot.algorithms.offline import cma_es
from evobot.algorithms.offline import settings as offline
from evobot.algorithms.online import scheme
from evobot.algorithms.online import settings as online
from evobot.api import playlists
from evobot.drawing import meshes, replay, replay_arena, replay_modular
from evobot.executors import cores
from evobot.executors.servers import framing, limits, server
from evobot.experiment import schema
from evobot.experiment import study as study_settings
from evobot.robot import body, brain
from evobot.tasks.scripts import script
from evobot.viewer import charts
from evobot.worlds.arena import maps, motion, noise
from evobot.worlds.arena import settings as arena
from evobot.worlds.arena.perceptron import PerceptronSettings
from evobot.worlds.arena.simulation import MAX_ITEMS_IN_A_BATCH
from evobot.worlds.modular import model, terrain
from evobot.worlds.modular import settings as world
from tests.docs.pages import PAGES

MB = 2**20


def most(table, name, constraint="le"):
    rules = table.model_fields[name].metadata
    return next(getattr(rule, constraint) for rule in rules if hasattr(rule, constraint))


LIMITS = {
    "The size of any input file": [files.MAX_FILE_BYTES / MB],
    "Runs in a study": [study_settings.MAX_RUNS],
    "Worlds in an experiment": [schema.MAX_WORLDS],
    "`--workers`": [cores.MAX_WORKERS],
    "Off-line `mu` or `lambda`": [offline.MAX_POPULATION],
    "Genes under off-line CMA-ES": [cma_es.MAX_GENES],
    "On-line `mu`": [most(online.PopulationSettings, "mu")],
    "Candidates in a screening": [most(online.Screening, "candidates")],
    "Genes in all on-line populations together": [scheme.MAX_STORED_GENES],
    "Parts in a robot's file": [body.MAX_PARTS],
    "Parts of a body that is simulated": [model.MAX_PARTS],
    "Joints of a body that is simulated": [model.MAX_JOINTS],
    "Parts in a row along one limb": [body.MAX_DEPTH],
    "Neurons in a brain": [brain.MAX_NEURONS],
    "Physics steps in a trial": [world.MAX_STEPS],
    "Obstacles": [world.MAX_OBSTACLES],
    "Obstacles that can move": [world.MAX_MOVABLE],
    "Lights": [world.MAX_LIGHTS],
    "Starts": [world.MAX_STARTS],
    "Draws of variation for each start": [world.MAX_DRAWS],
    "The side of a height map": [terrain.MAX_MAP_SIDE],
    "Robots that live together": [world.MAX_ROBOTS],
    "Faults": [world.MAX_FAULTS],
    "Robots": [arena.MAX_ROBOTS],
    "Items": [arena.MAX_ITEMS],
    "Items in all the trials of one batch": [MAX_ITEMS_IN_A_BATCH],
    "Events": [most(arena.ArenaSettings, "events", "max_length")],
    "Landmarks": [most(arena.ArenaSettings, "landmarks", "max_length")],
    "Lights in the arena": [most(arena.ArenaSettings, "lights", "max_length")],
    "The side of the arena": [arena.MAX_SIDE],
    "The side of a map": [maps.MAX_CELLS_A_SIDE],
    "Sensor angles": [noise.MAX_SENSORS],
    "Hidden neurons": [most(PerceptronSettings, "hidden")],
    "`sensor_range`": [arena.MAX_RANGE_IN_DIAMETERS],
    "The move in one control step, at top speed": [],
    "The turn in one control step, at top speed": [motion.MAX_TURN_DEGREES],
    "The script's processor time": [script.MAX_SECONDS, script.SECONDS_PER_STEP * 1000],
    "Its memory": [script.MAX_MEMORY / MB],
    "Its stack": [script.MAX_STACK / MB],
    "What it prints": [script.MAX_PRINTED],
    "Connections": [server.MAX_CONNECTIONS],
    "The size of a packet": [framing.MAX_PACKET_BYTES / MB],
    "The time to finish sending a packet, or to take a result": [framing.STALL_SECONDS],
    "Parts in a request": [limits.MAX_PARTS],
    "Neurons in a request": [limits.MAX_NEURONS],
    "Obstacles in a request": [limits.MAX_OBSTACLES],
    "Obstacles that can move, in a request": [limits.MAX_MOVABLE_OBSTACLES],
    "Steps × trials × (parts + neurons + obstacles + lights)": [
        limits.MAX_WORK,
        limits._SETUP_STEPS,
    ],
    "Frames in a replay": [replay.MAX_FRAMES],
    "Poses in all the frames": [replay.MAX_POSES],
    "Parts drawn as models": [replay_modular.MAX_DETAILED_PARTS],
    "Robots drawn in a group": [replay_arena.MAX_DRAWN_ROBOTS],
    "Robots with trails and rays": [replay_arena._MAX_TRACKED_ROBOTS],
    "Points drawn along a height map's side": [meshes._MAX_HEIGHTS_A_SIDE],
    "Cells drawn along an arena's side": [replay_arena._MAX_CELLS_A_SIDE],
    "Members of an archive": [playlists._MAX_MEMBERS],
    "Traces in a chart": [charts._MAX_TRACES],
}


def numbers_in(cell):
    return [int(digits) for digits in re.findall(r"\d+", cell.replace(",", ""))]


def test_the_stated_limits_are_the_real_ones():
    tables = [table for table in PAGES["limits.md"].tables if table.header[1] == "At most"]
    assert {row[0]: numbers_in(row[1]) for table in tables for row in table.rows} == LIMITS
