"""`evobot serve` as a real process; and its limits, made small, on a server in this one."""

import asyncio
import contextlib
import json
import math
import queue
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evobot import EvobotError, evolve
from evobot.api.server import serve
from evobot.executors.servers.addresses import ServerAddress
from evobot.executors.servers.client import ServerExecutor
from evobot.executors.servers.pool import Timeouts
from evobot.executors.servers.server import Server
from evobot.experiment.evaluator import Evaluator
from tests.executors.servers.samples import CRAWLER, experiment, packet, request
from tests.processes import DEADLINE, Process, connect, fitness_of, framed, read_packet


@pytest.fixture(scope="module")
def server():
    with Process("evobot", "serve", "--port", 0) as process:
        yield process


def exchange(connection, content):
    connection.sendall(framed(content))
    return read_packet(connection)


def test_it_listens_on_loopback(server):
    assert server.address.host == "127.0.0.1"


def test_recorded_requests_get_robogens_scores(server, robogen_data):
    wire = robogen_data / "reference" / "wire"
    racing, arena = json.loads((wire / "index.json").read_text())["exchanges"]
    packets = [(wire / one["request_file"]).read_bytes()[4:] for one in (racing, arena)]
    with connect(server.address) as connection:
        raced, chased = (fitness_of(exchange(connection, content)) for content in packets)
    assert raced == pytest.approx(racing["result"]["fitness"], rel=0.1)
    # This robot burns out at once. RoboGen pays it for that, but here it stays where it began.
    conf = arena["request"]["configuration"]
    light = conf["lightSources"][0]
    distances = [
        math.dist((light["x"], light["y"], light["z"]), (start["x"], start["y"], 0.04))
        for start in conf["startPositions"]
    ]
    assert chased == pytest.approx(-max(distances), abs=0.03)


def test_clients_overlap_and_may_send_in_pieces(server):
    whole = framed(packet())
    with connect(server.address) as slow, connect(server.address) as quick:
        slow.sendall(whole[:2])
        result = exchange(quick, packet())
        slow.sendall(whole[2:])
        assert fitness_of(read_packet(slow)) == fitness_of(result)


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", "over the limit of 2 MB"),
        (framed(packet())[:-1], "closed in the middle of a packet"),
        (b"\0\0", "closed in the middle of a packet"),
        (framed(b"\xff" * 50), "garbled"),
        (framed(b""), "lacks a required field"),
        (framed(request(nTimeSteps=10**9).SerializeToString()), "1,000,000,000 steps"),
    ],
    ids=["oversized", "truncated", "half a length", "garbled", "empty", "absurd"],
)
def test_a_bad_packet_costs_only_its_connection(server, sent, reason):
    with connect(server.address) as bystander, connect(server.address) as culprit:
        name = ServerAddress(*culprit.getsockname())
        culprit.sendall(sent)
        with contextlib.suppress(OSError):  # It may have been dropped already.
            culprit.shutdown(socket.SHUT_WR)
        assert read_packet(culprit) is None
        assert reason in server.line_with(f"dropped {name}:")
        assert exchange(bystander, packet())


@given(garbage=st.binary(max_size=40) | st.binary(max_size=40).map(framed))
def test_it_outlives_garbage(server, garbage):
    with connect(server.address) as connection:
        connection.sendall(garbage)
    with connect(server.address) as connection:
        assert exchange(connection, packet())
    assert "Traceback" not in "".join(server.err)


def test_killing_one_of_two_servers_changes_nothing(server, tmp_path, caplog):
    changes = {"evolution.mu": 4, "evolution.lambda": 6, "evolution.generations": 4}
    changes |= {"world.duration": 0.5, "world.starts": [{"position": [0.1, 0.3], "heading": 7.7}]}
    with Process("evobot", "serve", "--port", 0) as doomed:
        local = evolve("walker", out=tmp_path / "local", changes=changes)
        addresses = [str(one.address) for one in (server, doomed, doomed)]

        def kill_in_second_generation(progress):
            if progress.commits == 1:
                doomed.kill()

        where = {"out": tmp_path / "remote", "servers": addresses}
        remote = evolve("walker", changes=changes, progress=kill_in_second_generation, **where)
    assert f"server {doomed.address}:" in caplog.text
    assert remote.champion == local.champion
    here, there = local.table("individuals"), remote.table("individuals")
    assert np.array_equal(np.float32(here.pop("fitness")), np.float32(there.pop("fitness")))
    assert {name: here[name] for name in there} == there  # No measures of behaviour come back.


