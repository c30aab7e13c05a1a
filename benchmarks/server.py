"""The same requests, one at a time, to a RoboGen-protocol server and to `evobot serve`.

Run `python -m benchmarks server --server HOST:PORT`. Only the time to each answer can be seen from
here, so the other server should be on this machine, and the machine idle.
"""

import contextlib
import subprocess
import sys

import numpy as np

from benchmarks._bodies import EXPERIMENT, print_table, robots
from benchmarks._measuring import seconds
from evobot.errors import EvobotError
from evobot.executors.servers.addresses import parse_address
from evobot.executors.servers.client import ServerExecutor
from evobot.experiment.evaluator import Evaluator

ROUNDS = 3


@contextlib.contextmanager
def our_server():
    command = [sys.executable, "-m", "evobot", "serve", "--port", "0", "--workers", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield parse_address(process.stderr.readline().removeprefix("Listening on "))
        finally:
            process.terminate()


def wait(server, robot):
    return seconds(lambda: list(server.evaluate([robot], [0])))


def compare(their_address):
    evaluator, cases = Evaluator(EXPERIMENT), robots()
    with (
        ServerExecutor([their_address]).workers_for(evaluator) as theirs,
        our_server() as our_address,
        ServerExecutor([our_address]).workers_for(evaluator) as ours,
    ):
        for server in (theirs, ours):
            wait(server, cases[-1])  # Either may have to compile.
        rounds = [[(wait(theirs, r), wait(ours, r)) for r in cases] for _ in range(ROUNDS)]
    there, here = np.moveaxis(rounds, 2, 0)
    print_table({"ms there": 1e3 * there, "ms here": 1e3 * here, "our rate over its": there / here})


def main():
    try:
        compare(parse_address(sys.argv[1]))
    except EvobotError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
