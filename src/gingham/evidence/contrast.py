"""Rows that follow one profile across all columns, a profile that sets some columns apart."""

import numpy as np
from scipy.special import ndtr

from gingham.evidence.background import Cells
from gingham.evidence.profiles import best_split, centred_units, indicator, unit_rows
from gingham.kernels.slabs import by_rows, sampled_rows
from gingham.kernels.streams import fixed_stream


def rarity(correlations: np.ndarray, n_cells: np.ndarray | float) -> np.ndarray:
    """About −ln of the chance of a correlation this high, over this many cells."""
    rho, freedom = np.clip(correlations, 0, 0.999), np.maximum(n_cells - 2, 0)
    return -freedom / 2 * np.log1p(-(rho**2)) + np.log(rho * np.sqrt(2 * np.pi * freedom) + 2 - rho)


def scored_profiles(cells: Cells, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
    """Rows whose correlations are those of normal noise when the background holds."""
    some = sampled_rows(cells.scores.shape)
    sample = cells.scores[some][cells.present[some] > 0]
    sample = fixed_stream().choice(sample, 50_000) if len(sample) else np.zeros(1)
    # Normal scores keep rows that share one outlier from passing for a module.
    normal = np.linspace(-3, 3, 25)
    quantiles = np.quantile(sample, ndtr(normal))

    def profiles(scores: np.ndarray, present: np.ndarray) -> np.ndarray:
        return centred_units(np.interp(scores, quantiles, normal), present > 0)

    return by_rows(profiles, cells.scores[rows], cells.present[rows])


def contrast_evidence(
    profiles: np.ndarray,
    n_cells: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    tolerance: float,
) -> tuple[float, np.ndarray]:
    """The evidence, and whether each row is up (+1) or down (−1) in the columns.

    More rows lie near the shared profile than chance would put there, and the bicluster
    earns the root of its own rows' share of that excess. A log density ratio within
    `tolerance` is put down to the background's own errors.
    """
    n_columns = profiles.shape[1]
    group = indicator(columns, n_columns)
    signs = np.where(profiles[rows] @ group < 0, -1, 1)
    shared = unit_rows(signs.astype(np.float32) @ profiles[rows])
    if (shared @ group) ** 2 < 0.4 * (shared @ indicator(best_split(shared), n_columns)) ** 2:
        return -np.inf, signs
    correlations = profiles @ shared
    signs = np.where(correlations[rows] < 0, -1, 1)
    n_sides = 2 if min(np.mean(signs > 0), np.mean(signs < 0)) > 0.1 else 1
    oriented = np.abs(correlations) if n_sides == 2 else correlations * np.median(signs)
    rarities = rarity(oriented, n_cells) - np.log(n_sides)
    own = np.sort(rarities[rows])[::-1]
    n_near = len(rarities) - np.searchsorted(np.sort(rarities), own)
    # Written in logs, as the chance itself may be too small for a float.
    excess = np.maximum(own + np.log(n_near / len(rarities)) - tolerance, 0)
    earned = np.sqrt(np.arange(1, len(own) + 1) * n_near) * (excess + np.expm1(-excess))
    squares = np.minimum(correlations[rows] ** 2, 0.998)
    profile_cost = (n_columns - 2) / 2 * (1 + np.log1p(np.sum(squares / (1 - squares))))
    return float(earned.max() - profile_cost - np.log(profiles.size)), signs
