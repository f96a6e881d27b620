"""Negative binomial counts that stay sparse: a rate for each gene, and a size for each cell."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from gingham.kernels.slabs import shared_map
from gingham.matrix import Values, as_csr, row_variances, slabs
from gingham.progress import track
from gingham.scoring.covariance import MOST_AXES

# A group's markers add to its cells' totals, and so lower all other genes a little. Among
# thousands of cells that is significant, but no finding.
LEAST_FOLD = 1.5

_TINY = np.finfo(np.float32).eps


class Rates(NamedTuple):
    """Of each gene in a group of cells and out of it, and the z-score of the difference."""

    inside: np.ndarray
    outside: np.ndarray
    z: np.ndarray


class Counts:
    def __init__(self, values: Values) -> None:
        self.values = _as_counts(values)
        sizes = self.values.sum(axis=0, dtype=float) + 1
        self.sizes = sizes / sizes.mean()
        self.rates = self.values.mean(axis=1, dtype=float) + _TINY
        self.variances = row_variances(self.values)
        # A count's variance is μ + overdispersion × μ².
        squares = self.variances + self.rates**2 - self.rates
        self.overdispersions = np.maximum(
            squares / np.mean(self.sizes**2) / self.rates**2 - 1, _TINY
        )

    def correlated_genes(self) -> tuple[np.ndarray, np.ndarray]:
        """The most variable genes, and points whose products are their correlations."""
        genes = np.sort(np.argsort(-self.variances, kind="stable")[:MOST_AXES])
        by_cell = as_csr(self.values[genes].T)

        def products(start: int) -> np.ndarray:
            cells = slice(start, start + MOST_AXES)
            roots = np.sqrt(np.outer(self.sizes[cells], self.rates[genes]), dtype=np.float32)
            residuals = by_cell[cells].toarray() / roots - roots
            return residuals.T @ residuals

        starts, gram = range(0, len(self.sizes), MOST_AXES), np.eye(len(genes))
        for batch in np.array_split(starts, len(starts) // 4 + 1):  # to bound the memory
            gram += sum(shared_map(products, list(batch), "Comparing genes"))
        points = np.linalg.cholesky(gram + np.diag(np.diagonal(gram)) / MOST_AXES)
        return genes, (points / np.sqrt(np.diagonal(gram))[:, None]).astype(np.float32)

    def fit(self, chances: np.ndarray, rows: np.ndarray | slice = slice(None)) -> Rates:
        """Against each cell's chance of being in the group."""
        values = self.values if isinstance(rows, slice) else self.values[rows]
        rates, n_cells, found = self.rates[rows], len(chances), values @ chances.astype(np.float32)
        exposure, purity = self.sizes @ chances + _TINY, self.sizes @ chances**2 + _TINY
        # A regression on the chances, as doubtful members would dilute a weighted mean.
        rise = (found - rates * exposure) / max(purity - exposure**2 / n_cells, _TINY)
        outside = np.maximum(rates - rise * exposure / n_cells, 1 / n_cells)
        inside = np.maximum(outside + rise, 1 / n_cells)
        # At this scale the weighted sum varies as a count does.
        observed, expected = found * exposure / purity, rates * exposure**2 / purity
        shape = exposure**2 / (self.overdispersions[rows] * (self.sizes**2 @ chances**2 + _TINY))
        ratios = xlogy(observed, observed / expected)
        ratios -= (observed + shape) * np.log1p((observed - expected) / (expected + shape))
        changes = np.log(inside / outside)
        z = np.sqrt(2 * np.maximum(ratios, 0)) * (np.abs(changes) > np.log(LEAST_FOLD))
        return Rates(inside, outside, np.copysign(z, changes))

    def log_odds(self, rows: np.ndarray, rates: Rates) -> np.ndarray:
        """Each cell's log likelihood ratio for the group, from these genes."""
        inside, outside = rates.inside[rows], rates.outside[rows]
        # The overdispersion that the group itself causes is no noise.
        explained = np.abs((inside - self.rates[rows]) * (self.rates[rows] - outside))
        left = np.maximum(self.overdispersions[rows] - explained / self.rates[rows] ** 2, _TINY)
        damping = np.log1p(left * inside) - np.log1p(left * outside)
        per_count = (np.log(inside / outside) - damping).astype(np.float32)
        return per_count @ self.values[rows] - self.sizes * np.sum(damping / left)


def _as_counts(values: Values) -> sparse.csr_array:
    """Each value's rank among the distinct ones of its column, which undoes scaling and logs.

    Values that are seldom tied count only as seen. A missing one gets its gene's mean.
    """
    if not sparse.issparse(values):
        values = sparse.vstack([sparse.csr_array(slab) for _, slab in slabs(values)])
    by_cell = as_csr(sparse.csr_array(values).T)
    counts, n_distinct = np.empty(by_cell.nnz, dtype=np.float32), 0
    for start, end in track(pairwise(by_cell.indptr), "Counting", by_cell.shape[0]):
        distinct = np.unique(by_cell.data[start:end])
        counts[start:end] = distinct.searchsorted(by_cell.data[start:end]) + 1
        n_distinct += len(distinct)
    if 2 * n_distinct > len(counts):
        counts[:] = 1
    is_gap, n_genes = np.isnan(by_cell.data), by_cell.shape[1]
    if is_gap.any():
        counts[is_gap] = 0
        n_observed = by_cell.shape[0] - np.bincount(by_cell.indices[is_gap], minlength=n_genes)
        means = np.bincount(by_cell.indices, counts, n_genes) / np.maximum(n_observed, 1)
        counts[is_gap] = means[by_cell.indices[is_gap]]
    return as_csr(sparse.csr_array((counts, by_cell.indices, by_cell.indptr), by_cell.shape).T)
