"""The background of a large, mostly empty matrix, such as single cells give. It stays sparse."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gingham.matrix import Values, as_csr, slabs, stored
from gingham.progress import track

_FEWEST_CELLS, _FEWEST_COLUMNS = 4_000_000, 500
_MOST_ONES = 25_000_000
_MOST_FILLED = 0.4
_MOST_DISTINCT = 0.25  # of the filled cells of a column, if they are to pass for counts
_POWERS = np.linspace(0, 1, 11)
_POWER_DEVIATION = 0.1


def is_thin(values: Values) -> bool:
    """Has it many columns, and little but zeros? The content decides, and never the storage."""
    n_cells, cells = values.shape[0] * values.shape[1], stored(values)
    if values.shape[1] < _FEWEST_COLUMNS:
        return False
    return 0 < int(np.count_nonzero(cells)) <= _MOST_FILLED * n_cells and not (cells < 0).any()


def stays_sparse(values: Values) -> bool:
    """Is it thin, and so large that `Counts` must be its only background?"""
    n_cells, cells = values.shape[0] * values.shape[1], stored(values)
    if n_cells < _FEWEST_CELLS or not is_thin(values):
        return False
    # 0/1 data keeps its own, exact model for as long as that is affordable.
    return n_cells > _MOST_ONES or bool(np.any((cells > 0) & (cells < np.fmax.reduce(cells))))


def memory_for_counts(values: Values) -> float:
    """The peak in bytes, of making the counts and of weighing biclusters against them."""
    return 32 * int(np.count_nonzero(stored(values))) + 1000 * sum(values.shape)


def as_counts(values: Values) -> sparse.csr_array:
    """Count the steps from 0 to each value, among the distinct values of its column.

    That undoes any scaling of columns and any log, and tames outliers. Values that are seldom
    tied only count as there. A missing cell gets what its row and column lead one to expect.
    """
    if not sparse.issparse(values):
        values = sparse.vstack([sparse.csr_array(slab) for _, slab in slabs(values)])
    by_column = as_csr(sparse.csr_array(values).T).T
    steps, n_distinct = np.empty(by_column.nnz, dtype=np.float32), 0
    for start, end in track(pairwise(by_column.indptr), "Counting", values.shape[1]):
        column = by_column.data[start:end]
        distinct = np.unique(column)
        steps[start:end] = distinct.searchsorted(column) + 1
        n_distinct += len(distinct)
    if n_distinct > _MOST_DISTINCT * len(steps):
        steps[:] = 1
    missing = np.flatnonzero(np.isnan(by_column.data))
    steps[missing] = 0
    counts = sparse.csc_array((steps, by_column.indices, by_column.indptr), shape=values.shape)
    if len(missing):
        rows, columns = counts.indices[missing], counts.indptr.searchsorted(missing, "right") - 1
        for _ in range(4):
            by_row, by_sample = counts.sum(axis=1), counts.sum(axis=0)
            counts.data[missing] = by_row[rows] * by_sample[columns] / max(by_row.sum(), 1)
    return as_csr(counts)


class Counts(NamedTuple):
    """Negative binomial counts, whose mean is a row's rate times a power of the column's size.

    The power is below 1 for a row that saturates.
    """

    cells: sparse.csr_array
    totals: np.ndarray
    pairs: np.ndarray  # each row's sum of x(x − 1), from which its dispersion follows
    exposures: np.ndarray  # a line for each power of the sizes, at mean 1
    powers: np.ndarray  # each row's line in `exposures`

    @classmethod
    def of(cls, cells: sparse.csr_array, raised: np.ndarray | None = None) -> "Counts":
        """The `raised` rows, which known biclusters explain, do not count towards the sizes."""
        ones = np.ones(cells.shape[1], dtype=np.float32)
        totals = (cells @ ones).astype(float)
        # Unless they are nearly all there is.
        is_spared = raised is not None and totals[raised].sum() < 0.9 * totals.sum()
        is_counted = np.ones(len(totals), dtype=np.float32)
        is_counted[raised if is_spared else []] = 0
        sizes = (is_counted @ cells).astype(float) + 1
        sizes /= sizes.mean()
        exposures = sizes ** _POWERS[:, None]
        means = exposures.mean(axis=1)
        fits = np.outer(cells @ np.log(sizes, dtype=np.float32), _POWERS)
        fits -= np.outer(totals, np.log(means)) + ((_POWERS - 1) / _POWER_DEVIATION) ** 2 / 2
        pairs = cells.data * np.maximum(cells.data - 1, 0)
        by_row = sparse.csr_array((pairs, cells.indices, cells.indptr), shape=cells.shape) @ ones
        return cls(cells, totals, by_row, exposures / means[:, None], fits.argmax(axis=1))

    def at(self, rows: np.ndarray) -> "Counts":
        return Counts(
            self.cells[rows], self.totals[rows], self.pairs[rows], self.exposures, self.powers[rows]
        )

    @property
    def rates(self) -> np.ndarray:
        return self.totals / self.cells.shape[1]

    def exposed(self, weights: np.ndarray, exponent: int = 1) -> np.ndarray:
        """For each row, the weighted sum over the columns of its exposures, or of their squares."""
        return (self.exposures**exponent @ weights)[self.powers]

    def dispersions(self, squared_means: np.ndarray) -> np.ndarray:
        """A count's variance is μ + dispersion × μ². Takes each row's sum of μ²."""
        return np.maximum(self.pairs / (squared_means + 1e-12) - 1, 1e-6)
