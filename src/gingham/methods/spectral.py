"""scikit-learn's two spectral methods, behind gingham's interface."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn import cluster

from gingham.core.bicluster import Bicluster, as_biclusters
from gingham.core.checks import InputError
from gingham.core.ranges import Count, Repeats, Size
from gingham.core.values import dense
from gingham.methods.base import Biclusterer, Seed
from gingham.methods.published import PublishedForm
from gingham.methods.shared.convergence import ignoring_convergence
from gingham.methods.shared.counting import distinct_shape
from gingham.methods.shared.scaling import without_gaps
from gingham.prepare import Prepared

_USUAL_COUNT = 3
_LEAST_WEIGHT = 1e-3  # joins separate blocks, or their singular vectors could not be told apart


@dataclass(eq=False, repr=False, kw_only=True)
class _Spectral(Biclusterer):
    published_form = PublishedForm()

    n_init: Repeats = 10
    random_state: Seed = None

    def _memory_needed(self, data: Prepared) -> float:
        return 48 * data.values.shape[0] * data.values.shape[1]

    @abstractmethod
    def _model(self, shape: tuple[int, int], n_kinds: tuple[int, int], **shared: Any) -> Any:
        """More clusters than `n_kinds` would split identical rows or columns."""

    def _count(self, name: str, shape: tuple[int, int], limit: int) -> int:
        asked = getattr(self, name)
        if asked is not None and asked > limit:
            raise InputError(
                f"{name} is {asked}, but the limit is {limit}: "
                f"the matrix is {shape[0]} × {shape[1]}."
            )
        return asked or min(_USUAL_COUNT, limit)

    def _search(
        self, data: Prepared, rng: np.random.Generator, notes: list[str]
    ) -> list[Bicluster]:
        values = dense(data.values)
        if min(values.shape) < 3 or not np.nanmax(values) > np.nanmin(values):
            return []
        values = without_gaps(values, notes)
        n_kinds = distinct_shape(values)
        # Both methods read entries as weights, and divide by the row and column sums.
        weights = (values - values.min()) / np.ptp(values) + _LEAST_WEIGHT
        model = self._model(
            values.shape, n_kinds, n_init=self.n_init, random_state=rng.integers(2**31)
        )
        with ignoring_convergence():
            return as_biclusters(model.fit(weights))


@dataclass(eq=False, repr=False, kw_only=True)
class SpectralCoclustering(_Spectral):
    """High blocks that share no row or column, by scikit-learn's spectral co-clustering.

    Parameters
    ----------
    n_biclusters : int or None, default=None
        The number of blocks. None is 3. Every row and column is put into one of them.
    n_init : int, default=10
        The number of starts of k-means.
    random_state : int, Generator, RandomState or None, default=None
        The seed. One seed gives one result.

    Attributes
    ----------
    result_ : Biclustering
        The blocks.

    References
    ----------
    Dhillon (2001). Co-clustering documents and words using bipartite spectral graph
    partitioning. KDD.

    Examples
    --------
    >>> blocks = np.kron(np.eye(2), np.ones((6, 4)))
    >>> model = gingham.SpectralCoclustering(n_biclusters=2, random_state=0).fit(blocks)
    >>> sorted(bicluster.columns.tolist() for bicluster in model.result_)
    [[0, 1, 2, 3], [4, 5, 6, 7]]
    """

    n_biclusters: Size | None = None

    def _model(self, shape: tuple[int, int], n_kinds: tuple[int, int], **shared: Any) -> Any:
        count = min(self._count("n_biclusters", shape, min(shape)), max(min(n_kinds), 2))
        return cluster.SpectralCoclustering(count, **shared)


@dataclass(eq=False, repr=False, kw_only=True)
class SpectralBiclustering(_Spectral):
    """A checkerboard over every row and column, by scikit-learn's spectral biclustering.

    Parameters
    ----------
    n_row_clusters, n_column_clusters : int or None, default=None
        The sides of the checkerboard. None is 3.
    normalization : {"bistochastic", "scale", "log"}, default="bistochastic"
        How the matrix is normalised before its singular vectors are taken.
    n_init : int, default=10
        The number of starts of k-means.
    random_state : int, Generator, RandomState or None, default=None
        The seed. One seed gives one result.

    Attributes
    ----------
    result_ : Biclustering
        The blocks.

    References
    ----------
    Kluger, Basri, Chang and Gerstein (2003). Spectral biclustering of microarray data:
    coclustering genes and conditions. Genome Research.

    Examples
    --------
    >>> checkerboard = np.kron([[1, 5], [9, 2]], np.ones((6, 4)))
    >>> noise = np.random.default_rng(0).normal(0, 0.1, (12, 8))
    >>> model = gingham.SpectralBiclustering(n_row_clusters=2, n_column_clusters=2, random_state=0)
    >>> [bicluster.shape for bicluster in model.fit(checkerboard + noise).result_]
    [(6, 4), (6, 4), (6, 4), (6, 4)]
    """

    n_row_clusters: Count | None = None
    n_column_clusters: Count | None = None
    normalization: Literal["bistochastic", "scale", "log"] = "bistochastic"

    def _model(self, shape: tuple[int, int], n_kinds: tuple[int, int], **shared: Any) -> Any:
        sides = tuple(
            min(self._count(f"n_{axis}_clusters", shape, min(shape)), most)
            for axis, most in zip(("row", "column"), n_kinds, strict=True)
        )
        n_vectors = min(6, min(shape) - 1)
        return cluster.SpectralBiclustering(
            sides,
            method=self.normalization,
            n_components=n_vectors,
            n_best=min(3, n_vectors),
            **shared,
        )
