"""The search for blocks: accept one, take it out of the background, and look again."""

from itertools import cycle, islice

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.models import evidence_of
from gingham.evidence.selection import strength
from gingham.kernels.sets import marked_share
from gingham.kernels.slabs import shared_map
from gingham.methods.auto.cover import Cover
from gingham.methods.auto.revise import revise
from gingham.methods.auto.seeds import Seed, find_seeds, raised_seeds
from gingham.methods.auto.trial import Trial
from gingham.progress import track

_MOST_ROUNDS = 12
_SEEDS_PER_BATCH = 32
_LARGE = 4_000_000  # cells, beyond which batches shrink: a seed costs more, and noise misleads less
_PATIENCE = 7  # batches
_SLACK = 10  # nats that a block may lack at first, while its own cells distort the background


class BlockSearch:
    """Rounds of seeding, refining and accepting, until one adds nothing."""

    def __init__(self, cover: Cover, threshold: float, effort: float) -> None:
        self.cover, self.threshold, self.effort = cover, threshold, effort
        self.trial = Trial(cover)
        self.ran_out = False

    def run(self, rng: np.random.Generator) -> None:
        if self.cover.judge.is_correlated and not self.trial.is_hopeless():
            self._try_lone_block()
        for n_rounds in range(1, _MOST_ROUNDS + 1):
            with self.cover.making_room():
                seeds = find_seeds(self.cover.by_column, self.effort, rng)
            has_grown = self.grow(seeds)
            self.trial.review(n_rounds, has_grown)
            if not has_grown or (self.trial.is_lost and not self.cover.blocks):
                return
        self.ran_out = True

    def grow(self, seeds: list[Seed]) -> bool:
        """One round. Says whether more cells are covered than before."""
        cover = self.cover
        n_before = np.count_nonzero(cover.n_covering)
        candidates = self._candidates(seeds)
        has_accepted = sum(
            map(self._consider, track(candidates, "Testing blocks", len(candidates)))
        )
        if not (has_accepted or (seeds and any(map(self._try_out, self._raised())))):
            return False
        revise(cover, self.threshold)
        return bool(np.count_nonzero(cover.n_covering) > n_before)

    def _candidates(self, seeds: list[Seed]) -> list[Bicluster]:
        """Refine the seeds in order, until several batches in a row bring nothing."""
        is_reached = np.zeros(self.cover.values.shape, dtype=bool)
        fresh = (seed for seed in seeds if marked_share(is_reached, *seed) < 0.5)
        # The affine model covers level blocks too, if less keenly, so it gets two turns in three.
        tasks = zip(fresh, cycle([*self.cover.slopes, self.cover.slopes[-1]]))
        patience = self.effort * _PATIENCE
        seen: set[Bicluster] = set()
        strengths = {}
        n_columns, is_large = self.cover.values.shape[1], is_reached.size > _LARGE
        per_batch = int(_SEEDS_PER_BATCH * np.clip(_LARGE / is_reached.size, 0.25, 1))
        n_idle, n_batches = 0, len(seeds) // per_batch + 1
        for _ in track(range(n_batches), "Growing blocks", n_batches):
            n_idle += 1
            outcomes = shared_map(self._grown, list(islice(tasks, per_batch)))
            for evidence, block, is_admitted in filter(None, outcomes):
                if block in seen:
                    continue
                seen.add(block)
                # Among many rows a block comes back in endless variants, which are no news.
                is_variant = is_large and marked_share(is_reached, block.rows, block.columns) > 0.8
                is_reached[block.rows] |= np.bincount(block.columns, minlength=n_columns) > 0
                if is_admitted:
                    strengths[block] = strength(evidence, block.area)
                    n_idle *= is_variant
            if n_idle >= patience:
                break
        return sorted(strengths, key=lambda block: -strengths[block])

    def _grown(self, task: tuple[Seed, bool]) -> tuple[float, Bicluster, bool] | None:
        evidence, rows, columns = self.cover.refined(*task)
        if evidence < self.threshold - _SLACK:
            return None
        block = Bicluster(rows, columns)
        return evidence, block, self.trial.admits(block)

    def _raised(self) -> list[Bicluster]:
        cover = self.cover
        with cover.making_room():
            seeds = raised_seeds(cover.smooth, cover.by_column.present, cover.smallest)
        return [Bicluster(*seed) for seed in seeds]

    def _try_lone_block(self) -> None:
        """One huge block echoes everywhere. If it explains all, its echoes are never tried."""
        for candidate in self._raised():
            if self._try_out(candidate):
                if self.trial.is_cleared():
                    return
                self.cover.remove(self.cover.blocks[-1])
                self.cover.refit()

    def _try_out(self, candidate: Bicluster) -> bool:
        """Consider a block against a background that is fitted without it."""
        if not self.cover.leaves_background(candidate):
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
        is_strong = evidence_of(block) > self.threshold - _SLACK * self.cover.leaves_background(
            block
        )
        if not (is_strong and self.cover.is_new(block) and self.trial.admits(block)):
            return False
        self.cover.add(block)
        self.cover.refit()
        return True
