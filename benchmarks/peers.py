"""Our methods beside R's isa2 and biclust, on one thread in one run.

micromamba create -p ./r -c conda-forge r-base r-isa2 r-biclust
PATH=./r/bin:$PATH python benchmarks/peers.py [benchmark] [gasch]
"""

import time

import numpy as np
from harness import GASCH, main, report, run_r
from suites import published

import gingham
from gingham.metrics import recovery

# Each call leaves `rows` and `columns`, with a column for each bicluster.
_FROM_BICLUST = "; rows <- b@RowxNumber; columns <- t(matrix(b@NumberxCol, nrow = ncol(rows)))"
PEERS = {
    "isa2": (
        "b <- isa2::isa(x); rows <- b$rows != 0; columns <- b$columns != 0",
        gingham.ISA(n_jobs=1),
    ),
    "biclust's BCCC": (
        "b <- biclust(x, BCCC(), delta = 0.1, number = 20)" + _FROM_BICLUST,
        gingham.ChengChurch.published(),
    ),
    "biclust's BCPlaid": (
        "b <- biclust(x, BCPlaid(), verbose = FALSE)" + _FROM_BICLUST,
        gingham.Plaid(n_jobs=1),
    ),
}
_SCRIPT = """
suppressMessages({library(biclust); library(isa2)}); set.seed(1)
x <- unname(as.matrix(read.table("matrix")))
writeLines(format(system.time({%s})[["user.self"]]), "seconds")
write(t(rows) * 1, "rows"); write(t(columns) * 1, "columns")
"""


def in_r(call, values):
    """CPU seconds of the call alone, and its biclusters."""
    with run_r(_SCRIPT % call, values) as folder:
        rows, columns = (
            np.array((folder / axis).read_text().split()).reshape(n, -1).T == "1"
            for axis, n in zip(("rows", "columns"), values.shape, strict=True)
        )
        return float((folder / "seconds").read_text()), list(zip(rows, columns, strict=False))


def in_python(model, values):
    start = time.process_time()
    model.set_params(random_state=0).fit(values)
    return time.process_time() - start, model.result_


def benchmark():
    cases = [(values, truth) for _, name, values, truth in published() if name.endswith("_data1")]
    for peer, least in [("isa2", 5), ("biclust's BCCC", 10)]:
        call, model = PEERS[peer]
        in_python(model, cases[0][0])
        sides = [
            [
                (taken, recovery(found, truth))
                for taken, found in (in_r(call, values), in_python(model, values))
            ]
            for values, truth in cases
        ]
        theirs, ours = np.mean(sides, axis=0)
        report(
            f"times as fast as {peer}, on {len(cases)} matrices", theirs[0] / ours[0], least=least
        )
        report(
            f"    row recovery, against its {theirs[1]:.2f}",
            ours[1],
            least=round(theirs[1] - 0.05, 2),
        )


def gasch():
    """With gaps filled by the row's mean, which the peers need."""
    frame = gingham.read_matrix(GASCH)
    values = frame.T.fillna(frame.mean(axis=1)).T.to_numpy()
    for peer, (call, model) in PEERS.items():
        in_python(model, values[:300])
        report(
            f"times as fast as {peer}, on Gasch",
            in_r(call, values)[0] / in_python(model, values)[0],
        )


if __name__ == "__main__":
    main(benchmark, gasch)
