"""The background: independent cells, around each row's and column's own level and spread."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from gingham.kernels.jit import jit
from gingham.kernels.slabs import by_rows, over_slabs, sampled_rows, transposed
from gingham.matrix import Values

_CLIP = 2.5  # deviations beyond which a cell no longer pulls on a level or a spread
_CLIPPED_VARIANCE = 0.9776  # of a standard normal
_N_BINS, _REACH = 1000, 6.0  # of the density, over scores squeezed into ±reach
_TAIL_SHARE = 0.01
# No background is exact. Without a toll on each cell, its small errors would add up to
# evidence over a large enough block.
TOLL = 0.04


class Cells(NamedTuple):
    """The lines of one axis, in the columns of each array. A missing cell is 0 in all three."""

    scores: np.ndarray  # deviations from the background, in its standard deviations
    present: np.ndarray
    surprise: np.ndarray  # −ln of the background's density at the score, less the toll

    def transposed(self) -> "Cells":
        return Cells(*map(transposed, self))

    def at(self, others: np.ndarray, lines: np.ndarray) -> "Cells":
        if 8 * len(lines) > self.scores.shape[1]:  # whole runs are much quicker to copy
            return Cells(*(one.take(others, 0).take(lines, 1) for one in self))
        return Cells(*(one[np.ix_(others, lines)] for one in self))


class _Lines(NamedTuple):
    row_levels: np.ndarray
    column_levels: np.ndarray
    row_scales: np.ndarray
    column_scales: np.ndarray


def memory_for_cells(values: Values) -> float:
    """The peak in bytes, of fitting the background and of weighing biclusters against it."""
    return (40 + 8 * sparse.issparse(values)) * np.prod(values.shape, dtype=float)


def fit_background(
    values: np.ndarray, covered: np.ndarray | None = None, *, is_plain: bool = False
) -> Cells:
    """Score every cell of `values`, as `without_ties` gives them. The result is rows by columns.

    `covered` cells, which known biclusters explain, are scored but do not shape the background.
    A plain background gives no line a level or spread of its own.
    """
    values = np.require(values, np.float64, ["C", "W"])
    present = ~np.isnan(values)
    usable = present if covered is None or not (present & ~covered).any() else present & ~covered
    levels, scales = _plain(values, usable) if is_plain else _levels_and_scales(values, usable)
    scores, bins = np.empty(values.shape, np.float32), np.empty(values.shape, np.int16)

    def score(rows: slice) -> np.ndarray:
        lines = _Lines(levels[0][rows], levels[1], scales[0][rows], scales[1])
        return _score(values[rows], usable[rows], lines, scores[rows], bins[rows])

    table = _surprises(np.sum(over_slabs(score, values.shape), axis=0)) - np.float32(TOLL)
    surprise = by_rows(lambda bins, present: table.take(bins) * present, bins, present)
    return Cells(scores, present.astype(np.float32), surprise)


def _plain(values: np.ndarray, usable: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    rows = sampled_rows(values.shape)
    seen = values[rows][usable[rows]]
    level = np.median(seen) if len(seen) else 0.0
    levels = [np.zeros(len(values)), np.full(values.shape[1], level)]
    return levels, [np.ones(n) for n in values.shape]


def _levels_and_scales(
    values: np.ndarray, usable: np.ndarray
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each for the rows, and then for the columns."""
    levels = [np.zeros(n) for n in values.shape]
    scales = [np.ones(n) for n in values.shape]

    def moments(clip: float, axis: int) -> np.ndarray:
        def of_slab(rows: slice) -> np.ndarray:
            lines = _Lines(levels[0][rows], levels[1], scales[0][rows], scales[1])
            return _moments(values[rows], usable[rows], lines, clip, axis)

        parts = over_slabs(of_slab, values.shape)
        return np.hstack(parts) if axis == 0 else np.sum(parts, axis=0)

    # Rough at first, with wide clipping; then again from the better residuals.
    for clip in (np.inf, _CLIP, _CLIP, _CLIP):
        for axis in (0, 1):
            count, precision, total, _, _ = moments(clip, axis)
            is_seen = count > 0
            precision = np.where(is_seen, precision, 1e-12)
            estimate = levels[axis] + total / precision
            levels[axis] = _shrunk(estimate, 1 / precision) if clip < np.inf else estimate
        for axis in (0, 1):
            count, _, _, squares, fourths = moments(clip, axis)
            variance = np.maximum(squares / np.maximum(count, 1), 1e-6) / _CLIPPED_VARIANCE
            kurtosis = np.median((fourths * count)[count > 0] / (squares[count > 0] ** 2 + 1e-300))
            noise = max(kurtosis - 1, 2) / 4 / np.maximum(count - 1, 1e-6)
            estimate = np.log(scales[axis]) + np.log(variance) / 2 * (count > 1)
            scales[axis] = np.exp(_shrunk(estimate, 1.2 * noise))
    return levels, scales


