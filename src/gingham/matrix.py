"""The matrix under study: values, names, and what is known about where they came from."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from gingham.bicluster import Bicluster, UnplacedBicluster
from gingham.checks import InputError, check_memory, counted, some_of
from gingham.names import GeneIndex, as_given, told_apart

Values = Any  # a float64 ndarray in C order, or a float64 csr_array
_SLAB_CELLS = 1 << 22
_LARGEST_VALUE = 1e100  # its cube must still be finite


class Embedding(NamedTuple):
    """Two coordinates for each column, such as a UMAP's."""

    name: str
    places: np.ndarray


class Matrix:
    """Genes (rows) by samples (columns), dense or sparse, with NaN for a missing cell.

    Names are text and unique: a repeated `A` becomes `A#2`. Without names, a line is
    called by its position. `annotations` is a table with a row per sample, and `notes`
    say what was done on the way in.
    """

    def __init__(
        self,
        values: Any,
        row_names: Iterable[Any] | None = None,
        column_names: Iterable[Any] | None = None,
        *,
        annotations: pd.DataFrame | None = None,
        notes: Iterable[str] = (),
        source: str | None = None,
    ) -> None:
        notes = list(notes)
        self.values: Values = finite(_as_floats(values), notes)
        self._describe(row_names, column_names, annotations, notes, source)
        if max(map(abs, self.extremes)) > _LARGEST_VALUE:
            raise InputError(f"The matrix has values beyond ±{_LARGEST_VALUE:g}. Rescale it.")

    def _describe(
        self,
        row_names: Iterable[Any] | None,
        column_names: Iterable[Any] | None,
        annotations: pd.DataFrame | None = None,
        notes: Iterable[str] = (),
        source: str | None = None,
    ) -> None:
        self.notes = list(notes)
        self.row_names = _unique_names(row_names, self.shape[0], "row", self.notes)
        self.column_names = _unique_names(column_names, self.shape[1], "column", self.notes)
        self.annotations = annotations
        self.source = source
        self.reading: dict[str, Any] = {}  # the options with which the source was read
        self.embedding: Embedding | None = None
        self.row_facts: pd.DataFrame | None = None  # what the file says of each row
        self.row_symbols: list[str] | None = None  # "" for a row without one
        self.storage: object = None  # a temporary file that holds the values, kept alive

    @classmethod
    def read(cls, path: str | os.PathLike[str], **options: Any) -> "Matrix":
        """Read a file, keeping sparsity and annotations. Takes the options of `read_matrix`."""
        from gingham.io.matrices import read

        return read(path, **options)

    @classmethod
    def of(cls, data: Any, layer: str | None = None) -> "Matrix":
        """Accept a Matrix, a table, a dense, sparse or labelled array, an AnnData or a path."""
        if isinstance(data, str | os.PathLike):
            return cls.read(data, layer=layer)
        if is_anndata(data):
            from gingham.io.annotated import from_anndata

            return from_anndata(data, layer)
        if layer is not None:
            raise InputError("Only an AnnData, or a file of one, has layers.")
        if isinstance(data, Matrix):
            return data
        if isinstance(data, pd.DataFrame):
            facts = {"notes": data.attrs.get("notes", ()), "source": data.attrs.get("source")}
            matrix = cls(_frame_values(data), data.index, data.columns, **facts)
            if symbols := data.attrs.get("symbols"):
                matrix.row_symbols = [symbols.get(name, "") for name in matrix.row_names]
            return matrix
        if hasattr(data, "to_pandas"):  # Polars, Arrow and xarray
            from gingham.io.frames import from_labelled

            return from_labelled(data)
        return cls(data)

    @classmethod
    def of_names(cls, row_names: Sequence[Any], column_names: Sequence[Any]) -> "Matrix":
        """A matrix of zeros, for where only the names matter."""
        return cls(sparse.csr_array((len(row_names), len(column_names))), row_names, column_names)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @property
    def shown_names(self) -> list[str]:
        """Of the rows: each one's symbol, or else its name."""
        symbols = self.row_symbols or self.row_names
        return [symbol or name for symbol, name in zip(symbols, self.row_names, strict=True)]

    @property
    def n_missing(self) -> int:
        return int(np.isnan(stored(self.values)).sum())

    @property
    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest value; NaN if every cell is missing."""
        cells = stored(self.values)
        start = 0 if len(cells) < self.shape[0] * self.shape[1] else np.nan
        return np.fmin.reduce(cells, initial=start), np.fmax.reduce(cells, initial=start)

    def with_values(self, values: Values) -> "Matrix":
        """Other values, of the same shape."""
        changed = Matrix.__new__(Matrix)
        vars(changed).update(vars(self), values=values, notes=list(self.notes))
        return changed

    def with_columns(self, kept: list[int]) -> "Matrix":
        part = self.with_values(submatrix(self.values, np.arange(self.shape[0]), np.array(kept)))
        part.column_names = [self.column_names[column] for column in kept]
        part.annotations = None if self.annotations is None else self.annotations.iloc[kept]
        part.embedding = self.embedding and self.embedding._replace(
            places=self.embedding.places[kept]
        )
        part.notes.append(f"Took {len(kept):,} of the {counted(self.shape[1], 'column')}.")
        return part

    def transposed(self) -> "Matrix":
        """Swap the axes. What was known of the rows becomes the annotations of the samples."""
        notes = [*self.notes, "Rows and columns were swapped."]
        swapped = Matrix(
            self.values.T, self.column_names, self.row_names, notes=notes, source=self.source
        )
        swapped.annotations, swapped.row_facts = self.row_facts, self.annotations
        return swapped

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(dense(self.values), self.row_names, self.column_names, copy=False)
        frame.attrs = {"notes": list(self.notes), "source": self.source}
        if self.row_symbols:
            frame.attrs["symbols"] = _Shared(zip(self.row_names, self.row_symbols, strict=True))
        return frame

    def checksum(self) -> str:
        """A SHA-256 of the shape and the values, the same for the dense and the sparse form."""
        places, numbers = hashlib.sha256(str(self.shape).encode()), hashlib.sha256()
        for rows, columns, content in filled_cells(self.values):
            places.update((rows * self.shape[1] + columns).astype("<i8").data)
            numbers.update(np.where(np.isnan(content), np.inf, content).astype("<f8").data)
        return hashlib.sha256(places.digest() + numbers.digest()).hexdigest()

    def __repr__(self) -> str:
        form = "sparse" if sparse.issparse(self.values) else "dense"
        return f"<Matrix: {self.shape[0]} × {self.shape[1]}, {form}>"


class _Shared(dict[str, str]):
    """pandas copies a frame's attrs deeply at every step, which would take long for every gene."""

    def __deepcopy__(self, _: Any) -> "_Shared":
        return self


