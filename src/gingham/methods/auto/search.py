"""The stages of the search, in order: tiles, blocks, and then modules and sample groups."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gingham.bicluster import Bicluster
from gingham.kernels.slabs import shared_map
from gingham.methods.auto.blocks import grow_blocks, module_seeds
from gingham.methods.auto.cover import MOST_SHARED, Cover
from gingham.methods.auto.groups import find_groups
from gingham.methods.auto.modules import find_modules
from gingham.methods.auto.ones import find_ones
from gingham.methods.auto.seeds import find_seeds
from gingham.scoring.blocks import BLOCK_MODELS
from gingham.scoring.findings import evidence_of
from gingham.scoring.scorer import Scorer
from gingham.scoring.selection import MOST_GROUPS, by_strength, distinct, distinct_blocks
from gingham.scoring.splits import best_splits

# A budget for rounds of the block search. Twenty blocks take about four.
MOST_ROUNDS = 12


@dataclass
class Search:
    smallest: tuple[int, int]
    effort: float
    rng: np.random.Generator
    notes: list[str]

    def run(self, scorer: Scorer) -> list[Bicluster]:
        found, modules = self._tiles(scorer), None
        rest = scorer.without(found)
        if set(scorer.models) & set(BLOCK_MODELS) and rest.background.usable.any():
            cover = Cover(rest, self.smallest)
            modules = self._find_blocks(cover)
            found, rest = found + cover.blocks, cover.scorer
            del cover
        if scorer.background.scale == "binary" and "ones" in scorer.models:
            found += self._ones(rest)
        elif "contrast" in scorer.models and rest.background.usable.any():
            found += self._modules_and_groups(rest, modules, found)
        return [scorer.background.with_copies(one) for one in found]

    def _tiles(self, scorer: Scorer) -> list[Bicluster]:
        if scorer.grid is None or "level" not in scorer.models:
            return []
        tiles = [scorer.grid.finding(one).of(one) for one in self._large(scorer.grid.blocks())]
        return [one for one in tiles if evidence_of(one) > scorer.threshold]

    def _find_blocks(self, cover: Cover) -> list[np.ndarray] | None:
        """Add blocks to `cover`. Returns the modules that seeded them, if these still hold."""
        modules = None
        if cover.background.is_correlated:
            # Power iteration would only find the correlation itself.
            modules = find_modules(cover.scorer.background, self.effort, self.rng)
            grow_blocks(cover, module_seeds(cover, modules), self.effort)
        for _ in range(MOST_ROUNDS):
            if cover.background.is_correlated:
                return modules
            seeds = find_seeds(cover.by_column, self.effort, self.rng)
            if not grow_blocks(cover, seeds, self.effort):
                return None
        self.notes.append("The search reached its limit of rounds, so more blocks may remain.")
        return None

    def _ones(self, scorer: Scorer) -> list[Bicluster]:
        places = find_ones(scorer.ones, self.smallest, self.effort, self.rng)
        tested = [scorer.as_ones(place).of(place) for place in places]
        return distinct_blocks(scorer, by_strength(tested), Counter())

    def _modules_and_groups(
        self, scorer: Scorer, members: list[np.ndarray] | None, blocks: list[Bicluster]
    ) -> list[Bicluster]:
        background, fewest = scorer.background, self.smallest[1]
        if background.values.shape[1] < 2 * fewest:
            return []
        if members is None:
            members = find_modules(background, self.effort, self.rng)
        splits = best_splits(background.activities(background.summed(members)), fewest)
        places = self._large(map(Bicluster, members, splits))
        groups = self._large(find_groups(background, splits, fewest))
        scorer.warm_up()
        groups = shared_map(lambda place: scorer.as_group(place).of(place), groups)
        modules = shared_map(lambda one: scorer.as_module(one).of(one), places, "Testing modules")
        modules = by_strength(one for one in modules if evidence_of(one) > scorer.threshold)
        groups = [group for group in groups if not _is_one_module(group, modules)]
        kept = distinct(scorer, groups + modules, blocks, Counter())
        if sum(one.kind == "sample group" for one in kept) == MOST_GROUPS:
            self.notes.append(f"Only the {MOST_GROUPS} strongest sample groups are reported.")
        return kept

    def _large(self, places: Iterable[Bicluster]) -> list[Bicluster]:
        return [one for one in places if min(np.subtract(one.shape, self.smallest)) >= 0]


def _is_one_module(group: Bicluster, modules: list[Bicluster]) -> bool:
    """If its markers are the genes of one module, that has passed the stricter test."""
    markers = set(group.rows.tolist())
    n_shared = (len(markers.intersection(one.rows.tolist())) for one in modules)
    return max(n_shared, default=0) > MOST_SHARED * len(markers)
