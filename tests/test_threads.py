import threading
import time

import pytest

from gingham import progress
from gingham.kernels import threads


def test_an_interrupt_stops_the_workers(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda n_jobs: 2)
    started, ended = threading.Event(), threading.Event()
    steps = []

    def endless(task):
        if task == 0:
            return
        started.set()
        try:
            for step in range(5000):
                threads.checkpoint()
                steps.append(step)
                time.sleep(0.002)
        finally:
            ended.set()

    def interrupting_display(items, description, total):
        next(iter(items))
        assert started.wait(60)
        raise KeyboardInterrupt

    token = progress.display.set(interrupting_display)
    with pytest.raises(KeyboardInterrupt):
        threads.thread_map(endless, range(8), 2, "Working")
    progress.display.reset(token)
    assert ended.wait(60)
    assert 4999 not in steps


def test_an_interrupt_that_numba_wrapped_is_still_an_interrupt():
    with pytest.raises(KeyboardInterrupt), threads.running_kernels():
        raise SystemError from KeyboardInterrupt()
    with pytest.raises(SystemError), threads.running_kernels():
        raise SystemError
