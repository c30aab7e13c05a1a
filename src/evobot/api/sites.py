"""Choosing where the computing is done."""

import contextlib
from collections.abc import Iterator

from evobot.errors import EvobotError
from evobot.runs.scoring import threads, worker_count
from evobot.runs.work import Site


@contextlib.contextmanager
def site_for(workers: int | None, cluster: str | None = None) -> Iterator[Site]:
    if cluster is None:
        count = worker_count(workers)
        with threads(count) as backend:
            yield Site(backend, lanes=count)
        return
    if workers is not None:
        raise EvobotError("a cluster has its own workers; leave this out", "--workers")
    from evobot.runs import cluster as dask

    with dask.cluster(cluster) as site:
        yield site
