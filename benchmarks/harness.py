"""What the benchmarks share: the unit of time, the data folder and the table of targets."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(os.environ.get("GINGHAM_DATA", Path(__file__).parents[2] / "shared" / "data"))
GASCH = DATA / "real/gasch2000.tsv.gz"
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@cache
def yardstick():
    """Seconds in one Y: the CPU time of a fixed sort, so that figures carry across machines."""

    def once():
        start = time.process_time()
        np.argsort(np.random.default_rng(0).standard_normal((4000, 1000)), axis=1, kind="stable")
        return time.process_time() - start

    return statistics.median(once() for _ in range(7))


def seconds(job, repeats=5, clock=time.perf_counter, warm_up=True):
    """The median time of `job`, after one call that warms it up."""
    if warm_up:
        job()
    times = []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return statistics.median(times)


def command(*arguments, repeats=3, warm_up=True):
    """Wall time in Y and peak memory in GB of a `gingham` command."""
    peaks = []

    def job():
        # A child inherits its parent's peak, so a small process in between does the measuring.
        words = [sys.executable, "-Sc", _LAUNCHER, sys.executable, "-m", "gingham", *arguments]
        peaks.append(int(subprocess.check_output(words)) * 1024 / 1e9)

    return seconds(job, repeats, warm_up=warm_up) / yardstick(), max(peaks[warm_up:])


@contextmanager
def run_r(script, values):
    """Run R on one thread in a folder that holds the file `matrix`, and lend that folder."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "matrix"), values)
        one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        words = ["Rscript", "-e", script]
        subprocess.run(words, cwd=folder, env=one_thread, check=True, capture_output=True)
        yield Path(folder)


def yeast_links():
    return pd.read_csv(DATA / "real/yeastnet3_gold_links.tsv.gz", sep="\t")


def report(what, measured, *, least=None, most=None):
    target, is_met = "", True
    if least is not None or most is not None:
        target = f"at most {most:g}" if least is None else f"at least {least:g}"
        is_met = measured <= most if least is None else measured >= least
    print(f"{what:<66}{measured:>9.4g}  {target}{'' if is_met else '  MISSED'}", flush=True)


def chosen(names):
    """Those that the command line names, or all of them."""
    return [name for name in names if name in sys.argv] or list(names)


def fresh_seeds(default):
    """Seeds apart from those used for tuning. `seeds=N` on the command line sets their number."""
    given = [int(word.removeprefix("seeds=")) for word in sys.argv if word.startswith("seeds=")]
    return range(1000, 1000 + (given[-1] if given else default))


def main(*parts):
    """Run the parts named on the command line, or all of them."""
    print(f"1 Y = {yardstick():.3f} s")
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part()
