import os
import subprocess

import numpy as np
import pytest

import evobot
from evobot.errors import EvobotError
from evobot.hardware.board.link import framed, unframed
from tests import commands
from tests.hardware.board.boards import BRIEF, END, MockBoard, evaluator_for, host_program, tables
from tests.hardware.c_builds import needs_cc
from tests.runs.test_online_runs import Glitch

pytestmark = needs_cc

IMPATIENT = {"board.timeout": 0.2}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return host_program(BRIEF, tmp_path_factory.mktemp("firmware"))


def evolve(board, out, changes=None):
    return evobot.evolve(
        "hybrid", out=out, changes=BRIEF | {"board.port": board.url} | (changes or {})
    )


@pytest.fixture(scope="module")
def unbroken(program, tmp_path_factory):
    with MockBoard(program) as board:
        return evolve(board, tmp_path_factory.mktemp("runs") / "unbroken")


def flipped(frame):
    return frame[:4] + bytes([frame[4] ^ 1]) + frame[5:]


def test_it_records_an_ordinary_run(unbroken, tmp_path):
    ordinary = evobot.evolve("maze", out=tmp_path / "run", changes=BRIEF)
    assert unbroken.summary().keys() == ordinary.summary().keys()
    assert unbroken.summary()["robot_steps"] == ordinary.summary()["robot_steps"] == 15 * 8
    for name, table in tables(ordinary).items():
        assert unbroken.table(name).keys() == table.keys()
    trials = unbroken.table("evaluations")
    assert np.diff([0, *trials["step"]]).tolist() == [2 + n for n in trials["scored_steps"]]
    assert min(trials["scored_steps"]) < 6
    assert set(trials["kind"]) == {"challenger", "reevaluation"}
    assert commands.evobot("simulate", unbroken.folder, "--json").json["fitness"] == (
        unbroken.best_fitness
    )


def test_the_body_lives_exactly_as_if_it_ran_the_boards_genome_itself(unbroken, tmp_path):
    lit = {"task": "phototaxis", "world.lights": [[0.5, 0.5]], "robot.hidden": 2}
    lit |= {"robot.sensors": ["proximity", "light"], "evolution.evaluations": 2}
    start = evobot.evolve("maze", out=tmp_path / "start", changes=lit)
    changes = lit | {"robot.file": str(start.folder), "evolution.reevaluation_rate": 1.0}
    with MockBoard(host_program(changes, tmp_path)) as board:
        run = evobot.evolve(
            "hybrid", out=tmp_path / "run", changes=changes | {"board.port": board.url}
        )
    evaluator = evaluator_for(run.folder)
    world = evaluator.world.open([start.champion], seed=1)
    rewards = evaluator.reward()(world.advance(120)).reshape(2, 60).astype(float)
    assert run.champion == start.champion
    assert run.table("performance")["performance"] == pytest.approx(rewards.mean(axis=1), rel=1e-12)
    assert run.table("evaluations")["score"] == pytest.approx(rewards[:, 30:].mean(axis=1))
    assert rewards.std() > 0


