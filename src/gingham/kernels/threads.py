"""A thread pool whose results do not depend on its size, and that Ctrl-C can stop."""

import numbers
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from gingham.checks import InputError
from gingham.progress import track

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MANY_CELLS = 2_000_000

_worker = threading.local()


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core, -2 all but one, and so on."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    if n_jobs is None:
        return cores
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a whole number other than 0; got {n_jobs!r}.")
    return min(n_jobs, cores) if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def jobs_for(n_cells: int, n_jobs: int | None) -> int | None:
    """Threads for tasks that each pass once over the cells. On few, they would only contend."""
    return n_jobs if n_cells >= MANY_CELLS else 1


def thread_map(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    n_jobs: int | None,
    description: str = "",
) -> list[Outcome]:
    """Run `work` on each task, and return the outcomes in the order of the tasks."""
    outcomes = thread_stream(work, tasks, min(thread_count(n_jobs), len(tasks)), len(tasks))
    with closing(outcomes):
        return list(track(outcomes, description, len(tasks)))


def thread_stream(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], n_threads: int, n_ahead: int
) -> Generator[Outcome, None, None]:
    """The outcomes in order. A task is drawn once at most `n_ahead` before it are outstanding."""
    if n_threads <= 1:
        for task in tasks:
            checkpoint()
            yield work(task)
        return
    stop = threading.Event()
    pool = ThreadPoolExecutor(n_threads, initializer=obey, initargs=(stop,))
    outstanding: deque[Future[Outcome]] = deque()
    try:
        for task in tasks:
            outstanding.append(pool.submit(work, task))
            if len(outstanding) > n_ahead:
                yield outstanding.popleft().result()
        while outstanding:
            yield outstanding.popleft().result()
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def obey(stop: threading.Event | None) -> None:
    """Let `stop` end this thread's work at its next checkpoint."""
    _worker.stop = stop


def checkpoint() -> None:
    """Call between the steps of a long task: it ends the task if the caller has given up."""
    stop = getattr(_worker, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError


@contextmanager
def running_kernels() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread: their own would fight ours, and change the rounding."""
    try:
        with _controller().limit(limits=1):
            yield
    except SystemError as error:
        # Numba reports a Ctrl-C that arrives while a kernel returns as a SystemError.
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
