"""Groups of columns and the rows that mark them, in mostly empty counts."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from gingham.bicluster import Bicluster
from gingham.evidence.chance import log_choose
from gingham.evidence.counts import Counts, as_counts
from gingham.evidence.markers import LEAST_FOLD, Markers, fit_markers, repeats, select_markers
from gingham.kernels.slabs import shared_map
from gingham.kernels.threads import checkpoint
from gingham.matrix import Values
from gingham.methods.auto.sketch import Sketch

_SEEDS_PER_BATCH, _MOST_BATCHES = 6, 40
_PATIENCE = 3  # batches without news, or steps without gain
_MOST_STEPS = 25
_VOTING_RISE = 0.5  # of the best markers' log fold
_N_FOLDS = 6
_FIRST_FOLD, _FIRST_SHARE = 4.0, 0.05


class _Group(NamedTuple):
    place: Bicluster
    weights: np.ndarray  # each column's chance of being a member
    markers: Markers


def find_groups(
    values: Values, smallest: tuple[int, int], threshold: float, effort: float, notes: list[str]
) -> list[Bicluster]:
    """Grow groups from the tightest rows that the known ones leave, until none is new."""
    counts = Counts.of(as_counts(values))
    sketch = Sketch(counts)
    rates = counts.rates + 1e-9
    guess = Markers(_FIRST_FOLD * rates, rates, np.full(len(rates), 0.1), rates * 0)
    groups: list[_Group] = []
    n_idle = 0
    for _ in range(int(_MOST_BATCHES * max(effort, 1))):
        n_idle += 1
        starts = [(rows, guess) for rows in sketch.seeds(_SEEDS_PER_BATCH)]
        for group in filter(None, shared_map(partial(_grown, counts), starts, "Growing groups")):
            if not any(_is_same(group.place, one.place) for one in groups):
                groups.append(group)
                sketch.explain(group.weights)
                n_idle = 0
        if n_idle >= _PATIENCE * effort:
            break
    else:
        notes.append("The search reached its limit of rounds, so more biclusters may remain.")
    if not groups:
        return []
    # The markers swelled the sizes of their columns. Without them the echoes of that fade.
    places = select_markers(counts, [one.place for one in groups], threshold)[0]
    raised = np.concatenate([np.empty(0, dtype=int), *(one.rows for one in places)])
    counts = Counts.of(counts.cells, raised)
    starts = [(one.place.rows, one.markers) for one in groups]
    regrown = filter(None, shared_map(partial(_grown, counts), starts, "Settling groups"))
    places = [one.place for one in regrown if np.all(np.array(one.place.shape) >= smallest)]
    return select_markers(counts, places, threshold)[0]


def with_groups(found: list[Bicluster], groups: list[Bicluster]) -> list[Bicluster]:
    """Put first the groups that `found` lacks, each in place of any pieces of it."""
    new = [group for group in groups if not repeats(group, found)]
    return new + [one for one in found if not repeats(one, new)]


def _grown(counts: Counts, start: tuple[np.ndarray, Markers]) -> _Group | None:
    """Choose columns and rows in turn. None unless the rows agree more than chance would have."""
    rows, markers = start
    n_rows = len(counts.totals)
    best, best_agreement, n_stalled, share = None, -np.inf, 0, _FIRST_SHARE
    for _ in range(_MOST_STEPS):
        checkpoint()
        rows = _voters(rows, markers)
        folds = [rows[first::_N_FOLDS] for first in range(min(_N_FOLDS, len(rows)))]
        parts = [counts.at(fold) for fold in folds]
        votes = np.array(
            [
                _votes(part, Markers(*(one[fold] for one in markers)))
                for fold, part in zip(folds, parts, strict=True)
            ]
        )
        odds = votes.sum(axis=0)
        for _ in range(8):
            share = np.clip(expit(odds + logit(share)).mean(), 1 / len(odds), 0.9)
        odds += logit(share)
        weights = expit(odds)
        markers = fit_markers(counts, weights, counts.cells @ weights.astype(np.float32))
        # A row is judged on the group that other rows point to, or it would vouch for itself.
        for fold, part, own in zip(folds, parts, votes, strict=True):
            others = expit(odds - own)
            held_out = fit_markers(part, others, part.cells @ others.astype(np.float32))
            for whole, update in zip(markers, held_out, strict=True):
                whole[fold] = update
        evidence = markers.evidence * (markers.inside > LEAST_FOLD * markers.outside)
        price = np.log(n_rows / len(rows)) + 2
        rows = np.flatnonzero(evidence > price)
        # Each pair of rows has been counted from both sides.
        agreement = evidence[rows].sum() / 2 - log_choose(n_rows, len(rows)) - len(rows)
        n_stalled = (
            0 if agreement > best_agreement + max(1, abs(agreement) / 500) else n_stalled + 1
        )
        if agreement > best_agreement:
            best_agreement = agreement
            best = _Group(Bicluster(rows, weights > 0.5, pattern="up"), weights, markers)
        if n_stalled >= _PATIENCE or len(rows) < 2:
            break
    return best if best and best.place.area and best_agreement > np.log(n_rows) else None


def _voters(rows: np.ndarray, markers: Markers) -> np.ndarray:
    """The rows that choose the columns, fullest first. Faint ones would widen the group."""
    rises = np.log(markers.inside[rows] / markers.outside[rows])
    strongest = np.argsort(-markers.evidence[rows], kind="stable")[:_N_FOLDS]
    rows = rows[rises >= min(_VOTING_RISE * np.median(rises[strongest]), rises.max())]
    return rows[np.argsort(-markers.inside[rows], kind="stable")]


def _votes(counts: Counts, markers: Markers) -> np.ndarray:
    """Each column's log likelihood ratio for the group, from the rows of `counts`."""
    inside, outside, dispersions, _ = markers
    damping = np.log1p(dispersions * inside) - np.log1p(dispersions * outside)
    per_count = (np.log(inside / outside) - damping).astype(np.float32)
    by_power = np.bincount(counts.powers, damping / dispersions, len(counts.exposures))
    return per_count @ counts.cells - by_power @ counts.exposures


def _is_same(first: Bicluster, second: Bicluster) -> bool:
    return repeats(first, [second]) and repeats(second, [first])
