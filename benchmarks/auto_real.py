"""The default method on real data.

python benchmarks/auto_real.py [scores|planted|courses] [tuning|held-out|both] [seeds=N] [NAME]...

The held-out half runs only when it is asked for. Look at it once a design is finished.
"""

import sys

import numpy as np
import pandas as pd
import real
from harness import chosen, fresh_seeds, main, report

import gingham

HALVES = ("tuning", "held-out")
PLANTED_TARGETS = dict(zip(real.PLANTINGS, (0.97, 0.95, 0.9), strict=True))


def _with_sets(sets):
    return [one for one in real.data_sets() if one.sets == sets]


# The score, the data sets and their description, how they are combined, and the target.
TOTALS = [
    ("regulons matched", _with_sets("regulons"), "two compendia", "sum", 63),
    ("human sets matched", _with_sets("human"), "four cohorts", "sum", 32),
    ("distinct functions", [real.DATA_SETS["gasch2000"]], "Gasch", "sum", 50),
    ("classes found", real.SMALL_COHORTS, "20 small cohorts", "mean", 0.62),
    ("classes found", real.NINE_COHORTS, "nine cohorts", "mean", 0.66),
]


def asked_for():
    halves = HALVES if "both" in sys.argv else [one for one in HALVES if one in sys.argv]
    names = chosen(real.DATA_SETS)
    return [one for one in real.data_sets(*halves or ["tuning"]) if one.name in names]


def scores():
    measured = {}
    for data in asked_for():
        if data.sets or data.label_columns:
            found = gingham.discover(data.frame)
            measured[data.name] = data.scores(found)
            for score, value in measured[data.name].items():
                report(f"  {data.name}, {len(found)} biclusters: {score}", value)
    for score, members, what, combine, target in TOTALS:
        done = [one for one in members if one.name in measured]
        values = pd.Series([measured[one.name][score] for one in done], [one.half for one in done])
        for half, part in values.groupby(level=0):
            report(f"{score}, {what}: the {len(part)} {half}", part.agg(combine))
        if len(done) == len(members):
            report(f"{score}, {what}", values.agg(combine), least=target)


def planted():
    hosts = [one for one in asked_for() if one.is_host]
    for how in chosen(real.PLANTINGS) if hosts else []:
        means = []
        for host in hosts:
            cases = (real.planted(host.frame, how, seed) for seed in fresh_seeds(3))
            found = [
                real.planted_recovery(gingham.discover(frame), truth) for frame, truth in cases
            ]
            means.append(np.mean(found))
            report(f"  {how}, in {host.name} ({host.half})", means[-1])
        report(f"planted in real data, {how}", np.mean(means), least=PLANTED_TARGETS[how])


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
    main(scores, planted, courses)
