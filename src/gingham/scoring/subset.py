"""The part of a large sparse matrix that is made dense, to be searched and tested."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from gingham.bicluster import Bicluster
from gingham.kernels.streams import fixed_stream
from gingham.matrix import Values, dense, slabs, stored
from gingham.scoring.covariance import MOST_AXES
from gingham.scoring.scorer import FALSE_ALARM, MODELS, Scorer

# The most entries of a mostly empty matrix to make dense: 2,000 genes in 8,000 cells, say.
MOST_ENTRIES = 16_000_000

_BYTES_PER_ENTRY = 90  # measured


def memory_needed(values: Values) -> float:
    """The peak in bytes, of a search or of the combined ranking."""
    if _is_too_large(values):
        return _BYTES_PER_ENTRY * MOST_ENTRIES + 2 * stored(values).nbytes
    return _BYTES_PER_ENTRY * np.prod(values.shape, dtype=float)


def _is_too_large(values: Values) -> bool:
    """The content decides, and never the storage."""
    size, entries = np.prod(values.shape, dtype=float), stored(values)
    return bool(size > max(MOST_ENTRIES, 2 * np.count_nonzero(entries)) and not (entries < 0).any())


@dataclass(frozen=True)
class Subset:
    """The most variable genes in a random choice of cells; of most matrices, everything."""

    whole: Values  # if it is cut, sparse and with missing entries at their row's mean
    rows: np.ndarray
    columns: np.ndarray
    variances: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, values: Values, wanted: Sequence[Bicluster] = ()) -> "Subset":
        """Up to half of the genes are members of the `wanted` biclusters."""
        n_rows, n_columns = values.shape
        if not _is_too_large(values):
            return cls(values, np.arange(n_rows), np.arange(n_columns), np.empty(0), dense(values))
        if not sparse.issparse(values):
            values = sparse.vstack([sparse.csr_array(slab) for _, slab in slabs(values)])
        whole = _without_gaps(values)
        squares = sparse.csr_array((whole.data**2, whole.indices, whole.indptr), whole.shape)
        variances = squares.mean(axis=1) - whole.mean(axis=1) ** 2
        n_kept = min(n_rows, max(MOST_AXES, MOST_ENTRIES // n_columns))
        ranked = np.argsort(-variances, kind="stable")
        members = ranked[np.isin(ranked, [row for one in wanted for row in one.rows])]
        rows = np.sort(list(dict.fromkeys([*members[: n_kept // 2], *ranked]))[:n_kept])
        columns = np.sort(fixed_stream().permutation(n_columns)[: MOST_ENTRIES // n_kept])
        return cls(whole, rows, columns, variances, values[rows][:, columns].toarray())

    @property
    def is_whole(self) -> bool:
        return self.values.shape == self.whole.shape

    @property
    def notes(self) -> list[str]:
        return (
            []
            if self.is_whole
            else [
                f"The matrix is large and mostly zeros, so biclusters were tested on "
                f"{len(self.rows):,} variable rows in {len(self.columns):,} of the columns, "
                "and only as modules and sample groups."
            ]
        )

    def scorer(self, models: Collection[str] = MODELS, false_alarm: float = FALSE_ALARM) -> Scorer:
        if not self.is_whole:  # a block could not be followed into the other columns
            models = ["contrast"] if {"level", "contrast"} & set(models) else []
        return Scorer.of(self.values, models, false_alarm)

    def describe(self, scorer: Scorer) -> dict[str, Any]:
        """Every choice that the data made, for the record of a run."""
        return {
            "scale": scorer.background.scale,
            "row_levels": bool(scorer.of_blocks.noise.has_row_levels),
            "correlated_samples": scorer.of_blocks.is_correlated,
            "grid": scorer.grid is not None,
            "subset": None if self.is_whole else list(self.values.shape),
        }

    def narrow(self, place: Bicluster) -> Bicluster:
        return Bicluster(np.isin(self.rows, place.rows), np.isin(self.columns, place.columns))

    def widen(self, tested: Bicluster, place: Bicluster) -> Bicluster:
        """`place`, with what the test of its part in the subset says."""
        signs = tested.signs
        if not self.is_whole:
            members = self.whole[place.rows]
            rises = members[:, place.columns].mean(axis=1) - members.mean(axis=1)
            signs = np.where(rises * np.sign(rises).sum() < 0, -1, 1)
        scores = place.scores | tested.scores
        return place.replace(kind=tested.kind, pattern=tested.pattern, signs=signs, scores=scores)


def _without_gaps(values: sparse.csr_array) -> sparse.csr_array:
    gaps = np.flatnonzero(np.isnan(values.data))
    if not len(gaps):
        return values
    filled, rows = values.copy(), values.indptr.searchsorted(gaps, "right") - 1
    filled.data[gaps] = 0
    n_observed = values.shape[1] - np.bincount(rows, minlength=values.shape[0])
    filled.data[gaps] = (filled.sum(axis=1) / np.maximum(n_observed, 1))[rows]
    return filled
