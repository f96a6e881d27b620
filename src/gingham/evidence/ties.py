"""Spreading out tied values, so that equal cells do not pass for a perfect pattern."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from gingham.kernels.slabs import over_slabs, shared_map
from gingham.kernels.streams import fixed_stream

_SAMPLE_CELLS = 200_000
_COMMON = 0.01  # the share of cells from which a value counts as tied
_FLOOR = 0.05


class _Ties(NamedTuple):
    values: np.ndarray  # those that many cells hold
    shares: np.ndarray
    floors: np.ndarray
    is_floor: np.ndarray
    is_coarse: bool


def _ties(values: np.ndarray, rng: np.random.Generator) -> _Ties:
    observed = values[~np.isnan(values)]
    sample = observed if len(observed) < _SAMPLE_CELLS else rng.choice(observed, _SAMPLE_CELLS)
    distinct, counts = np.unique(sample, return_counts=True)
    shares = (counts - 1) / len(sample)
    is_tied = shares > _COMMON
    # Scaling each row gives each its own floor.
    floors = np.fmin.reduce(values, axis=1, keepdims=True)
    is_floor = values == floors
    is_floor &= (is_floor.sum(axis=1, keepdims=True) > 1) | (floors == distinct[0])
    is_discrete = bool(shares[is_tied].sum() > 0.5 and np.count_nonzero(is_tied) > 1)
    has_floor = int(np.count_nonzero(is_floor)) > max(1, _FLOOR * len(observed))
    return _Ties(distinct[is_tied], shares[is_tied], floors, is_floor, is_discrete or has_floor)


def is_coarse(values: np.ndarray) -> bool:
    """Do ties abound? Only then do covered cells matter to `without_ties`."""
    return _ties(values, fixed_stream()).is_coarse


def without_ties(values: np.ndarray, covered: np.ndarray | None = None) -> np.ndarray:
    """The values at unit scale, with ties broken by a fixed stream of random numbers.

    `covered` cells, which known biclusters explain, do not count towards what is usual.
    """
    rng, is_observed = fixed_stream(), ~np.isnan(values)
    ties = _ties(values, rng)
    if ties.is_coarse:
        usable = is_observed if covered is None else is_observed & ~covered
        return _scores_above_floor(values - ties.floors, ties.is_floor, usable, rng)
    observed = values[is_observed]
    smooth = (values - observed.mean()) / (observed.std() or 1.0)
    holders = shared_map(lambda value: np.flatnonzero(values == value), list(ties.values))
    for cells, share in zip(holders, ties.shares, strict=True):
        # About as wide as that share of a normal distribution.
        smooth.flat[cells] += 3 * min(share, 0.3) * (rng.random(len(cells)) - 0.5)
    return smooth


def _scores_above_floor(
    heights: np.ndarray, is_floor: np.ndarray, usable: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Randomised normal scores for 0/1 data, ratings, sparse counts and clipped intensities.

    A cell leaves the floor with a chance that depends on its row and its column.
    The scores take the place of the heights.
    """
    is_observed = ~np.isnan(heights)
    is_above = is_observed & ~is_floor
    counted = is_above & usable
    chances = chance_above(counted, usable)
    heights /= np.nanmax(heights) or 1
    heights[~is_above] = 0
    usual = (heights * counted).sum(axis=1) / np.maximum(counted.sum(axis=1), 1)
    excess = ((heights - usual[:, None]) * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
    # Ties are spread over a whole step, or the columns' excess alone would put them in order.
    levels = np.unique(heights[is_above])
    steps = np.diff(levels, prepend=0)
    widths = np.minimum(steps, np.append(steps[1:], 1))

    def score(rows: slice) -> None:
        height, above, chance = heights[rows], is_above[rows], chances[rows]
        start = rows.start * heights.shape[1]
        jitter, draws = (_uniform(rng, start + skip, height.shape) for skip in (0, heights.size))
        height[above] -= widths[np.searchsorted(levels, height[above])] * jitter[above]
        order = np.argsort(np.where(above, height - excess, np.inf), axis=1)
        # Sorted draws, unlike evenly spaced ranks, leave the cells of a row independent.
        among_above = np.empty(height.shape)
        np.put_along_axis(among_above, order, np.sort(np.where(above, draws, 1), axis=1), axis=1)
        quantiles = np.where(above, 1 - chance + chance * among_above, (1 - chance) * jitter)
        height[:] = np.where(is_observed[rows], ndtri(np.clip(quantiles, 1e-7, 1 - 1e-7)), np.nan)

    over_slabs(score, heights.shape)
    return heights


def _uniform(rng: np.random.Generator, n_skipped: int, shape: tuple[int, ...]) -> np.ndarray:
    """Numbers from further along the stream, which stays where it is."""
    ahead = deepcopy(rng)
    ahead.bit_generator.advance(n_skipped)  # type: ignore[attr-defined]
    return ahead.random(shape)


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
