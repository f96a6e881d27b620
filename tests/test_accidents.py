"""Interruptions, kills and limits, on real processes."""

import signal
import subprocess
import sys

import pytest

import gingham
from gingham import checks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")


def python(code, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options
    )


@pytest.fixture
def saved(tmp_path):
    gingham.Biclustering([gingham.Bicluster([0, 1], [0, 1])]).save(tmp_path)
    return {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("accident", "status"),
    [
        ("os.fsync = lambda _: os.kill(os.getpid(), 9)", -signal.SIGKILL),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))", 1),
    ],
)
def test_a_kill_or_a_full_disk_while_writing_leaves_the_earlier_result(
    tmp_path, saved, accident, status
):
    code = (
        "import os, resource, sys; from gingham import Bicluster, Biclustering\n"
        f"{accident}\n"
        "Biclustering([Bicluster(range(999), [0])]).save(sys.argv[1], overwrite=True)"
    )
    assert python(code, tmp_path).returncode == status
    assert {path: path.read_bytes() for path in tmp_path.glob("[!.]*")} == saved


def test_ctrl_c_does_not_wait_for_threads(tmp_path, write):
    code = (
        "import os, signal, time, gingham.cli\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from gingham.kernels.threads import thread_map\n"
        "def stuck(first): first and os.kill(os.getpid(), signal.SIGINT); time.sleep(600)\n"
        "gingham.read_biclusters = lambda _: thread_map(stuck, [True, False], 2)\n"
        "gingham.cli.main()"
    )
    ran = python(code, "export", "any", "-o", tmp_path / "out", timeout=120)
    assert (ran.returncode, ran.stderr, list(tmp_path.iterdir())) == (130, "Interrupted.\n", [])


def test_a_memory_cap_counts_as_the_limit():
    code = (
        "import resource; from gingham.checks import check_memory\n"
        "resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))\n"
        "check_memory(5e8, 'This job'); check_memory(1.1e9, 'That job')"
    )
    assert "That job needs about 1.1 GB" in python(code).stderr


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step", {"job/memory.max": "4000", "job/step/memory.max": "max"}),
        ("3:cpu:/a\n2:memory:/job", {"memory/job/memory.limit_in_bytes": "4000"}),
    ],
)
def test_a_containers_limit_is_found(tmp_path, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert checks._group_limits(tmp_path) == [4000]


def test_compilation_is_announced_once():
    from numba import njit

    from gingham.kernels.jit import on_first_compilation

    said, kernel = [], njit(lambda x: x + 1)
    with on_first_compilation(lambda: said.append("cold")):
        kernel(1), kernel(1.0)
    with on_first_compilation(lambda: said.append("warm")):
        kernel(2)
    assert said == ["cold"]
