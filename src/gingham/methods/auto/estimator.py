"""The estimator: blocks first, then modules in what is left."""

from collections.abc import Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from gingham.bicluster import Bicluster
from gingham.checks import check_choice, check_count, check_number
from gingham.evidence.counts import is_thin, memory_for_counts, stays_sparse
from gingham.evidence.models import FALSE_ALARM, MODELS, Judge, evidence_of
from gingham.evidence.order import by_interest
from gingham.evidence.selection import select
from gingham.kernels.slabs import by_rows, meanwhile, sharing_work
from gingham.kernels.threads import thread_count
from gingham.matrix import dense
from gingham.methods.auto.blocks import BlockSearch
from gingham.methods.auto.cover import Cover
from gingham.methods.auto.groups import find_groups, with_groups
from gingham.methods.auto.modules import find_modules
from gingham.methods.auto.ones import find_ones
from gingham.methods.auto.revise import admit_borderline
from gingham.methods.auto.sketch import memory_for_sketch
from gingham.methods.base import Biclusterer
from gingham.prepare import Prepared

_MOST_OVERLAPPED = 4_000_000  # cells; beyond, each stage keeps the threads busy on its own


@dataclass(eq=False, repr=False, kw_only=True)
class AutoBiclustering(Biclusterer):
    """Biclusters of any common pattern that chance cannot explain, and none in noise.

    Parameters
    ----------
    patterns : the models to search under, out of "level", "affine", "trend", "contrast"
        and, for 0/1 data, "ones"
    min_rows, min_columns : the smallest bicluster to report
    false_alarm : the most biclusters to expect from noise alone
    effort : scales the number of starts; above 1 is slower and misses less
    random_state, n_jobs : the seed, and the number of threads (None for every core)
    """

    patterns: str | Sequence[str] = MODELS
    min_rows: int = 4
    min_columns: int = 2
    false_alarm: float = FALSE_ALARM
    effort: float = 1.0
    random_state: Any = None
    n_jobs: int | None = None

    def check_parameters(self) -> None:
        super().check_parameters()
        for model in self._models() or [None]:
            check_choice("patterns", model, MODELS)
        check_count("min_rows", self.min_rows, 2)
        check_count("min_columns", self.min_columns, 2)
        check_number("false_alarm", self.false_alarm, 1e-300, 1000)
        check_number("effort", self.effort, 0.01, 100)

    def _models(self) -> list[Any]:
        return (
            list(self.patterns)
            if isinstance(self.patterns, list | tuple | set)
            else [self.patterns]
        )

    def _seeks_groups(self) -> bool:
        """A group raises the level of its markers, and sets its columns apart."""
        return bool({"level", "contrast"} & set(self._models()))

    def _memory_needed(self, data: Prepared) -> float:
        values, n_threads = data.values, thread_count(self.n_jobs)
        if self._seeks_groups() and stays_sparse(values):
            return memory_for_counts(values) + memory_for_sketch(values.shape)
        per_cell = 52 + 8 * sparse.issparse(values)
        for_threads = (3000 * sum(values.shape) + 1e7) * min(n_threads, 8)
        return per_cell * np.prod(values.shape, dtype=float) + for_threads

    def _search(
        self, data: Prepared, rng: np.random.Generator, notes: list[str]
    ) -> list[Bicluster]:
        values = data.values
        smallest, threshold = (int(self.min_rows), int(self.min_columns)), -np.log(self.false_alarm)
        if values.shape[0] < smallest[0] or values.shape[1] < smallest[1]:
            notes.append(
                f"The matrix is smaller than the smallest bicluster, {smallest[0]} × {smallest[1]}."
            )
            return []
        # A strict level cuts the list; it must not keep a block in the background of the others.
        strictest, threshold = threshold, min(threshold, -np.log(FALSE_ALARM))
        # On a small matrix the tasks are too short for threads to pay.
        with sharing_work(self.n_jobs if np.prod(values.shape) > 150_000 else 1):
            groups = partial(
                find_groups, smallest=smallest, threshold=threshold, effort=self.effort, notes=notes
            )
            if self._seeks_groups() and stays_sparse(values):
                found = groups(values)
            else:
                cover = Cover(dense(values), self._models(), smallest)
                found = self._blocks_and_rest(cover, threshold, rng, notes)
                if self._seeks_groups() and (heights := _thin_heights(cover)) is not None:
                    found = with_groups(found, groups(heights))
        return [one for one in found if evidence_of(one) > strictest]

    def _blocks_and_rest(
        self, cover: Cover, threshold: float, rng: np.random.Generator, notes: list[str]
    ) -> list[Bicluster]:
        values, search = cover.values, BlockSearch(cover, threshold, self.effort)
        seeks_blocks = cover.models and _has_noise(values)
        rest_rng = rng.spawn(1)[0]

        def find_rest() -> list[Bicluster]:
            with cover.making_room():
                return self._rest(Judge(values, cover.by_column), threshold, rest_rng)

        with ExitStack() as stack:
            early_rest = None
            if values.size <= _MOST_OVERLAPPED and search.trial.is_hopeless():
                # Blocks seldom stand their trial here, so what follows need not wait for it.
                cells = cover.by_column._replace(present=cover.by_column.present.copy())
                work = partial(self._rest, Judge(values, cells), threshold, deepcopy(rest_rng))
                early_rest = stack.enter_context(meanwhile(work))
            if seeks_blocks:
                search.run(rng)
                admit_borderline(cover, threshold)
            rest = early_rest() if early_rest and not cover.blocks else None
        if rest is None:
            rest = find_rest()
        # With few columns a block is easier to see as a module; with no others about, it is one.
        hints = [
            (one.rows, np.arange(values.shape[1])) for one in rest if not cover.judge.is_correlated
        ]
        if seeks_blocks and search.grow(hints):
            search.run(rng)
            admit_borderline(cover, threshold)
            rest = find_rest()
        if search.ran_out:
            notes.append("The search reached its limit of rounds, so more biclusters may remain.")
        return sorted(cover.blocks, key=lambda block: -evidence_of(block)) + rest

    def _rest(self, judge: Judge, threshold: float, rng: np.random.Generator) -> list[Bicluster]:
        """What the blocks leave: sets of ones in 0/1 data, and modules in any other."""
        models, smallest = self._models(), (int(self.min_rows), int(self.min_columns))
        if "ones" in models and judge.ones is not None:
            found = find_ones(judge.ones, smallest, self.effort, rng)
            return select(judge, found, ["ones"], threshold)[0]
        if "contrast" not in models:
            return []
        usable = judge.cells.present > 0
        found = find_modules(judge.values, usable, smallest, self.effort, rng, judge.is_correlated)
        return by_interest(judge.values, select(judge, found, ["contrast"], threshold)[0])


def _thin_heights(cover: Cover) -> np.ndarray | None:
    """The values over their rows' floors if most are 0, as in single cells even once scaled."""
    if not cover.is_coarse or cover.judge.ones is not None:
        return None
    floors = np.fmin.reduce(cover.values, axis=1, keepdims=True)
    heights = cover.values - floors if (floors < 0).any() else cover.values
    return heights if is_thin(heights) else None


def _has_noise(values: np.ndarray) -> bool:
    """A matrix made of copies of a few rows has no noise for the block models to measure."""
    weights = np.sqrt(np.arange(2, values.shape[1] + 2))
    fingerprints = by_rows(lambda rows: np.nansum(rows * weights, axis=1), values)
    return len(np.unique(fingerprints)) > min(len(values) / 4, 10)