def is_anndata(data: Any) -> bool:
    return (
        not isinstance(data, pd.DataFrame)
        and hasattr(data, "var_names")
        and hasattr(data, "obs_names")
    )


def stored(values: Values) -> np.ndarray:
    """Every cell of a dense matrix, or the filled cells of a sparse one, as a flat view."""
    return values.data if sparse.issparse(values) else values.reshape(-1)


def with_entries(values: Values, entries: np.ndarray) -> Values:
    """A matrix like `values` with other stored entries."""
    if sparse.issparse(values):
        return sparse.csr_array((entries, values.indices, values.indptr), shape=values.shape)
    return entries.reshape(values.shape)


def column_totals(values: Values) -> np.ndarray:
    """Over the observed entries."""
    if not sparse.issparse(values):
        return values.sum(axis=0, where=~np.isnan(values))
    return type(values)(
        (np.nan_to_num(values.data), values.indices, values.indptr), values.shape
    ).sum(axis=0)


def row_variances(values: Values) -> np.ndarray:
    """Over the observed entries."""
    if sparse.issparse(values) and not np.isnan(values.data).any():
        squares = with_entries(values, values.data**2)
        return squares.mean(axis=1) - values.mean(axis=1) ** 2
    return np.concatenate([np.nanvar(slab, axis=1) for _, slab in slabs(values)])


