"""The part of a matrix that can be searched, on a usable scale, with a record of what was done."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gingham.bicluster import Bicluster
from gingham.checks import InputError, check_choice, counted, some_of
from gingham.matrix import Matrix, Values, slabs, submatrix
from gingham.normalize import NORMALIZATIONS, choose_normalization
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

    def locate(self, biclusters: list[Bicluster]) -> list[Bicluster]:
        """Find someone's biclusters in the user's matrix: by name where both have names."""
        rows = _positions(biclusters, "rows", self.matrix.row_names)
        columns = _positions(biclusters, "columns", self.matrix.column_names)
        return [
            one.replace(rows=r, columns=c)
            for one, r, c in zip(biclusters, rows, columns, strict=True)
        ]

    def narrow(self, bicluster: Bicluster) -> Bicluster:
        """Turn a bicluster of the user's matrix into one of `values`, less what was set aside."""
        kept = np.isin(bicluster.rows, self.rows)
        return Bicluster(
            np.searchsorted(self.rows, bicluster.rows[kept]),
            np.searchsorted(self.columns, np.intersect1d(bicluster.columns, self.columns)),
            signs=None if bicluster.signs is None else bicluster.signs[kept],
            pattern=bicluster.pattern,
            scores=bicluster.scores,
        )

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
                "shape": list(matrix.shape),
                "n_missing": matrix.n_missing,
                "checksum": matrix.checksum(),
                "row_names": matrix.row_names,
                "column_names": matrix.column_names,
            },
            "preparation": self.record,
            "notes": matrix.notes + self.notes,
        }


def prepare(data: Any, normalize: str = "auto", *, keep_constant: bool = False) -> Prepared:
    """Set aside the rows and columns that carry nothing, and normalise the rest."""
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
    set_aside = {}
    for axis, kept, names in [
        ("row", rows, matrix.row_names),
        ("column", columns, matrix.column_names),
    ]:
        unused = np.setdiff1d(np.arange(len(names)), kept).tolist()
        set_aside[f"{axis}s_set_aside"] = unused
        if unused:
            what = counted(len(unused), f"constant or empty {axis}")
            notes.append(f"Set aside {what}: {some_of([names[i] for i in unused])}.")
    if matrix.n_missing:
        notes.append(f"{counted(matrix.n_missing, 'missing cell')}: left out, never read as zero.")

    applied = choose_normalization(values) if normalize == "auto" else normalize
    step = {"description": "Left the values as they are."}
    if applied == "none" or _is_flat(values):
        applied = "none"
    else:
        values, step = NORMALIZATIONS[applied](values)
        notes.append(step["description"])
    record = {"normalize": normalize, "applied": applied, **step, **set_aside}
    return Prepared(matrix, values, rows, columns, record, notes)


def _positions(biclusters: list[Bicluster], axis: str, names: list[str]) -> list[Any]:
    index = {name: position for position, name in enumerate(names)}
    is_named = names != list(map(str, range(len(names))))
    positions: list[Any] = []
    for number, one in enumerate(biclusters, start=1):
        listed = one.row_names if axis == "rows" else one.column_names
        unknown = [name for name in listed or () if name not in index]
        if listed is not None and not unknown:
            positions.append([index[name] for name in listed])
        elif is_named and one.own_names(axis):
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


def _ranges(values: Values) -> tuple[np.ndarray, np.ndarray]:
    """Highest less lowest value of each row and each column; NaN where none is observed."""
    of_rows = np.empty(values.shape[0])
    lowest, highest = np.full((2, values.shape[1]), np.nan)
    for start, slab in slabs(values):
        of_rows[start : start + len(slab)] = np.fmax.reduce(slab, 1) - np.fmin.reduce(slab, 1)
        lowest = np.fmin(lowest, np.fmin.reduce(slab, 0))
        highest = np.fmax(highest, np.fmax.reduce(slab, 0))
    return of_rows, highest - lowest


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
    # A lone clean block stands out only against the constant lines around it.
    is_needed = min(len(rows), len(columns)) < 2 or _is_flat(submatrix(values, rows, columns))
    return (observed_rows, observed_columns) if keep_constant or is_needed else (rows, columns)
