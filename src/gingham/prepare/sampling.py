"""A sample of an atlas that keeps its rare types of cell."""

import hashlib
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gingham.atlas import MOST_CELLS, Part, Summary, over_parts, parts_of
from gingham.checks import InputError
from gingham.kernels.jit import jit
from gingham.kernels.streams import fixed_stream
from gingham.kernels.threads import running_kernels
from gingham.matrix import Matrix
from gingham.prepare.bulk import Bulk, some
from gingham.prepare.cells import SURELY_CELLS, Scaling, Totals, are_cells, logged, variance_floor
from gingham.prepare.kinds import kind_of

_N_PILOT_PARTS = 8  # spread over the file, whose cells may be sorted
_MOST_AXES = 50
_EDGE_MARGIN = 1.2
_FAR = 3.0  # standard deviations along an axis, within which a cell is nothing unusual


class Sample(NamedTuple):
    """Some `columns` of a matrix, and what reading all of it showed."""

    columns: np.ndarray
    values: sparse.csc_array
    empty_columns: np.ndarray
    checksum: str
    n_missing: int

    @classmethod
    def drawn(cls, matrix: Matrix) -> "Sample | None":
        """None if the matrix is not of single cells, or has few enough.

        Half of the chance to be drawn is even. The other half is in proportion to a cell's
        leverage on the principal components of all cells, which gives each type a like share.
        """
        if matrix.shape[1] <= MOST_CELLS:
            return None
        parts = parts_of(matrix)
        pilot = _pilot(parts)
        if not are_cells(bulk := Bulk(pilot), kind_of(bulk), matrix.shape[1]):
            return None
        scaling = Scaling.of(pilot)
        genes, sizes = _variable_genes(parts, scaling)
        n_filled, sizes = int(np.count_nonzero(sizes)), sizes / np.median(sizes[sizes > 0])
        on_genes = partial(_logs, scaling, genes)
        sums = over_parts(parts, partial(_moments, on_genes), "Comparing genes", sizes)
        axes = _Axes.of(reduce(np.add, sums) / n_filled, n_filled)
        # Without the empty droplets there may be few enough to take all.
        draws = fixed_stream().random(len(sizes)) * n_filled / MOST_CELLS * (n_filled > MOST_CELLS)
        return cls._of(parts, partial(_is_drawn, on_genes, axes), sizes, draws)

    @classmethod
    def again(cls, matrix: Matrix, columns: list[int]) -> "Sample":
        return cls._of(parts_of(matrix), _is_listed, np.isin(np.arange(matrix.shape[1]), columns))

    @classmethod
    def _of(
        cls, parts: list[Part], choose: Callable[..., np.ndarray], *by_cell: np.ndarray
    ) -> "Sample":
        taken = over_parts(parts, partial(_taken, choose), "Drawing a sample of cells", *by_cell)
        is_chosen, is_empty, values, summaries = zip(*taken, strict=True)
        return cls(
            np.flatnonzero(np.concatenate(is_chosen)),
            sparse.hstack(values, format="csc"),
            np.flatnonzero(np.concatenate(is_empty)),
            hashlib.sha256(b"".join(one.digest for one in summaries)).hexdigest(),
            sum(one.n_missing for one in summaries),
        )


