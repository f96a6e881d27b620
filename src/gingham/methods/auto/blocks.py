"""The search for blocks with a clear border: accept one, take it out of the background, go on."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import combinations, islice

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.background import fit_background
from gingham.evidence.linear import fit_rows, leading_profile
from gingham.evidence.models import BLOCK_MODELS, Judge, evidence_of
from gingham.evidence.selection import strength
from gingham.evidence.ties import without_ties
from gingham.kernels.threads import thread_map
from gingham.methods.auto.overlaps import extensions
from gingham.methods.auto.refine import refine_linear
from gingham.methods.auto.refine_trend import refine_trend
from gingham.methods.auto.seeds import find_seeds
from gingham.progress import track

_MOST_ROUNDS = 12
_SEEDS_PER_BATCH = 32
_MOST_REPEATED = 0.7


class BlockSearch:
    """Cells of accepted blocks count as missing for all others, so blocks may overlap."""

    def __init__(
        self,
        values: np.ndarray,
        models: Collection[str],
        smallest: tuple[int, int],
        threshold: float,
        effort: float,
        n_jobs: int | None,
    ) -> None:
        self.smooth = without_ties(values)
        self.values, self.smallest, self.threshold = values, smallest, threshold
        self.models = [model for model in models if model in BLOCK_MODELS]
        self.slopes = {model != "level" for model in self.models}
        self.effort, self.n_jobs = effort, n_jobs
        self.accepted: list[Bicluster] = []
        self.n_covering = np.zeros(values.shape, dtype=np.int16)
        self._refit()

    def run(self, rng: np.random.Generator) -> bool:
        """Search until a round adds nothing. Returns False if the rounds ran out first."""
        for _ in range(_MOST_ROUNDS if self.models else 0):
            n_before = np.count_nonzero(self.n_covering)
            n_accepted = sum(map(self._consider, self._candidates(rng)))
            if n_accepted:
                self._revise()
            if np.count_nonzero(self.n_covering) <= n_before:
                return True
        return not self.models

    def _refit(self) -> None:
        self.whole = fit_background(self.smooth, self.n_covering > 0)
        self.by_column = self.whole._replace(present=self.whole.present * (self.n_covering == 0))
        self.by_row = self.by_column.transposed()
        self.judge = Judge(self.values, self.by_column)

    def _cover(self, block: Bicluster, change: int) -> None:
        place = np.ix_(block.rows, block.columns)
        self.n_covering[place] += change
        self.by_column.present[place] = self.whole.present[place] * (self.n_covering[place] == 0)
        self.by_row.present.T[place] = self.by_column.present[place]

    def _add(self, block: Bicluster) -> None:
        if block not in self.accepted:
            self.accepted.append(block)
            self._cover(block, +1)

    def _remove(self, block: Bicluster) -> None:
        self.accepted.remove(block)
        self._cover(block, -1)

    @contextmanager
    def _uncovered(self, *blocks: Bicluster) -> Iterator[None]:
        for block in blocks:
            self._cover(block, -1)
        yield
        for block in blocks:
            self._cover(block, +1)

    def _refined(
        self, rows: np.ndarray, columns: np.ndarray
    ) -> list[tuple[float, np.ndarray, np.ndarray]]:
        return [
            refine_linear(self.by_row, self.by_column, rows, columns, has_slope, self.smallest)
            for has_slope in sorted(self.slopes)
        ]

    def _candidates(self, rng: np.random.Generator) -> list[Bicluster]:
        """Refine the seeds, strongest first, until several batches in a row bring nothing."""
        self.is_correlated = self.judge.is_correlated
        seeds = find_seeds(self.by_column, self.effort, rng, self.n_jobs)
        is_reached = np.zeros(self.values.shape, dtype=bool)
        fresh = (seed for seed in seeds if is_reached[np.ix_(*seed)].mean() < 0.5)
        patience = int(np.ceil(self.effort * np.clip(1e6 / self.values.size, 2, 8)))
        found: dict[Bicluster, float] = {}
        n_idle, n_batches = 0, len(seeds) // _SEEDS_PER_BATCH + 1
        for _ in track(range(n_batches), "Growing blocks", n_batches):
            n_idle += 1
            batch = list(islice(fresh, _SEEDS_PER_BATCH))
            for outcomes in thread_map(lambda seed: self._refined(*seed), batch, self.n_jobs):
                for evidence, rows, columns in outcomes:
                    # A block's own cells still distort the background, so be lenient for now.
                    if (
                        evidence > self.threshold - 10
                        and (block := Bicluster(rows, columns)) not in found
                    ):
                        is_reached[np.ix_(rows, columns)] = True
                        if self._has_border(block):
                            found[block], n_idle = evidence, 0
            if n_idle >= patience:
                break
        return sorted(found, key=lambda block: -strength(found[block], block.area))

    def _polished(self, start: Bicluster) -> Bicluster:
        """The best block near `start`, under any model."""
        places = [
            Bicluster(rows, columns)
            for _, rows, columns in self._refined(start.rows, start.columns)
        ]
        if "trend" in self.models and (
            trend := refine_trend(self.by_row, self.by_column, places[-1])
        ):
            places.append(trend)
        options = [self.judge.assess(place, self.models) for place in dict.fromkeys(places)]
        return max(options, key=lambda one: (self._is_large_enough(one), evidence_of(one)))

    def _is_large_enough(self, block: Bicluster) -> bool:
        return len(block.rows) >= self.smallest[0] and len(block.columns) >= self.smallest[1]

    def _is_worthy(self, block: Bicluster, slack: float = 0) -> bool:
        is_new = np.mean(self.n_covering[np.ix_(block.rows, block.columns)] > 0) < _MOST_REPEATED
        return (
            is_new and self._is_large_enough(block) and evidence_of(block) > self.threshold - slack
        )

    def _consider(self, candidate: Bicluster) -> bool:
        if (
            np.mean(self.n_covering[np.ix_(candidate.rows, candidate.columns)] > 0)
            >= _MOST_REPEATED
        ):
            return False
        block = self._polished(candidate)
        if not (self._is_worthy(block, slack=10) and self._has_border(block)):
            return False
        self._add(block)
        self._refit()
        return True

    def _revise(self) -> None:
        """Fit each block again, now that the background and the other blocks are better known."""
        for _ in range(4):
            before = list(self.accepted)
            self._join_pieces()
            self._extend_across_others()
            for old in list(self.accepted):
                self._remove(old)
                if self._is_worthy(block := self._polished(old)):
                    self._add(block)
            if self.accepted == before:
                return
            self._refit()

    def _join_pieces(self) -> None:
        """Two blocks on much the same rows, or columns, may be one."""
        for pair in combinations(list(self.accepted), 2):
            if max(_shared_shares(*pair)) < 0.7 or not all(one in self.accepted for one in pair):
                continue
            first, second = pair
            apart = evidence_of(first) + evidence_of(second)
            union = Bicluster(
                np.union1d(first.rows, second.rows), np.union1d(first.columns, second.columns)
            )
            with self._uncovered(*pair):
                joined = self.judge.assess(union, self.models)
                if evidence_of(joined) > apart / 2:
                    joined = self._polished(union)
            if evidence_of(joined) > apart:
                self._remove(first)
                self._remove(second)
                self._add(joined)

    def _extend_across_others(self) -> None:
        for block in list(self.accepted):
            others = [one for one in self.accepted if one is not block]
            if not others:
                return
            with self._uncovered(block):
                proposals = extensions(self.by_row, self.by_column, block, others)
            if proposals:
                larger = max(proposals, key=lambda one: one.area)
                self._remove(block)
                self._add(larger.replace(scores=block.scores))

    def _has_border(self, block: Bicluster) -> bool:
        """Where most rows correlate, membership fades out, and blocks would swallow the matrix."""
        if not self.is_correlated:
            return True
        rows, columns = block.rows, block.columns
        profile = leading_profile(self.by_row, rows, columns)
        evidence = fit_rows(self.by_row, rows, columns, profile, True).evidence
        typical = np.median(evidence[rows])
        n_borderline = np.count_nonzero(np.abs(evidence) < typical / 2)
        return n_borderline < len(rows) / 5 and typical > 0.4 * len(columns)


def _shared_shares(first: Bicluster, second: Bicluster) -> tuple[float, float]:
    """Shared rows and shared columns, as shares of the smaller set."""
    return (
        len(np.intersect1d(first.rows, second.rows, True)) / min(len(first.rows), len(second.rows)),
        len(np.intersect1d(first.columns, second.columns, True))
        / min(len(first.columns), len(second.columns)),
    )
