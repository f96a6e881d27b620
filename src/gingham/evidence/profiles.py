"""Rows as directions: how alike two rows run, and which columns a direction sets apart."""

import numpy as np
from scipy.special import betaincinv

from gingham.kernels.slabs import by_rows, shared_map, summed
from gingham.kernels.streams import fixed_stream

_MOST_AXES = 256
_CLIP = 2.2  # so that one odd sample cannot make rows look alike
_RIDGE, _DAMPING = 4.0, 0.75
_IMPUTING_AXES = 8
_N_MARKERS = 20
_GROUPS_PER_BATCH = 32


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-20)


def centred_units(values: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Each row less its mean, at unit length, so that a dot product is a correlation."""
    values = np.where(usable, values, 0)
    means = values.sum(axis=1, keepdims=True) / np.maximum(usable.sum(axis=1, keepdims=True), 1)
    centred = (values - means) * usable
    largest = np.abs(centred).max(axis=1, keepdims=True)
    # What is left of a constant row is rounding.
    largest[largest <= 1e-12 * np.abs(means)] = np.inf
    return unit_rows(centred / largest).astype(np.float32)


def row_profiles(values: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Unit rows, less what all rows share, with loud columns and outliers turned down."""
    profiles = by_rows(centred_units, values, usable)
    variances = summed(lambda rows: (rows**2).sum(axis=0, dtype=float), profiles) / len(values)
    means = summed(lambda rows: rows.sum(axis=0, dtype=float), profiles) / len(values)
    factors = (np.sqrt(np.maximum(variances - means**2, 0)) + 1e-9) ** -0.6
    spread = np.sqrt(max(np.mean(variances * factors**2) - np.mean(means * factors) ** 2, 0))
    limit, factors = np.float32(_CLIP * spread), factors.astype(np.float32)

    def tame(rows: np.ndarray) -> np.ndarray:
        return np.clip(rows * factors, -limit, limit, out=rows).sum(axis=0)

    shared = summed(tame, profiles) / np.maximum(summed(lambda rows: rows.sum(axis=0), usable), 1)
    profiles = by_rows(lambda rows, usable: centred_units(rows - shared, usable), profiles, usable)
    if usable.all():
        return profiles
    # Left at 0, gaps in the same columns would make rows look alike.
    axes = _principal_axes(profiles)[1][:, ::-1][:, : min(_IMPUTING_AXES, profiles.shape[1] // 4)]
    axes = np.ascontiguousarray(axes)

    def imputed(rows: np.ndarray, usable: np.ndarray) -> np.ndarray:
        for _ in range(3):
            rows = np.where(usable, rows, rows @ axes @ axes.T)
        return unit_rows(rows)

    return by_rows(imputed, profiles, usable)


def whitened(profiles: np.ndarray) -> np.ndarray:
    """Turn down the broad trends that most rows follow, so that closeness is specific."""
    variances, axes = _principal_axes(profiles)
    factors = (variances + _RIDGE * variances.mean() + 1e-6) ** -_DAMPING
    axes = axes * factors
    return by_rows(lambda rows: unit_rows(rows @ axes), profiles)


def _principal_axes(profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rising variances and their axes; for many columns, only the leading ones, by sketching."""
    n_columns = profiles.shape[1]
    if n_columns <= _MOST_AXES:
        basis = np.eye(n_columns, dtype=np.float32)
    else:
        shape = n_columns, min(len(profiles), _MOST_AXES)
        basis = fixed_stream().standard_normal(shape, np.float32)
        for _ in range(2):
            basis = np.linalg.qr(_gram_times(profiles, basis))[0]
        profiles = by_rows(lambda rows: rows @ basis, profiles)
    variances, axes = np.linalg.eigh(gram(profiles).astype(np.float64))
    return np.maximum(variances, 0).astype(np.float32), basis @ axes.astype(np.float32)


def gram(profiles: np.ndarray) -> np.ndarray:
    return summed(lambda rows: rows.T @ rows, profiles)


def _gram_times(profiles: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return summed(lambda rows: rows.T @ (rows @ basis), profiles)


def excess_correlation(units: np.ndarray) -> float:
    """The median squared correlation of two rows over that of noise, less its sampling error.

    Every pair is taken, so `units` should be a sample.
    """
    sample = units[units.any(axis=1)]
    # Gaps change how much two rows correlate by chance.
    present = (sample != 0).astype(np.float32)
    freedom = present @ present.T - 1
    is_pair = np.triu(freedom > 1, 1)
    if not is_pair.any():
        return 1.0
    squares = ((sample @ sample.T) ** 2 * np.outer(freedom.diagonal(), freedom.diagonal()))[is_pair]
    usual = float(np.median(freedom[is_pair]))
    by_chance = usual * betaincinv(0.5, (usual - 1) / 2, 0.5)
    return float(np.median(squares / freedom[is_pair]) / by_chance - 5 / len(sample))


def indicator(columns: np.ndarray, n_columns: int) -> np.ndarray:
    """A group of columns as a centred profile of unit length."""
    marks = np.zeros(n_columns, dtype=np.float32)
    marks[columns] = 1
    return unit_rows(marks - marks.mean())


def marker_profiles(profiles: np.ndarray, groups: list[np.ndarray]) -> list[np.ndarray]:
    """For each group of columns, the joint profile of the rows, up or down, that best mark it."""
    n_markers = min(_N_MARKERS, len(profiles))

    def of_batch(start: int) -> np.ndarray:
        batch = groups[start : start + _GROUPS_PER_BATCH]
        correlations = np.array([indicator(one, profiles.shape[1]) for one in batch]) @ profiles.T
        markers = np.argpartition(-np.abs(correlations), n_markers - 1)[:, :n_markers]
        weights = np.take_along_axis(correlations, markers, axis=1)
        return unit_rows((weights[:, None] @ profiles[markers])[:, 0])

    batches = shared_map(of_batch, range(0, len(groups), _GROUPS_PER_BATCH))
    return [profile for batch in batches for profile in batch]


def best_split(profile: np.ndarray, fewest: int = 1) -> np.ndarray:
    """The smaller of the two groups, high and low, that best describe a profile."""
    n, order = len(profile), np.argsort(profile, kind="stable")
    centred, n_low = profile[order].astype(float) - profile.mean(), np.arange(1, n)
    between = np.cumsum(centred)[:-1] ** 2 * n / (n_low * (n - n_low))
    explained = np.minimum(between / (centred @ centred + 1e-30), 1 - 1e-9)
    # Least squares alone favours equal halves; the labels' entropy makes up for that.
    entropy = -n_low * np.log(n_low / n) - (n - n_low) * np.log1p(-n_low / n)
    fit = -n / 2 * np.log1p(-explained) - 0.6 * entropy
    fit[np.minimum(n_low, n - n_low) < fewest] = -np.inf
    cut = int(np.argmax(fit)) + 1
    return np.sort(order[:cut] if cut < n / 2 else order[cut:])
