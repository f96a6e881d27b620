"""Rough blocks to start from, by sparse power iteration from many rows at once."""

from functools import partial
from itertools import chain

import numpy as np

from gingham.evidence.background import Cells
from gingham.kernels.threads import thread_map

_N_ITERATIONS = 4
_PIVOTS_PER_BATCH = 72
_THRESHOLD = 1.0
_WINDING = 1.8
_MEMBER = 1.5
_FEWEST = (8, 5)

Seed = tuple[np.ndarray, np.ndarray]


def _views(by_column: Cells) -> list[np.ndarray]:
    """Two views of the cells: their scores, and the same wound round the unit circle.

    On the circle any shifting pattern has rank one at full strength, however flat it is.
    """
    scores = by_column.scores
    wound = np.cos(_WINDING * scores) + 1j * np.sin(_WINDING * scores)
    views = []
    for view in (np.clip(scores, -3, 3), wound):
        n_present = max(1.0, by_column.present.sum())
        view = (view - (view * by_column.present).sum() / n_present) * by_column.present
        views.append(view / np.float32(np.sqrt(np.vdot(view, view).real / view.size) or 1))
    return views


def find_seeds(
    by_column: Cells, effort: float, rng: np.random.Generator, n_jobs: int | None
) -> list[Seed]:
    """A seed from each pivot row in each view, the most promising first."""
    n_rows = len(by_column.scores)
    pivots = rng.permutation(n_rows)[: int(effort * np.clip(n_rows / 20, 256, 512)) + 1]
    batches = np.array_split(pivots, len(pivots) // _PIVOTS_PER_BATCH + 1)
    by_view = []
    for view in _views(by_column):
        found = chain(*thread_map(partial(_iterate, view), batches, n_jobs, "Seeding blocks"))
        by_view.append([seed for _, seed in sorted(found, key=lambda entry: -entry[0])])
    return list(chain(*zip(*by_view, strict=True)))


def _iterate(view: np.ndarray, pivots: np.ndarray) -> list[tuple[float, Seed]]:
    """Project rows on columns and back, keeping only the strong ones, starting from each pivot."""
    each = np.arange(len(pivots))
    columns = view[pivots].conj()
    rows = np.zeros((len(pivots), len(view)), dtype=np.float32)
    column_echo = np.zeros((len(pivots), 1), dtype=np.float32)
    for iteration in range(_N_ITERATIONS):
        # Each step would mostly hand back its own input. Taking that echo out (the Onsager
        # term of approximate message passing) lets a weak block outgrow the noise.
        row_scores = columns @ view.T - column_echo * rows
        if iteration == 0:
            row_scores[each, pivots] = 0
        rows, row_echo = _shrink(row_scores)
        column_scores = (rows.conj() @ view).conj() - row_echo * columns
        columns, column_echo = _shrink(column_scores)
    strengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(columns, axis=1)
    seeds = zip(
        _strongest(row_scores, _FEWEST[0]), _strongest(column_scores, _FEWEST[1]), strict=True
    )
    return list(zip(strengths, seeds, strict=True))


def _shrink(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardise in place and soft-threshold. Also returns the summed slope of that map."""
    sizes = np.abs(scores)
    scale = 1 / (
        np.sqrt(np.einsum("ij,ij->i", sizes, sizes) / sizes.shape[1])[:, None] + np.float32(1e-9)
    )
    scores *= scale
    kept = 1 - _THRESHOLD / np.maximum(sizes * scale, _THRESHOLD)
    slope = np.count_nonzero(kept, axis=1, keepdims=True).astype(np.float32)
    if np.iscomplexobj(scores):
        slope = (slope + kept.sum(axis=1, keepdims=True)) / 2
    return scores * kept, scale * slope


def _strongest(scores: np.ndarray, fewest: int) -> list[np.ndarray]:
    sizes = np.abs(scores)
    fewest = min(fewest, scores.shape[1])
    cuts = np.minimum(np.partition(sizes, -fewest, axis=1)[:, -fewest], _MEMBER)
    return [np.flatnonzero(line) for line in sizes >= cuts[:, None]]
