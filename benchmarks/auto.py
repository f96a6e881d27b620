"""The default method.

python benchmarks/auto.py [published|harder|faint|nulls|cohorts|yeast|courses|speed]
"""

import tempfile
import time

import numpy as np
import pandas as pd
import real
import suites
from harness import DATA, GASCH, command, main, report, yardstick, yeast_links

import gingham
from gingham.metrics import link_recovery, recovery, relevance

UNTUNED_SEEDS = range(100, 105)


def scores(found, truth):
    return {
        "relevance": relevance(found, truth, "cells"),
        "recovery": recovery(found, truth, "cells"),
    }


def report_scores(what, table, mean_target, group_target):
    by_group = table.groupby("group", sort=False)[["relevance", "recovery"]].mean()
    for group, line in by_group.iterrows():
        report(
            f"  {group}: relevance {line.relevance:.3f}, recovery {line.recovery:.3f}",
            line.min(),
            least=group_target,
        )
    for name in ("relevance", "recovery"):
        report(f"{what}: cell {name}", table[name].mean(), least=mean_target)


def published():
    gingham.discover(suites.harder("mixture", 0)[0])
    lines = []
    for family, _, values, truth in suites.published():
        start = time.process_time()
        found = gingham.discover(values, n_jobs=1)
        lines.append({"group": family, "time": time.process_time() - start} | scores(found, truth))
    table = pd.DataFrame(lines)
    report_scores("the 119 matrices", table, 0.99, 0.97)
    report("the 119 matrices: mean CPU time, Y", table.time.mean() / yardstick(), most=1.5)


def harder():
    lines = []
    for kind in suites.HARDER:
        for seed in UNTUNED_SEEDS:
            frame, truth = suites.harder(kind, seed)
            lines.append({"group": kind} | scores(gingham.discover(frame), truth))
    report_scores("the harder suite", pd.DataFrame(lines), 0.93, 0.8)


def faint():
    """The ceiling of the hardest kind: what the evidence accepts when it is handed the truth."""
    cases = [suites.harder("constant, noise 0.5", seed) for seed in UNTUNED_SEEDS]
    accepted = [len(gingham.rank(frame, truth)) / len(truth) for frame, truth in cases]
    report("constant, noise 0.5: share of the truth that is beyond chance", np.mean(accepted))


def nulls():
    for kind in suites.NULLS:
        alarms = [len(gingham.discover(suites.null(kind, seed))) > 0 for seed in range(100, 120)]
        report(f"share of nulls with a report: {kind}", np.mean(alarms), most=0.05)


def cohorts():
    rng = np.random.default_rng(100)

    def recovered(share):
        means = []
        for frame, labels in real.cohorts():
            rows, columns = (rng.permutation(n)[: int(share * n)] for n in frame.shape)
            found = gingham.discover(frame.iloc[rows, columns], top=10)
            means.append(real.class_recovery(found, labels[columns]))
        return np.mean(means)

    report("six cohorts, first 10: class recovery", recovered(1), least=0.7)
    report(
        "the same on random 85% slices", np.mean([recovered(0.85) for _ in range(4)]), least=0.67
    )


def yeast():
    gasch, m3d = gingham.read_matrix(GASCH), gingham.read_matrix(DATA / "real/m3d_yeast.tsv.gz")
    for name, frame, share, targets in [
        ("Gasch", gasch, 1, (30, 8.6, 1800)),
        ("Gasch, 85% of the conditions", gasch, 0.85, (None,) * 3),
        ("M3D", m3d, 1, (None,) * 3),
    ]:
        shuffled = frame.sample(frac=1, random_state=100).sample(
            frac=share, axis=1, random_state=100
        )
        found = gingham.discover(shuffled, top=50)
        links = link_recovery(found, yeast_links())
        report(
            f"{name}, first 50: distinct functions",
            real.distinct_functions(found, frame.index),
            least=targets[0],
        )
        report(f"{name}, first 50: overlap lift", links.lift, least=targets[1])
        report(f"{name}, first 50: known links", links.known_links, least=targets[2])


def courses():
    ours, theirs = [], []
    for frame in real.time_courses():
        shuffled = frame.sample(frac=1, random_state=100).sample(frac=1, axis=1, random_state=100)
        ours.append(real.distinct_functions(gingham.discover(shuffled, top=20), frame.index))
        theirs.append(
            np.mean(
                [
                    real.distinct_functions(real.k_means(frame, 20, seed), frame.index)
                    for seed in range(5)
                ]
            )
        )
    print("  auto   ", *ours, "\n  k-means", *np.round(theirs, 1))
    report(
        "11 time courses, first 20: mean distinct functions",
        np.mean(ours),
        least=round(np.mean(theirs), 2),
    )


def speed():
    with tempfile.TemporaryDirectory() as out:
        wall, memory = command("run", GASCH, "-o", out, "--overwrite")
    report("Gasch, the whole command: wall time, Y", wall, most=40)
    report("Gasch, the whole command: peak memory, GB", memory)


if __name__ == "__main__":
    main(published, harder, faint, nulls, cohorts, yeast, courses, speed)
