import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# Numba's cache misses changes to a helper in another file, so each run compiles afresh.
_cache = tempfile.TemporaryDirectory(prefix="gingham-kernels-")
os.environ.setdefault("NUMBA_CACHE_DIR", _cache.name)

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("GINGHAM_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the reference data is absent; GINGHAM_DATA names its folder")
    return folder


@pytest.fixture
def write(tmp_path):
    def write(content, name="matrix.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def pytest_unconfigure():
    _cache.cleanup()
