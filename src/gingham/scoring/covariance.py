"""The correlation between samples, as part of the null model of modules and blocks."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, chdtri, polygamma

from gingham.compute.chunks import by_rows
from gingham.compute.parallel import parallel_map
from gingham.compute.streams import fixed_stream
from gingham.scoring.noise import CLIP, N_ROUNDS

# The most degrees of freedom that a row's variance borrows from the others. limma finds 3 to 10.
MOST_PRIOR_FREEDOM = 12.0
# How far past the edges of the Marchenko-Pastur law an eigenvalue must be to count as a factor.
EDGE_MARGIN = 1.2
# The least variance along an axis, relative to the usual. Duplicate samples would have none.
LEAST_VARIANCE = 0.05
# Rows or columns enough to show a variance within 5%. Steps whose cost grows faster than the
# matrix take no more.
MOST_AXES = 2000
# Steps of power iteration. The axes that matter are strong, and few steps find them.
N_POWER_STEPS = 8

_MEDIAN_SQUARE = chdtri(1, 1 / 2)  # of a standard normal


def unit_rows(rows: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.vecdot(rows, rows))[..., None]
    return rows / np.maximum(lengths, np.finfo(np.float32).tiny)


def centred_unit_rows(rows: np.ndarray) -> np.ndarray:
    """Rows whose products are their correlations."""
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))


def leading_axis(rows: np.ndarray) -> np.ndarray:
    """The first principal axis of these rows about 0. For a module, that is its eigengene."""
    axis = rows[np.argmax(np.vecdot(rows, rows))]
    for _ in range(N_POWER_STEPS):
        axis = unit_rows((rows @ axis) @ rows)
    return axis


def robust_variance(values: np.ndarray) -> np.ndarray:
    """Each column's variance about 0, from its median square."""
    return np.median(values**2, axis=0) / _MEDIAN_SQUARE


def _core_variance(values: np.ndarray) -> np.ndarray:
    """The same without outliers, as even a median grows when a third of the rows stand out."""
    squares, variances = values**2, robust_variance(values)
    for _ in range(N_ROUNDS):
        is_core = squares <= CLIP**2 * variances
        variances = squares.mean(axis=0, where=is_core) * chdtr(1, CLIP**2) / chdtr(3, CLIP**2)
    return variances


class Profiles(NamedTuple):
    """Rows scaled so that the product with a unit vector is a moderated correlation.

    Each row's sum of squares gets `prior` more degrees of freedom at the usual variance, as in
    limma's moderated t. So with few samples, a row that hardly varies correlates with nothing.
    """

    rows: np.ndarray
    freedom: np.ndarray  # of each row, without the prior
    prior: float

    @classmethod
    def of(cls, centred: np.ndarray, freedom: np.ndarray) -> Profiles:
        """`centred` is scaled in place."""
        squares = np.vecdot(centred, centred).astype(float)
        is_varied = squares > 0
        if not is_varied.any():
            return cls(centred, freedom, MOST_PRIOR_FREEDOM)
        logs = np.log(squares[is_varied] / freedom[is_varied])
        usual = np.median(logs)
        excess = robust_variance(logs - usual) - polygamma(1, np.median(freedom) / 2)
        prior = 1 + 2 / max(float(excess), 2 / (MOST_PRIOR_FREEDOM - 1))
        lengths = np.sqrt(squares + prior * np.exp(usual)).astype(np.float32)
        return cls(np.divide(centred, lengths[:, None], out=centred), freedom, prior)


