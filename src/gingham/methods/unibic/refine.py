"""Free a bicluster from its seed: choose columns by all its rows, and rows by their joint order."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from gingham.kernels.jit import jit
from gingham.kernels.threads import checkpoint
from gingham.methods.unibic.growth import ROUNDING, Trend
from gingham.methods.unibic.sequences import ABSENT, common_lengths

MIN_ROWS, MIN_COLUMNS = 5, 4
_MOST_ROUNDS = 8
_FEWEST_VOTERS, _MOST_VOTERS = 3, 200
_CHANCE_SHARE = 0.1  # of the rows may be expected to have joined by chance
_FREE_SWAPS = 0.4  # per row; two unrelated columns at one end of the order would have 0.5
_TIMES_TYPICAL = 4


class _Fit(NamedTuple):
    """How every row follows an order of the columns, in its better direction."""

    directions: np.ndarray
    lengths: np.ndarray
    n_seen: np.ndarray
    surprises: np.ndarray


class Refiner:
    def __init__(self, levels: np.ndarray, consistency: float) -> None:
        self.levels, self.consistency = levels, consistency
        self.is_seen = levels != ABSENT
        self.log_factorials = gammaln(np.arange(max(levels.shape) + 1) + 1)

    def surprise(self, trend: Trend) -> float:
        return self._surprise(trend, self._fit(trend.order))

    def refine(self, core: Trend, grown: Trend) -> tuple[Trend, float]:
        """The most surprising of `grown` and the rounds that start from `core`, with its score."""
        best, best_score = grown, self.surprise(grown) if is_large_enough(grown) else -math.inf
        trend, last_score = core, -math.inf
        for _ in range(_MOST_ROUNDS):
            checkpoint()
            order = self._columns(trend)
            if len(order) < MIN_COLUMNS:
                break
            fit = self._fit(order)
            trend = Trend(self._rows(fit, core, np.count_nonzero(trend.signs)), order)
            score = self._surprise(trend, fit)
            if score <= last_score + 1e-6 or np.count_nonzero(trend.signs) < _FEWEST_VOTERS:
                break
            last_score = score
            if score > best_score and is_large_enough(trend):
                best, best_score = trend, score
        return best, best_score

    def _columns(self, trend: Trend) -> np.ndarray:
        rows = np.flatnonzero(trend.signs)
        rows = rows[:: -(-len(rows) // _MOST_VOTERS)]
        block = np.ascontiguousarray(self.levels.take(rows, axis=1).T)
        is_mirrored = (trend.signs[rows, None] < 0) & (block != ABSENT)
        block = np.where(is_mirrored, ABSENT - 1 - block, block)
        is_member, depths = _agreeing_columns(block, trend.order, 1 - self.consistency)
        columns = np.flatnonzero(is_member)
        return columns[np.argsort(depths[columns], kind="stable")]

    def _fit(self, order: np.ndarray) -> _Fit:
        forward, backward = (
            common_lengths(self.levels, columns, 0, self.levels.shape[1])
            for columns in (order, order[::-1].copy())
        )
        lengths, n_seen = np.maximum(forward, backward), self.is_seen[order].sum(axis=0)
        # A random row has 2 C(n_seen, length) / length! such subsequences on average.
        surprises = self.log_factorials[lengths] - self._log_choose(n_seen, lengths) - math.log(2)
        return _Fit(np.where(forward >= backward, 1, -1), lengths, n_seen, surprises)

    def _rows(self, fit: _Fit, core: Trend, n_members: int) -> np.ndarray:
        """The core sets the standard, so that it cannot sink as weaker rows join."""
        shares = np.sort((fit.lengths / np.maximum(fit.n_seen, 1))[core.signs != 0])
        needed = np.floor(self.consistency * shares[len(shares) // 2] * fit.n_seen + ROUNDING)
        rare = math.log(len(fit.lengths) / (_CHANCE_SHARE * n_members))
        is_beyond_chance = fit.surprises >= min(rare, fit.surprises.max())
        return fit.directions * ((fit.lengths >= needed) & is_beyond_chance)

    def _surprise(self, trend: Trend, fit: _Fit) -> float:
        """The rows' surprises, less the log of the number of ways to choose rows and an order."""
        (n_columns, n_rows), width = self.levels.shape, len(trend.order)
        members = fit.surprises[trend.signs != 0]
        orders = self.log_factorials[n_columns] - self.log_factorials[n_columns - width]
        return float(members.sum() - self._log_choose(n_rows, len(members)) - orders)

    def _log_choose(self, total: np.ndarray | int, chosen: np.ndarray | int) -> np.ndarray:
        logs = self.log_factorials
        return logs[total] - logs[chosen] - logs[total - chosen]


