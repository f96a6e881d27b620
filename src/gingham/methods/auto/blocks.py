"""The search for blocks: accept one, take it out of the background, and look again."""

from collections.abc import Iterable
from itertools import cycle, islice

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.models import evidence_of
from gingham.evidence.selection import strength
from gingham.kernels.sets import marked_share
from gingham.kernels.threads import thread_map
from gingham.methods.auto.cover import Cover
from gingham.methods.auto.revise import revise
from gingham.methods.auto.seeds import Seed, find_seeds, raised_seeds
from gingham.progress import track

_MOST_ROUNDS = 12
_SEEDS_PER_BATCH = 32
_PATIENCE = 7  # batches
_TRIAL_ROUNDS = 3
_BLURRED, _SHARP = 0.6, 0.2  # borderline rows per member
_SLACK = 10  # nats that a block may lack at first, while its own cells distort the background


class BlockSearch:
    """Where most rows correlate, membership fades out, and blocks would swallow the matrix.

    There, blocks are on trial: they stay if taking them out ends the correlation.
    Otherwise only those with a sharp border do.
    """

    def __init__(self, cover: Cover, threshold: float, effort: float, n_jobs: int | None) -> None:
        self.cover, self.threshold, self.effort, self.n_jobs = cover, threshold, effort, n_jobs
        self.starts_correlated = cover.judge.is_correlated
        self.is_trial_over = False
        self.ran_out = False

    def run(self, rng: np.random.Generator) -> None:
        if self.cover.judge.is_correlated and not self._is_hopeless():
            self._try_lone_block()
        for n_rounds in range(1, _MOST_ROUNDS + 1):
            has_grown = self.grow(find_seeds(self.cover.by_column, self.effort, rng, self.n_jobs))
            is_due = not has_grown or n_rounds >= _TRIAL_ROUNDS or self._is_hopeless()
            if is_due and self.starts_correlated and not self._is_cleared():
                self._end_trial()
            if not has_grown or (self.is_trial_over and not self.cover.blocks):
                return
        self.ran_out = True

    def grow(self, seeds: list[Seed]) -> bool:
        """One round. Says whether more cells are covered than before."""
        cover = self.cover
        n_before = np.count_nonzero(cover.n_covering)
        has_accepted = sum(map(self._consider, self._candidates(seeds))) > 0
        if not (has_accepted or (seeds and any(map(self._try_out, self._raised())))):
            return False
        revise(cover, self.threshold)
        return bool(np.count_nonzero(cover.n_covering) > n_before)

    def _candidates(self, seeds: list[Seed]) -> Iterable[Bicluster]:
        """Refine the seeds in order, until several batches in a row bring nothing."""
        is_reached = np.zeros(self.cover.values.shape, dtype=bool)
        fresh = (seed for seed in seeds if marked_share(is_reached, *seed) < 0.5)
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
                if self._is_admissible(block):
                    strengths[block], n_idle = strength(evidence, block.area), 0
            if n_idle >= patience:
                break
        return sorted(strengths, key=lambda block: -strengths[block])

    def _raised(self) -> list[Bicluster]:
        cover = self.cover
        seeds = raised_seeds(cover.smooth, cover.n_covering > 0, cover.smallest)
        return [Bicluster(*seed) for seed in seeds]

    def _try_lone_block(self) -> None:
        """One huge block echoes everywhere. If it explains all, its echoes are never tried."""
        for candidate in self._raised():
            if self._try_out(candidate):
                if self._is_cleared():
                    return
                self.cover.remove(self.cover.blocks[-1])
                self.cover.refit()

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
        if not (is_strong and self.cover.is_new(block) and self._is_admissible(block)):
            return False
        self.cover.add(block)
        self.cover.refit()
        return True

    def _leaves_background(self, block: Bicluster) -> bool:
        """A row's level and spread, fitted to a few other cells, would make any block stand out."""
        return self.cover.values.shape[1] - len(block.columns) >= 12

    def _is_cleared(self) -> bool:
        """Have the blocks ended the correlation, and not just by covering much of the matrix?"""
        covered_share = float(np.mean(self.cover.n_covering > 0))
        return self.cover.judge.correlation <= 1.03 and covered_share < 0.3

    def _is_hopeless(self) -> bool:
        """Is a full trial too costly for its chance of success?"""
        return self.cover.values.size > 40_000 and self.cover.judge.correlation > 2.5

    def _end_trial(self) -> None:
        self.is_trial_over = True
        blocks = list(self.cover.blocks)
        # Judged against a background that holds them all, as blurred ones flatter each other.
        for block in blocks:
            self.cover.remove(block)
        if blocks:
            self.cover.refit(ties_too=True)
        for block in filter(self._is_admissible, blocks):
            self.cover.add(block)
        if self.cover.blocks:
            self.cover.refit(ties_too=True)

    def _is_admissible(self, block: Bicluster) -> bool:
        if not self.starts_correlated:
            return True
        n_rows, n_columns = self.cover.values.shape
        if len(block.rows) > 0.3 * n_rows and len(block.columns) > 0.6 * n_columns:
            return False  # it is the broad trend itself
        if self.is_trial_over or not self._leaves_background(block):
            return self._blur(block) < _SHARP
        return not self._is_hopeless() or self._blur(block) < _BLURRED

    def _blur(self, block: Bicluster) -> float:
        """The number of rows that are neither clearly in nor clearly out, per member."""
        evidence = self.cover.affine_fit(block)[0].evidence
        typical = np.median(evidence[block.rows])
        if typical < 0.3 * len(block.columns):
            return np.inf
        is_borderline = (evidence < typical / 2) & (evidence > -min(typical / 2, 10))
        return float(is_borderline.sum() / len(block.rows))
