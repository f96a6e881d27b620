"""What is known about the samples, joined to a matrix by name."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gingham.checks import InputError, counted, some_of
from gingham.io.cells import is_missing, settled_decimal, to_number
from gingham.io.tables import parse_rows, read_text
from gingham.matrix import Matrix, name_as_given, name_key

_MOST_CODES = 50
# "None" and "-" are common names for the untreated group.
_NOT_MISSING = {"none", "-", "--"}
_TCGA_MISSING = re.compile(r"\[(not \w+|unknown|discrepancy|pending)\]", re.IGNORECASE)
# The last word of a name under which whole numbers are labels.
_LABELLED = {
    *("id", "patient", "subject", "individual", "participant", "donor", "case", "sample", "pair"),
    *("mouse", "animal", "litter", "cage", "family", "batch", "plate", "lane", "run", "chip"),
    *("slide", "site", "centre", "center", "cluster", "barcode"),
}


class Annotations(NamedTuple):
    """`table` has a line for each of the matrix's `axis`, in order.

    Its columns are floats or categoricals, and leave out the `constants`.
    """

    table: pd.DataFrame
    axis: str
    notes: list[str]
    constants: dict[str, pd.Series]

    @property
    def testable(self) -> list[str]:
        """All but titles and ids, which name one sample each."""
        return [
            name
            for name, column in self.table.items()
            if column.dtype == float or column.nunique() < column.count()
        ]


def annotations_of(matrix: Matrix, source: Any = None) -> Annotations:
    """The matrix's own annotations, and those of a path, a DataFrame, a Series or a mapping."""
    if isinstance(source, Annotations):
        return source
    tables, axis = [], "columns"
    notes: list[str] = []
    if source is not None:
        given, axis, notes = _joined(_as_table(source, matrix), matrix)
        tables.append(given)
    if matrix.annotations is not None and axis == "columns":
        tables.append(matrix.annotations.reset_index(drop=True))
    typed: dict[str, pd.Series] = {}
    for name, column in (item for table in tables for item in table.items()):
        typed.setdefault(str(name), _typed(column, notes))
    varying = {name: column for name, column in typed.items() if column.nunique() > 1}
    n_lines = matrix.shape[axis == "columns"]
    constants = {name: column for name, column in typed.items() if name not in varying}
    return Annotations(pd.DataFrame(varying, index=range(n_lines)), axis, notes, constants)


def _as_table(source: Any, matrix: Matrix) -> pd.DataFrame:
    """A table whose index holds the names."""
    if isinstance(source, Mapping):
        source = pd.Series(source)
    if isinstance(source, pd.Series):
        source = source.to_frame("label" if source.name is None else source.name)
    known = [set(map(name_key, names)) for names in (matrix.column_names, matrix.row_names)]
    patients = {_patient(name) for name in known[0]}

    def n_known(names: Any) -> tuple[int, ...]:
        distinct = set(map(name_key, names))
        in_columns, in_rows = (len(distinct & side) for side in known)
        return in_columns or len(distinct & patients), in_rows

    def share_known(names: Any) -> float:
        return max(np.divide(n_known(names), [len(side) for side in known]))

    if isinstance(source, pd.DataFrame):
        best = max(source, key=lambda name: share_known(source[name]), default=None)
        is_counter = isinstance(source.index, pd.RangeIndex)
        is_better = best is not None and share_known(source[best]) > (
            0.5 if is_counter else share_known(source.index)
        )
        return source.set_index(best) if is_better else source
    if not isinstance(source, str | os.PathLike):
        raise InputError("annotations must be a path, a DataFrame, a Series or {sample: label}.")
    rows = parse_rows(read_text(source), source)
    # cBioPortal describes the columns in comments, above their names.
    start = next((i for i, row in enumerate(rows) if not row[0].startswith("#")), 0)
    rows = rows[max(start - any(n_known(rows[start])), 0) :]
    columns = list(map(list, zip(*rows, strict=True)))
    if share_known(rows[0]) > max(map(share_known, columns)):
        rows, columns = columns, rows
    if len(columns) < 2:
        raise InputError(f"{source} needs a column of sample names and one of annotations.")
    names = max(range(len(columns)), key=lambda i: share_known(columns[i]))
    has_header = not any(n_known([rows[0][names]]))
    if (
        has_header
        and len(rows) > 2
        and rows[0].count("") > 1
        and not any(n_known([rows[1][names]]))
    ):
        rows = rows[1:]  # the first line only groups the columns
    others = [i for i in range(len(columns)) if i != names and (rows[0][i] or not has_header or i)]
    labels = [rows[0][i] if has_header and rows[0][i] else f"column {i + 1}" for i in others]
    body = pd.DataFrame(rows[has_header:], columns=range(len(columns)), dtype=object)
    return body[others].set_axis(labels, axis=1).set_axis(body[names].tolist(), axis=0)


