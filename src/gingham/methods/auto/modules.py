"""Tight groups of co-expressed rows, for data in which everything is somewhat correlated."""

import numpy as np
from scipy import sparse

from gingham.bicluster import Bicluster
from gingham.evidence.profiles import (
    best_split,
    gram,
    marker_profiles,
    row_profiles,
    unit_rows,
    whitened,
)
from gingham.kernels.slabs import by_rows, shared_map
from gingham.progress import track

_CORE = 6  # a row and its nearest neighbours
_CORE_REACH = 0.78  # of a core's own closeness: no other core starts within it
_MEMBERSHIP = 0.52  # of the closeness of a module's best rows
_ABOVE_CHANCE = 1.3  # deviations of the closeness of two rows at random
_MERGING_ANGLE = 0.8  # of the modules' radius
_N_ITERATIONS = 12
_FAINT_CORES = 128  # the most to try among unrelated rows, of those no denser than chance
_BATCH_CELLS = 1 << 22
_NONE = -1


def find_modules(
    values: np.ndarray,
    usable: np.ndarray,
    smallest: tuple[int, int],
    effort: float,
    rng: np.random.Generator,
    is_correlated: bool,
) -> list[Bicluster]:
    """Start from the densest spots, and let the modules compete for rows."""
    if len(values) < 2 * _CORE or values.shape[1] < 2 * smallest[1]:
        return []
    profiles = row_profiles(values, usable)
    points = whitened(profiles)
    spread = np.sum(gram(points) ** 2) / len(points) ** 2 - 1 / len(points)  # of a chance cosine
    nearest_by_chance = np.sqrt(2 * np.log(len(points)) * max(spread, 0))
    faint = -1 if is_correlated else (1 + (_CORE - 1) * nearest_by_chance) / _CORE
    labels = _cores(points, effort, rng, faint)
    least = np.sqrt(-np.expm1(-(_ABOVE_CHANCE**2) * max(spread, 1e-6)))
    for iteration in track(range(_N_ITERATIONS), "Settling modules", _N_ITERATIONS):
        if 0 < iteration < _N_ITERATIONS - 1:
            labels = _merged(points, labels)
        labels = _assigned(points, labels, least)
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels[labels != _NONE])]
    groups = [rows for rows in groups if len(rows) >= smallest[0]]
    modules = []
    for rows, columns in zip(groups, _columns(profiles, groups, smallest[1]), strict=True):
        if not values[np.ix_(rows, columns)].any():  # say where the rows are on, not where off
            columns = np.setdiff1d(np.arange(values.shape[1]), columns)
        modules.append(Bicluster(rows, columns))
    return modules


def _cores(points: np.ndarray, effort: float, rng: np.random.Generator, faint: float) -> np.ndarray:
    def nearest(pivots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        closeness = points[pivots] @ points.T
        neighbours = np.argpartition(closeness, -_CORE, axis=1)[:, -_CORE:].copy()
        return neighbours, np.take_along_axis(closeness, neighbours, axis=1).mean(axis=1)

    pivots = rng.permutation(len(points))[: int(8000 * effort) + 1]
    per_batch = np.clip(_BATCH_CELLS // len(points), 16, 256)
    batches = np.array_split(pivots, len(pivots) // per_batch + 1)
    found = shared_map(nearest, batches, "Finding modules")
    neighbours, density = (np.concatenate(part) for part in zip(*found, strict=True))

    labels, is_near_core = np.full(len(points), _NONE), np.zeros(len(points), dtype=bool)
    n_cores = 0
    for pivot in np.argsort(-density, kind="stable"):
        core = neighbours[pivot]
        if density[pivot] < faint and n_cores >= _FAINT_CORES * effort:
            break
        if is_near_core[core].sum() > 1:
            continue
        labels[core[~is_near_core[core]]] = n_cores
        closeness = points @ points[core].sum(axis=0)
        is_near_core |= closeness > _CORE_REACH * closeness[core].mean()
        is_near_core[core] = True
        n_cores += 1
        if n_cores >= 2.6 * np.sqrt(len(points) * effort):
            break
    return labels


def _sums(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    members = np.flatnonzero(labels != _NONE)
    ones = np.ones(len(members), dtype=np.float32)
    return (
        sparse.csr_array(
            (ones, (labels[members], members)), (max(labels.max() + 1, 1), len(points))
        )
        @ points
    )


def _merged(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Join pairs of modules with nearly one centre, the closest first."""
    sums = _sums(points, labels)
    sizes = np.bincount(labels[labels != _NONE], minlength=len(sums))
    # The mean cosine between members gives a module's radius without the bias of a small sample.
    agreement = ((sums**2).sum(axis=1) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    radii = np.arccos(np.sqrt(np.clip(agreement, 0, 1))) * (sizes > 1)
    centres = unit_rows(sums)
    closeness = _MERGING_ANGLE * np.add.outer(radii, radii) / 2 - np.arccos(
        np.clip(centres @ centres.T, -1, 1)
    )
    pairs = np.argwhere(np.triu(closeness, 1) > 0)
    renamed, used = np.append(np.arange(len(centres)), _NONE), set()
    for a, b in pairs[np.argsort(-closeness[tuple(pairs.T)], kind="stable")]:
        if a not in used and b not in used:
            renamed[b] = a
            used |= {a, b}
    return renamed[labels]


def _assigned(points: np.ndarray, labels: np.ndarray, least: float) -> np.ndarray:
    """Each row joins the closest module that it is not far outside of, or none."""
    sums, members = _sums(points, labels), np.flatnonzero(labels != _NONE)
    lengths, own = np.linalg.norm(sums, axis=1), labels[members]
    centres = unit_rows(sums)
    # A member is held against the rest of its module, or it would never leave.
    dots = by_rows(lambda rows, own: np.einsum("ij,ij->i", rows, sums[own]), points, labels)
    to_rest = (dots - 1) / np.sqrt(np.maximum(lengths[labels] ** 2 - 2 * dots + 1, 1e-6))
    ranked = to_rest[members][np.lexsort((to_rest[members], own))]
    sizes = np.bincount(own)
    cuts = np.full(len(sums), np.inf, dtype=np.float32)
    for label, (size, end) in enumerate(zip(sizes, np.cumsum(sizes), strict=True)):
        if size >= 3:
            cuts[label] = max(least, _MEMBERSHIP * ranked[end - min(size, _CORE) : end].mean())

    def closest(rows: np.ndarray, own: np.ndarray, to_rest: np.ndarray) -> np.ndarray:
        closeness, is_member = rows @ centres.T, own != _NONE
        closeness[is_member, own[is_member]] = to_rest[is_member]
        closeness *= closeness >= cuts
        return np.where(closeness.max(axis=1) > 0, closeness.argmax(axis=1), _NONE)

    return by_rows(closest, points, labels, to_rest)


def _columns(profiles: np.ndarray, groups: list[np.ndarray], fewest: int) -> list[np.ndarray]:
    """The columns that each module sets apart, sharpened by the rows that best mark them."""
    splits = [best_split(profiles[rows].sum(axis=0), fewest) for rows in groups]
    for _ in range(2):
        splits = [best_split(profile, fewest) for profile in marker_profiles(profiles, splits)]
    return splits
