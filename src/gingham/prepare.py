"""The part of a matrix that can be searched, on a usable scale, with a record of what was done."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from gingham.bicluster import Bicluster
from gingham.checks import InputError, check_choice, check_count, counted, some_of
from gingham.matrix import Matrix, Values, filled_cells, slabs, submatrix
from gingham.normalize import NORMALIZATIONS, STANDARDIZATIONS, choose_normalization
from gingham.version import __version__


@dataclass(frozen=True)
class Prepared:
    """`values` are the cells of `matrix` at `rows` and `columns`, normalised."""

    matrix: Matrix
    values: Values
    rows: np.ndarray
    columns: np.ndarray
    record: dict[str, Any]
    notes: list[str]

    def restore(self, found: Bicluster) -> Bicluster:
        """Turn a bicluster of `values` into one of the user's matrix, with names."""
        rows, columns = self.rows[found.rows], self.columns[found.columns]
        return found.replace(
            rows=rows,
            columns=columns,
            row_names=[self.matrix.row_names[row] for row in rows],
            column_names=[self.matrix.column_names[column] for column in columns],
        )

    def narrow(self, bicluster: Bicluster) -> Bicluster:
        """Turn a bicluster of the user's matrix into one of `values`, less what was set aside."""
        kept = np.isin(bicluster.rows, self.rows)
        return Bicluster(
            np.searchsorted(self.rows, bicluster.rows[kept]),
            np.searchsorted(self.columns, np.intersect1d(bicluster.columns, self.columns)),
            signs=None if bicluster.signs is None else bicluster.signs[kept],
            pattern=bicluster.pattern,
            scores=bicluster.scores,
            methods=bicluster.methods,
        )

    def part(self, rows: np.ndarray, columns: np.ndarray, keep_constant: bool) -> "Prepared":
        """These lines of `values`, less those that carry nothing without the others."""
        usable = _usable_lines(submatrix(self.values, rows, columns), keep_constant)
        rows, columns = rows[usable[0]], columns[usable[1]]
        values = submatrix(self.values, rows, columns)
        return replace(self, values=values, rows=self.rows[rows], columns=self.columns[columns])

    def run_record(self) -> dict[str, Any]:
        """The start of a result's `run`: everything that is known before the search."""
        matrix = self.matrix
        return {
            "version": __version__,
            "method": None,
            "parameters": {},
            "seed": None,
            "input": {
                "source": matrix.source,
                **({"reading": matrix.reading} if matrix.reading else {}),
                "shape": list(matrix.shape),
                "n_missing": matrix.n_missing,
                "checksum": matrix.checksum(),
                "row_names": matrix.row_names,
                "column_names": matrix.column_names,
            },
            "preparation": self.record,
            "notes": matrix.notes + self.notes,
        }


def prepare(
    data: Any,
    normalize: str = "auto",
    *,
    top_variable: int | None = None,
    keep_constant: bool = False,
) -> Prepared:
    """Set aside the rows and columns that carry nothing, and normalise the rest."""
    if isinstance(data, Prepared):
        return data
    check_count("top_variable", top_variable, 2, optional=True)
    check_choice("normalize", normalize, ["auto", "none", *NORMALIZATIONS])
    matrix = Matrix.of(data)
    if min(matrix.shape) < 2:
        raise InputError(
            f"The matrix is {matrix.shape[0]} × {matrix.shape[1]}; "
            "biclustering needs at least 2 rows and 2 columns."
        )
    rows, columns = _usable_lines(matrix.values, keep_constant)
    is_whole = (len(rows), len(columns)) == matrix.shape
    values = matrix.values if is_whole else submatrix(matrix.values, rows, columns)

    notes = []
    for axis, kept, names in [
        ("row", rows, matrix.row_names),
        ("column", columns, matrix.column_names),
    ]:
        if unused := _left_out(kept, len(names)):
            what = counted(len(unused), f"constant or empty {axis}")
            notes.append(f"Set aside {what}: {some_of([names[i] for i in unused])}.")
    if matrix.n_missing:
        notes.append(f"{counted(matrix.n_missing, 'missing cell')}: left out, never read as zero.")

    applied = choose_normalization(values) if normalize == "auto" else normalize
    applied = "none" if applied == "none" or _is_flat(values) else applied
    step = {"description": "Left the values as they are."}
    # Variance is judged on the log scale, which keeps sparse data sparse, and before
    # standardising, which would erase it.
    if applied not in ("none", *STANDARDIZATIONS):
        values, step = NORMALIZATIONS[applied](values)
        notes.append(step["description"])
    if top_variable is not None and top_variable < len(rows):
        notes.append(f"Kept the {top_variable:,} most variable of {len(rows):,} rows.")
        kept = _most_variable(values, top_variable)
        seen = np.flatnonzero(~np.isnan(_ranges(values[kept])[1]))
        rows, columns, values = rows[kept], columns[seen], submatrix(values, kept, seen)
    if applied in STANDARDIZATIONS:
        values, step = NORMALIZATIONS[applied](values)
        notes.append(step["description"])
    record = {
        "normalize": normalize,
        "applied": applied,
        **step,
        "top_variable": top_variable,
        "rows_set_aside": _left_out(rows, matrix.shape[0]),
        "columns_set_aside": _left_out(columns, matrix.shape[1]),
    }
    return Prepared(matrix, values, rows, columns, record, notes)


