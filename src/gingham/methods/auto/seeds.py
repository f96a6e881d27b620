"""Rough blocks to start from, by sparse power iteration from many rows at once."""

from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np

from gingham.evidence.background import Cells, fit_background
from gingham.kernels.slabs import by_rows, sampled_rows, shared_map, summed
from gingham.kernels.threads import checkpoint
from gingham.methods.auto.refine import refine_linear

_PIVOTS_PER_BATCH = 72
_FEWEST_PIVOTS, _MOST_PIVOTS = 256, 512
_MOST_WORK = 6e9  # pivots times cells, beyond the fewest
_THRESHOLD = 1.0
_WINDING = 1.8
# Seed sizes after each chosen iteration, in roots of the matrix's sides. The first iteration
# suits rare blocks, from which later ones drift away; the last suits broad and weak ones.
_SEED_SIZES = {0: (0.8, 1.2), 3: (1.8, 1.6)}

Seed = tuple[np.ndarray, np.ndarray]


def _clipped(scores: np.ndarray) -> np.ndarray:
    return np.clip(scores, -3, 3)


def _wound(scores: np.ndarray) -> np.ndarray:
    """On the unit circle any shifting pattern has rank one at full strength, however flat it is."""
    return np.cos(_WINDING * scores) + 1j * np.sin(_WINDING * scores)


def _view(by_column: Cells, shown: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """The open cells as `shown` maps them, at mean 0 and mean square 1."""
    present = by_column.present
    view = by_rows(lambda scores, present: shown(scores) * present, by_column.scores, present)
    mean = summed(np.sum, view) / max(1.0, float(summed(np.sum, present)))

    def centre(view: np.ndarray, present: np.ndarray) -> np.ndarray:
        view -= mean * present
        return np.vdot(view, view).real

    spread = np.sqrt(summed(centre, view, present) / view.size)
    view /= np.float32(spread or 1)
    return view


def find_seeds(by_column: Cells, effort: float, rng: np.random.Generator) -> list[Seed]:
    """A seed from each pivot row in each of two views, the most promising first."""
    n_rows = len(by_column.scores)
    wanted = min(n_rows / 20, _MOST_WORK / by_column.scores.size)
    n_pivots = int(effort * np.clip(wanted, _FEWEST_PIVOTS, _MOST_PIVOTS)) + 1
    pivots = rng.permutation(n_rows)[:n_pivots]
    # An even number of batches leaves neither of two threads idle.
    batches = np.array_split(pivots, 2 * (len(pivots) // (2 * _PIVOTS_PER_BATCH) + 1))
    families = []
    for shown in (_clipped, _wound):
        found = shared_map(partial(_iterate, _view(by_column, shown)), batches, "Seeding blocks")
        for family in zip(*found, strict=True):
            families.append([seed for _, seed in sorted(chain(*family), key=lambda pair: -pair[0])])
    return list(chain(*zip(*families, strict=True)))


def _iterate(view: np.ndarray, pivots: np.ndarray) -> list[list[tuple[float, Seed]]]:
    """Project rows on columns and back, keeping only the strong ones, starting from each pivot."""
    families = []
    each = np.arange(len(pivots))
    columns = view[pivots].conj()
    rows = np.zeros((len(pivots), len(view)), dtype=np.float32)
    column_echo = np.zeros((len(pivots), 1), dtype=np.float32)
    for iteration in range(max(_SEED_SIZES) + 1):
        checkpoint()
        # Each step would mostly hand back its own input. Taking that echo out (the Onsager
        # term of approximate message passing) lets a weak block outgrow the noise.
        row_scores = columns @ view.T
        row_scores -= column_echo * rows
        if iteration == 0:
            row_scores[each, pivots] = 0
        rows, row_echo = _shrink(row_scores)
        checkpoint()
        column_scores = (rows.conj() @ view).conj() - row_echo * columns
        columns, column_echo = _shrink(column_scores)
        if iteration in _SEED_SIZES:
            sizes = _SEED_SIZES[iteration]
            seeds = zip(
                _strongest(row_scores, sizes[0]), _strongest(column_scores, sizes[1]), strict=True
            )
            strengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(columns, axis=1)
            families.append(list(zip(strengths, seeds, strict=True)))
    return families


def _shrink(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardise in place and soft-threshold. Also returns the summed slope of that map."""
    sizes = np.abs(scores)
    scale = 1 / (
        np.sqrt(np.einsum("ij,ij->i", sizes, sizes) / sizes.shape[1])[:, None] + np.float32(1e-9)
    )
    scores *= scale
    sizes *= scale
    kept = np.divide(-_THRESHOLD, np.maximum(sizes, _THRESHOLD, out=sizes), out=sizes)
    kept += 1
    slope = np.count_nonzero(kept, axis=1, keepdims=True).astype(np.float32)
    if np.iscomplexobj(scores):
        slope = (slope + kept.sum(axis=1, keepdims=True)) / 2
    return scores * kept, scale * slope


def _strongest(scores: np.ndarray, roots: float) -> np.ndarray:
    n_lines = scores.shape[1]
    count = min(max(int(roots * np.sqrt(n_lines)), 5), n_lines)
    return np.sort(np.argpartition(np.abs(scores), -count, axis=1)[:, -count:], axis=1)


def raised_seeds(values: np.ndarray, present: np.ndarray, smallest: tuple[int, int]) -> list[Seed]:
    """Large raised or lowered blocks, which a fitted background takes for row and column levels."""
    some = sampled_rows(values.shape)
    # Such a block shows in a sample too, which spares most large matrices a second background.
    if not isinstance(some, slice) and not _raised(values[some], present[some], smallest):
        return []
    return _raised(values, present, smallest)


def _raised(values: np.ndarray, present: np.ndarray, smallest: tuple[int, int]) -> list[Seed]:
    by_column = fit_background(values, present == 0, is_plain=True)._replace(present=present)
    scores, by_row = by_column.scores, by_column.transposed()
    totals = np.einsum("ij,ij->i", scores, present), np.einsum("ij,ij->j", scores, present)

    def grown(sign: int) -> Seed | None:
        start = [_strongest(np.maximum(sign * total[None], 0), 1.5)[0] for total in totals]
        evidence, rows, columns = refine_linear(
            by_row, by_column, start[0], start[1], False, smallest
        )
        shares = len(rows) / scores.shape[0], len(columns) / scores.shape[1]
        return (rows, columns) if evidence > 0 and 0.2 < max(shares) < 0.65 else None

    return list(filter(None, shared_map(grown, (1, -1))))
