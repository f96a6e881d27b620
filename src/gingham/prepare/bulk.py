"""Statistics of the bulk of a matrix's values, which no single entry can move."""

from functools import cached_property

import numpy as np
from scipy import sparse

from gingham.kernels.streams import fixed_stream
from gingham.matrix import Values, submatrix

SAMPLE_ENTRIES = 200_000  # gives a share to within a percent, in milliseconds
SAMPLE_ROWS = 1_000  # at least these, as rows differ more from each other than columns do
RARE = 0.01  # a smaller share of the entries is an accident, and no trait of the data


def some(n: int, limit: int) -> np.ndarray:
    """At most `limit` of the positions below `n`, in order, and the same on every call."""
    return np.arange(n) if n <= limit else np.sort(fixed_stream().choice(n, limit, replace=False))


def dense_block(values: Values, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    block = submatrix(values, rows, columns)
    return block.toarray() if sparse.issparse(block) else block


def is_rare(holds: np.ndarray) -> bool:
    return np.count_nonzero(holds) <= max(1, RARE * holds.size)


def share(holds: np.ndarray) -> float:
    return np.count_nonzero(holds) / max(1, holds.size)


class Bulk:
    """A bounded sample of the rows that vary, the same for dense and sparse storage."""

    def __init__(self, values: Values) -> None:
        columns = some(values.shape[1], SAMPLE_ENTRIES // min(values.shape[0], SAMPLE_ROWS))
        block = dense_block(values, some(values.shape[0], SAMPLE_ENTRIES // len(columns)), columns)
        varies = np.fmax.reduce(block, axis=1) > np.fmin.reduce(block, axis=1)
        self.block = block[varies] if varies.any() else block
        self.entries = self.block[~np.isnan(self.block)]
        self.positive = np.sort(self.entries[self.entries > 0])
        self._values, self._columns = values, columns

    def percentile(self, percent: float) -> float:
        """Of the positive entries, or NaN without any. It is never the lowest or the highest."""
        last = len(self.positive) - 1
        position = min(max(round(last * percent / 100), 1), last - 1)
        return float(self.positive[position]) if last >= 0 else np.nan

    @cached_property
    def zero_share(self) -> float:
        return share(self.entries == 0)

    @cached_property
    def is_signed(self) -> bool:
        return not is_rare(self.entries < 0)

    @cached_property
    def is_mostly_tied(self) -> bool:
        """Most entries equal their row's lowest, as in single cells, however they were scaled."""
        return share(self.block == np.fmin.reduce(self.block, axis=1)[:, None]) > 1 / 2

    @cached_property
    def is_whole(self) -> bool:
        """Estimated counts are whole, or nearly, wherever reads map to one gene only."""
        nearest = np.maximum(np.round(self.positive), 1)
        return not self.is_signed and share(np.abs(self.positive - nearest) < 2 * RARE) > 1 / 3

    @cached_property
    def total(self) -> float:
        """What most columns add up to, or NaN if they differ."""
        columns = self._values[:, self._columns]
        if sparse.issparse(columns):
            totals = np.bincount(columns.indices, np.nan_to_num(columns.data), columns.shape[1])
        else:
            totals = np.nansum(columns, axis=0)
        usual = float(np.median(totals))
        return usual if share(np.abs(totals - usual) < RARE * usual) >= 3 / 4 else np.nan

    def sums_to(self, *totals: float) -> bool:
        return any(abs(self.total - total) < RARE * total for total in totals)

    @cached_property
    def rows_have_levels(self) -> bool:
        """Whether positive entries differ more between rows than within them, as genes' do."""
        low, high = self.percentile(1), self.percentile(99)
        scaled = np.where(self.block > 0, self.block.clip(low, high) / high, np.nan)
        scaled = scaled[(scaled > 0).sum(axis=1) > 1]
        within = np.nanvar(scaled, axis=1, ddof=1)
        return len(scaled) > 1 and within.mean() < np.nanvar(scaled) / 2
