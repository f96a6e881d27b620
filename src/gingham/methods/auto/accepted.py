"""The blocks accepted so far, and the background of what they leave."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial

import numpy as np

from gingham.compute.parallel import parallel_map
from gingham.compute.sets import marked_share
from gingham.core.bicluster import Bicluster
from gingham.methods.auto.refine import refine_linear
from gingham.methods.auto.refine_trend import refine_trend
from gingham.methods.auto.seeds import Seed
from gingham.scoring.affine import RowFit, fit_rows, leading_profile
from gingham.scoring.blocks import BLOCK_MODELS, block_finding
from gingham.scoring.entries import Entries
from gingham.scoring.findings import evidence_of, is_at_least
from gingham.scoring.scorer import Scorer
from gingham.scoring.selection import MOST_SHARED


class AcceptedBlocks:
    """A block's entries count as missing for all others, which is what lets blocks overlap.

    `by_row` and `by_column` hold the open entries, with rows, or columns, along their last axis.
    """

    def __init__(self, scorer: Scorer, smallest: tuple[int, int]) -> None:
        self.smallest, self.threshold = smallest, scorer.threshold
        self.models = [model for model in scorer.models if model in BLOCK_MODELS]
        self.slopes = sorted({model != "level" for model in self.models})
        self.blocks: list[Bicluster] = []
        self.n_covering = scorer.background.covered.astype(np.int8)
        self._fit(scorer)
        self._is_available = self.by_column.present.copy()

    def in_rows(self, rows: np.ndarray) -> AcceptedBlocks:
        """The open entries of these rows alone: enough to refine and test, but not to accept."""
        if len(rows) == len(self.n_covering):
            return self
        sample = copy(self)
        sample.n_covering = self.n_covering[rows]
        sample.by_column = Entries(*(array[rows] for array in self.by_column))
        sample.by_row = sample.by_column.transposed()
        return sample

    def unfitted_share(self, block: Bicluster) -> float:
        """Of its rows' or its columns' entries: those covered since the background was fitted."""
        return max(
            float(np.mean((self.n_covering[part] > 0) & ~self.background.covered[part]))
            for part in (np.s_[block.rows], np.s_[:, block.columns])
        )

    def refit(self) -> None:
        scorer = self.scorer.covering(self.n_covering > 0)
        if scorer is not self.scorer:
            del self.by_column, self.by_row  # to make room for the new ones
            self._fit(scorer)

    def _fit(self, scorer: Scorer) -> None:
        self.scorer: Scorer = scorer
        self.background = scorer.of_blocks
        self.by_column = self.background.entries()
        self.by_row = self.by_column.transposed()

    def add(self, block: Bicluster) -> None:
        if block not in self.blocks:
            self.blocks.append(block)
            self._count(block, +1)

    def remove(self, block: Bicluster) -> None:
        self.blocks.remove(block)
        self._count(block, -1)

    def replace(self, old: list[Bicluster], new: list[Bicluster]) -> None:
        for block in old:
            self.remove(block)
        for block in new:
            self.add(block)

    @contextmanager
    def opened(self, *blocks: Bicluster) -> Iterator[None]:
        for block in blocks:
            self._count(block, -1)
        yield
        for block in blocks:
            self._count(block, +1)

    def _count(self, block: Bicluster, change: int) -> None:
        entries = np.ix_(block.rows, block.columns)
        self.n_covering[entries] += change
        is_open = self._is_available[entries] & (self.n_covering[entries] == 0)
        self.by_column.present[entries] = self.by_row.present.T[entries] = is_open

    def is_new(self, block: Bicluster) -> bool:
        return marked_share(self.n_covering, block.rows, block.columns) < MOST_SHARED

    def affine_fit(self, block: Bicluster) -> tuple[RowFit, np.ndarray]:
        """Every row's fit to the block, and the block's profile."""
        profile = leading_profile(self.by_row, block.rows, block.columns)
        return fit_rows(self.by_row, block.rows, block.columns, profile, True), profile

    def refined(
        self, seed: Seed, has_slope: bool, most_area: float = np.inf
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The evidence, rows and columns of the best affine, or level, block near a seed."""
        # Among correlated samples a wider block is a module, and slow to refine.
        widest = self.n_covering.shape[1] // (1 + self.background.is_correlated)

        def is_too_large(n_rows: int, n_columns: int) -> bool:
            return n_columns > widest or n_rows * n_columns > most_area

        return refine_linear(
            self.by_row, self.by_column, *seed, has_slope, self.smallest, is_too_large
        )

    def polished(self, start: Bicluster) -> Bicluster:
        """The best block near `start` under any model, with its pattern and evidence."""
        refined = parallel_map(partial(self.refined, (start.rows, start.columns)), self.slopes)
        candidates = [Bicluster(rows, columns) for gain, rows, columns in refined if gain > -np.inf]
        candidates = candidates or [start]
        if "trend" in self.models:
            candidates += filter(None, [refine_trend(self.by_row, self.by_column, candidates[-1])])
        return max(
            map(self.assessed, dict.fromkeys([*candidates, Bicluster(start.rows, start.columns)])),
            key=evidence_of,
        )

    def assessed(self, candidate: Bicluster, with_trend: bool = True) -> Bicluster:
        is_allowed = is_at_least(candidate, self.smallest)
        models = self.models if with_trend else {"level", "affine"}
        return block_finding(self.by_column, candidate, models if is_allowed else []).added_to(
            candidate
        )