def _patient(key: str) -> str:
    """TCGA's clinical tables name patients, and its matrices their samples."""
    return key[:12] if key.startswith("tcga-") else key


def words_of(name: str) -> list[str]:
    """In lower case, whether the name is written as daysToDeath or as days_to_death."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _joined(table: pd.DataFrame, matrix: Matrix) -> tuple[pd.DataFrame, str, list[str]]:
    table = table[~table.astype(str).assign(**{"\0name": table.index}).duplicated().to_numpy()]
    listed = [str(name).strip() for name in table.index]
    lookup = {name_key(name): i for i, name in enumerate(listed)}
    exact = {name: i for i, name in enumerate(listed)}

    def by_key(key: str) -> int:
        return lookup.get(key, lookup.get(_patient(key), -1))

    def positions(names: list[str]) -> np.ndarray:
        given = (name if name in exact else name_as_given(name) for name in names)
        return np.array(
            [exact[name] if name in exact else by_key(name_key(name)) for name in given]
        )

    sides = {"columns": matrix.column_names, "rows": matrix.row_names}
    found = {axis: positions(names) for axis, names in sides.items()}
    axis = max(sides, key=lambda axis: np.mean(found[axis] >= 0))
    taken = found[axis]
    if taken.max() < 0:
        raise InputError(
            f"No sample of the matrix is in the annotations. The matrix has "
            f"{some_of(matrix.column_names)}; the annotations have {some_of(listed)}."
        )
    used = {listed[i] for i in taken if i >= 0}
    if repeated := [name for i, name in enumerate(listed) if exact[name] != i and name in used]:
        raise InputError(f"The annotations list {some_of(repeated)} twice, with different values.")

    notes = ["The annotations name the rows, so rows are tested."] if axis == "rows" else []
    noun = "row" if axis == "rows" else "sample"
    if absent := [name for name, i in zip(sides[axis], taken, strict=True) if i < 0]:
        notes.append(f"The annotations lack {counted(len(absent), noun)}: {some_of(absent)}.")
    if extra := [name for name in listed if name not in used]:
        what = counted(len(extra), noun)
        notes.append(f"The annotations have {what} that the matrix lacks: {some_of(extra)}.")
    return table.reset_index(drop=True).reindex(taken).reset_index(drop=True), axis, notes


def _typed(column: pd.Series, notes: list[str]) -> pd.Series:
    """Numbers are measurements, unless they only count off groups or name things."""
    codes, distinct = pd.factorize(column)
    title = [
        word for word in words_of(str(column.name)) if word not in ("no", "nr", "num", "number")
    ]
    is_label = bool(title) and title[-1] in _LABELLED and not {"per", "of", "at", "in"} & set(title)
    if column.dtype.kind == "f" and len(distinct) > 2 * _MOST_CODES and not is_label:
        return pd.Series(
            np.where(np.isfinite(values := column.to_numpy(float, na_value=np.nan)), values, np.nan)
        )
    texts = [str(value).strip() for value in distinct]
    mark = settled_decimal(texts[:1000]) or "."
    numbers = [to_number(text, mark) for text in texts]
    words = [text for text, number in zip(texts, numbers, strict=True) if number is None]
    words = [text for text in words if not _TCGA_MISSING.fullmatch(text)]
    # Doses of 1, 10 and "control" are groups; ages with one "unknown" are not.
    has_stray_words = 4 * len(words) < len(texts) > np.sum(codes >= 0) / 4
    if (has_stray_words or not words) and not isinstance(column.dtype, pd.CategoricalDtype):
        values = pd.Series(np.array([*numbers, np.nan], dtype=float)[codes])
        values = values.where(np.isfinite(values))
        levels = np.unique(values.dropna())
        counts_off = 0 < len(levels) <= min(_MOST_CODES, values.count() / 2) and any(
            np.array_equal(levels, np.arange(len(levels)) + start) for start in (0, 1)
        )
        if len(levels) > 2 and not counts_off and not (is_label and (levels % 1 == 0).all()):
            if words:
                notes.append(f"Left out of {str(column.name)!r}, as not numbers: {some_of(words)}.")
            return values
        texts = [text.removesuffix(".0") for text in texts]
    spellings: dict[str, str] = {}
    labels = [_label(text, spellings) for text in texts]
    return pd.Series(pd.Categorical(np.array([*labels, None], dtype=object)[codes]))


def _label(text: str, spellings: dict[str, str]) -> str | None:
    """The first spelling stands for the others. Letter case matters only in genotypes like Aa."""
    if (is_missing(text) and name_key(text) not in _NOT_MISSING) or _TCGA_MISSING.fullmatch(text):
        return None
    is_genotype = re.fullmatch(r"(([a-z])/?\2)+", text, re.IGNORECASE)
    return text if is_genotype else spellings.setdefault(name_key(text), text)