class Covariance(NamedTuple):
    """The identity, but along `axes`, where the variance is `variances` times as large."""

    axes: np.ndarray
    variances: np.ndarray
    components: np.ndarray  # each column's coordinates on the principal components, largest first

    @classmethod
    def of(cls, profiles: np.ndarray) -> Covariance:
        """From centred rows of about equal length.

        The variance along an axis is that of most rows. An axis on which only some rows load is
        a candidate module, and stays out of the null model.
        """
        if min(profiles.shape) > MOST_AXES:
            profiles = profiles[fixed_stream().permutation(len(profiles))[:MOST_AXES]]
        n_rows, n_axes = len(profiles), profiles.shape[1] - 1
        eigenvalues, axes = principal_axes(profiles, min(n_rows, n_axes))
        components = axes * np.sqrt(eigenvalues, dtype=np.float32)
        aspect = n_axes / n_rows
        # The Marchenko-Pastur law has its median at about 1 − aspect / 3.
        bulk = np.median(eigenvalues) / (1 - min(aspect, 1 / aspect) / 3) / max(aspect, 1)
        if not bulk > np.finfo(np.float32).eps * eigenvalues[0]:
            bulk = max(eigenvalues.mean(), np.finfo(np.float32).tiny)
        lower = max(1 - np.sqrt(aspect), 0) ** 2 / EDGE_MARGIN * bulk
        upper = (1 + np.sqrt(aspect)) ** 2 * EDGE_MARGIN * bulk
        is_large = eigenvalues > upper
        eigenvalues[is_large] = np.maximum(_core_variance(profiles @ axes[:, is_large]), bulk)
        # Near a square shape the smallest eigenvalues say nothing about the population.
        is_factor = (eigenvalues > upper) | ((eigenvalues < lower) & (aspect < 1 / 2))
        variances = np.maximum(eigenvalues[is_factor] / bulk, LEAST_VARIANCE)
        return cls(
            np.ascontiguousarray(axes[:, is_factor]), variances.astype(np.float32), components
        )

    def scaled(self, rows: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """A copy of `rows`, stretched by a factor along each axis."""
        if not len(factors):
            return rows.copy()
        changes = np.ascontiguousarray((self.axes * (factors - 1)).T, dtype=np.float32)
        return by_rows(lambda rows: rows + (rows @ self.axes) @ changes, rows)

    def whitened(self, rows: np.ndarray) -> np.ndarray:
        return self.scaled(rows, 1 / np.sqrt(self.variances))

    def filled(self, rows: np.ndarray, is_gap: np.ndarray) -> np.ndarray:
        """`rows`, with each gap at its mean given the rest of its row, by conjugate gradients."""
        with_gaps = np.flatnonzero(is_gap.any(axis=1))
        rows = rows * ~is_gap if len(with_gaps) else rows
        if len(with_gaps) and len(self.variances):
            rows[with_gaps] = by_rows(self._filled, rows[with_gaps], is_gap[with_gaps])
        return rows

    def _filled(self, rows: np.ndarray, is_gap: np.ndarray) -> np.ndarray:
        def gradients(rows: np.ndarray) -> np.ndarray:
            return self.scaled(rows, 1 / self.variances) * is_gap

        tiny = np.finfo(np.float32).eps ** 2
        step = left = -gradients(rows)
        for _ in range(2 * N_ROUNDS):
            change, size = gradients(step), np.vecdot(left, left)[:, None]
            length = size / (np.vecdot(step, change)[:, None] + tiny)
            rows, left = rows + length * step, left - length * change
            step = left + np.vecdot(left, left)[:, None] / (size + tiny) * step
        return rows

    @property
    def shared(self) -> float:
        """The share of the variance that is due to the factors."""
        excess = np.maximum(self.variances - 1, 0).sum()
        return float(excess / (len(self.axes) + np.sum(self.variances - 1)))

    def prediction_errors(self, rows: np.ndarray) -> np.ndarray:
        """Each entry less what the other entries of its row predict."""
        precisions = 1 + self.axes**2 @ (1 / self.variances - 1)
        return self.scaled(rows, 1 / self.variances) / precisions


def principal_axes(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest variances about 0 and their axes, from the smaller Gram matrix."""
    is_tall = rows.shape[0] >= rows.shape[1]
    tall = rows if is_tall else rows.T
    # Each part's product is as large as the whole one, so they are few.
    parts = np.array_split(tall, min(len(tall) // MOST_AXES + 1, N_POWER_STEPS))
    gram = np.sum(parallel_map(lambda part: part.T @ part, parts), axis=0)
    eigenvalues, vectors = np.linalg.eigh(gram.astype(float))
    vectors = vectors[:, ::-1][:, :count].astype(np.float32)
    axes = vectors if is_tall else unit_rows(vectors.T @ rows).T
    return np.maximum(eigenvalues[::-1][:count], 0) / len(rows), axes
