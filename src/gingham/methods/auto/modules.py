"""Tight groups of co-expressed rows, for data in which everything is somewhat correlated."""

import numpy as np
from scipy import sparse

from gingham.bicluster import Bicluster
from gingham.evidence.contrast import best_split, indicator, unit_rows, whitened
from gingham.kernels.threads import thread_map

CORE = 6
COVER = 0.8
SIGMAS = 1.5
FRACTION = 0.55
MERGE = 0.7
ITER = 5
MARKERS = 30
NC = 2.0
NONE = -1


def find_modules(
    profiles: np.ndarray, smallest: tuple[int, int], effort: float, rng: np.random.Generator, n_jobs: int | None
) -> list[Bicluster]:
    """Start from the densest spots, and let the modules compete for rows."""
    if len(profiles) < 2 * CORE or profiles.shape[1] < 2 * smallest[1]:
        return []
    points = whitened(profiles)
    labels = _cores(points, effort, rng, n_jobs)
    spread = np.sum((points.T @ points) ** 2) / len(points) ** 2 - 1 / len(points)  # of a chance cosine
    least = np.sqrt(-np.expm1(-(SIGMAS**2) * max(spread, 1e-6)))
    for iteration in range(ITER):
        if 0 < iteration < ITER - 1:
            labels = _merged(points, labels)
        labels = _assigned(points, labels, least)
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels[labels != NONE]))
    return [Bicluster(rows, _columns(profiles, rows, smallest[1])) for rows in groups if len(rows) >= smallest[0]]


def _cores(points: np.ndarray, effort: float, rng: np.random.Generator, n_jobs: int | None) -> np.ndarray:
    def nearest(pivots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        closeness = points[pivots] @ points.T
        neighbours = np.argpartition(closeness, -CORE, axis=1)[:, -CORE:].copy()
        return neighbours, np.take_along_axis(closeness, neighbours, axis=1).mean(axis=1)

    pivots = rng.permutation(len(points))[: int(8000 * effort) + 1]
    batches = np.array_split(pivots, len(pivots) // 256 + 1)
    found = thread_map(nearest, batches, n_jobs, "Finding modules")
    neighbours, density = (np.concatenate(part) for part in zip(*found, strict=True))

    labels, is_near_core = np.full(len(points), NONE), np.zeros(len(points), dtype=bool)
    n_cores = 0
    for core in neighbours[np.argsort(-density, kind="stable")]:
        if is_near_core[core].sum() > 1:
            continue
        labels[core[~is_near_core[core]]] = n_cores
        closeness = points @ points[core].sum(axis=0)
        is_near_core |= closeness > COVER * closeness[core].mean()
        is_near_core[core] = True
        n_cores += 1
        if n_cores >= NC * np.sqrt(len(points)):
            break
    return labels


def _sums(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    members = np.flatnonzero(labels != NONE)
    ones = np.ones(len(members), dtype=np.float32)
    return sparse.csr_array((ones, (labels[members], members)), (max(labels.max() + 1, 1), len(points))) @ points


def _merged(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Join pairs of modules with nearly one centre, the closest first."""
    sums = _sums(points, labels)
    sizes = np.bincount(labels[labels != NONE], minlength=len(sums))
    # The mean cosine between members gives a module's radius without the bias of a small sample.
    agreement = ((sums**2).sum(axis=1) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    radii = np.arccos(np.sqrt(np.clip(agreement, 0, 1))) * (sizes > 1)
    centres = unit_rows(sums)
    closeness = MERGE * np.add.outer(radii, radii) / 2 - np.arccos(np.clip(centres @ centres.T, -1, 1))
    pairs = np.argwhere(np.triu(closeness, 1) > 0)
    renamed, used = np.append(np.arange(len(centres)), NONE), set()
    for a, b in pairs[np.argsort(-closeness[tuple(pairs.T)], kind="stable")]:
        if a not in used and b not in used:
            renamed[b] = a
            used |= {a, b}
    return renamed[labels]


def _assigned(points: np.ndarray, labels: np.ndarray, least: float) -> np.ndarray:
    """Each row joins the closest module that it is not far outside of, or none."""
    sums, members = _sums(points, labels), np.flatnonzero(labels != NONE)
    lengths, own = np.linalg.norm(sums, axis=1), labels[members]
    closeness = points @ unit_rows(sums).T
    # A member is held against the rest of its module, or it would never leave.
    dots = closeness[members, own] * lengths[own]
    to_rest = (dots - 1) / np.sqrt(np.maximum(lengths[own] ** 2 - 2 * dots + 1, 1e-6))
    closeness[members, own] = to_rest
    cuts = np.full(len(sums), np.inf)
    for label in np.flatnonzero(np.bincount(own) >= 3):
        cuts[label] = max(least, FRACTION * np.sort(to_rest[own == label])[-CORE:].mean())
    closeness *= closeness >= cuts
    return np.where(closeness.max(axis=1) > 0, closeness.argmax(axis=1), NONE)


def _columns(profiles: np.ndarray, rows: np.ndarray, fewest: int) -> np.ndarray:
    """The columns that the module sets apart, sharpened by the rows that best mark them."""
    rough = best_split(profiles[rows].sum(axis=0), fewest)
    if not MARKERS: return rough
    correlations = profiles @ indicator(rough, profiles.shape[1])
    markers = np.argsort(-np.abs(correlations))[: min(MARKERS, 2 * len(rows))]
    return best_split(correlations[markers] @ profiles[markers], fewest)
