"""The stages of the search, in order: tiles, blocks, and then modules and sample groups."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gingham.bicluster import Bicluster
from gingham.kernels.slabs import shared_map
from gingham.methods.auto.blocks import grow_blocks, module_seeds
from gingham.methods.auto.cover import Cover
from gingham.methods.auto.groups import clustered_samples, find_groups, marker_modules
from gingham.methods.auto.modules import find_modules
from gingham.methods.auto.ones import find_ones
from gingham.methods.auto.seeds import find_seeds
from gingham.methods.auto.sides import on_their_high_sides
from gingham.scoring.background import Background
from gingham.scoring.blocks import BLOCK_MODELS
from gingham.scoring.findings import as_mask, evidence_of
from gingham.scoring.scorer import Scorer
from gingham.scoring.selection import (
    MOST_GROUPS,
    MOST_SHARED,
    TOO_MANY,
    by_strength,
    distinct,
    distinct_blocks,
    is_same_split,
)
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
            blocks = cover.blocks
            if cover.background.is_correlated:
                # Fitted without a block, the other samples predict it too badly for a fair test.
                blocks = [rest.as_block(one).of(one) for one in blocks]
            found, rest = found + blocks, cover.scorer
            del cover
        if scorer.background.scale == "binary" and "ones" in scorer.models:
            found += self._ones(rest)
        elif "contrast" in scorer.models and rest.background.usable.any():
            found += self._programs(rest, modules, found)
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

    def _programs(
        self, scorer: Scorer, cores: list[np.ndarray] | None, blocks: list[Bicluster]
    ) -> list[Bicluster]:
        """Modules and sample groups. `cores` are the tight modules, if they are known."""
        background, (fewest_rows, fewest) = scorer.background, self.smallest
        n_columns = background.values.shape[1]
        if n_columns < 2 * fewest:
            return []
        cores = find_modules(background, self.effort, self.rng) if cores is None else cores
        splits, clusters = _splits(background, cores, fewest), clustered_samples(background, fewest)
        groups = self._large(find_groups(background, np.vstack([clusters, splits]), fewest))
        modules = _tested_modules(scorer, self._large(map(Bicluster, cores, splits)))

        clusters = np.vstack([clusters, *(as_mask(one.columns, n_columns) for one in groups)])
        switched = [row for one in modules if one.response == "on/off" for row in one.rows]
        is_switched = as_mask(np.array(switched, dtype=int), len(background.values))
        markers = marker_modules(background, clusters, fewest_rows, is_switched * EXC)
        markers = [
            one for one in markers if len(one.rows) and is_switched[one.rows].mean() < MOST_SHARED
        ]
        own = _splits(background, [one.rows for one in markers], fewest)
        if KEEP:
            own = [
                as_mask(one.columns, n_columns)
                if is_same_split(o, as_mask(one.columns, n_columns))
                else o
                for o, one in zip(own, markers)
            ]
        modules += _tested_modules(
            scorer, self._large(map(Bicluster, [one.rows for one in markers], own))
        )

        groups = _tested_groups(scorer, groups)
        groups = [one for one in groups if not _is_told(one, modules, n_columns)]
        dropped: Counter[str] = Counter()
        kept = distinct(scorer, groups + modules, blocks, dropped)
        if dropped[TOO_MANY]:
            self.notes.append(f"Only the {MOST_GROUPS} strongest sample groups are reported.")
        return on_their_high_sides(background, kept)

    def _large(self, places: Iterable[Bicluster]) -> list[Bicluster]:
        return [one for one in places if min(np.subtract(one.shape, self.smallest)) >= 0]


KEEP = 1
EXC = True


def _splits(background: Background, members: list[np.ndarray], fewest: int) -> np.ndarray:
    profiles = background.shared([Bicluster(rows, []) for rows in members])
    return best_splits(background.activities(profiles), fewest)


def _tested_modules(scorer: Scorer, places: list[Bicluster]) -> list[Bicluster]:
    scorer.warm_up()
    tested = shared_map(lambda one: scorer.as_module(one).of(one), places, "Testing modules")
    return by_strength(one for one in tested if evidence_of(one) > scorer.threshold)


def _tested_groups(scorer: Scorer, places: list[Bicluster]) -> list[Bicluster]:
    groups: list[Bicluster] = []
    for place in places:
        if (finding := scorer.as_group(place, groups)).evidence > scorer.threshold:
            groups.append(finding.of(place))
    return groups


def _is_told(group: Bicluster, modules: list[Bicluster], n_columns: int) -> bool:
    """Does a module, which has passed the stricter test, hold its markers or its gradient?"""
    markers, inside = set(group.rows.tolist()), as_mask(group.columns, n_columns)
    return any(
        len(markers.intersection(one.rows.tolist())) > MOST_SHARED * len(markers)
        or (group.response == "graded" and is_same_split(inside, as_mask(one.columns, n_columns)))
        for one in modules
    )