def _pilot(parts: list[Part]) -> sparse.csr_array:
    """Of a matrix of all droplets, the fuller ones."""
    chosen = []
    for index in np.unique(np.linspace(0, len(parts) - 1, _N_PILOT_PARTS).astype(int)):
        values = parts[index].read()
        filled = np.flatnonzero(np.diff(values.indptr))
        chosen.append(values[:, filled[some(len(filled), SURELY_CELLS // 2)]])
    pilot = sparse.csr_array(sparse.hstack(chosen))
    if not pilot.nnz:
        raise InputError("Wherever it was opened, the matrix holds only zeros.")
    return pilot


def _variable_genes(parts: list[Part], scaling: Scaling) -> tuple[np.ndarray, np.ndarray]:
    """With each cell's size. A rare type's markers are too dispersed only among all the cells."""
    whole, sizes = None, []
    for totals, own in over_parts(parts, partial(_totals, scaling), "Counting"):
        whole = totals if whole is None else Totals(*map(np.add, whole, totals))
        sizes.append(own)
    return (whole or totals).variable_genes(), np.concatenate(sizes)


def _totals(scaling: Scaling, values: sparse.csc_array) -> tuple[Totals, np.ndarray]:
    counts = scaling.counts(values)
    sizes, same = counts.sum(axis=1, dtype=float), np.zeros(counts.shape[0], dtype=int)
    totals = Totals.of(counts, sizes, same, same)
    return totals._replace(n_cells=totals.n_cells - np.sum(sizes == 0)), sizes


def _logs(
    scaling: Scaling, genes: np.ndarray, values: sparse.csc_array, sizes: np.ndarray
) -> sparse.csr_array:
    return logged(scaling.counts(values)[:, genes], sizes)


def _moments(
    on_genes: Callable[..., sparse.csr_array], values: sparse.csc_array, sizes: np.ndarray
) -> np.ndarray:
    """The genes' products in the lower triangle, and their sums in a last row."""
    logs = on_genes(values, sizes)
    products = np.zeros((logs.shape[1], logs.shape[1]), dtype=np.float32)
    _add_products(logs.indptr, logs.indices, logs.data, products)
    return np.vstack([products, logs.sum(axis=0, dtype=float)])


@jit
def _add_products(
    starts: np.ndarray, genes: np.ndarray, logs: np.ndarray, products: np.ndarray
) -> None:
    for cell in range(len(starts) - 1):
        for first in range(starts[cell], starts[cell + 1]):
            row, value = products[genes[first]], logs[first]
            for second in range(starts[cell], first + 1):
                row[genes[second]] += value * logs[second]


class _Axes(NamedTuple):
    """Principal axes at unit variance, the mean on each, and its share of variance beyond noise."""

    loadings: np.ndarray
    centre: np.ndarray
    signals: np.ndarray

    @classmethod
    def of(cls, moments: np.ndarray, n_cells: int) -> "_Axes":
        """Those well beyond the Marchenko-Pastur edge."""
        products, means = moments[:-1], moments[-1]
        covariance = products + np.tril(products, -1).T - np.outer(means, means)
        spreads = np.sqrt(covariance.diagonal() + variance_floor(n_cells))
        with running_kernels():
            variances, axes = np.linalg.eigh(covariance / np.outer(spreads, spreads))
            edge = np.median(variances) * (1 + _EDGE_MARGIN * np.sqrt(len(means) / n_cells)) ** 2
            kept = np.flatnonzero(variances > edge)[-_MOST_AXES:]
            loadings = axes[:, kept] / np.sqrt(variances[kept]) / spreads[:, None]
            return cls(loadings, means @ loadings, 1 - np.median(variances) / variances[kept])


def _is_drawn(
    on_genes: Callable[..., sparse.csr_array],
    axes: _Axes,
    values: sparse.csc_array,
    sizes: np.ndarray,
    draws: np.ndarray,
) -> np.ndarray:
    places = on_genes(values, sizes) @ axes.loadings - axes.centre
    # An axis that is a rare type's has a leverage of about 1 on average, nearly all in that type.
    leverages = np.maximum(places**2 - _FAR**2, 0) / axes.signals
    return (sizes > 0) & (draws < (1 + leverages.sum(axis=1) / max(len(axes.centre), 1)) / 2)


def _is_listed(values: sparse.csc_array, is_listed: np.ndarray) -> np.ndarray:
    return is_listed


def _taken(
    choose: Callable[..., np.ndarray], values: sparse.csc_array, *by_cell: np.ndarray
) -> tuple[np.ndarray, np.ndarray, sparse.csc_array, Summary]:
    is_chosen = choose(values, *by_cell)
    return is_chosen, np.diff(values.indptr) == 0, values[:, is_chosen], Summary.of(values)
