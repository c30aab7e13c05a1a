"""The client against scripted servers, which fail in ways that real ones will not on demand."""

import contextlib
import math
import socket
import threading
from dataclasses import replace

import pytest

from evobot import EvobotError
from evobot.executors.servers.addresses import ServerAddress
from evobot.executors.servers.client import ServerExecutor
from evobot.executors.servers.pool import Timeouts
from evobot.experiment.evaluator import Evaluator
from evobot.robogen.messages import parsed
from tests.executors.servers.samples import CRAWLER, experiment
from tests.processes import DEADLINE, framed, read_packet, result_packet

EVALUATOR = Evaluator(experiment(duration=0.005))
EAGER = Timeouts(retry=0.01, absent=DEADLINE, overdue=0.05, hung=DEADLINE)
CALM = replace(EAGER, overdue=DEADLINE)


class ScriptedServer:
    """Serves one client at a time, as RoboGen's does. `reply` gets the number of a job."""

    def __init__(self, reply):
        self.reply, self.asked, self.clients = reply, [], 0
        self.was_asked = threading.Event()
        self.socket = socket.socket()
        self.socket.bind(("127.0.0.1", 0))  # Until it listens, the port is ours but refuses.
        self.address = ServerAddress(*self.socket.getsockname())

    def listen(self):
        self.socket.listen()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with contextlib.suppress(OSError):
            while True:
                with self.socket.accept()[0] as connection:
                    self.clients += 1
                    self._converse(connection)

    def _converse(self, connection):
        while packet := read_packet(connection):
            number = number_of(packet)
            self.asked.append(number)
            self.was_asked.set()
            if (result := self.reply(number)) is None:
                return
            connection.sendall(framed(result))

    def stop_listening(self):
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def scripted():
    made = []

    def make(reply=result_packet, listening=True):
        made.append(server := ScriptedServer(reply))
        if listening:
            server.listen()
        return server

    yield make
    for server in made:
        server.stop_listening()
        server.socket.close()


@contextlib.contextmanager
def servers(evaluator, addresses, timeouts):
    with ServerExecutor(addresses, timeouts).workers_for(evaluator) as workers:
        yield workers.evaluate


def jobs(count):
    """Each job's robot has the job's number for every parameter of its brain."""
    zeros = CRAWLER.brain.parameters * 0
    brains = (replace(CRAWLER.brain, parameters=zeros + n) for n in range(count))
    return [replace(CRAWLER, brain=brain) for brain in brains], [0] * count


def number_of(packet):
    neurons = parsed("EvaluationRequest", packet).robot.brain.neuron
    return next(int(neuron.gain) for neuron in neurons if neuron.layer == "output")


def fitnesses(scores):
    return [score.fitness for score in scores]


def after(event, reply=result_packet):
    return lambda number: event.wait(DEADLINE) and reply(number)


def test_a_batch_starts_when_called_over_one_lasting_connection(scripted):
    server = scripted()
    with servers(EVALUATOR, [server.address], CALM) as evaluate:
        scores = evaluate(*jobs(3))
        assert server.was_asked.wait(DEADLINE)
        assert fitnesses(scores) == [0, 1, 2]
        assert fitnesses(evaluate(*jobs(2))) == [0, 1]
    assert (server.clients, server.asked) == (1, [0, 1, 2, 0, 1])


def test_scores_keep_the_jobs_order_when_answers_do_not(scripted):
    last_was_asked = threading.Event()

    def first_is_slowest(number):
        if number == 5:
            last_was_asked.set()
        return after(last_was_asked)(number) if number == 0 else result_packet(number)

    pair = [scripted(first_is_slowest) for _ in range(2)]
    with servers(EVALUATOR, [server.address for server in pair], CALM) as evaluate:
        assert fitnesses(evaluate(*jobs(6))) == [0, 1, 2, 3, 4, 5]
    assert sorted(server.asked for server in pair) == [[0], [1, 2, 3, 4, 5]]


