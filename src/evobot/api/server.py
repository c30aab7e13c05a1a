"""Evaluating robots for other processes, over RoboGen's protocol."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evobot.errors import EvobotError
from evobot.executors.cores import worker_count
from evobot.executors.servers.addresses import ServerAddress
from evobot.executors.servers.answering import Answer, answer
from evobot.executors.servers.batching import LARGEST_BATCH, Batcher
from evobot.executors.servers.server import Server


def serve(
    address: ServerAddress,
    height_maps: Path | None,
    workers: int | None,
    ready: Callable[[ServerAddress], None],
    scored: Callable[[Answer], None] | None = None,
) -> None:
    """Serve until interrupted.

    Args:
        address: Where to listen. Port 0 is any that is free.
        height_maps: The folder under which requests may name height maps; by default, none.
        workers: How many cores to use; by default all.
        ready: Told the address, once clients can connect.
        scored: Told each answer, on a worker's thread.
    """
    address.check_listenable()
    if height_maps and not os.path.isdir(height_maps):
        raise EvobotError(f"{height_maps} is not a folder; name one", "`height_maps=`")

    count = worker_count(workers)
    scorers = ThreadPoolExecutor(count, thread_name_prefix="evobot")
    # These only read requests and wait: enough for a batch on each worker, and the next one.
    readers = ThreadPoolExecutor(2 * LARGEST_BATCH * count, thread_name_prefix="evobot-request")
    batcher = Batcher(scorers)

    def respond(request: bytes) -> bytes:
        result = answer(request, height_maps, batcher)
        if scored:
            scored(result)
        return result.packet

    try:
        asyncio.run(Server(respond, readers).run(address, ready))
    finally:
        for pool in (readers, scorers):
            pool.shutdown(wait=False, cancel_futures=True)