def is_large_enough(trend: Trend) -> bool:
    return len(trend.order) >= MIN_COLUMNS and int(np.count_nonzero(trend.signs)) >= MIN_ROWS


class _Votes(NamedTuple):
    """For every column, sums over the member columns and over the rows that hold both."""

    swaps: np.ndarray  # comparisons that go against the majority of the rows
    comparisons: np.ndarray
    depths: np.ndarray  # the further down the order, the greater


@jit
def _count_votes(block: np.ndarray, member: int, weight: int, votes: _Votes) -> None:
    n_columns = block.shape[1]
    counts = np.zeros((3, n_columns), np.uint16)
    earlier, later, seen = counts[0], counts[1], counts[2]
    for row in range(len(block)):
        levels, own = block[row], block[row, member]
        if own != ABSENT:
            for column in range(n_columns):
                earlier[column] += levels[column] < own
                later[column] += (levels[column] > own) & (levels[column] != ABSENT)
                seen[column] += levels[column] != ABSENT
    seen[member] = 0
    for column in range(n_columns):
        votes.swaps[column] += weight * min(earlier[column], later[column])
        votes.comparisons[column] += weight * seen[column]
        lead = np.int64(later[column]) - np.int64(earlier[column])
        votes.depths[column] += weight * lead / max(seen[column], 1)


@jit
def _lower_mean(rates: np.ndarray, is_member: np.ndarray) -> float:
    """The mean of the members below their mean: the rate of the columns that truly belong."""
    mean = np.inf
    for _ in range(2):
        total, count = 0.0, 0
        for column in range(len(rates)):
            if is_member[column] and rates[column] <= mean + ROUNDING:
                total, count = total + rates[column], count + 1
        mean = total / count
    return mean


@jit
def _agreeing_columns(
    block: np.ndarray, start: np.ndarray, most_swapped: float
) -> tuple[np.ndarray, np.ndarray]:
    """Drop, then add, columns one at a time, by how often the rows disagree on their place."""
    n_rows, n_columns = block.shape
    votes = _Votes(np.zeros(n_columns), np.zeros(n_columns), np.zeros(n_columns))
    is_member = np.zeros(n_columns, np.bool_)
    for column in start:
        is_member[column] = True
        _count_votes(block, column, 1, votes)
    width, rates = len(start), np.zeros(n_columns)
    limit = 0.0
    for is_adding in (False, True):
        while width >= 3:
            pick = -1
            for column in range(n_columns):
                is_known = 4 * votes.comparisons[column] >= n_rows * (width - 1)
                rates[column] = votes.swaps[column] / votes.comparisons[column] if is_known else 1
                if is_member[column] != is_adding and (
                    pick < 0 or (rates[column] < rates[pick]) == is_adding
                ):
                    pick = column
            if not is_adding:
                limit = min(_TIMES_TYPICAL * _lower_mean(rates, is_member), most_swapped)
            if pick < 0 or (rates[pick] <= max(limit, _FREE_SWAPS / width)) != is_adding:
                break
            is_member[pick], change = is_adding, 1 if is_adding else -1
            width += change
            _count_votes(block, pick, change, votes)
    return is_member, votes.depths
