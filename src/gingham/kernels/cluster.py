"""Whole searches and parts of an atlas as joblib tasks: on threads here, or on a Dask cluster."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend

from gingham.checks import InputError
from gingham.kernels.threads import Outcome, Task, obey
from gingham.progress import track


class _Stop(threading.Event):
    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Stop, ()  # another process is stopped by its own backend


def job_map(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], n_jobs: int | None, description: str
) -> list[Outcome]:
    """`thread_map`, but on the backend that `joblib.parallel_config` names, if any."""
    return list(job_stream(work, tasks, n_jobs, description))


def job_stream(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], n_jobs: int | None, description: str
) -> Iterator[Outcome]:
    stop = _Stop()
    can_stream = get_active_backend(prefer="threads")[0].supports_return_generator
    form = "generator" if can_stream else "list"
    run = Parallel(n_jobs or -1, prefer="threads", batch_size=1, return_as=form)
    try:
        outcomes = run(delayed(_obeying)(stop, work, task) for task in tasks)
        yield from track(outcomes, description, len(tasks))
    finally:
        stop.set()


def _obeying(stop: _Stop, work: Callable[[Task], Outcome], task: Task) -> Outcome:
    obey(stop)
    try:
        return work(task)
    finally:
        obey(None)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Send `job_map`'s tasks to the scheduler at this address, if there is one."""
    if address is None:
        yield
        return
    with connect(address) as client, watching(client), parallel_config(backend="dask"):
        yield


@contextmanager
def watching(client: Any, advice: str = "") -> Iterator[None]:
    """Losing the scheduler shows as any of a dozen errors, so the client is asked."""
    try:
        yield
    except (Exception, asyncio.CancelledError) as error:
        if isinstance(error, InputError) or not is_lost(client):
            raise
        raise InputError(
            f"The Dask scheduler was lost. Start it, and run the same command again.{advice}"
        ) from error


def is_lost(client: Any) -> bool:
    return client.status != "running" or client.scheduler_comm.closed()


@contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            'A cluster needs Dask. Install it with: pip install "dask[distributed]"'
        ) from error
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    silenced = logging.root.manager.disable
    try:
        yield client
    finally:
        # Closing a client that is trying to reconnect would log a traceback.
        logging.disable(logging.CRITICAL)
        client.close()
        logging.disable(silenced)
