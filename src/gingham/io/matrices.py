"""The front door for reading a matrix from a file."""

import csv
from pathlib import Path
from typing import Any

import pandas as pd

from gingham.checks import InputError
from gingham.io.delimited import parse_delimited
from gingham.io.files import PathLike, read_lines, starts_with
from gingham.io.h5ad import SIGNATURE, read_h5ad
from gingham.matrix import Matrix


def read_matrix(path: PathLike, **options: Any) -> pd.DataFrame:
    """Read a matrix as a labelled table, with names as text and NaN for missing cells.

    The layout is judged from the content. What was skipped or set aside is listed in
    `frame.attrs["notes"]`.

    Parameters
    ----------
    header, row_names : whether the first line, and the first column, hold names
    decimal : "." or ","
    layer : of an h5ad file: a layer's name, or "raw"; by default X
    transpose : the file has samples in rows
    """
    return read(path, **options).to_frame()


def read(
    path: PathLike,
    *,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: str | None = None,
    layer: str | None = None,
    transpose: bool = False,
) -> Matrix:
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ','; got {decimal!r}.")
    if starts_with(path, SIGNATURE):
        matrix = read_h5ad(path, layer)
    elif layer is not None:
        raise InputError(f"Only h5ad files have layers, and {path} is not one.")
    else:
        lines = read_lines(path)
        try:
            matrix = parse_delimited(lines, header=header, row_names=row_names, decimal=decimal)
        except (InputError, csv.Error, pd.errors.ParserError) as error:
            cause = str(error).rstrip(".")
            raise InputError(f"Cannot read {path} as a matrix: {cause}.") from error
    matrix.source = Path(path).name
    return matrix.transposed() if transpose else matrix
