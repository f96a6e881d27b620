"""Normal scores within each row, which are the same for any distribution of the entries."""

import numpy as np
from scipy.special import ndtri

from gingham.compute.chunks import over_chunks, sampled_rows
from gingham.compute.streams import fixed_stream
from gingham.scoring.covariance import robust_variance
from gingham.scoring.noise import N_ROUNDS

# From this share of tied entries, the values say little more than their order does.
DISCRETE_SHARE = 0.33

DISCRETE = ("binary", "discrete")


def at_floor(values: np.ndarray) -> np.ndarray:
    """The entries that share the lowest value of their row or of their column: not detected.

    Scaling gives each row a floor of its own, and a prior count each column.
    """
    is_floor = np.zeros(values.shape, dtype=bool)
    for axis in (0, 1):
        is_lowest = values == np.fmin.reduce(values, axis, keepdims=True)
        is_floor |= is_lowest & (is_lowest.sum(axis, keepdims=True) > 1)
    return is_floor


def scale_of(given: np.ndarray, values: np.ndarray, is_floor: np.ndarray) -> str:
    """The scale of measurement, which decides the form of the null model.

    "binary": two values. "discrete": much of the matrix is at the floor or holds a few values, as
    single cells and ratings do. "absolute": the rows' means dwarf their variation, as in
    expression. "relative": they do not, as in log ratios.
    """
    rows = sampled_rows(values.shape)
    sample, is_observed = values[rows], ~np.isnan(values[rows])
    counts, n_observed = np.unique(sample[is_observed], return_counts=True)[1], is_observed.sum()
    if len(counts) <= 2:
        return "binary"
    n_common = counts[counts > max(DISCRETE_SHARE**2 * n_observed, 1)].sum()
    if max(n_common, np.count_nonzero(is_floor[rows])) > DISCRETE_SHARE * n_observed:
        return "discrete"
    sample = sample[is_observed.any(axis=1)]
    between = robust_variance(np.nanmean(sample, axis=1) - np.nanmean(sample))
    is_ratio = np.count_nonzero(given[rows] < 0) > DISCRETE_SHARE * n_observed
    return "relative" if is_ratio or between < np.median(np.nanvar(sample, axis=1)) else "absolute"


def first_copies(values: np.ndarray) -> np.ndarray:
    """For each row, the index of the first that is identical to it."""
    first: dict[int, int] = {}
    return np.array([first.setdefault(hash(row.tobytes()), i) for i, row in enumerate(values)])


def jittered(values: np.ndarray) -> np.ndarray:
    """Break ties at random over a whole step, or the columns' levels would order them."""
    steps = np.diff(np.unique(values[sampled_rows(values.shape)]))
    step = np.nanmedian(steps) if np.isfinite(steps).any() else 1
    return values + step * fixed_stream().spawn(1)[0].random(values.shape, np.float32)


def normal_scores(keys: np.ndarray, is_floor: np.ndarray) -> np.ndarray:
    """Rank each row's `keys`, which are NaN where missing, and overwrite them with normal scores.

    An entry at the floor gets a random quantile within its chance of being there, which depends
    on its row and its column: the randomised quantile residual of Dunn and Smyth (1996).
    """
    is_above = ~(np.isnan(keys) | is_floor)
    chances = np.ones((len(keys), 1), dtype=np.float32)
    if is_floor.any():
        chances = chance_above(is_above, ~np.isnan(keys))
    draws = fixed_stream().random(keys.shape, np.float32)

    def score(
        keys: np.ndarray, is_above: np.ndarray, chances: np.ndarray, draws: np.ndarray
    ) -> np.ndarray:
        ranks = np.empty(keys.shape, dtype=np.float32)
        order = np.argsort(np.where(is_above, keys, np.inf), axis=1)
        np.put_along_axis(ranks, order, np.arange(keys.shape[1], dtype=np.float32), axis=1)
        among_above = (ranks + draws) / np.maximum(is_above.sum(axis=1, keepdims=True), 1)
        quantiles = np.where(is_above, 1 - chances * (1 - among_above), (1 - chances) * draws)
        tiny = np.finfo(np.float32).eps
        scores = ndtri(np.clip(quantiles, tiny, 1 - tiny).astype(np.float32))
        return np.where(np.isnan(keys), np.float32(np.nan), scores)

    arrays = keys, is_above, chances, draws
    over_chunks(lambda rows: np.copyto(keys[rows], score(*(a[rows] for a in arrays))), keys.shape)
    return keys


def chance_above(is_above: np.ndarray, is_observed: np.ndarray) -> np.ndarray:
    """Fit 1 − exp(−row rate × column rate), as for Poisson counts, to both sets of totals."""
    rates = np.ones(is_above.shape, dtype=np.float32)
    totals = [
        (is_above.sum(axis, keepdims=True), is_observed.sum(axis, keepdims=True)) for axis in (0, 1)
    ]
    for axis in (1, 0) * 2 * N_ROUNDS:
        n_above, n_observed = totals[axis]
        # Sums do not need the precision of expm1, which is much slower.
        n_expected = ((1 - np.exp(-rates)) * is_observed).sum(axis, keepdims=True)
        # Jeffreys' prior keeps both shares away from 0 and 1.
        wanted, expected = ((n + 1 / 2) / (n_observed + 1) for n in (n_above, n_expected))
        rates *= (np.log1p(-wanted) / np.log1p(-expected)).astype(np.float32)
    return -np.expm1(-rates)
