"""The estimator, which runs the three stages."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from gingham.bicluster import Bicluster
from gingham.checks import check_choice, check_count, check_number
from gingham.kernels.bits import unpack
from gingham.kernels.sets import marked_share
from gingham.kernels.streams import fixed_stream
from gingham.matrix import dense
from gingham.methods.base import Biclusterer
from gingham.methods.bicpams.closing import Closer, filtered, significance_of
from gingham.methods.bicpams.coherency import COHERENCIES
from gingham.methods.bicpams.mapping import (
    DISCRETIZATIONS,
    MOST_SYMBOLS,
    NORMALIZATIONS,
    REMOVALS,
    map_values,
)
from gingham.methods.bicpams.mining import Miner
from gingham.methods.bicpams.significance import are_columns_independent
from gingham.methods.itemsets import Limits, Patterns
from gingham.prepare import Prepared
from gingham.progress import track

_PATIENCE = 20  # so many insignificant patterns in a row mean that support has fallen to chance


@dataclass(eq=False, repr=False, kw_only=True)
class BicPAMS(Biclusterer):
    """Frequent patterns in discretised values (Henriques, Ferreira and Madeira, 2017).

    Parameters
    ----------
    coherency : "constant" (each column has its own symbol), "constant-overall", "additive",
        "multiplicative", "symmetric" or "order-preserving"
    orientation : whether "rows" or "columns" share the pattern. With "columns", the matrix is
        transposed, and the other parameters speak of the transposed matrix.
    n_symbols : the size of the alphabet (|L|); more symbols make the coherency stricter
    normalization : "rows", "columns" or "overall"; "auto" takes "rows" if they differ in level
        or spread, and otherwise "overall"
    discretization : "gaussian", "quantile", "range" (equal widths), "steps" (of 3 / n_symbols
        standard deviations) or "none"; "auto" suits the coherency and the data
    relaxation : a value this share of a symbol's width from a boundary gets both symbols
    removed_symbols : those left out of mining: "none", "zero-entries" or "non-differential";
        "auto" takes "zero-entries" when rows are normalised
    min_rows : the lowest support (theta)
    min_columns : by default the fewest on which under one row would follow a pattern by chance,
        kept between 4 and a twentieth of the columns (half of them, for orders)
    n_patterns : the best-supported new patterns that each iteration passes on to closing
    patterns_per_start : the patterns kept from each first item, pivot or first column
    budget : the candidates that each of those searches may try
    n_iterations : the most rounds of mining
    masked_share : the share of the covered cells that is hidden from the later rounds
    extend : whether rows and columns may join and leave a mined pattern
    adapt_tolerance : whether extension may also try other tolerances than a symbol's width
    quality : the share of a row's or column's cells that must agree with the pattern, and the
        overlap at which two biclusters merge
    dissimilarity : the share by which a bicluster must differ from each better one
    filter_on : whether that share is of "cells", "rows" or "columns"
    max_p_value : the limit on the corrected p-value, which is the number of such biclusters
        that chance would give; None keeps every pattern
    """

    coherency: str = "constant"
    orientation: str = "rows"
    n_symbols: int = 6
    normalization: str = "auto"
    discretization: str = "auto"
    relaxation: float = 0.2
    removed_symbols: str = "auto"
    min_rows: int = 4
    min_columns: int | None = None
    n_patterns: int = 50
    patterns_per_start: int = 1
    budget: int = 2000
    n_iterations: int = 2
    masked_share: float = 1.0
    extend: bool = True
    adapt_tolerance: bool = True
    quality: float = 0.8
    dissimilarity: float = 0.5
    filter_on: str = "cells"
    max_p_value: float | None = 1.0

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice("coherency", self.coherency, COHERENCIES)
        check_choice("orientation", self.orientation, ["rows", "columns"])
        check_choice("normalization", self.normalization, NORMALIZATIONS)
        check_choice("discretization", self.discretization, DISCRETIZATIONS)
        check_choice("removed_symbols", self.removed_symbols, REMOVALS)
        check_choice("extend", self.extend, [True, False])
        check_choice("adapt_tolerance", self.adapt_tolerance, [True, False])
        check_choice("filter_on", self.filter_on, ["cells", "rows", "columns"])
        check_count("n_symbols", self.n_symbols, 2)
        check_number("n_symbols", self.n_symbols, 2, MOST_SYMBOLS)
        check_count("min_rows", self.min_rows, 2)
        check_count("min_columns", self.min_columns, 2, optional=True)
        for name in ("n_patterns", "patterns_per_start", "budget", "n_iterations"):
            check_count(name, getattr(self, name))
        check_number("budget", self.budget, 1, 1e12)
        check_number("relaxation", self.relaxation, 0, 0.5)
        check_number("quality", self.quality, 0.5, 1)
        check_number("masked_share", self.masked_share, 0, 1)
        check_number("dissimilarity", self.dissimilarity, 0, 1)
        if self.max_p_value is not None:
            check_number("max_p_value", self.max_p_value, 1e-300, 1)

    def _memory_needed(self, data: Prepared) -> float:
        n_rows, n_columns = data.values.shape[:: 1 if self.orientation == "rows" else -1]
        n_mined = min(n_columns * self.n_symbols, 2000) * self.patterns_per_start
        n_closed = min(n_mined, self.n_patterns) * self.n_iterations
        return 64 * n_rows * n_columns + 3 * n_mined * (n_rows / 8 + n_columns) + 24 * n_closed**2

    def _search(
        self, data: Prepared, rng: np.random.Generator, notes: list[str]
    ) -> list[Bicluster]:
        if self.orientation == "rows":
            return self._search_rows(dense(data.values), notes)
        found = self._search_rows(np.ascontiguousarray(dense(data.values).T), notes)
        words = {"column-constant": "row-constant"}
        return [
            Bicluster(
                one.columns,
                one.rows,
                pattern=words.get(str(one.pattern), one.pattern),
                scores=one.scores,
            )
            for one in found
        ]

    def _search_rows(self, values: np.ndarray, notes: list[str]) -> list[Bicluster]:
        coherency, n_symbols = COHERENCIES[self.coherency], int(self.n_symbols)
        min_rows, min_columns = int(self.min_rows), int(self._min_columns(*values.shape))
        if min_rows > values.shape[0] or min_columns > values.shape[1]:
            notes.append(f"The matrix has no room for a pattern of {min_rows} × {min_columns}.")
            return []
        mapped = map_values(
            values,
            coherency,
            n_symbols,
            self.normalization,
            self.discretization,
            self.removed_symbols,
        )
        limits = Limits(
            min_rows, min_columns, min_columns, int(self.patterns_per_start), int(self.budget)
        )
        miner = Miner(mapped, coherency, n_symbols, self.relaxation, limits)
        # Among correlated columns, a wider tolerance would always look more significant.
        can_adapt = self.adapt_tolerance and self.extend and not mapped.is_discrete
        closer = Closer(
            mapped,
            coherency,
            n_symbols,
            reach=0.5 + self.relaxation,
            quality=self.quality,
            min_rows=min_rows,
            min_columns=min_columns,
            extend=self.extend,
            adapt_tolerance=can_adapt and are_columns_independent(mapped.levels),
        )

        found: list[Bicluster] = []
        tried: set[Bicluster] = set()
        is_covered = np.zeros(values.shape, dtype=bool)
        is_maskable = fixed_stream().random(values.shape) < self.masked_share
        is_complete = True
        for _ in range(self.n_iterations):
            mined = miner.mine(is_covered & is_maskable)
            is_complete &= mined.is_complete
            new = self._close_best(mined.patterns, closer, is_covered, tried)
            if not new:
                break
            found += new
        if not is_complete:
            notes.append(
                f"Mining reached its budget ({self.budget:,} candidates from each start), "
                "so weaker patterns may have been missed."
            )
        return filtered(closer.merged(found), self.dissimilarity, self.filter_on)

    def _min_columns(self, n_rows: int, n_columns: int) -> int:
        if self.min_columns is not None:
            return self.min_columns
        if COHERENCIES[self.coherency].is_ordinal:
            rare = next(width for width in count(4) if math.factorial(width) > n_rows)
            return max(4, min(rare, n_columns // 2))
        rare = math.ceil(math.log(n_rows, max(2, self.n_symbols / (1 + 2 * self.relaxation))))
        return max(4, min(rare, n_columns // 20))

    def _close_best(
        self, patterns: Patterns, closer: Closer, is_covered: np.ndarray, tried: set[Bicluster]
    ) -> list[Bicluster]:
        """Close patterns by falling support, passing over those that repeat covered cells."""
        least = -math.inf if self.max_p_value is None else -math.log10(self.max_p_value)
        found = []
        quota = len(tried) + self.n_patterns
        n_failures = 0
        for index in track(range(len(patterns.scores)), "Closing patterns", len(patterns.scores)):
            if len(tried) == quota or n_failures == _PATIENCE:
                break
            rows = np.flatnonzero(unpack(patterns.rows[index], len(is_covered)))
            columns = np.flatnonzero(patterns.columns[index])
            if marked_share(is_covered, rows, columns) > 1 - self.dissimilarity:
                continue
            if (seed := Bicluster(rows, columns)) in tried:
                continue
            tried.add(seed)
            closed = closer.close(rows, columns)
            if closed is not None and significance_of(closed) >= least:
                found.append(closed)
                is_covered[np.ix_(closed.rows, closed.columns)] = True
                n_failures = 0
            else:
                n_failures += self.max_p_value is not None
        return found