@pytest.mark.parametrize("result", [None, b"\xff\xff", b"\x08\x01"], ids=str)
def test_the_work_of_a_failing_server_goes_to_another(scripted, result):
    bad = scripted(lambda number: result)
    good = scripted(after(bad.was_asked))
    with servers(EVALUATOR, [bad.address, good.address], CALM) as evaluate:
        assert fitnesses(evaluate(*jobs(4))) == [0, 1, 2, 3]
    assert bad.asked
    assert sorted(good.asked) == [0, 1, 2, 3]


def test_a_hung_server_is_passed_over_and_then_taken_back(scripted, caplog):
    awake, never = threading.Event(), threading.Event()
    sleeper = scripted(after(awake))
    other = scripted(after(sleeper.was_asked))
    with servers(EVALUATOR, [sleeper.address, other.address], EAGER) as evaluate:
        assert fitnesses(evaluate(*jobs(4))) == [0, 1, 2, 3]
        other.reply = after(never)
        awake.set()
        assert fitnesses(evaluate(*jobs(4))) == [0, 1, 2, 3]
    never.set()
    assert sleeper.clients == 1
    assert f"server {sleeper.address}: its answer is overdue" in caplog.text
    assert f"server {sleeper.address} is back" in caplog.text


def test_a_server_that_was_absent_is_used_once_it_listens(scripted):
    early, late = scripted(), scripted(listening=False)
    with servers(EVALUATOR, [early.address, late.address], CALM) as evaluate:
        assert fitnesses(evaluate(*jobs(2))) == [0, 1]
        early.reply = lambda number: None
        late.listen()
        assert fitnesses(evaluate(*jobs(2))) == [0, 1]
    assert sorted(late.asked) == [0, 1]


def test_no_server_at_the_start_is_refused_before_any_work(scripted):
    absent = scripted(listening=False).address
    with (
        pytest.raises(EvobotError, match=rf"no server can be reached \({absent}: connection ref"),
        servers(EVALUATOR, [absent], replace(CALM, absent=0.3)),
    ):
        pytest.fail("the block was entered")


def test_the_last_server_dying_stops_the_run(scripted):
    server = scripted()
    server.reply = lambda number: server.stop_listening()
    with (
        servers(EVALUATOR, [server.address], replace(CALM, absent=0.5)) as evaluate,
        pytest.raises(EvobotError, match=r"no server is left.*`resume\(...\)` continues"),
    ):
        list(evaluate(*jobs(3)))


def test_the_last_server_hanging_stops_the_run(scripted):
    never = threading.Event()
    with (
        servers(EVALUATOR, [scripted(after(never)).address], replace(EAGER, hung=0.2)) as evaluate,
        pytest.raises(EvobotError, match=r"no server is left.*overdue"),
    ):
        list(evaluate(*jobs(3)))
    never.set()


def test_a_request_that_every_server_drops_is_given_up(scripted):
    pair = [scripted(lambda n: None if n == 1 else result_packet(n)) for _ in range(2)]
    with servers(EVALUATOR, [server.address for server in pair], CALM) as evaluate:
        scores = evaluate(*jobs(3))
        assert next(scores).fitness == 0
        with pytest.raises(EvobotError, match="every server that is left drops a request"):
            next(scores)


@pytest.mark.parametrize("fitness", [math.nan, math.inf, -10000])
def test_a_fitness_that_is_not_finite_or_is_robogens_for_failure_fails(scripted, fitness):
    with servers(EVALUATOR, [scripted(lambda n: result_packet(fitness)).address], CALM) as evaluate:
        [score] = evaluate(*jobs(1))
    assert score.failure == "failed on a server"


def test_a_server_that_ignores_variation_is_not_believed(scripted):
    with (
        servers(
            Evaluator(experiment(duration=0.005, variation={})), [scripted().address], CALM
        ) as ask,
        pytest.raises(EvobotError, match=r"it ignores world\.variation"),
    ):
        list(ask(*jobs(1)))
