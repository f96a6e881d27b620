"""How often biclusters come back when the search is repeated on parts of the data."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from gingham.bicluster import Bicluster
from gingham.checks import InputError
from gingham.kernels.cluster import job_map
from gingham.metrics import jaccard
from gingham.prepare import Prepared
from gingham.searching import configure, search

SHARE = 0.8  # of the rows, and of the columns
MIN_JACCARD = 0.5

Rerun = tuple[Bicluster, list[Bicluster]]  # the subsample, and what was found in it


def with_stability(
    biclusters: Sequence[Bicluster],
    data: Prepared,
    method: Any,
    n_runs: int,
    seed: int,
    n_jobs: int | None,
) -> list[Bicluster]:
    """Add the score "stability", and a share for each member. Indices are the user's."""
    if not biclusters:
        return []
    seeds = np.random.SeedSequence(seed).generate_state(n_runs).tolist()
    reruns = job_map(partial(_rerun, data, method), seeds, n_jobs, "Repeating on subsamples")
    matches = [_matches(biclusters, *rerun) for rerun in reruns]
    stable = []
    for one, returns in zip(biclusters, zip(*matches, strict=True), strict=True):
        shares = {}
        for axis, field in [("rows", "row_stability"), ("columns", "column_stability")]:
            members = getattr(one, axis)
            n_drawn = sum(np.isin(members, getattr(sample, axis)) for sample, _ in reruns)
            n_back = sum(np.isin(members, getattr(match, axis)) for match in returns)
            shares[field] = n_back / np.where(n_drawn, n_drawn, np.nan)
        share = float(np.mean([match.area > 0 for match in returns]))
        stable.append(one.replace(scores=one.scores | {"stability": share}, **shares))
    return stable


def _rerun(data: Prepared, method: Any, seed: int) -> Rerun:
    rng = np.random.default_rng(seed)
    rows, columns = (np.sort(rng.permutation(n)[: math.ceil(SHARE * n)]) for n in data.values.shape)
    try:
        part = data.part(rows, columns, getattr(method, "uses_constant_lines", False))
        found = search(part, configure(method, seed, n_jobs=1))[0]
    except InputError as error:
        raise InputError(f"On a subsample, for stability: {error}") from error
    places = [Bicluster(part.rows[one.rows], part.columns[one.columns]) for one in found]
    return Bicluster(data.rows[rows], data.columns[columns]), places


def _matches(
    biclusters: Sequence[Bicluster], sample: Bicluster, found: list[Bicluster]
) -> list[Bicluster]:
    """For each, the find that is most like its part in the subsample; an empty one if none is."""
    parts = [
        Bicluster(
            np.intersect1d(one.rows, sample.rows), np.intersect1d(one.columns, sample.columns)
        )
        for one in biclusters
    ]
    return [
        found[line.argmax()] if line.max(initial=0) >= MIN_JACCARD else Bicluster([], [])
        for line in jaccard(parts, found)
    ]
