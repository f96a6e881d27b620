"""Spreading out tied values, so that equal cells do not pass for a perfect pattern."""

import numpy as np
from scipy.special import ndtri

from gingham.kernels.streams import fixed_stream

_SAMPLE_CELLS = 200_000
_COMMON = 0.01  # the share of cells from which a value counts as tied
_FLOOR = 0.05


def without_ties(values: np.ndarray, covered: np.ndarray | None = None) -> np.ndarray:
    """The values at unit scale, with ties broken by a fixed stream of random numbers.

    `covered` cells, which known biclusters explain, do not count towards what is usual.
    """
    rng = fixed_stream()
    observed = values[~np.isnan(values)]
    sample = observed if len(observed) < _SAMPLE_CELLS else rng.choice(observed, _SAMPLE_CELLS)
    distinct, counts = np.unique(sample, return_counts=True)
    shares = (counts - 1) / len(sample)
    is_tied = shares > _COMMON
    # Scaling each row gives each its own floor.
    floors = np.fmin.reduce(values, axis=1, keepdims=True)
    is_floor = values == floors
    is_floor &= (is_floor.sum(axis=1, keepdims=True) > 1) | (floors == distinct[0])
    is_discrete = shares[is_tied].sum() > 0.5 and np.count_nonzero(is_tied) > 1
    if is_discrete or is_floor.sum() > max(1, _FLOOR * len(observed)):
        usable = ~np.isnan(values) if covered is None else ~np.isnan(values) & ~covered
        return _scores_above_floor(values - floors, is_floor, usable, rng)
    smooth = (values - observed.mean()) / (observed.std() or 1.0)
    for value, share in zip(distinct[is_tied], shares[is_tied], strict=True):
        # About as wide as that share of a normal distribution.
        cells = values == value
        smooth[cells] += 3 * min(share, 0.3) * (rng.random(cells.sum()) - 0.5)
    return smooth


def _scores_above_floor(
    heights: np.ndarray, is_floor: np.ndarray, usable: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Randomised normal scores for 0/1 data, ratings, sparse counts and clipped intensities.

    A cell leaves the floor with a chance that depends on its row and its column.
    """
    is_observed = ~np.isnan(heights)
    is_above = is_observed & ~is_floor
    counted = is_above & usable
    chance = chance_above(counted, usable)
    height = np.where(is_above, heights, 0) / (np.nanmax(heights) or 1)
    usual = (height * counted).sum(axis=1) / np.maximum(counted.sum(axis=1), 1)
    excess = ((height - usual[:, None]) * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
    jitter = rng.random(heights.shape)
    # Ties are spread over a whole step, or the columns' excess alone would put them in order.
    levels, level_of = np.unique(height[is_above], return_inverse=True)
    steps = np.diff(levels, prepend=0)
    height[is_above] -= np.minimum(steps, np.append(steps[1:], 1))[level_of] * jitter[is_above]
    order = np.argsort(np.where(is_above, height - excess, np.inf), axis=1)
    # Sorted draws, unlike evenly spaced ranks, leave the cells of a row independent.
    among_above = np.empty(heights.shape)
    draws = np.sort(np.where(is_above, rng.random(heights.shape), 1), axis=1)
    np.put_along_axis(among_above, order, draws, axis=1)
    quantiles = np.where(is_above, 1 - chance + chance * among_above, (1 - chance) * jitter)
    return np.where(is_observed, ndtri(np.clip(quantiles, 1e-7, 1 - 1e-7)), np.nan)


def chance_above(is_above: np.ndarray, is_observed: np.ndarray) -> np.ndarray:
    """Fit 1 − exp(−row rate × column rate), as for Poisson counts, to both sets of totals."""
    rates = np.full(is_above.shape, 0.5, dtype=np.float32)
    # Empty lines are set aside unless they are all that a lone block stands out against.
    is_lone = all(np.mean(is_above.any(axis)) < 0.9 for axis in (0, 1)) and is_observed.all()
    for axis in (None,) if is_lone else (1, 0) * 5:
        n_observed = is_observed.sum(axis, keepdims=True)
        wanted = (is_above.sum(axis, keepdims=True) + 0.25) / (n_observed + 0.5)
        expected = ((-np.expm1(-rates) * is_observed).sum(axis, keepdims=True) + 0.25) / (
            n_observed + 0.5
        )
        rates *= np.log1p(-wanted) / np.log1p(-expected)
    return -np.expm1(-rates)
