"""Rows whose counts are raised, or lowered, in a group of columns."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from gingham.bicluster import Bicluster
from gingham.evidence.chance import choice_cost
from gingham.evidence.counts import Counts
from gingham.evidence.models import direction, evidence_of, mostly_positive, with_evidence
from gingham.evidence.selection import MOST_REPEATED, reasons_dropped, strength
from gingham.kernels.slabs import shared_map

# A group's markers add to its sizes, and so move all other rows a little. That is no finding.
LEAST_FOLD = 1.7
_SAME_COLUMNS = 0.75  # Jaccard


class Markers(NamedTuple):
    """Each row against a group: its rates in and out of it, and its log likelihood ratio."""

    inside: np.ndarray
    outside: np.ndarray
    dispersions: np.ndarray  # that the group leaves
    evidence: np.ndarray


def fit_markers(counts: Counts, weights: np.ndarray, found: np.ndarray) -> Markers:
    """`weights` are the columns' chances of being in the group, `found` the weighted row sums."""
    n_columns, rates = len(weights), counts.rates
    share, purity = counts.exposed(weights) + 1e-9, counts.exposed(weights**2) + 1e-9
    # A regression on the weights, as doubtful members would dilute a weighted mean.
    rise = (found - rates * share) / np.maximum(purity - share**2 / n_columns, 1e-6)
    outside = np.maximum(rates - rise * share / n_columns, rates / 100 + 0.5 / n_columns)
    inside = np.maximum(outside + rise, outside / 100)
    all_squares, squares = (counts.exposed(one, 2) for one in (np.ones(n_columns), weights))
    left = counts.dispersions(inside**2 * squares + outside**2 * (all_squares - squares))

    # At this scale the weighted sum varies as a count does.
    observed, expected = found * share / purity, rates * share**2 / purity + 1e-12
    clumping = counts.dispersions(rates**2 * all_squares) * (counts.exposed(weights**2, 2) + 1e-9)
    freedom = share**2 / clumping
    evidence = xlogy(observed, observed / expected)
    evidence -= (observed + freedom) * np.log1p((observed - expected) / (expected + freedom))
    return Markers(inside, outside, left, evidence)


def assess_markers(counts: Counts, place: Bicluster) -> Bicluster:
    """The same rows and columns, with their signs, pattern and evidence."""
    is_member = np.zeros(counts.cells.shape[1], dtype=np.float32)
    is_member[place.columns] = 1
    own = counts.at(place.rows)
    found = own.cells @ is_member
    inside, outside, _, by_row = fit_markers(own, is_member, found)
    changes = np.log(inside / outside)
    by_row *= np.abs(changes) > np.log(LEAST_FOLD)
    by_row = np.minimum(by_row, np.sort(by_row)[-3:][0])  # two odd rows must not carry the others
    costs = np.log(4 + found).sum() / 2 + choice_cost(counts.cells.shape, place.shape)
    evidence = by_row.sum() - costs if min(place.shape) >= 2 else -np.inf
    described = place.replace(signs=mostly_positive(changes), pattern=direction(changes))
    return with_evidence(described, float(evidence))


def select_markers(
    counts: Counts, candidates: list[Bicluster], threshold: float
) -> tuple[list[Bicluster], Counter[str]]:
    """The biclusters to report, by falling evidence, and why the others were dropped."""
    weighed = shared_map(lambda one: assess_markers(counts, one), candidates, "Weighing evidence")
    beyond_chance = [one for one in weighed if evidence_of(one) > threshold]
    kept: list[Bicluster] = []
    for one in sorted(beyond_chance, key=lambda one: -strength(evidence_of(one), one.area)):
        if not repeats(one, kept):
            kept.append(one)
    dropped = reasons_dropped(len(weighed), len(beyond_chance), len(kept))
    return sorted(kept, key=lambda one: -evidence_of(one)), dropped


def repeats(block: Bicluster, others: list[Bicluster]) -> bool:
    """Do the others hold most of its cells, or does one say the same of the same columns?"""
    if not others:
        return False
    rows = np.array([np.isin(block.rows, one.rows) for one in others])
    columns = np.array([np.isin(block.columns, one.columns) for one in others])
    for one, n_shared in zip(others, columns.sum(axis=1), strict=True):
        n_either = len(block.columns) + len(one.columns) - n_shared
        if one.pattern == block.pattern and n_shared > _SAME_COLUMNS * n_either:
            return True
    # Rows that lie in the same others have the same cells covered.
    kinds, n_rows = np.unique(rows.T, axis=0, return_counts=True)
    n_covered = n_rows @ [np.count_nonzero(columns[kind].any(axis=0)) for kind in kinds]
    return bool(n_covered >= MOST_REPEATED * block.area)
