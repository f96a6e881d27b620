"""scikit-learn's ICA and NMF, with each factor read as a bicluster."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn import decomposition
from sklearn.utils.extmath import randomized_svd

from gingham.core.bicluster import Bicluster
from gingham.core.ranges import Amount, Count
from gingham.core.values import dense
from gingham.methods.base import Biclusterer, Seed
from gingham.methods.shared.convergence import ignoring_convergence
from gingham.methods.shared.scaling import MAD_TO_DEVIATION, without_gaps
from gingham.prepare import Prepared
from gingham.scoring.covariance import centred_unit_rows
from gingham.scoring.splits import best_splits

_ROWS_PER_FACTOR = 20  # with fewer, factors fit single rows
_FEWEST_ROWS = 5


@dataclass(eq=False, repr=False, kw_only=True)
class _Factors(Biclusterer):
    n_biclusters: Count | None = None
    max_iter: Count = 200
    random_state: Seed = None

    def _memory_needed(self, data: Prepared) -> float:
        return 48 * data.values.shape[0] * data.values.shape[1]

    def _n_factors(self, shape: tuple[int, ...], usual: int) -> int:
        supported = max(min(usual, shape[0] // _ROWS_PER_FACTOR, shape[1] // 2), 2)
        return min(self.n_biclusters or supported, *shape)

    @abstractmethod
    def _factors(self, values: np.ndarray, seed: int) -> Iterator[Bicluster]: ...

    def _search(
        self, data: Prepared, rng: np.random.Generator, notes: list[str]
    ) -> list[Bicluster]:
        if min(data.values.shape) < 3:
            return []
        values = without_gaps(dense(data.values), notes)
        # Only the factors that model noise fail to converge, so the warning would mislead.
        with ignoring_convergence():
            return list(dict.fromkeys(self._factors(values, int(rng.integers(2**31)))))


@dataclass(eq=False, repr=False, kw_only=True)
class ICA(_Factors):
    """Independent components over the rows, the largest first.

    A component's rows are those with outlying loadings. Its columns are the smaller side of the
    best split of its activity.

    Parameters
    ----------
    n_biclusters : int or None, default=None
        The number of components. None is 100, or fewer on a small matrix.
    threshold : float, default=5.0
        The z-score that a row's loading must pass, by both the ordinary and the robust standard
        deviation. Half of the largest loading always passes the ordinary test, and the five most
        extreme rows are always members.
    max_iter : int, default=200
        The most steps of FastICA.
    random_state : int, Generator, RandomState or None, default=None
        The seed. One seed gives one result.

    Attributes
    ----------
    result_ : Biclustering
        A bicluster for each factor.

    References
    ----------
    Hyvärinen (1999). Fast and robust fixed-point algorithms for independent component analysis.
    IEEE Transactions on Neural Networks.

    Examples
    --------
    >>> matrix, truth = gingham.datasets.make_biclusters(
    ...     (200, 40), 1, size=(20, 10), pattern="up", strength=8, random_state=0
    ... )
    >>> truth[0] in list(gingham.ICA(n_biclusters=2, random_state=0).fit(matrix).result_)
    True
    """

    threshold: Amount = 5.0

    def _factors(self, values: np.ndarray, seed: int) -> Iterator[Bicluster]:
        values = values - values.mean(axis=1, keepdims=True)
        centred = values - values.mean(axis=0)
        axes, sizes, _ = randomized_svd(
            centred, self._n_factors(values.shape, 100), random_state=seed
        )
        # Unconverged components would amplify rounding errors, which depend on the data's units.
        white = np.round(axes[:, sizes > 1e-6 * sizes[0]] * np.sqrt(len(values)), 5)
        if not white.size:
            return
        model = decomposition.FastICA(whiten=False, max_iter=self.max_iter, random_state=seed)
        weights = model.fit_transform(white).T
        weights -= np.median(weights, axis=1, keepdims=True)
        activities = weights @ values
        order = np.argsort(-np.linalg.norm(activities, axis=1), kind="stable")
        for loadings, columns in zip(weights[order], best_splits(activities[order]), strict=True):
            sizes = np.abs(loadings)
            # A wide block inflates the deviation, and the robust one alone lets in a long tail.
            limit = min(self.threshold * loadings.std(), sizes.max() / 2)
            limit = max(limit, self.threshold * MAD_TO_DEVIATION * np.median(sizes))
            rows = np.flatnonzero((sizes > limit) | (sizes >= np.sort(sizes)[-_FEWEST_ROWS:][0]))
            signs = np.where(loadings[rows] * loadings[rows].sum() < 0, -1, 1)
            yield Bicluster(rows, columns, signs=signs)


@dataclass(eq=False, repr=False, kw_only=True)
class NMF(_Factors):
    """Non-negative factors, the largest first.

    Each row is measured from its lowest value, in its own standard deviations. A factor's
    columns are the high side of the best split of its usage. Its rows are the high side of the
    best split of their correlations with that usage.

    Parameters
    ----------
    n_biclusters : int or None, default=None
        The number of factors. None is 20, or fewer on a small matrix.
    max_rows : int, default=100
        The most rows of a bicluster. The best correlated ones stay.
    max_iter : int, default=200
        The most rounds of coordinate descent.
    random_state : int, Generator, RandomState or None, default=None
        The seed. One seed gives one result.

    Attributes
    ----------
    result_ : Biclustering
        A bicluster for each factor.

    References
    ----------
    Lee and Seung (1999). Learning the parts of objects by non-negative matrix factorization.
    Nature.

    Examples
    --------
    >>> matrix, truth = gingham.datasets.make_biclusters(
    ...     (200, 40), 1, size=(20, 10), pattern="up", strength=8, random_state=0
    ... )
    >>> truth[0] in list(gingham.NMF(n_biclusters=2, random_state=0).fit(matrix).result_)
    True
    """

    max_rows: Count = 100

    def _factors(self, values: np.ndarray, seed: int) -> Iterator[Bicluster]:
        values = values - values.min(axis=1, keepdims=True)
        values = (values / np.maximum(values.std(axis=1, keepdims=True), 1e-150)).astype(np.float32)
        model = decomposition.NMF(
            self._n_factors(values.shape, 20), max_iter=self.max_iter, random_state=seed
        )
        loadings = model.fit_transform(values)
        sizes = np.linalg.norm(loadings, axis=0) * model.components_.std(axis=1)
        usages = model.components_[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
        correlations = centred_unit_rows(usages) @ centred_unit_rows(values).T
        sides = _high_sides(correlations), _high_sides(usages)
        for by_row, is_row, columns in zip(correlations, *sides, strict=True):
            best = np.argsort(-by_row, kind="stable")[: min(self.max_rows, is_row.sum())]
            yield Bicluster(best, columns, pattern="up")


def _high_sides(values: np.ndarray) -> np.ndarray:
    """For each row, a mask of the high side of its best split."""
    sides = best_splits(values)
    holds_highest = np.take_along_axis(sides, values.argmax(axis=1)[:, None], 1)
    return sides == holds_highest
