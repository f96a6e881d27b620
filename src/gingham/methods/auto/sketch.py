"""Seeds for groups of columns in thin counts: a few rows that go together, out of a bounded set."""

import numpy as np
from scipy import sparse

from gingham.evidence.counts import Counts
from gingham.kernels.slabs import by_rows, shared_map
from gingham.kernels.threads import checkpoint
from gingham.matrix import as_csr

_MOST_ROWS = 3000
_CORE = 6  # a row and its nearest neighbours
_N_PARTS, _SLAB_COLUMNS = 8, 512


def memory_for_sketch(shape: tuple[int, int]) -> float:
    return 4 * (_N_PARTS + 4) * min(shape[0], _MOST_ROWS) ** 2


class Sketch:
    """The covariances of the most telling rows, less what sizes and known groups explain."""

    def __init__(self, counts: Counts) -> None:
        self.rows = _telling_rows(counts)
        self._roots = np.sqrt(counts.exposures[-1])
        self._cells = counts.cells[self.rows]
        self._cells.data /= self._roots.astype(np.float32)[self._cells.indices]
        self._covariances = _products(self._cells)
        self._least_variances = self._covariances.diagonal() * 1e-3 + 1e-9
        self._explained = np.empty((0, len(self._roots)))
        self._is_spent = np.zeros(len(self.rows), dtype=bool)
        for exposures in counts.exposures[[-1, len(counts.exposures) // 2, 0]]:
            self.explain(exposures / counts.exposures[-1])

    def explain(self, weights: np.ndarray) -> None:
        """Take out what the rows owe to a group with these weights for its columns."""
        trend = weights * self._roots
        rest = trend - (self._explained @ trend) @ self._explained
        if np.linalg.norm(rest) > 1e-3 * np.linalg.norm(trend):
            rest /= np.linalg.norm(rest)
            self._explained = np.vstack([self._explained, rest])
            loadings = self._cells @ rest.astype(np.float32)
            self._covariances -= np.outer(loadings, loadings)

    def seeds(self, count: int) -> list[np.ndarray]:
        """The tightest cores, each unrelated to the others. No row starts two of them."""
        free = np.flatnonzero(~self._is_spent)
        if len(self.rows) <= _CORE:
            return []
        scales = np.maximum(self._covariances.diagonal(), self._least_variances) ** -0.5
        correlations = by_rows(
            lambda rows, own: rows * own[:, None] * scales, self._covariances, scales
        )
        np.fill_diagonal(correlations, 1)
        cores = by_rows(lambda rows: np.argpartition(rows, -_CORE)[:, -_CORE:], correlations)
        tightness = correlations[cores[:, :, None], cores[:, None]].mean(axis=(1, 2)) - 1 / _CORE
        chosen: list[np.ndarray] = []
        for pivot in free[np.argsort(-tightness[free], kind="stable")]:
            core = cores[pivot]
            kinship = (correlations[np.ix_(core, other)].mean() for other in chosen)
            if all(one < tightness[pivot] / 2 for one in kinship):
                chosen.append(core)
                self._is_spent[core] = True
                if len(chosen) == count:
                    break
        return [np.sort(self.rows[core]) for core in chosen]


def _telling_rows(counts: Counts) -> np.ndarray:
    """Those that vary most beyond chance; and the fullest, as a rare group adds little variance."""
    expected = counts.rates**2 * counts.exposed(np.ones(counts.cells.shape[1]), 2)
    excess = (counts.pairs - expected) / np.sqrt(expected + 1)
    ranks = [np.sort(-trait).searchsorted(-trait) for trait in (excess, counts.totals)]
    return np.sort(np.lexsort((-excess, np.minimum(2 * ranks[0], ranks[1])))[:_MOST_ROWS])


def _products(cells: sparse.csr_array) -> np.ndarray:
    """Every row times every row. Dense slabs of columns are much the faster way."""
    by_column = as_csr(cells.T)

    def of_part(starts: np.ndarray) -> np.ndarray:
        total = np.zeros((cells.shape[0],) * 2, dtype=np.float32)
        for start in starts:
            checkpoint()
            slab = by_column[start : start + _SLAB_COLUMNS].toarray()
            total += slab.T @ slab
        return total

    parts = np.array_split(np.arange(0, cells.shape[1], _SLAB_COLUMNS), _N_PARTS)
    first, *others = shared_map(of_part, parts, "Comparing rows")
    return sum(others, first)
