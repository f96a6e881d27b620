"""Bringing values to a scale on which patterns can be compared."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from gingham.checks import InputError
from gingham.kernels.streams import fixed_stream
from gingham.matrix import Values, dense, filled_cells, stored, submatrix

Step = dict[str, Any]  # "description", and the constants that were used
_SKEWED = 2.0
_SAMPLE_CELLS = 2_000_000


def choose_normalization(values: Values) -> str:
    """The rule behind `normalize="auto"`. It looks at the cells that are not zero."""
    cells = stored(values)
    cells = cells[np.isfinite(cells) & (cells != 0)]
    if len(cells) > _SAMPLE_CELLS:
        cells = fixed_stream().choice(cells, _SAMPLE_CELLS)
    if len(cells) < 2 or np.mean(cells < 0) > 1 / 3 or np.ptp(cells) == 0:
        return "none"
    deviations = (cells - cells.mean()) / np.ptp(cells)
    skew = np.mean(deviations**3) / np.mean(deviations**2) ** 1.5
    median, high = np.quantile(cells[cells > 0], [0.5, 0.9])
    is_whole = np.fmin.reduce(stored(values)) >= 0 and np.all(cells == np.round(cells))
    is_clipped = cells.min() > 1 and np.mean(cells == cells.min()) > 0.05  # as intensities are
    if (
        is_whole
        and not is_clipped
        and cells.max() > 5
        and skew > _SKEWED / 2
        and high >= 2 * median
    ):
        return "counts"
    # The quantiles keep a few outliers or one strong block from passing for a skewed scale.
    return "log" if skew > _SKEWED and high >= 2 * median else "none"


def _mapped(values: Values, cells: np.ndarray) -> Values:
    """A matrix like `values` with other stored cells."""
    if sparse.issparse(values):
        return sparse.csr_array((cells, values.indices, values.indptr), shape=values.shape)
    return cells.reshape(values.shape)


def _log(values: Values) -> tuple[Values, Step]:
    cells = stored(values)
    if len(cells) == np.prod(values.shape) and np.fmin.reduce(cells) > 0:
        return _mapped(values, np.log2(cells)), {"description": "Took log2 of the values."}
    knee = float(np.nanquantile(np.abs(cells[cells != 0]), 0.25))
    description = (
        f"Took asinh(value / {knee:.3g}) / ln 2, a log scale that allows values of 0 or less."
    )
    logged = _mapped(values, np.arcsinh(cells / knee) / np.log(2))
    return logged, {"description": description, "knee": knee}


def _library_sizes(values: Values) -> tuple[np.ndarray, str]:
    n_rows, n_columns = values.shape
    n_positive, totals, lacking = np.zeros(n_rows), np.zeros(n_columns), np.zeros(n_columns)
    usual_total = 0.0
    for rows, columns, counts in filled_cells(values):
        is_missing = np.isnan(counts)
        counts = np.where(is_missing, 0, counts)
        n_positive += np.bincount(rows, counts > 0, n_rows)
        n_observed = n_columns - np.bincount(rows[is_missing], minlength=n_rows)
        means = np.bincount(rows, counts, n_rows) / np.maximum(n_observed, 1)
        usual_total += means.sum()
        totals += np.bincount(columns, counts, n_columns)
        lacking += np.bincount(columns[is_missing], means[rows[is_missing]], n_columns)
    everywhere = np.flatnonzero(n_positive == values.shape[1])
    if len(everywhere) >= max(20, 0.1 * np.count_nonzero(n_positive)):
        logs = np.log(dense(submatrix(values, everywhere, np.arange(values.shape[1]))))
        ratios = logs - logs.mean(axis=1, keepdims=True)
        return np.exp(np.median(ratios, axis=0)), "median of ratios"
    # Setting totals against what the observed genes usually give keeps gaps from counting as 0.
    expected = usual_total - lacking
    return np.divide(totals, expected, out=np.ones_like(totals), where=totals > 0), "total counts"


def _counts(values: Values) -> tuple[Values, Step]:
    if np.fmin.reduce(stored(values)) < 0:
        raise InputError("normalize='counts' needs counts, and the matrix has negative values.")
    sizes, rule = _library_sizes(values)
    sizes /= np.median(sizes)
    if sparse.issparse(values):
        scaled = np.empty(values.nnz)
        for start in range(0, values.nnz, _SAMPLE_CELLS):  # in parts, for Ctrl-C
            part = slice(start, start + _SAMPLE_CELLS)
            scaled[part] = np.log1p(values.data[part] / sizes[values.indices[part]]) / np.log(2)
    else:
        scaled = np.log1p(values / sizes) / np.log(2)
    description = f"Read the values as counts: corrected library size ({rule}), took log2(1 + x)."
    step = {"description": description, "size_factors": sizes.tolist()}
    return _mapped(values, scaled), step


def _standardized(values: Values, axis: int) -> tuple[Values, Step]:
    cells = dense(values)
    spread = np.nanstd(cells, axis=axis, keepdims=True)
    scores = (cells - np.nanmean(cells, axis=axis, keepdims=True)) / np.where(spread, spread, 1)
    line = "row" if axis else "column"
    return scores, {"description": f"Scaled each {line} to mean 0 and standard deviation 1."}


STANDARDIZATIONS = ("rows", "columns")
NORMALIZATIONS: dict[str, Callable[[Values], tuple[Values, Step]]] = {
    "log": _log,
    "counts": _counts,
    "rows": lambda values: _standardized(values, axis=1),
    "columns": lambda values: _standardized(values, axis=0),
}
