"""The default method where the right answer is known.

python benchmarks/auto.py [published|harder|faint|designs|pasilla|toys|courses] [seeds=N] [TOY]...
"""

import time
from itertools import groupby

import numpy as np
import pandas as pd
import real
import suites
from harness import chosen, fresh_seeds, main, report, yardstick

import gingham
from gingham.metrics import recovery, relevance

PASILLA_SPLITS = {
    "treatment": {"treated1", "treated2", "treated3"},
    "library type": {"untreated1", "untreated2", "treated1"},  # the single-read libraries
}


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
        for seed in fresh_seeds(5):
            frame, truth = suites.harder(kind, seed)
            lines.append({"group": kind} | scores(gingham.discover(frame), truth))
    report_scores("the harder suite", pd.DataFrame(lines), 0.95, 0.8)


def faint():
    """The ceiling of the hardest kind: what the evidence accepts when it is handed the truth."""
    cases = [suites.harder("constant, noise 0.5", seed) for seed in fresh_seeds(5)]
    accepted = [len(gingham.rank(frame, truth)) / len(truth) for frame, truth in cases]
    report("constant, noise 0.5: share of the truth that is beyond chance", np.mean(accepted))


def designs():
    for n_groups, n_replicates in suites.DESIGNS:
        lines = []
        for seed in fresh_seeds(5):
            counts, truth = suites.design(n_groups, n_replicates, seed)
            lines.append(suites.design_scores(gingham.discover(counts), counts, truth))
        named, f1 = np.mean(lines, axis=0)
        what = f"{n_groups} groups of {n_replicates}"
        report(f"{what}: share with exactly their samples", named, least=1)
        report(f"{what}: F1 on genes with {suites.LEAST_READS} or more reads", f1, least=0.85)


def pasilla():
    frame = real.DATA_SETS["pasilla_counts"].frame

    def split_of(bicluster):
        inside = set(frame.columns[bicluster.columns])
        sides = inside, set(frame.columns) - inside
        return next((name for name, side in PASILLA_SPLITS.items() if side in sides), "other")

    found = gingham.discover(frame)
    splits = list(map(split_of, found))
    for one, split in zip(found[:10], splits, strict=False):
        print(f"  {split}: {len(one.rows)} genes in", *sorted(frame.columns[one.columns]))
    # The up and the down genes of one split may come as two biclusters.
    order = [split for split, _ in groupby(splits)]
    report("pasilla: treatment comes first", order[:1] == ["treatment"], least=1)
    report("pasilla: library type comes next", order[1:2] == ["library type"], least=1)
    report("pasilla: other biclusters", splits.count("other"), most=5)


def toys():
    for kind in chosen(suites.TOYS):
        lines = []
        for seed in fresh_seeds(5):
            values, truth = suites.toy(kind, seed)
            found = gingham.discover(values)
            if "Gasch" in kind:
                found = _on_planted_rows(found, truth)
            lines.append(scores(found, truth) | {"rows": recovery(found, truth, "rows")})
        means = pd.DataFrame(lines).mean()
        report(f"{kind}: cell relevance", means.relevance, least=0.9)
        report(f"{kind}: cell recovery", means.recovery, least=0.9)
        if "checkerboard" in kind:
            report(f"{kind}: recovery of the row groups", means.rows)


def _on_planted_rows(found, truth):
    """Real data has modules of its own, so only those made mostly of planted rows are judged."""
    planted = np.concatenate([one.rows for one in truth])
    return [one for one in found if np.isin(one.rows, planted).mean() > 0.5]


def courses():
    lines = []
    for name, frame in real.time_courses():
        found = gingham.discover(frame)
        k = min(len(found), real.MOST_SCORED)
        clusterings = [real.k_means(frame, k, seed) if k else [] for seed in fresh_seeds(5)]
        ours = real.distinct_functions(found, frame.index)
        theirs = np.mean([real.distinct_functions(one, frame.index) for one in clusterings])
        report(f"  {name}, {k} biclusters; k-means has {theirs:.1f}", ours)
        lines.append((ours, theirs))
    ours, theirs = np.mean(lines, axis=0)
    what = f"{len(lines)} time courses: distinct functions, against k-means"
    report(what, ours, least=np.nextafter(theirs, np.inf))  # a tie is not above


if __name__ == "__main__":
    main(published, harder, faint, designs, pasilla, toys, courses)
