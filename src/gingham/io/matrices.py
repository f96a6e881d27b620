"""The front door for reading a matrix from a file. The content tells the format."""

import csv
import math
import numbers
import tokenize
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gingham.checks import InputError, check_memory, counted
from gingham.io.annotated import read_annotated
from gingham.io.arrays import is_hdf5, is_zarr
from gingham.io.delimited import parse_delimited
from gingham.io.files import PathLike, read_lines, starts_with
from gingham.io.gct import is_gct, parse_gct
from gingham.io.geo import is_geo, parse_geo
from gingham.io.tenx import is_tenx, is_tenx_h5, read_tenx, read_tenx_h5
from gingham.io.workbooks import is_workbook, read_sheet
from gingham.matrix import Matrix, dense, stored, with_entries


def read_matrix(path: PathLike, **options: Any) -> pd.DataFrame:
    """Read a matrix as a labelled table, with names as text and NaN for missing cells.

    The format and the layout are judged from the content. What was skipped or set aside is
    listed in `frame.attrs["notes"]`.

    Parameters
    ----------
    header, row_names : whether the first line, and the first column, hold names
    id_column : the column that names the genes, in place of the first
    decimal : "." or ","
    sheet : of a workbook, by name; by default the first
    layer : of an h5ad file or a zarr folder: a layer's name, or "raw"; by default X
    missing_value : a number that stands for a missing entry, such as 0 or -999
    transpose : the file has samples in rows
    """
    return read(path, **options).to_frame()


def read(
    path: PathLike,
    *,
    header: bool | None = None,
    row_names: bool | None = None,
    id_column: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    missing_value: float | None = None,
    transpose: bool = False,
) -> Matrix:
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ','; got {decimal!r}.")
    if missing_value is not None and not (
        isinstance(missing_value, numbers.Real) and math.isfinite(missing_value)
    ):
        raise InputError(f"missing_value must be a finite number; got {missing_value!r}.")
    is_annotated = is_zarr(path) or (is_hdf5(path) and not is_tenx_h5(path))
    if layer is not None and not is_annotated:
        raise InputError(f"Only h5ad files and zarr folders have layers, and {path} is not one.")
    if sheet is not None and not is_workbook(path):
        raise InputError(f"Only workbooks have sheets, and {path} is not one.")
    hints = {"header": header, "row_names": row_names, "id_column": id_column, "decimal": decimal}
    if is_annotated:
        matrix = read_annotated(path, layer, id_column)
    elif is_hdf5(path):
        matrix = read_tenx_h5(path, id_column)
    elif starts_with(path, np.lib.format.MAGIC_PREFIX):
        matrix = _read_npy(path)
    elif is_tenx(path):
        matrix = read_tenx(path, id_column)
    elif is_workbook(path):
        matrix = _read_workbook(path, sheet, hints)
    else:
        matrix = _parse_text(read_lines(path), str(path), hints)
    if missing_value is not None:
        matrix = _with_missing(matrix, missing_value)
    matrix = matrix.transposed() if transpose else matrix
    matrix.source = Path(path).absolute().name
    options = hints | {"sheet": sheet, "layer": layer, "transpose": transpose or None}
    options["missing_value"] = None if missing_value is None else float(missing_value)
    matrix.reading = {name: value for name, value in options.items() if value is not None}
    return matrix


def _with_missing(matrix: Matrix, value: float) -> Matrix:
    # Sparse storage has no place for a NaN where it keeps nothing.
    values = dense(matrix.values) if value == 0 else matrix.values
    is_missing = stored(values) == value
    note = f"Read {value:g} as missing: {counted(int(is_missing.sum()), 'value')}."
    values = with_entries(values, np.where(is_missing, np.nan, stored(values)))
    names, notes = (matrix.row_names, matrix.column_names), [*matrix.notes, note]
    marked = Matrix(values, *names, annotations=matrix.annotations, notes=notes)
    marked.embedding = matrix.embedding
    return marked


def _parse_text(lines: list[str], what: str, hints: dict[str, Any]) -> Matrix:
    parse_declared = partial(partial(parse_delimited, **hints), header=True, row_names=True)
    try:
        if is_gct(lines):
            return parse_gct(lines, parse_declared)
        if is_geo(lines):
            return parse_geo(lines, parse_declared)
        return parse_delimited(lines, **hints)
    except (InputError, csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rstrip(".")
        raise InputError(f"Cannot read {what} as a matrix: {cause}.") from error


def _read_workbook(path: PathLike, name: str | None, hints: dict[str, Any]) -> Matrix:
    sheet = read_sheet(path, name)
    what = f"sheet {sheet.name!r} of {path}"
    try:
        matrix = _parse_text(sheet.lines, what, hints)
        if min(matrix.shape) < 2:
            raise InputError(
                f"Cannot read {what} as a matrix: it is only {matrix.shape[0]} × {matrix.shape[1]}."
            )
    except InputError as error:
        raise InputError(f"{error}{sheet.advice}") from error
    matrix.notes.insert(0, f"Read the sheet {sheet.name!r}.{sheet.advice}")
    return matrix


def _read_npy(path: PathLike) -> Matrix:
    try:
        mapped = np.load(path, mmap_mode="r", allow_pickle=False)
        check_memory(16 * mapped.size, f"Reading {mapped.size:,} cells")
        return Matrix(np.array(mapped))
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
        raise InputError(f"Cannot read {path} as a NumPy matrix: {error}") from error
