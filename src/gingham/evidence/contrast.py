"""Rows that follow one profile across all columns, a profile that sets some columns apart."""

import numpy as np
from scipy.special import betaincinv

from gingham.evidence.background import Cells

_MOST_DIMENSIONS = 256
CENTRE = True
RIDGE = 1.0
BALANCE = 1.0
CLIP = 99
CS = 0


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-20)


def row_profiles(values: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Each row, less its own mean and what all rows share, at unit length. Gaps are 0."""
    profiles = _centred_units(values, usable)
    profiles = profiles / (profiles.std(axis=0) + 1e-9) ** CS
    lim = CLIP * profiles.std()
    profiles = np.clip(profiles, -lim, lim)
    return _centred_units(profiles - profiles.sum(axis=0) / np.maximum(usable.sum(axis=0), 1), usable)


def _centred_units(values: np.ndarray, usable: np.ndarray) -> np.ndarray:
    values = np.where(usable, values, 0)
    means = values.sum(axis=1, keepdims=True) / np.maximum(usable.sum(axis=1, keepdims=True), 1)
    centred = (values - means) * usable
    return unit_rows(centred / (np.abs(centred).max() or 1)).astype(np.float32)


def broad_correlation(profiles: np.ndarray) -> float:
    """How much more than by chance a typical pair of rows correlates; near 1 if most are unrelated."""
    n_columns, filled = profiles.shape[1], np.flatnonzero(profiles.any(axis=1))
    if len(filled) < 2:
        return 1.0
    first, second = np.random.default_rng(0).choice(filled, (2, 2_000_000 // max(n_columns, 100) + 100))
    squares = np.einsum("ij,ij->i", profiles[first], profiles[second])[first != second] ** 2
    return float(np.median(squares) / betaincinv(0.5, max(n_columns - 2, 1) / 2, 0.5))


def whitened(profiles: np.ndarray) -> np.ndarray:
    """Turn down the broad trends that most rows share, so that closeness means something specific."""
    if profiles.shape[1] > _MOST_DIMENSIONS:
        rng = np.random.default_rng(0)
        basis = rng.standard_normal((profiles.shape[1], min(len(profiles), _MOST_DIMENSIONS)), np.float32)
        for _ in range(2):
            basis = np.linalg.qr(profiles.T @ (profiles @ basis))[0]
        profiles = profiles @ basis
    variances, axes = np.linalg.eigh((profiles.T @ profiles).astype(np.float64))
    factors = 1 / np.sqrt(np.maximum(variances, 0) + RIDGE * variances.mean() + 1e-12)
    return unit_rows(profiles @ (axes * factors).astype(np.float32))


def rarity(correlations: np.ndarray, n_cells: np.ndarray | float) -> np.ndarray:
    """About −ln of the chance of a correlation this high, over this many cells."""
    rho, freedom = np.clip(correlations, 0, 0.999), np.maximum(n_cells - 2, 0)
    return -freedom / 2 * np.log1p(-(rho**2)) + np.log(rho * np.sqrt(2 * np.pi * freedom) + 2 - rho)


def indicator(columns: np.ndarray, n_columns: int) -> np.ndarray:
    """A group of columns as a centred profile of unit length."""
    marks = np.zeros(n_columns, dtype=np.float32)
    marks[columns] = 1
    return unit_rows(marks - marks.mean())


def best_split(profile: np.ndarray, fewest: int = 1) -> np.ndarray:
    """The smaller of the two groups, high and low, that best describe a profile."""
    n, order = len(profile), np.argsort(profile, kind="stable")
    centred, n_low = profile[order].astype(float) - profile.mean(), np.arange(1, n)
    explained = np.cumsum(centred)[:-1] ** 2 * n / (n_low * (n - n_low)) / (centred @ centred + 1e-30)
    entropy = -n_low * np.log(n_low / n) - (n - n_low) * np.log1p(-n_low / n)
    fit = -n / 2 * np.log1p(-np.minimum(explained, 1 - 1e-9)) - BALANCE * entropy
    fit[np.minimum(n_low, n - n_low) < fewest] = -np.inf
    cut = int(np.argmax(fit)) + 1
    return np.sort(order[:cut] if cut < n / 2 else order[cut:])


def scored_profiles(cells: Cells) -> np.ndarray:
    """Rows whose correlations are those of normal noise when the background holds."""
    # Clipping keeps rows that share one outlier from passing for a module.
    return _centred_units(np.clip(cells.scores, -2.5, 2.5), cells.present > 0)


def contrast_evidence(
    profiles: np.ndarray, n_cells: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[float, np.ndarray]:
    """The evidence, and whether each row is up (+1) or down (−1) in the columns.

    More rows lie near the shared profile than chance would put there, and the bicluster
    earns its own rows' share of that excess.
    """
    n_columns = profiles.shape[1]
    group = indicator(columns, n_columns)
    signs = np.where(profiles[rows] @ group < 0, -1, 1)
    shared = unit_rows(signs.astype(np.float32) @ profiles[rows])
    if (shared @ group) ** 2 < 0.4 * (shared @ indicator(best_split(shared), n_columns)) ** 2:
        return -np.inf, signs
    correlations = profiles @ shared
    n_sides = 2 if min(np.mean(signs > 0), np.mean(signs < 0)) > 0.1 else 1
    oriented = np.abs(correlations) if n_sides == 2 else correlations * np.median(signs)
    rarities = rarity(oriented, n_cells) - np.log(n_sides)
    own = np.sort(rarities[rows])[::-1]
    n_near = len(rarities) - np.searchsorted(np.sort(rarities), own)
    # Written in logs, as the chance itself may be too small for a float.
    excess = np.maximum(own + np.log(n_near / len(rarities)), 0)
    earned = np.sqrt(np.arange(1, len(own) + 1) * n_near) * (excess + np.expm1(-excess))
    squares = np.minimum(correlations[rows] ** 2, 0.998)
    profile_cost = (n_columns - 2) / 2 * (1 + np.log1p(np.sum(squares / (1 - squares))))
    return float(earned.max() - profile_cost - np.log(len(rarities))), signs
