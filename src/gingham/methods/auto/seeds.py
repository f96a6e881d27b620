"""Rough blocks to start from, by sparse power iteration from many rows at once."""

import math
from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np

from gingham.compute.chunks import by_rows, summed
from gingham.compute.parallel import checkpoint, parallel_map
from gingham.scoring.entries import Entries
from gingham.scoring.noise import CLIP

# The rows that start a seed. A block is found if a few of them are its own.
N_STARTS = 256
# Steps of the power iteration. The first suits rare blocks, the last broad and weak ones.
N_STEPS = 4
# In radians per standard deviation: enough to spread normal scores evenly round the circle.
PHASE_PER_Z = 1.8
# A first step's seed has √n of n rows, or columns, and a last step's this many times more.
LAST_SIZE = 1.7
# In a taller matrix, seeds are sought in a sample of the rows that has this many entries, and at
# least this many rows. Each round draws afresh. Seeds grow in all rows, as weak blocks need them.
MOST_ENTRIES = 6_000_000
LEAST_SAMPLED = 10_000
# Tasks that are done at once: enough to keep threads and matrix products busy.
BATCH = 32

Seed = tuple[np.ndarray, np.ndarray]


def find_seeds(entries: Entries, effort: float, rng: np.random.Generator) -> list[Seed]:
    """Seeds from each starting row in each of two views, the most promising first."""
    scores, present, _ = entries
    rows, n_sampled = np.arange(len(scores)), int(effort * MOST_ENTRIES / scores.shape[1])
    if len(rows) > max(n_sampled, LEAST_SAMPLED):
        rows = np.sort(rng.permutation(rows)[: max(n_sampled, LEAST_SAMPLED)])
        scores, present = scores[rows], present[rows]
    starts = rng.permutation(len(scores))[: int(effort * N_STARTS) or 1]
    batches = np.array_split(starts, math.ceil(len(starts) / BATCH / 2))
    families = []
    for transform in (_clipped, _as_phasors):
        view = _view(scores, present, transform)
        for family in zip(
            *parallel_map(partial(_iterate, view), batches, "Seeding blocks"), strict=True
        ):
            families.append([seed for _, seed in sorted(chain(*family), key=lambda pair: -pair[0])])
    seeds = chain(_flat_seeds(view, rng), *zip(*families, strict=True))
    return [(rows[members], columns) for members, columns in seeds]


def _flat_seeds(phasors: np.ndarray, rng: np.random.Generator) -> list[Seed]:
    """For blocks at one level, which no single row reveals. Each start looks for one phase.

    Knowing the phase, only positive scores count, and the rows' and columns' totals give a lead.
    """
    phases = np.exp(2j * np.pi * np.arange(BATCH) / BATCH).astype(np.complex64)[:, None]
    sides = [
        np.zeros((BATCH, len(phasors)), np.float32),
        rng.exponential(size=(BATCH, len(phasors.T))).astype(np.float32),
    ]
    totals, onsager = list(sides), np.zeros((BATCH, 1), dtype=np.float32)
    for side in (0, 1) * 2 * N_STEPS:
        view = phasors if side else phasors.T
        totals[side] = (phases * (sides[1 - side] @ view)).real - onsager * sides[side]
        scale = 1 / (totals[side].std(axis=1, keepdims=True) + np.finfo(np.float32).eps)
        sides[side] = np.maximum(totals[side] * scale - 1 / 2, 0)
        onsager = (
            scale * np.count_nonzero(sides[side], axis=1, keepdims=True).astype(np.float32) / 2
        )
    return list(zip(*(strongest(along - along.min(), LAST_SIZE) for along in totals), strict=True))


def _clipped(scores: np.ndarray) -> np.ndarray:
    return np.clip(scores, -CLIP, CLIP)


def _as_phasors(scores: np.ndarray) -> np.ndarray:
    """On the unit circle any shifting pattern has rank one at full strength, however flat it is."""
    return np.cos(PHASE_PER_Z * scores) + 1j * np.sin(PHASE_PER_Z * scores)


def _view(
    scores: np.ndarray, present: np.ndarray, transform: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The present entries as `transform` maps them, at mean 0 and mean square 1."""
    view = by_rows(lambda scores, present: transform(scores) * present, scores, present)
    mean = summed(np.sum, view) / max(1.0, float(summed(np.sum, present)))

    def centre(view: np.ndarray, present: np.ndarray) -> np.ndarray:
        view -= mean * present
        return np.vdot(view, view).real

    spread = np.sqrt(summed(centre, view, present) / view.size)
    view /= np.float32(spread or 1)
    return view


def _iterate(view: np.ndarray, starts: np.ndarray) -> list[list[tuple[float, Seed]]]:
    """Project rows on columns and back, keeping only the strong ones, from each starting row."""
    families = []
    each = np.arange(len(starts))
    columns = view[starts].conj()
    rows = np.zeros((len(starts), len(view)), dtype=np.float32)
    column_onsager = np.zeros((len(starts), 1), dtype=np.float32)
    sizes = {0: 1.0, N_STEPS - 1: LAST_SIZE}
    for step in range(N_STEPS):
        checkpoint()
        # Each step would mostly hand back its own input. Subtracting that (the Onsager
        # term of approximate message passing) lets a weak block outgrow the noise.
        row_scores = columns @ view.T
        row_scores -= column_onsager * rows
        if step == 0:
            row_scores[each, starts] = 0
        rows, row_onsager = _shrink(row_scores)
        checkpoint()
        column_scores = (rows.conj() @ view).conj() - row_onsager * columns
        columns, column_onsager = _shrink(column_scores)
        if step in sizes:
            seeds = zip(
                *(strongest(along, sizes[step]) for along in (row_scores, column_scores)),
                strict=True,
            )
            strengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(columns, axis=1)
            families.append(list(zip(strengths, seeds, strict=True)))
    return families


def _shrink(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardise in place and soft-threshold at 1. Also returns the summed slope of that map."""
    sizes = np.abs(scores)
    spreads = np.sqrt(np.vecdot(sizes, sizes) / sizes.shape[1])[:, None]
    scale = 1 / (spreads + np.finfo(np.float32).eps)
    scores *= scale
    sizes *= scale
    kept = np.divide(-1, np.maximum(sizes, 1, out=sizes), out=sizes)
    kept += 1
    slope = np.count_nonzero(kept, axis=1, keepdims=True).astype(np.float32)
    if np.iscomplexobj(scores):
        slope += kept.sum(axis=1, keepdims=True)
        slope /= 2
    return scores * kept, scale * slope


def strongest(scores: np.ndarray, roots: float) -> np.ndarray:
    n = scores.shape[1]
    count = min(max(int(roots * np.sqrt(n)), 4), n)
    return np.sort(np.argpartition(np.abs(scores), -count, axis=1)[:, -count:], axis=1)
