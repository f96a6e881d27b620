"""From biclusters of the subset of a large sparse matrix to all of its genes and cells."""

import numpy as np
from scipy.special import xlogy

from gingham.bicluster import Bicluster
from gingham.scoring.findings import direction
from gingham.scoring.markers import best_markers
from gingham.scoring.selection import is_same_split
from gingham.scoring.splits import best_splits
from gingham.scoring.subset import Subset


def extended(subset: Subset, found: list[Bicluster]) -> list[Bicluster]:
    """The members choose among all cells, and these among all genes. The scores stay."""
    if subset.is_whole or not found:
        return found
    groups: list[np.ndarray] = []
    kept = []
    for one in found:
        group = _cells(subset, subset.rows[one.rows], subset.columns[one.columns])
        if not any(is_same_split(group, earlier) for earlier in groups):
            groups.append(group)
            kept.append(one)
    z = _z_scores(subset, np.array(groups))
    markers = best_markers(z, np.full(z.shape[1], subset.whole.shape[1]))
    whole = []
    for one, group, own, is_marker in zip(kept, groups, z, markers, strict=True):
        rows = (
            np.flatnonzero(is_marker)
            if is_marker.sum() >= len(one.rows) / 2
            else subset.rows[one.rows]
        )
        signs = np.where(own[rows] < 0, -1, 1)
        pattern = "co-expressed, " * (one.kind == "module") + direction(signs)
        signs = -signs if signs.sum() < 0 else signs
        whole.append(one.replace(rows=rows, columns=group, signs=signs, pattern=pattern))
    return whole


def _cells(subset: Subset, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Split all cells on a sum of the markers, weighted by their log fold changes."""
    markers = subset.whole[rows]
    rest = np.setdiff1d(subset.columns, known)
    inside, outside = ((markers[:, side].sum(axis=1) + 1) / len(side) for side in (known, rest))
    return best_splits((np.log(inside / outside) @ markers)[None], 2)[0]


def _z_scores(subset: Subset, groups: np.ndarray) -> np.ndarray:
    """Quasi-Poisson deviance residuals of each gene's sum in each group, which allow for skew."""
    totals, sizes = subset.whole.sum(axis=1), subset.whole.sum(axis=0)
    observed = (subset.whole @ groups.T.astype(float)).T
    expected = np.outer(groups @ sizes / sizes.sum(), totals) + np.finfo(float).eps
    rest, expected_rest = np.maximum(totals - observed, 0), np.abs(totals - expected)
    deviances = xlogy(observed, observed / expected) + xlogy(rest, rest / expected_rest)
    dispersions = subset.variances * len(sizes) / (totals + np.finfo(float).eps)
    squares = 2 * np.maximum(deviances, 0) / (dispersions + np.finfo(float).eps)
    return np.copysign(np.sqrt(squares), observed - expected)