def prepare_as_recorded(data: Any, run: dict[str, Any]) -> Prepared:
    """Repeat a run's preparation, after checking that this is the matrix that it used."""
    matrix, recorded, record = Matrix.of(data), run["input"], run["preparation"]
    names = matrix.row_names, matrix.column_names
    if matrix.checksum() != recorded["checksum"]:
        size = " × ".join(map(str, recorded["shape"]))
        raise InputError(
            f"This matrix ({matrix.shape[0]} × {matrix.shape[1]}) is not the one that the result "
            f"came from ({recorded['source'] or 'unnamed'}, {size}): the checksums differ. "
            "To score the biclusters on other data, use rank."
        )
    if names != (recorded["row_names"], recorded["column_names"]):
        matrix = Matrix(
            matrix.values,
            recorded["row_names"],
            recorded["column_names"],
            annotations=matrix.annotations,
        )
    settings = {"normalize": record["applied"], "top_variable": record.get("top_variable")}
    prepared = prepare(matrix, **settings)
    if any(prepared.record[key] != record[key] for key in ("rows_set_aside", "columns_set_aside")):
        prepared = prepare(matrix, keep_constant=True, **settings)
    return prepared


def _left_out(kept: np.ndarray, n: int) -> list[int]:
    return np.setdiff1d(np.arange(n), kept).tolist()


def _most_variable(values: Values, count: int) -> np.ndarray:
    """The rows of the highest variance, in their own order."""
    if sparse.issparse(values) and not np.isnan(values.data).any():
        variances = values.power(2).mean(axis=1) - values.mean(axis=1) ** 2
    else:
        variances = np.concatenate([np.nanvar(slab, axis=1) for _, slab in slabs(values)])
    return np.sort(np.argsort(-variances, kind="stable")[:count])


def _ranges(values: Values) -> tuple[np.ndarray, np.ndarray]:
    """Highest less lowest value of each row and each column; NaN where none is observed."""
    if not sparse.issparse(values):
        of_rows, of_columns = (
            np.fmax.reduce(values, i) - np.fmin.reduce(values, i) for i in (1, 0)
        )
        return of_rows, of_columns
    return _sparse_ranges(values, 0), _sparse_ranges(values, 1)


def _sparse_ranges(values: Values, axis: int) -> np.ndarray:
    n_lines = values.shape[axis]
    lowest, highest = np.full(n_lines, np.inf), np.full(n_lines, -np.inf)
    n_zeros = np.full(n_lines, values.shape[1 - axis])
    for filled in filled_cells(values):
        n_zeros -= np.bincount(filled[axis], minlength=n_lines)
        is_observed = ~np.isnan(filled[2])
        np.minimum.at(lowest, filled[axis][is_observed], filled[2][is_observed])
        np.maximum.at(highest, filled[axis][is_observed], filled[2][is_observed])
    np.minimum(lowest, 0, out=lowest, where=n_zeros > 0)
    np.maximum(highest, 0, out=highest, where=n_zeros > 0)
    return np.where(highest >= lowest, highest - lowest, np.nan)


def _is_flat(values: Values) -> bool:
    return not any((ranges > 0).any() for ranges in _ranges(values))


def _usable_lines(values: Values, keep_constant: bool) -> tuple[np.ndarray, np.ndarray]:
    ranges = _ranges(values)
    observed_rows, observed_columns = (np.flatnonzero(~np.isnan(line)) for line in ranges)
    if min(len(observed_rows), len(observed_columns)) < 2:
        raise InputError(
            f"Only {counted(len(observed_rows), 'row')} and "
            f"{counted(len(observed_columns), 'column')} have a value that is not missing; "
            "biclustering needs at least 2 of each."
        )
    rows, columns = (np.flatnonzero(line > 0) for line in ranges)
    if (len(rows), len(columns)) == values.shape:
        return rows, columns
    if len(rows) and len(columns):  # a line may have had its only values in those set aside
        left = _ranges(submatrix(values, rows, columns))
        rows, columns = rows[~np.isnan(left[0])], columns[~np.isnan(left[1])]
    # Clean blocks stand out only against the constant lines around them.
    is_framed = len(rows) < len(observed_rows) and len(columns) < len(observed_columns)
    is_needed = (
        min(len(rows), len(columns)) < 2
        or _is_flat(rest := submatrix(values, rows, columns))
        or (is_framed and _has_few_distinct_rows(rest))
    )
    return (observed_rows, observed_columns) if keep_constant or is_needed else (rows, columns)


def _has_few_distinct_rows(values: Values) -> bool:
    distinct: set[bytes] = set()
    for _, slab in slabs(values):
        distinct.update(row.tobytes() for row in slab)
        if len(distinct) > min(10, values.shape[0] / 4):
            return False
    return True
