"""The blocks accepted so far, and the background of what they leave."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.background import TOLL, fit_background
from gingham.evidence.linear import (
    RowFit,
    block_evidence,
    fit_block,
    fit_columns,
    fit_rows,
    leading_profile,
)
from gingham.evidence.models import BLOCK_MODELS, Judge, evidence_of
from gingham.evidence.ties import is_coarse, without_ties
from gingham.kernels.sets import marked_share
from gingham.kernels.slabs import shared_map
from gingham.matrix import without_zero_lines
from gingham.methods.auto.refine import choose, refine_linear
from gingham.methods.auto.refine_trend import refine_trend
from gingham.methods.auto.seeds import Seed

_MOST_REPEATED = 0.7


class Cover:
    """A block's cells count as missing for all others, which is what lets blocks overlap.

    `by_row` and `by_column` hold the open cells, with that axis's lines in their columns.
    """

    def __init__(
        self, values: np.ndarray, models: Collection[str], smallest: tuple[int, int]
    ) -> None:
        self.values, self.smallest = values, smallest
        self.models = [model for model in models if model in BLOCK_MODELS]
        self.slopes = sorted({model != "level" for model in self.models})
        self.blocks: list[Bicluster] = []
        self.n_covering = np.zeros(values.shape, dtype=np.int16)
        self.smooth, self.is_coarse = without_ties(values), is_coarse(values)
        self._fit()

    def refit(self, ties_too: bool = False) -> None:
        """Fit the background to the open cells. A block left in it would echo along its lines."""
        is_redrawn = ties_too and self.is_coarse
        if not is_redrawn and np.array_equal(self.n_covering > 0, self._fitted_without):
            self.judge = Judge(self.values, self.by_column)
            return
        del self.by_column, self.by_row, self.judge  # to make room for the new ones
        if is_redrawn:
            self.smooth = without_ties(self.values, self.n_covering > 0)
        self._fit()

    def _fit(self) -> None:
        self._fitted_without = self.n_covering > 0
        self.by_column = fit_background(self.smooth, self._fitted_without)
        self.by_column.present[self._fitted_without] = 0
        self.by_row = self.by_column.transposed()
        self.judge = Judge(self.values, self.by_column)

    def add(self, block: Bicluster) -> None:
        if block not in self.blocks:
            self.blocks.append(block)
            self._count(block, +1)

    def remove(self, block: Bicluster) -> None:
        self.blocks.remove(block)
        self._count(block, -1)

    @contextmanager
    def opened(self, *blocks: Bicluster) -> Iterator[None]:
        for block in blocks:
            self._count(block, -1)
        yield
        for block in blocks:
            self._count(block, +1)

    @contextmanager
    def making_room(self) -> Iterator[None]:
        """Do without `by_row` during a step that has large arrays of its own."""
        del self.by_row
        yield
        self.by_row = self.by_column.transposed()

    def _count(self, block: Bicluster, change: int) -> None:
        place = np.ix_(block.rows, block.columns)
        self.n_covering[place] += change
        is_open = ~np.isnan(self.values[place]) & (self.n_covering[place] == 0)
        self.by_column.present[place] = self.by_row.present.T[place] = is_open

    def is_new(self, block: Bicluster) -> bool:
        return marked_share(self.n_covering, block.rows, block.columns) < _MOST_REPEATED

    def leaves_background(self, block: Bicluster) -> bool:
        """A row's level and spread, fitted to a few other cells, would make any block stand out."""
        return self.values.shape[1] - len(block.columns) >= 12

    def affine_fit(self, block: Bicluster) -> tuple[RowFit, np.ndarray]:
        """Every row against the block, and the block's profile."""
        profile = leading_profile(self.by_row, block.rows, block.columns)
        return fit_rows(self.by_row, block.rows, block.columns, profile, True), profile

    def refined(self, seed: Seed, has_slope: bool) -> tuple[float, np.ndarray, np.ndarray]:
        """The evidence, rows and columns of the best affine, or level, block near a seed."""
        return refine_linear(self.by_row, self.by_column, *seed, has_slope, self.smallest)

    def polished(self, start: Bicluster) -> Bicluster:
        """The best block near `start` under any model, with its pattern and evidence."""
        seed = start.rows, start.columns
        refined = shared_map(partial(self.refined, seed), self.slopes)
        places = [Bicluster(rows, columns) for _, rows, columns in refined]
        steps: list[Callable[[], Bicluster | None]]
        steps = [partial(self._filled, place) for place in dict.fromkeys(places)]
        if "trend" in self.models:
            steps.append(partial(self._as_trend, places[-1]))
        # The slowest goes first.
        options = shared_map(lambda step: step(), steps[::-1])[::-1]
        return max(filter(None, options), key=evidence_of)

    def _as_trend(self, place: Bicluster) -> Bicluster | None:
        trend = refine_trend(self.by_row, self.by_column, place)
        return self._filled(trend) if trend and trend != place else None

    def _filled(self, place: Bicluster) -> Bicluster:
        """Weighed without its lines of zeros."""
        cut = without_zero_lines(self.values, place)
        return self.weighed(cut if min(cut.shape) > 1 else place)

    def untolled(self, block: Bicluster) -> Bicluster:
        """The block with every line that is likelier in than out, the toll apart."""
        rows, columns = block.rows, block.columns
        options = []
        for has_slope in self.slopes:
            fit = fit_block(self.by_row, rows, columns, has_slope)
            options.append((block_evidence(fit, rows, len(columns), has_slope), fit))
        fit = max(options, key=lambda option: option[0])[1]
        by_row = fit.evidence + TOLL * self.by_row.present[columns].sum(axis=0)
        by_column = fit_columns(self.by_column, rows, columns, fit)[0]
        by_column += TOLL * self.by_column.present[rows].sum(axis=0)
        return Bicluster(
            [*rows, *choose(by_row + 0.3, len(rows), 0)],
            [*columns, *choose(by_column + 0.3, len(columns), 0)],
        )

    def weighed(self, place: Bicluster) -> Bicluster:
        is_allowed = len(place.rows) >= self.smallest[0] and len(place.columns) >= self.smallest[1]
        return self.judge.assess(place, self.models if is_allowed else [])
