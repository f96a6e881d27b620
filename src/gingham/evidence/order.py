"""Which module to read first. In real data nearly all are beyond chance, so that cannot decide."""

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.models import evidence_of
from gingham.evidence.profiles import indicator, marker_profiles, row_profiles, unit_rows, whitened

_N_LEADING = 10


def by_interest(values: np.ndarray, modules: list[Bicluster]) -> list[Bicluster]:
    """First those that set apart the clearest, distinct groups of columns; then the tightest."""
    if len(modules) < 2:
        return modules
    profiles = row_profiles(values, ~np.isnan(values))
    points = whitened(profiles)
    groups = np.array([indicator(one.columns, values.shape[1]) for one in modules])
    marked = marker_profiles(profiles, [one.columns for one in modules])
    fits = np.einsum("ij,ij->i", marked, groups)
    # A small group explains less of a profile than a large one that stands out as clearly.
    sizes = np.array([len(one.columns) for one in modules])
    clarity = -np.log1p(-np.minimum(fits**2, 0.99)) / sizes**0.25
    if np.median(fits**2) > 0.95:  # with few columns, any group has perfect markers
        clarity = np.array([evidence_of(one) for one in modules])
    repeated = np.zeros(len(modules))
    leading: list[int] = []
    for _ in range(min(_N_LEADING, len(modules))):
        worth = clarity * np.maximum(1 - repeated, 1e-4) ** 0.25
        worth[leading] = -np.inf
        leading.append(int(np.argmax(worth)))
        repeated = np.maximum(repeated, groups @ groups[leading[-1]])
    by_tightness = np.argsort([-_tightness(points, one) for one in modules], kind="stable")
    return [modules[index] for index in dict.fromkeys([*leading, *by_tightness])]


def _tightness(points: np.ndarray, module: Bicluster) -> float:
    """How closely each row follows the others, beyond the broad trends; size counts a little."""
    members = points[module.rows] * (1 if module.signs is None else module.signs[:, None])
    closeness = np.einsum("ij,ij->i", members, unit_rows(members.sum(axis=0) - members))
    return -np.log1p(-(closeness.clip(0, 0.99) ** 2)).mean() * len(members) ** 0.25
