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
from gingham.scoring.activity import with_activity
from gingham.scoring.coherence import FEWEST, coherence
from gingham.searching import configure, search

SHARE = 0.8  # of the rows, and of the columns
MIN_JACCARD = 0.5
MIN_SHARED = 0.1  # the Jaccard index on genes of a module whose borders have moved

Rerun = tuple[Bicluster, list[Bicluster]]  # the subsample, and what was found in it


def with_stability(
    biclusters: Sequence[Bicluster],
    data: Prepared,
    method: Any,
    n_runs: int,
    seed: int,
    n_jobs: int | None,
) -> list[Bicluster]:
    """Add two scores, and a share for each member. Indices are the user's."""
    if not biclusters:
        return []
    seeds = np.random.SeedSequence(seed).generate_state(n_runs).tolist()
    reruns = job_map(partial(_rerun, data, method), seeds, n_jobs, "Repeating on subsamples")
    matches = [_matches(biclusters, *rerun) for rerun in reruns]
    coherences = np.mean([_held_out(biclusters, data, rerun) for rerun in reruns], axis=0)
    stable: list[Bicluster] = []
    for one, returns in zip(biclusters, zip(*matches, strict=True), strict=True):
        shares = {}
        for axis, field in [("rows", "row_stability"), ("columns", "column_stability")]:
            members = getattr(one, axis)
            n_drawn = sum(np.isin(members, getattr(sample, axis)) for sample, _ in reruns)
            n_back = sum(np.isin(members, getattr(match, axis)) for match in returns)
            shares[field] = n_back / np.where(n_drawn, n_drawn, np.nan)
        share = float(np.mean([match.area > 0 for match in returns]))
        scores = {"stability": share, "held_out_coherence": float(coherences[len(stable)])}
        stable.append(one.replace(scores=one.scores | scores, **shares))
    return stable


def _held_out(biclusters: Sequence[Bicluster], data: Prepared, rerun: Rerun) -> np.ndarray:
    """For each, the coherence in the samples left out of the find that has most of its genes.

    That find never saw those samples, so noise gives 0. So does a run without such a find.
    """
    sample, found = rerun
    left_out, coherences = np.flatnonzero(~np.isin(data.columns, sample.columns)), []
    for line in jaccard(biclusters, found, "rows"):
        is_back = line.max(initial=0) >= MIN_SHARED
        match = data.narrow(found[line.argmax()]) if is_back else None
        coherences.append(0.0 if match is None else coherence(data.values, match, left_out))
    return np.where(len(left_out) < FEWEST, np.nan, np.nan_to_num(coherences))


def _rerun(data: Prepared, method: Any, seed: int) -> Rerun:
    rng = np.random.default_rng(seed)
    rows, columns = (np.sort(rng.permutation(n)[: math.ceil(SHARE * n)]) for n in data.values.shape)
    try:
        part = data.part(rows, columns, getattr(method, "uses_constant_lines", False))
        found = search(part, configure(method, seed, n_jobs=1))[0]
    except InputError as error:
        raise InputError(f"On a subsample, for stability: {error}") from error
    weighted = (with_activity(part.values, one) for one in found if one.area)
    places = [
        one.replace(rows=part.rows[one.rows], columns=part.columns[one.columns], activity=None)
        for one in weighted
    ]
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