@jit
def _score(
    values: np.ndarray, usable: np.ndarray, lines: _Lines, scores: np.ndarray, bins: np.ndarray
) -> np.ndarray:
    """Fill in each cell's score and its bin, and count the usable cells in each bin."""
    row_levels, column_levels, row_scales, column_scales = lines
    counts = np.zeros(_N_BINS)
    for i in range(values.shape[0]):
        row_level, row_scale = row_levels[i], row_scales[i]
        for j in range(values.shape[1]):
            score = (values[i, j] - row_level - column_levels[j]) / (row_scale * column_scales[j])
            score = score if score == score else 0.0
            squeezed = score / (_REACH + abs(score))
            scores[i, j], bins[i, j] = score, min((squeezed + 1) * (_N_BINS / 2), _N_BINS - 1.0)
        for j in range(values.shape[1]):
            counts[bins[i, j]] += usable[i, j]
    return counts


@jit
def _moments(
    values: np.ndarray, usable: np.ndarray, lines: _Lines, clip: float, axis: int
) -> np.ndarray:
    """Per line: cells, precision, and the pull, squares and fourth powers of clipped scores."""
    row_levels, column_levels, row_scales, column_scales = lines
    sums = np.zeros((5, values.shape[axis]))
    column_factors = 1 / column_scales
    for i in range(values.shape[0]):
        count = precision = pull = squares = fourths = 0.0
        row_factor = 1 / row_scales[i]
        for j in range(values.shape[1]):
            factor = usable[i, j] * row_factor * column_factors[j]
            score = (values[i, j] - row_levels[i] - column_levels[j]) * factor
            score = score if usable[i, j] else 0.0
            score = clip if score > clip else -clip if score < -clip else score
            if axis == 0:
                count += usable[i, j]
                precision += factor * factor
                pull += factor * score
                squares += score**2
                fourths += score**4
            else:
                sums[0, j] += usable[i, j]
                sums[1, j] += factor * factor
                sums[2, j] += factor * score
                sums[3, j] += score**2
                sums[4, j] += score**4
        if axis == 0:
            sums[0, i], sums[1, i], sums[2, i], sums[3, i], sums[4, i] = (
                count,
                precision,
                pull,
                squares,
                fourths,
            )
    return sums


def _shrunk(estimates: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Empirical Bayes. Effects that are not clearly there become 0, which keeps patterns exact."""
    centre = np.median(estimates)
    deviations = estimates - centre
    excess = np.mean(np.minimum(deviations**2 / noise, 1e4)) - 1
    is_real = excess > max(0.2, 4 * np.sqrt(2 / len(estimates)))
    variance = is_real * excess / np.mean(1 / noise)
    limit = (2 if is_real else 4) * np.sqrt(noise)  # a lone extreme line keeps most of its effect
    return estimates - np.clip(deviations * noise / (noise + variance), -limit, limit)


def _surprises(counts: np.ndarray) -> np.ndarray:
    """From a smoothed histogram: under a normal density any large value would be a discovery."""
    step = 2 * _REACH / _N_BINS
    bandwidth = max(0.04, 0.6 * counts.sum() ** -0.2)
    density = gaussian_filter1d(counts / counts.sum() / step, bandwidth / step)
    centres = (np.arange(_N_BINS) + 0.5) * step - _REACH
    stretch = 1 / (1 - np.abs(centres) / _REACH)
    cauchy = 1 / (np.pi * (1 + (centres * stretch) ** 2))
    density = (1 - _TAIL_SHARE) * density / stretch**2 + _TAIL_SHARE * cauchy
    return -np.log(density).astype(np.float32)
