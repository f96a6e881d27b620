"""What the tests and the examples in docstrings share."""

import gc
import os
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest

import gingham

# Numba's cache misses changes to a helper in another file, so each run compiles afresh.
_cache = tempfile.TemporaryDirectory(prefix="gingham-kernels-")
os.environ.setdefault("NUMBA_CACHE_DIR", _cache.name)
# For the workers and their children. BLAS's threads spin while they wait for a busy core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Or each of dozens of child processes would compile the package's source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True)
def _examples_start_in_an_empty_folder(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        doctest_namespace.update(gingham=gingham, np=np, pd=pd)


@pytest.fixture(autouse=True)
def _figures_are_closed():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def pytest_configure():
    """The imported libraries would be searched for garbage again and again."""
    gc.set_threshold(100_000)


def pytest_sessionfinish():
    gc.freeze()


def pytest_unconfigure():
    _cache.cleanup()
