"""Bimax: the maximal blocks of ones, mined as closed itemsets."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gingham.bicluster import Bicluster
from gingham.checks import check_choice, check_count, check_number
from gingham.kernels.bits import pack, unpack
from gingham.matrix import Values, slabs
from gingham.methods.base import Biclusterer
from gingham.methods.itemsets import Limits, closed_itemsets
from gingham.methods.seed_pairs import without_overlaps
from gingham.methods.symbols import Block, Symbols
from gingham.prepare import Prepared
from gingham.progress import track

_CONSISTENCY = 0.95
_MAD_TO_DEVIATION = 1.4826
_KEPT_PER_START = 5
_CANDIDATES_PER_RESULT = 5
_MOST_STARTS = 2000


@dataclass(eq=False, repr=False, kw_only=True)
class Bimax(Biclusterer):
    """Maximal blocks of ones, or of high values (Prelić et al., Bioinformatics 2006).

    Parameters
    ----------
    max_biclusters : the most to report
    min_rows, min_columns : the smallest bicluster
    threshold : a value above this is a one. By default it is the higher of two values, or
        in other data a value that stands out in its row.
    n_deviations : how far above its row's median a value stands out, in the robust standard
        deviations of a typical row
    max_overlap : share of its cells that a bicluster may have in one better bicluster;
        1 lists the largest maximal blocks, however alike
    refine : where `n_deviations` made the ones, let in the rows and columns that have a few
        zeros; not published. Blocks of 0/1 data, or above a `threshold`, are always exact.
    budget : intersections that the search may spend on each first column
    """

    uses_constant_lines = True

    max_biclusters: int = 100
    min_rows: int = 2
    min_columns: int = 2
    threshold: float | None = None
    n_deviations: float = 1.25
    max_overlap: float = 0.25
    refine: bool = True
    budget: int = 20_000

    def check_parameters(self) -> None:
        super().check_parameters()
        for name in ("max_biclusters", "min_rows", "min_columns", "budget"):
            check_count(name, getattr(self, name))
        if self.threshold is not None:
            check_number("threshold", self.threshold, -math.inf)
        check_number("n_deviations", self.n_deviations)
        check_number("max_overlap", self.max_overlap, 0, 1)
        check_choice("refine", self.refine, (True, False))

    @property
    def _kept_per_start(self) -> int:
        return self.max_biclusters if self.max_overlap == 1 else _KEPT_PER_START

    def _memory_needed(self, data: Prepared) -> float:
        shorter, longer = sorted(data.values.shape)
        cells = shorter * longer
        mined = 3 * min(shorter, _MOST_STARTS) * self._kept_per_start * (longer / 8 + shorter + 8)
        stack = 16 * shorter**2
        return (
            6 * cells
            + 40 * min(cells, 1 << 22)
            + mined
            + stack
            + 100 * self.max_biclusters * longer
        )

    def _search(
        self, data: Prepared, rng: np.random.Generator, notes: list[str]
    ) -> list[Bicluster]:
        ones, is_exact = self._binarized(data.values, notes)
        if not ones.any():
            return []
        symbols, unexplained = Symbols(ones), ones.copy()
        found: list[Bicluster] = []
        is_complete = True
        for depth in self._depths(symbols):
            mined, is_whole = self._mine(unexplained, depth)
            is_complete &= is_whole
            blocks = [_closed(symbols, one) for one in mined]
            for block in track(blocks, "Completing blocks", len(blocks)):
                found.append(self._bicluster(symbols, block, is_exact))
            found.sort(
                key=lambda one: -(one.area if self.max_overlap == 1 else one.scores["surprise"])
            )
            found = without_overlaps(found, ones.shape, self.max_overlap, self.max_biclusters)
            for one in found:
                if one.scores["surprise"] > 0:
                    unexplained[np.ix_(one.rows, one.columns)] = False
        if not is_complete:
            notes.append("The search reached its budget, so larger blocks may exist.")
        if len(found) == self.max_biclusters:
            notes.append(f"Stopped at max_biclusters={self.max_biclusters}; there may be more.")
        return found

    def _binarized(self, values: Values, notes: list[str]) -> tuple[np.ndarray, bool]:
        """The ones, and whether the user drew the line between them and the zeros."""
        cuts = self.threshold if self.threshold is not None else _lower_of_two(values)
        is_exact = cuts is not None
        if cuts is None:
            medians, deviation = _row_medians(values)
            row_cuts = medians + self.n_deviations * deviation
            rule = f"more than {self.n_deviations * deviation:.3g} above their row's median"
        else:
            row_cuts, rule = np.full(values.shape[0], cuts), f"above {cuts:g}"
        ones = np.vstack(
            [slab > row_cuts[start : start + len(slab), None] for start, slab in slabs(values)]
        )
        notes.append(f"Values {rule} count as ones: {ones.mean():.1%} of the cells.")
        return ones, is_exact

    def _depths(self, symbols: Symbols) -> Iterator[int]:
        """The fewest items of each round: wide blocks first, or narrow ones crowd them out."""
        if self.max_overlap < 1 and symbols.chance < 1:
            beyond_chance = math.ceil(math.log(max(symbols.cells.shape), 1 / symbols.chance))
            yield from (2 * beyond_chance, beyond_chance, beyond_chance // 2 + 1)
        yield 1

    def _mine(self, ones: np.ndarray, depth: int) -> tuple[list[Bicluster], bool]:
        """The largest blocks with `depth` lines of the shorter side, and whether all were seen."""
        order = slice(None, None, -1 if ones.shape[0] < ones.shape[1] else 1)
        n_holders, n_items = ones.shape[order]
        least_holders, least_items = (self.min_rows, self.min_columns)[order]
        least_items = max(least_items, depth)
        if least_items > n_items:
            return [], True
        patterns, is_complete = closed_itemsets(
            pack(ones if order.step == -1 else ones.T),
            np.arange(n_items),
            Limits(least_holders, least_items, n_items, self._kept_per_start, self.budget),
            max_starts=_MOST_STARTS,
            description="Mining blocks",
        )
        best = patterns.at(
            np.arange(len(patterns.scores))[: _CANDIDATES_PER_RESULT * self.max_biclusters]
        )
        members = zip(unpack(best.rows, n_holders), best.columns, strict=True)
        blocks = (Bicluster(*sides[order]) for sides in members)
        return without_overlaps(
            blocks, ones.shape, self.max_overlap, self.max_biclusters
        ), is_complete

    def _bicluster(self, symbols: Symbols, block: Block, is_exact: bool) -> Bicluster:
        if self.refine and not is_exact:
            refined = symbols.refine(block.signs, _CONSISTENCY, reverse=False)
            if (
                refined
                and refined.signs.sum() >= self.min_rows
                and refined.pattern.sum() >= self.min_columns
            ):
                block = refined
        pattern = "ones" if is_exact and self.threshold is None else "up"
        return Bicluster(
            block.signs > 0, block.pattern > 0, pattern=pattern, scores=symbols.scores(block)
        )


def _closed(symbols: Symbols, one: Bicluster) -> Block:
    """Add every row, and then every column, that has nothing but ones."""
    pattern = np.zeros(symbols.cells.shape[1], np.int8)
    pattern[one.columns] = 1
    signs = (symbols.matches(pattern) == len(one.columns)).astype(np.int8)
    return Block(signs, (symbols.consensus(signs)[1] == signs.sum()).astype(np.int8))


def _lower_of_two(values: Values) -> float | None:
    """None if there are more than two values. A lone value counts as one if it is positive."""
    seen = np.empty(0)
    for _, slab in slabs(values):
        seen = np.union1d(seen, slab[~np.isnan(slab)])
        if len(seen) > 2:
            return None
    return float(seen[0]) if len(seen) == 2 else 0.0


def _row_medians(values: Values) -> tuple[np.ndarray, float]:
    """With one deviation for all rows, so that a flat row has no high values."""
    medians, deviations = np.empty((2, values.shape[0]))
    for start, slab in slabs(values):
        own = slice(start, start + len(slab))
        medians[own] = np.nanmedian(slab, axis=1)
        deviations[own] = np.nanmedian(np.abs(slab - medians[own, None]), axis=1)
    return medians, _MAD_TO_DEVIATION * float(np.median(deviations))
