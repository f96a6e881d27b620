"""A matrix from delimited text, as people and programs really save it."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd

from gingham.checks import InputError, counted, some_of
from gingham.io.cells import MISSING, is_missing, settled_decimal, to_number
from gingham.io.layout import SUMMARY, Layout, SampleRule, find_layout
from gingham.io.records import Record, find_table
from gingham.kernels.threads import thread_map
from gingham.matrix import Matrix

_SAMPLE_CELLS, _PIECE_CELLS = 8_000, 2_000_000
# Totals that HTSeq and STAR add, and the weight and tree rows of PCL and CDT files.
_NOT_A_GENE = re.compile(
    r'"?(__(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|'
    r"N_(?:unmapped|multimapping|noFeature|ambiguous)|EWEIGHT|EORDER|AID(?=\W+ARRY\d+X))\b"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)"
_DATE = re.compile(rf"\d\d?[-. ]+{_MONTH}(-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d", re.IGNORECASE)
_MAYBE_GROUPED = re.compile(r"\s*-?[1-9]\d{0,2}(\.\d{3})?\s*")


def parse_delimited(
    lines: list[str],
    *,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: str | None = None,
    id_column: str | None = None,
    is_sample: SampleRule | None = None,
) -> Matrix:
    """`is_sample` is for formats that say which columns are samples."""
    titles, records = find_table(lines)
    records, totals = _without_totals(records)
    if not records:
        raise InputError("it has no data")
    width = records[-1].width
    sample = [record.cells() for record in records[: max(12, _SAMPLE_CELLS // width)]]
    layout = find_layout(sample, header, row_names, id_column, is_sample)
    if header is None and not layout.header and titles and titles[-1].width > max(2, width / 2):
        raise InputError(
            f"line {titles[-1].line} has {titles[-1].width} names for rows of {width} cells"
        )

    n_header = int(layout.header is not None)
    sampled = [row[i] for row in sample[n_header:] for i in layout.value_columns]
    body = records[n_header:]
    values = _read_values(body, layout, decimal, sampled)
    ids = [] if layout.id_column is None else [one.cell(layout.id_column).strip() for one in body]

    # Spreadsheets pad with columns that have neither a name nor a value.
    names = np.array([layout.name(position) for position in layout.value_columns], dtype=object)
    is_padding = (names == "") & np.isnan(values).all(axis=0)
    if is_padding.all():
        raise InputError("it has no column of numbers")
    if is_padding.any():
        values, names = values[:, ~is_padding], names[~is_padding]
    notes = _notes(titles, totals, layout, ids)
    return Matrix(values, ids or None, names if layout.header else None, notes=notes)


def _without_totals(records: list[Record]) -> tuple[list[Record], list[str]]:
    """Split off the rows that are not genes, and return their names."""
    totals = [match[1] for record in records if (match := _NOT_A_GENE.match(record.text))]
    genes = [record for record in records if not _NOT_A_GENE.match(record.text)]
    while genes and SUMMARY.fullmatch(name := genes[-1].cells()[0].strip()):
        totals.append(name)
        genes.pop()
    return genes, totals


def _read_values(
    records: list[Record], layout: Layout, decimal: str | None, sampled: list[str]
) -> np.ndarray:
    delimiter = records[0].delimiter
    mark = decimal or settled_decimal(sampled)
    try:
        if mark == delimiter or (mark is None and delimiter == ";"):
            raise ValueError("only the whole file can settle the decimal mark")
        return _parsed(records, layout, np.float64, na_values=MISSING, decimal=mark or ".")
    except ValueError:
        return _numbers(_parsed(records, layout, object), records, layout, decimal)


def _parsed(records: list[Record], layout: Layout, cell_type: type, **options: Any) -> np.ndarray:
    """Going in pieces spares several copies of the whole, and lets threads share the work."""
    cells: np.ndarray = np.empty((len(records), len(layout.value_columns)), cell_type)
    height = max(1000, _PIECE_CELLS // records[0].width)

    def parse(start: int) -> None:
        text = "\n".join(record.text for record in records[start : start + height])
        cells[start : start + height] = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=records[0].delimiter,
            header=None,
            usecols=layout.value_columns,
            dtype=cell_type,
            keep_default_na=False,
            skipinitialspace=True,
            **options,
        ).to_numpy()

    thread_map(parse, range(0, len(records), height), None)
    return cells


def _numbers(
    cells: np.ndarray, records: list[Record], layout: Layout, decimal: str | None
) -> np.ndarray:
    """Convert cells that pandas could not: each distinct spelling is looked at once."""
    codes, spellings = pd.factorize(cells.ravel())

    def described(code: int) -> str:
        row, column = divmod(int(np.argmax(codes == code)), cells.shape[1])
        record = records[row]
        name = "" if layout.id_column is None else f"row {record.cells()[layout.id_column]!r}, "
        label = layout.label(layout.value_columns[column])
        return f"{spellings[code]!r} on line {record.line} ({name}column {label})"

    mark = decimal or settled_decimal(spellings)
    numbers = [to_number(cell, mark or ".") for cell in spellings]
    if None in numbers:
        raise InputError(f"{described(numbers.index(None))} is not a number")
    if mark is None:
        # Semicolons hint at a decimal comma, under which 1.234 beside 987 is a count.
        dots_may_group = records[0].delimiter == ";" and all(
            _MAYBE_GROUPED.fullmatch(cell) for cell in spellings if "." in cell or cell.isdecimal()
        )
        dots_may_group &= any(cell.isdecimal() for cell in spellings)
        for code, cell in enumerate(spellings):
            if not is_missing(cell) and ("," in cell or ("." in cell and dots_may_group)):
                raise InputError(
                    f"{described(code)} could hold a decimal mark or a thousands separator. "
                    "Name the decimal mark with --decimal (decimal= in Python)"
                )
    return np.array(numbers, dtype=np.float64)[codes].reshape(cells.shape)


def _notes(titles: list[Record], totals: list[str], layout: Layout, ids: list[str]) -> list[str]:
    notes = []
    if titles:
        notes.append(f"Skipped {counted(len(titles), 'line')} above the table.")
    if layout.header is None:
        notes.append("Found no header: the first line is data, and columns are numbered from 0.")
    if not ids:
        notes.append("Found no row names: the first column is data, and rows are numbered from 0.")
    if layout.annotation_columns:
        labels = ", ".join(map(layout.label, layout.annotation_columns))
        notes.append(f"Set aside columns that are not samples: {labels}.")
    if totals:
        notes.append(f"Set aside rows that are not genes: {some_of(totals, 10)}.")
    if dates := [name for name in ids if _DATE.fullmatch(name)]:
        notes.append(
            f"Some row names look like dates, so a spreadsheet probably altered them: "
            f"{some_of(dates)}. They are kept as they are."
        )
    return notes
