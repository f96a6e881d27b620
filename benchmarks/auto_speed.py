"""The default method's time on every real bulk matrix, and WGCNA's in the same run.

apt-get install r-cran-wgcna
python benchmarks/auto_speed.py [alone|wgcna|whole_command] [NAME]...
"""

import tempfile
import time
from functools import cache, partial

import numpy as np
from harness import GASCH, chosen, command, main, report, run_r, seconds, yardstick
from real import DATA_SETS

import gingham

# Where no power gives a scale-free fit, 6 is WGCNA's default.
_WGCNA = """
suppressMessages(library(WGCNA)); disableWGCNAThreads()
x <- t(as.matrix(read.table("matrix"))); colnames(x) <- seq_len(ncol(x))
taken <- system.time({
  power <- pickSoftThreshold(x, networkType = "signed hybrid")$powerEstimate
  if (is.na(power)) power <- 6
  blockwiseModules(x, power = power, networkType = "signed hybrid", nThreads = 1)
})
writeLines(format(taken[["user.self"]] + taken[["sys.self"]]), "seconds")
"""


@cache
def our_seconds(name):
    job = partial(gingham.discover, DATA_SETS[name].frame, n_jobs=1)
    return seconds(job, repeats=1, clock=time.process_time)


def for_wgcna(name):
    """The matrix as WGCNA's users prepare it: counts filtered, and unlogged values logged."""
    frame = DATA_SETS[name].frame
    if name.endswith("_counts"):
        is_expressed = (frame >= 10).mean(axis=1) >= 0.1
        frame = np.log2(1 + 1e6 * frame / frame.sum())[is_expressed]
    elif frame.max(axis=None) > 100:
        frame = np.log2(frame.clip(lower=1))
    # Gaps would put WGCNA on its slow path for correlations.
    frame = frame.T.fillna(frame.mean(axis=1)).T
    return frame[frame.max(axis=1) > frame.min(axis=1)].to_numpy()


def wgcna_seconds(name):
    with run_r(_WGCNA, for_wgcna(name)) as folder:
        return float((folder / "seconds").read_text())


def alone():
    for name in chosen(DATA_SETS):
        size = " × ".join(map(str, DATA_SETS[name].frame.shape))
        report(f"{name}, {size}: CPU time, Y", our_seconds(name) / yardstick(), most=30)


def wgcna():
    lines = []
    for name in chosen(DATA_SETS):
        ours, theirs = our_seconds(name), wgcna_seconds(name)
        report(f"  {name}: {ours:.2f} s, against {theirs:.2f} s", theirs / ours)
        lines.append((ours, theirs))
    ours, theirs = np.sum(lines, axis=0)
    report(f"times as fast as WGCNA, over {len(lines)} matrices", theirs / ours, least=10)


def whole_command():
    with tempfile.TemporaryDirectory() as out:
        wall, memory = command("run", GASCH, "-o", out, "--overwrite")
    report("Gasch, the whole command: wall time, Y", wall, most=40)
    report("Gasch, the whole command: peak memory, GB", memory)


if __name__ == "__main__":
    main(alone, wgcna, whole_command)
