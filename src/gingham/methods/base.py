"""What every estimator shares. A method supplies only its search."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, BiclusterMixin

from gingham.bicluster import Bicluster
from gingham.checks import MOST_REPEATS, InputError, check_count, check_memory, counted
from gingham.io.stored import plain
from gingham.kernels.threads import running_kernels, thread_count
from gingham.matrix import Matrix, submatrix
from gingham.methods.published import PublishedForm
from gingham.methods.surroundings import has_many_correlated_rows
from gingham.prepare import Prepared, prepare
from gingham.result import Biclustering
from gingham.scoring.activity import with_activity
from gingham.scoring.all_cells import in_all_cells


class Biclusterer(BiclusterMixin, BaseEstimator, ABC):
    """A scikit-learn bicluster estimator that takes labelled, sparse and incomplete data.

    Attributes
    ----------
    rows_, columns_ : boolean masks, a line per bicluster
    result_ : the same biclusters as a Biclustering, in the method's own order
    chosen_ : the values that the data gave to parameters left at None, where they are recorded
    """

    uses_constant_lines: ClassVar[bool] = False
    samples_cells: ClassVar[bool] = False  # in an atlas; the other cells are scored afterwards
    ranks_its_output: ClassVar[bool] = False  # as the combined ranking would
    published_form: ClassVar[PublishedForm | None] = None

    @classmethod
    def published(cls, **parameters: Any) -> Self:
        """The method as its authors published it, with these parameters changed."""
        if cls.published_form is None:
            raise InputError(f"{cls.__name__} has no published form.")
        return cls(**cls.published_form.parameters | parameters)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Search `X`, which has genes in rows and samples in columns."""
        self.check_parameters()
        is_alone = not isinstance(X, Prepared)  # no pipeline will finish the work
        with running_kernels():
            X = prepare(_two_sided(Matrix.of(X)), "none", **needs_of(self)) if is_alone else X
        n_rows, n_columns = X.values.shape
        job = f"{type(self).__name__} on {n_rows:,} × {n_columns:,} cells"
        check_memory(self._memory_needed(X), job)

        notes: list[str] = []
        self.chosen_: dict[str, Any] = {}
        with running_kernels():
            found = self._search(X, _generator(getattr(self, "random_state", None)), notes)
            if is_alone and X.sample:
                found = in_all_cells(X, [with_activity(X.values, one) for one in found])
            else:
                found = [X.restore(one) for one in found if one.area]
        wanted = getattr(self, "n_biclusters", None)
        if wanted is not None and len(found) < wanted:
            notes.append(f"Found {counted(len(found), 'bicluster')}, not the {wanted} asked for.")

        run = X.run_record() | describe(self) | self._record()
        run["parameters"] |= plain(self.chosen_)
        self.result_ = Biclustering(found, run | {"notes": run["notes"] + notes})
        self.n_features_in_ = X.matrix.shape[1]
        self.rows_ = _masks([one.rows for one in found], X.matrix.shape[0])
        self.columns_ = _masks([one.columns for one in found], X.matrix.shape[1])
        return self

    def get_submatrix(self, i: int, data: Any) -> Any:
        """The cells of bicluster `i`, with their labels and gaps."""
        rows, columns = self.get_indices(i)
        if hasattr(data, "iloc"):
            return data.iloc[rows, columns]
        return submatrix(Matrix.of(data).values, rows, columns)

    def check_parameters(self) -> None:
        """Raise InputError for a setting that could work on no data. Subclasses extend this."""
        check_count("n_biclusters", getattr(self, "n_biclusters", None), optional=True)
        thread_count(getattr(self, "n_jobs", None))
        for name in ("n_init", "n_backfits", "n_shuffles", "lag"):
            if isinstance(count := getattr(self, name, None), int) and count > 0:
                check_count(name, count, most=MOST_REPEATS)

    @abstractmethod
    def _memory_needed(self, data: Prepared) -> float:
        """An estimate of the search's peak, in bytes."""

    @abstractmethod
    def _search(
        self, data: Prepared, rng: np.random.Generator, notes: list[str]
    ) -> list[Bicluster]:
        """Return biclusters of `data.values`, which must not be changed. Append to `notes`."""

    def _suited(self, name: str, data: Prepared, usual: Any, if_correlated: Any) -> Any:
        """A parameter's value. Left at None, it is stricter among many correlated rows."""
        if (given := getattr(self, name)) is not None:
            return given
        self.chosen_[name] = if_correlated if has_many_correlated_rows(data.values) else usual
        return self.chosen_[name]

    def _record(self) -> dict[str, Any]:
        """What the search adds to the record of the run."""
        return {}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def needs_of(method: Any) -> dict[str, Any]:
    """The settings of `prepare` that depend on the method."""
    return {
        "keep_constant": getattr(method, "uses_constant_lines", False),
        "may_sample": getattr(method, "samples_cells", False),
    }


def describe(estimator: Any) -> dict[str, Any]:
    """An estimator's entries in the record of a run."""
    parameters = {
        name: f"an array of shape {np.shape(value)}" if _is_table(value) else plain(value)
        for name, value in estimator.get_params(deep=False).items()
        if name != "n_jobs"  # it never changes the result
    }
    seed = parameters.pop("random_state", None)
    entries = {"method": type(estimator).__name__, "parameters": parameters, "seed": seed}
    if form := getattr(estimator, "published_form", None):
        entries["modifications"] = form.modifications(parameters)
    return entries


def _is_table(value: Any) -> bool:
    return getattr(value, "ndim", 0) > 1


def _two_sided(matrix: Matrix) -> Matrix:
    """Refuse too thin a matrix in the words that scikit-learn's own checks look for."""
    n_rows, n_columns = matrix.shape
    if min(matrix.shape) < 2:
        raise InputError(
            f"The matrix is {n_rows} × {n_columns}: {n_rows} sample(s) and {n_columns} feature(s) "
            f"(shape={matrix.shape}) while a minimum of 2 is required."
        )
    return matrix


def _generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    if isinstance(random_state, np.random.Generator):
        random_state = random_state.integers(2**63)
    check_count("random_state", random_state, 0, most=2**128, optional=True)
    # A spawned stream shares no numbers with data that was drawn from the same seed.
    return np.random.default_rng(random_state).spawn(1)[0]


def _masks(members: list[np.ndarray], n: int) -> np.ndarray:
    masks = np.zeros((len(members), n), dtype=bool)
    for mask, indices in zip(masks, members, strict=True):
        mask[indices] = True
    return masks