def dense(values: Values) -> np.ndarray:
    if not sparse.issparse(values):
        return values
    n_rows, n_columns = values.shape
    check_memory(8 * n_rows * n_columns, f"A dense copy of {n_rows:,} × {n_columns:,} cells")
    return values.toarray()


def as_csr(by_column: Any) -> sparse.csr_array:
    """A copy of a CSC matrix, made in parts so that Ctrl-C need not wait for the whole."""
    n_parts = min(by_column.nnz // _SLAB_CELLS + 1, 16)
    if n_parts == 1:
        return sparse.csr_array(by_column)
    edges = np.linspace(0, by_column.shape[1], n_parts + 1).astype(int)
    parts = [sparse.csr_array(by_column[:, start:end]) for start, end in pairwise(edges)]
    return sparse.csr_array(sparse.hstack(parts, format="csr"))


def slabs(values: Values) -> Iterator[tuple[int, np.ndarray]]:
    """Walk a matrix in dense runs of rows, so that one code path serves both forms."""
    for rows in _runs(values):
        yield rows.start, dense(values[rows])


def filled_cells(values: Values) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Walk the rows, columns and values of the cells that are not zero, alike in both forms."""
    for run in _runs(values):
        if sparse.issparse(values):
            slab = values[run].sorted_indices().tocoo()
            rows, columns, content = (
                one[slab.data != 0] for one in (slab.row, slab.col, slab.data)
            )
        else:
            is_filled = values[run] != 0
            (rows, columns), content = np.nonzero(is_filled), values[run][is_filled]
        yield rows.astype(np.int64) + run.start, columns, content


def _runs(values: Values) -> Iterator[slice]:
    height = max(1, _SLAB_CELLS // max(1, values.shape[1]))
    return (slice(start, start + height) for start in range(0, values.shape[0], height))


def submatrix(values: Values, rows: np.ndarray, columns: np.ndarray) -> Values:
    return values[rows][:, columns] if sparse.issparse(values) else values[np.ix_(rows, columns)]


def without_zero_lines(values: Values, block: Bicluster) -> Bicluster:
    """Zeros agree perfectly with each other, but only say that nothing is there."""
    is_filled = np.abs(dense(submatrix(values, block.rows, block.columns))) > 0
    return Bicluster(block.rows[is_filled.any(axis=1)], block.columns[is_filled.any(axis=0)])


def locate(biclusters: Sequence[Bicluster], matrix: Matrix) -> list[Bicluster]:
    """Find someone's biclusters in a matrix: by name where both have names.

    Activities are left behind, since they follow the columns of the matrix that they came from.
    """
    for number, one in enumerate(biclusters, start=1):
        for length, size, axis in zip(
            one.mask_lengths, matrix.shape, ("rows", "columns"), strict=True
        ):
            if length not in (None, size):
                raise InputError(
                    f"Bicluster {number} is a mask over {length:,} {axis}, and the matrix has "
                    f"{size:,}. Give the matrix that it was found in."
                )
    all_rows = _positions(biclusters, "rows", matrix.row_names)
    all_columns = _positions(biclusters, "columns", matrix.column_names)
    return [
        one.replace(rows=rows, columns=columns, activity=None)
        for one, rows, columns in zip(biclusters, all_rows, all_columns, strict=True)
    ]


def genes_among(
    modules: Sequence[Bicluster], genes: GeneIndex, symbols: dict[str, str] | None = None
) -> list[Bicluster]:
    """Each one's genes that are among these, as modules without columns.

    `symbols` are those of the modules' genes, for where the ids differ.
    """
    found, everything = [], {*genes.exact, *(name for one in modules for name in one.names("rows"))}
    for one in modules:
        names = one.names("rows")
        spellings = zip(
            names, as_given(names, everything), map((symbols or {}).get, names), strict=True
        )
        rows = np.array(
            [
                next((row for name in own if name and (row := genes.find(name)) >= 0), -1)
                for own in spellings
            ],
            dtype=int,
        )
        signs, weights = (
            None if own is None else own[rows >= 0] for own in (one.signs, one.weights)
        )
        found.append(Bicluster(rows[rows >= 0], [], signs=signs, weights=weights, name=one.name))
    if modules and not any(len(one.rows) for one in found):
        raise InputError(
            f"No gene of the modules is in the matrix. They have "
            f"{some_of(modules[0].names('rows'))}; the matrix has {some_of(genes.given)}. "
            "If one side has ids and the other symbols, give --gene-names."
        )
    return found


def _positions(biclusters: Sequence[Bicluster], axis: str, names: list[str]) -> list[Any]:
    index = {name: position for position, name in enumerate(names)}
    is_named = names != list(map(str, range(len(names))))
    positions: list[Any] = []
    for number, one in enumerate(biclusters, start=1):
        listed = one.row_names if axis == "rows" else one.column_names
        unknown = [name for name in listed or () if name not in index]
        if listed is not None and not unknown:
            positions.append([index[name] for name in listed])
        elif isinstance(one, UnplacedBicluster) or (is_named and one.own_names(axis)):
            raise InputError(
                f"Bicluster {number} has {axis} that the matrix lacks: {some_of(unknown)}. "
                f"The matrix has {some_of(names)}."
            )
        elif (last := getattr(one, axis).max(initial=0)) >= len(names):
            raise InputError(
                f"Bicluster {number} has index {last} among its {axis}, "
                f"and the matrix has {len(names)} {axis}, counted from 0."
            )
        else:
            positions.append(getattr(one, axis))
    return positions


def _frame_values(frame: pd.DataFrame) -> Values:
    if frame.shape[1] and all(
        isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes
    ):
        return frame.sparse.to_coo()
    odd = np.flatnonzero([kind.kind not in "biuf" for kind in frame.dtypes])
    for position in odd:
        cells = frame.iloc[:, position].astype(object)
        words = cells[pd.to_numeric(cells, errors="coerce").isna() & cells.notna()]
        if len(words):
            raise InputError(
                f"Column {str(cells.name)!r} holds {words.iloc[0]!r} in row "
                f"{str(words.index[0])!r}, which is not a number. Names belong in the index."
            )
        are_ids = cells.is_unique and all(isinstance(one, str) and one.isdecimal() for one in cells)
        if are_ids and position == 0 and len(odd) == 1 < frame.shape[1]:
            raise InputError(
                f"Column {str(cells.name)!r} holds text that looks like ids, such as "
                f"{cells.iloc[0]!r}. Move it to the index, or convert it to numbers."
            )
    if len(odd):
        frame = frame.astype(object).where(frame.notna(), np.nan)
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


def _as_floats(values: Any) -> Values:
    if not sparse.issparse(values):
        try:
            values = np.asanyarray(values)
            if not np.iscomplexobj(values):
                values = np.ma.filled(values.astype(np.float64, copy=False), np.nan)
        except ValueError as error:
            raise InputError(f"The matrix must be a rectangle of numbers: {error}") from error
    if np.iscomplexobj(values):
        raise InputError("Complex data not supported: the matrix must hold real numbers.")
    if values.ndim != 2:
        raise InputError(f"The matrix must have two dimensions; its shape is {values.shape}.")
    if not sparse.issparse(values):
        return np.ascontiguousarray(values)
    is_by_column = values.format == "csc"
    values = as_csr(values) if is_by_column else values
    values = sparse.csr_array(values, dtype=np.float64, copy=not is_by_column)
    values.sum_duplicates()
    values.eliminate_zeros()
    return values


def finite(values: Values, notes: list[str]) -> Values:
    infinite = np.isinf(stored(values))
    if infinite.any():
        values = values.copy()
        stored(values)[infinite] = np.nan
        notes.append(f"Treated {counted(int(infinite.sum()), 'infinite value')} as missing.")
    return values


def _unique_names(names: Iterable[Any] | None, n: int, axis: str, notes: list[str]) -> list[str]:
    texts = [str(name) for name in (range(n) if names is None else names)]
    if len(texts) != n:
        raise InputError(f"There are {len(texts)} {axis} names for {counted(n, axis)}.")
    if (unique := told_apart(texts)) != texts:
        repeated = dict.fromkeys(
            name for name, own in zip(texts, unique, strict=True) if name != own
        )
        notes.append(
            f"Repeated {axis} names were told apart with #2, #3, ...: {some_of(repeated)}."
        )
    return unique