def test_a_script_is_run_there_and_its_fault_is_reported_here(server, tmp_path):
    def score(source):
        (tmp_path / "mine.js").write_text(source)
        evaluator = Evaluator(experiment(task=str(tmp_path / "mine.js")))
        executor = ServerExecutor([server.address], Timeouts(retry=0.01))
        with executor.workers_for(evaluator) as workers:
            return next(workers.evaluate([CRAWLER], [0]))

    assert score("{ getFitness: function() { return 'héllo'.length / 50 } }").fitness == 0.1
    assert score("{ getFitness: function() { return -1e99 } }").fitness == -3.4028235e38
    failed = score("{ getFitness: function() {\n return missing } }")
    assert "missing" in failed.failure
    assert failed.error.place.endswith("mine.js, line 2")
    assert "missing" in server.line_with("scenario.js, line 2")


def test_ctrl_c_stops_it_in_the_middle_of_an_evaluation():
    endless = framed(packet(duration=10_000, starts=[{}, {}]))
    with Process("evobot", "serve", "--port", 0, "--workers", 2) as process:
        with connect(process.address) as busy, connect(process.address) as other:
            busy.sendall(endless)
            assert exchange(other, packet())
            process.popen.send_signal(signal.SIGINT)
            assert process.wait() == 130
            assert read_packet(busy) is None
        assert process.err[1:] == ["Stopped."]


def test_a_server_that_cannot_start_says_why(server, tmp_path):
    for address, height_maps, reason in (
        (server.address, None, "address already in use"),
        (ServerAddress("127.0.0.1", 65536), None, "there is no port 65536"),
        (ServerAddress("127.0.0.1", 0), tmp_path / "missing", "missing is not a folder"),
    ):
        with pytest.raises(EvobotError, match=reason):
            serve(address, height_maps, 1, ready=pytest.fail)


@contextlib.contextmanager
def serving(answer=bytes.upper, **limits):
    started = queue.Queue()

    def ready(address):
        started.put((address, asyncio.current_task()))

    def run():
        with contextlib.suppress(asyncio.CancelledError), ThreadPoolExecutor(2) as workers:
            asyncio.run(Server(answer, workers, **limits).run(ServerAddress("127.0.0.1", 0), ready))

    thread = threading.Thread(target=run)
    thread.start()
    address, task = started.get(timeout=DEADLINE)
    try:
        yield address
    finally:
        task.get_loop().call_soon_threadsafe(task.cancel)
        thread.join()


def test_a_stalled_client_is_dropped_but_an_idle_one_is_not(caplog):
    with serving(stall=0.2) as address, connect(address) as idle, connect(address) as stalled:
        stalled.sendall(framed(b"abc")[:-1])
        assert read_packet(stalled) is None
        assert exchange(idle, b"abc") == b"ABC"
    assert "stalled for 0.2 s" in caplog.text


def test_a_client_that_never_reads_is_dropped(caplog):
    def flood(connection):
        while True:
            connection.sendall(framed(bytes(2**20)))

    with (
        serving(stall=0.5) as address,
        connect(address) as deaf,
        pytest.raises(ConnectionError),
    ):
        flood(deaf)
    assert "taken no result" in caplog.text


def test_connections_are_limited_and_their_places_come_free(caplog):
    with serving(max_connections=1) as address:
        with connect(address) as first:
            assert exchange(first, b"a") == b"A"
            with connect(address) as second:
                assert read_packet(second) is None
            first.shutdown(socket.SHUT_WR)
            assert read_packet(first) is None
        with connect(address) as third:
            assert exchange(third, b"b") == b"B"
    assert "limit of 1 connections" in caplog.text


def test_requests_are_evaluated_at_the_same_time():
    both = threading.Barrier(2, timeout=DEADLINE)
    with (
        serving(lambda request: bytes([both.wait()])) as address,
        connect(address) as one,
        connect(address) as other,
    ):
        one.sendall(framed(b""))
        assert {exchange(other, b""), read_packet(one)} == {b"\0", b"\1"}


def test_a_fault_of_our_own_costs_only_that_connection(caplog):
    with serving(lambda request: bytes([6 // len(request)])) as address:
        with connect(address) as unlucky:
            assert exchange(unlucky, b"") is None
        with connect(address) as lucky:
            assert exchange(lucky, b"ab") == b"\3"
    assert "ZeroDivisionError" in caplog.text


def test_a_client_cannot_forge_or_flood_the_log(caplog):
    def refuse(request):
        raise EvobotError(request.decode())

    with serving(refuse) as address, connect(address) as connection:
        assert exchange(connection, b"one\n\x1btwo" * 1000) is None
    [message] = caplog.messages
    assert message.isprintable()
    assert len(message) < 600