def test_a_flaky_line_changes_nothing(program, unbroken, tmp_path):
    mishaps = [
        lambda frame: None,
        flipped,
        lambda frame: frame[:5],
        lambda frame: frame * 2,
        lambda frame: b"\xdb\x01noise" * 500 + frame,
        lambda frame: frame[:3] + END + frame[3:],
    ]
    happened = []

    def flaky(number, frame):
        if number % 23 or number // 23 >= len(mishaps):
            return frame
        happened.append(number)
        return mishaps[number // 23](frame)

    with MockBoard(program, to_board=flaky, from_board=flaky) as board:
        assert tables(evolve(board, tmp_path / "run", IMPATIENT)) == tables(unbroken)
    assert len(happened) == 2 * len(mishaps)


FAILURES = {
    "did not answer in 5 tries of 0.2 s": lambda board, frame: None,
    "sent only damaged answers": lambda board, frame: flipped(frame),
    "lost its connection": lambda board, frame: board.unplug(),
}


@pytest.mark.parametrize("message", FAILURES)
def test_after_a_failure_the_run_is_kept_and_resumes_exactly(message, program, unbroken, tmp_path):
    def failing(number, frame):
        return frame if number < 140 else FAILURES[message](board, frame)

    with MockBoard(program, from_board=failing) as board, pytest.raises(EvobotError, match=message):
        evolve(board, tmp_path / "run", IMPATIENT)
    kept = evobot.open_run(tmp_path / "run")
    assert 0 < kept.evaluations < unbroken.evaluations
    assert kept.summary()["robot_steps"] not in kept.table("evaluations")["step"], "not mid-trial"
    with MockBoard(program) as other:
        resumed = evobot.resume(kept.folder, changes={"board.port": other.url})
    assert tables(resumed) == tables(unbroken)


def test_a_board_left_in_mid_trial_extends_a_run_exactly(program, unbroken, tmp_path):
    with MockBoard(program) as board:
        run = evolve(board, tmp_path / "run", {"evolution.evaluations": 7})
        extended = evobot.resume(run.folder, changes={"evolution.evaluations": 15})
    assert tables(extended) == tables(unbroken)


def test_a_run_cannot_be_given_a_board_half_way(program, tmp_path):
    run = evobot.evolve("maze", out=tmp_path / "run", changes=BRIEF)
    with MockBoard(program) as board, pytest.raises(EvobotError, match="cannot change this"):
        evobot.resume(run.folder, changes={"board.port": board.url})


def test_a_board_that_resets_is_noticed(program, tmp_path):
    def resetting(number, frame):
        if number == 20:
            board.reset()
        return frame

    with MockBoard(program, to_board=resetting) as board, pytest.raises(EvobotError, match="reset"):
        evolve(board, tmp_path / "run")


@pytest.mark.parametrize(
    ("motors", "message"),
    [([0.0, 0.0], "drove on"), ([np.nan, 0.0], "drives its motors at"), ([0.0], "does not fit")],
)
def test_faulty_firmware_is_noticed(motors, message, program, tmp_path):
    def stuck(number, frame):
        answer = unframed(frame[1:-1])._replace(body=np.float32(motors).tobytes())
        return framed(answer) if answer.kind == b"T" else frame

    with MockBoard(program, from_board=stuck) as board, pytest.raises(EvobotError, match=message):
        evolve(board, tmp_path / "run")


def test_firmware_for_other_settings_is_refused_before_anything_is_written(program, tmp_path):
    with MockBoard(program) as board, pytest.raises(EvobotError, match="for other settings"):
        evolve(board, tmp_path / "run", {"evolution.sigma_min": 0.02})
    assert not (tmp_path / "run").exists()


def test_a_serial_device_serves_as_a_socket_does(program, unbroken, tmp_path):
    tty = pytest.importorskip("tty", reason="needs pseudo-terminals")
    board_end, device = os.openpty()
    tty.setraw(device)
    with subprocess.Popen([program], stdin=board_end, stdout=board_end) as board:
        try:
            changes = BRIEF | {"board.port": os.ttyname(device), "board.baud": 57600}
            assert tables(evobot.evolve("hybrid", out=tmp_path / "run", changes=changes)) == tables(
                unbroken
            )
        finally:
            board.kill()
            os.close(board_end)
            os.close(device)


def test_a_nan_fails_one_trial_on_a_board(program, tmp_path):
    trial_steps = evobot.load_experiment("hybrid", BRIEF).evolution.trial_steps
    with MockBoard(program) as board:
        changes = BRIEF | {"board.port": board.url, "world.validation_steps": 2}
        run = evobot.evolve(
            "hybrid", out=tmp_path, changes=changes, task=Glitch(2 * trial_steps - 1, 1)
        )
    assert run.table("evaluations")["score"][:3] == [1, -np.inf, 1]
    assert run.summary()["mean_performance"] == 1


def test_a_board_can_forage(program, tmp_path):
    with MockBoard(program) as board:
        run = evolve(board, tmp_path / "run", {"task": "foraging", "world.items.count": 100})
    rewards = sum(run.table("performance")["performance"]) * 8
    assert run.summary()["items"] == pytest.approx(rewards)
    assert rewards > 0
