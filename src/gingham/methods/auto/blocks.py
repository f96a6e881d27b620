"""The search for blocks: accept one, take it out of the background, and look again."""

from collections.abc import Iterable
from itertools import cycle, islice

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.models import evidence_of
from gingham.evidence.selection import strength
from gingham.kernels.jit import jit
from gingham.kernels.threads import thread_map
from gingham.methods.auto.cover import Cover
from gingham.methods.auto.revise import revise
from gingham.methods.auto.seeds import Seed, find_seeds, raised_seeds
from gingham.progress import track

_MOST_ROUNDS = 12
_SEEDS_PER_BATCH = 32
_PATIENCE = 8
_SLACK = 10  # nats that a block may lack at first, while its own cells distort the background
# Borderline rows per member that a block may have: on trial, and where the rest stays correlated.
_BLURRED, _SHARP = 0.6, 0.2


@jit
def _share(mask: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> float:
    count = 0
    for row in rows:
        for column in columns:
            count += mask[row, column]
    return count / (len(rows) * len(columns))


class BlockSearch:
    """Where most rows correlate, membership fades out, and blocks would swallow the matrix.

    A block is kept there only if its border is sharp, or if taking it out ends the correlation.
    """

    def __init__(self, cover: Cover, threshold: float, effort: float, n_jobs: int | None) -> None:
        self.cover, self.threshold, self.effort, self.n_jobs = cover, threshold, effort, n_jobs
        self.most_blur = _BLURRED if cover.judge.is_correlated else np.inf
        self.ran_out = False

    def run(self, rng: np.random.Generator) -> None:
        for _ in range(_MOST_ROUNDS):
            if not self.grow(find_seeds(self.cover.by_column, self.effort, rng, self.n_jobs)):
                return
        self.ran_out = True

    def grow(self, seeds: list[Seed]) -> bool:
        """One round. Says whether more cells are covered than before."""
        cover = self.cover
        n_before = np.count_nonzero(cover.n_covering)
        if not sum(map(self._consider, self._candidates(seeds))):
            raised = (
                raised_seeds(cover.smooth, cover.n_covering > 0, cover.smallest) if seeds else []
            )
            if not any(self._try_out(Bicluster(*seed)) for seed in raised):
                return False
        revise(cover, self.threshold)
        if self.most_blur < np.inf:
            is_correlated = cover.judge.is_correlated
            self.most_blur = _SHARP if is_correlated else self.most_blur
            if not self._drop_blurred() and not is_correlated:
                self.most_blur = np.inf
        return bool(np.count_nonzero(cover.n_covering) > n_before)

    def _candidates(self, seeds: list[Seed]) -> Iterable[Bicluster]:
        """Refine the seeds in order, until several batches in a row bring nothing."""
        is_reached = np.zeros(self.cover.values.shape, dtype=bool)
        fresh = (seed for seed in seeds if _share(is_reached, *seed) < 0.5)
        # The affine model covers level blocks too, if less keenly, so it gets two turns in three.
        tasks = zip(fresh, cycle([*self.cover.slopes, self.cover.slopes[-1]]))
        patience = self.effort * _PATIENCE
        seen: set[Bicluster] = set()
        strengths = {}
        n_idle, n_batches = 0, len(seeds) // _SEEDS_PER_BATCH + 1
        for _ in track(range(n_batches), "Growing blocks", n_batches):
            n_idle += 1
            batch = list(islice(tasks, _SEEDS_PER_BATCH))
            outcomes = thread_map(lambda task: self.cover.refined(*task), batch, self.n_jobs)
            for evidence, rows, columns in outcomes:
                if (
                    evidence < self.threshold - _SLACK
                    or (block := Bicluster(rows, columns)) in seen
                ):
                    continue
                seen.add(block)
                is_reached[np.ix_(rows, columns)] = True
                if self._has_border(block):
                    strengths[block], n_idle = strength(evidence, block.area), 0
            if n_idle >= patience:
                break
        return sorted(strengths, key=lambda block: -strengths[block])

    def _try_out(self, candidate: Bicluster) -> bool:
        """Consider a block against a background that is fitted without it."""
        if not self._leaves_background(candidate):
            return False
        self.cover.add(candidate)
        self.cover.refit()
        self.cover.remove(candidate)
        is_accepted = self._consider(candidate)
        if not is_accepted:
            self.cover.refit()
        return is_accepted

    def _consider(self, candidate: Bicluster) -> bool:
        if not self.cover.is_new(candidate):
            return False
        block = self.cover.polished(candidate)
        is_strong = evidence_of(block) > self.threshold - _SLACK * self._leaves_background(block)
        if not (is_strong and self.cover.is_new(block) and self._has_border(block)):
            return False
        self.cover.add(block)
        self.cover.refit()
        return True

    def _leaves_background(self, block: Bicluster) -> bool:
        """A row's level and spread, fitted to a few other cells, would make any block stand out."""
        return self.cover.values.shape[1] - len(block.columns) >= 12

    def _drop_blurred(self) -> bool:
        """Says whether any block had to go."""
        blocks = list(self.cover.blocks)
        for block in blocks:
            self.cover.remove(block)
            if self._has_border(block):
                self.cover.add(block)
        self.cover.refit(ties_too=True)
        return len(self.cover.blocks) < len(blocks)

    def _has_border(self, block: Bicluster) -> bool:
        if self.most_blur == np.inf:
            return True
        n_rows, n_columns = self.cover.values.shape
        if len(block.rows) > 0.3 * n_rows and len(block.columns) > 0.6 * n_columns:
            return False  # it is the broad trend itself
        evidence = self.cover.affine_fit(block)[0].evidence
        typical = np.median(evidence[block.rows])
        n_borderline = np.count_nonzero(
            (evidence < typical / 2) & (evidence > -min(typical / 2, 10))
        )
        is_faint = typical < (0.4 if self.most_blur == _SHARP else 0.2) * len(block.columns)
        return bool(n_borderline < self.most_blur * len(block.rows) and not is_faint)
