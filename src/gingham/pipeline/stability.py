"""How often biclusters come back when the search is repeated on parts of the data."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from gingham.compute.parallel import distributed_stream
from gingham.core.bicluster import Bicluster
from gingham.core.checks import InputError
from gingham.io.results.biclustering import Biclustering
from gingham.methods.adapters import MethodLike, as_search
from gingham.methods.shared.convergence import ignoring_convergence
from gingham.metrics import jaccard
from gingham.prepare import Prepared
from gingham.scoring.activity import with_activity
from gingham.scoring.coherence import FEWEST, coherence

SHARE = 0.8  # of the rows, and of the columns
MIN_JACCARD = 0.5
MIN_SHARED = 0.1  # the Jaccard index on genes of a module whose borders have moved

Rerun = tuple[Bicluster, list[Bicluster]]  # the subsample, and what was found in it


def with_stability(
    biclusters: Biclustering, data: Prepared, method: MethodLike, n_runs: int
) -> Biclustering:
    """Add two scores, and a share for each member."""
    run = biclusters.run | {
        "stability": {"n_runs": n_runs, "share": SHARE, "min_jaccard": MIN_JACCARD}
    }
    if not biclusters:
        return Biclustering([], run)
    seed = run["seed"] if isinstance(run["seed"], int) else 0
    seeds = np.random.SeedSequence(seed).generate_state(n_runs).tolist()
    with ignoring_convergence():
        repeat = partial(_rerun, data, method)
        reruns = list(distributed_stream(repeat, seeds, "Repeating on subsamples"))
    matches = [_matches(biclusters, *rerun) for rerun in reruns]
    coherences = np.mean([_held_out(biclusters, data, rerun) for rerun in reruns], axis=0)
    stable: list[Bicluster] = []
    for bicluster, returns in zip(biclusters, zip(*matches, strict=True), strict=True):
        shares = {}
        for axis, field in [("rows", "row_stability"), ("columns", "column_stability")]:
            members = getattr(bicluster, axis)
            n_drawn = sum(np.isin(members, getattr(sample, axis)) for sample, _ in reruns)
            n_back = sum(np.isin(members, getattr(match, axis)) for match in returns)
            shares[field] = n_back / np.where(n_drawn, n_drawn, np.nan)
        share = float(np.mean([match.area > 0 for match in returns]))
        scores = {"stability": share, "held_out_coherence": float(coherences[len(stable)])}
        stable.append(bicluster.replace(scores=bicluster.scores | scores, **shares))
    return Biclustering(stable, run)


def _held_out(biclusters: Sequence[Bicluster], data: Prepared, rerun: Rerun) -> np.ndarray:
    """The coherence of each bicluster's best match in a rerun, in the samples that it left out.

    The match never saw those samples, so noise gives 0. So does a rerun without a match.
    """
    sample, found = rerun
    left_out, coherences = np.flatnonzero(~np.isin(data.columns, sample.columns)), []
    for similarities in jaccard(biclusters, found, "rows"):
        is_back = similarities.max(initial=0) >= MIN_SHARED
        match = data.narrow(found[similarities.argmax()]) if is_back else None
        coherences.append(0.0 if match is None else coherence(data.values, match, left_out))
    return np.where(len(left_out) < FEWEST, np.nan, np.nan_to_num(coherences))


def _rerun(data: Prepared, method: MethodLike, seed: int) -> Rerun:
    rng = np.random.default_rng(seed)
    rows, columns = (np.sort(rng.permutation(n)[: math.ceil(SHARE * n)]) for n in data.values.shape)
    try:
        search = as_search(method, seed, n_jobs=1)
        part = data.part(rows, columns, search.keep_constant)
        found = search.run(part)[0]
    except InputError as error:
        raise InputError(f"On a subsample, for stability: {error}") from error
    weighted = (with_activity(part.values, bicluster) for bicluster in found if bicluster.area)
    located = [
        bicluster.replace(
            rows=part.rows[bicluster.rows], columns=part.columns[bicluster.columns], activity=None
        )
        for bicluster in weighted
    ]
    return Bicluster(data.rows[rows], data.columns[columns]), located


def _matches(
    biclusters: Sequence[Bicluster], sample: Bicluster, found: list[Bicluster]
) -> list[Bicluster]:
    """Each bicluster's best match among those found in a subsample, or an empty one."""
    parts = [
        Bicluster(
            np.intersect1d(bicluster.rows, sample.rows),
            np.intersect1d(bicluster.columns, sample.columns),
        )
        for bicluster in biclusters
    ]
    return [
        found[similarities.argmax()]
        if similarities.max(initial=0) >= MIN_JACCARD
        else Bicluster([], [])
        for similarities in jaccard(parts, found)
    ]
