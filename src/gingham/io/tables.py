"""Small tables of text, such as sample annotations and lists of members."""

import re
from collections import Counter

from gingham.checks import InputError
from gingham.io.cells import is_number
from gingham.io.files import PathLike, as_typed, read_lines
from gingham.io.records import Record, split_records
from gingham.io.workbooks import is_workbook, read_sheet


def read_text(path: PathLike) -> list[str]:
    """The lines of a text file, or of a workbook's first sheet."""
    return read_sheet(path).lines if is_workbook(path) else read_lines(path)


def parse_rows(lines: list[str], path: PathLike) -> list[list[str]]:
    """The rows of a table, without titles, empty lines or empty columns.

    Rows come out equally long: R's header gets its corner, and other short rows are padded.
    """
    try:
        records = list(split_records(lines, _delimiter(lines)))
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    width = _usual_width(records)
    rows = [[as_typed(cell.strip()) for cell in record.cells()] for record in records]
    start = next(
        (i for i, row in enumerate(rows) if not _is_title(row, rows[i + 1 : i + 999], width)), 0
    )
    for record, row in zip(records[start:], rows[start:], strict=True):
        if any(row[max(width, len(rows[start])) :]):
            raise InputError(
                f"Line {record.line} of {path} has {len(row)} cells where the others have {width}."
            )
    if not (rows := rows[start:]):
        raise InputError(f"{path} is empty.")
    if len(rows[0]) == width - 1:
        rows[0].insert(0, "")
    width = max(width, len(rows[0]))
    padded = [(row + [""] * width)[:width] for row in rows]
    return list(map(list, zip(*filter(any, zip(*padded, strict=True)), strict=True)))


def _delimiter(lines: list[str]) -> str:
    """The one that cuts the most lines into one number of cells. Spaces are the last resort."""
    unquoted = [re.sub(r'"[^"]*"', "x", line) for line in lines[:500] if line.strip()]

    def agreement(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in unquoted if delimiter in line)
        return max(counts.values(), default=0)

    if 2 * sum("\t" in line for line in unquoted) > len(unquoted):
        return "\t"
    best = max(";,|", key=agreement)
    return best if 2 * agreement(best) >= len(unquoted) else " "


def _usual_width(records: list[Record]) -> int:
    widths = Counter(record.width for record in records)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _is_title(row: list[str], below: list[list[str]], width: int) -> bool:
    if row[0].startswith("#") and len(row) != width:
        return True
    # A lone cell is a title, unless it heads the one column beside the names. Then the line
    # below is data, whose value comes again or is a number.
    is_above_header = len(below) > 1 and all(
        below[0][1:] != other[1:] and not any(map(is_number, below[0][1:])) for other in below[1:]
    )
    return sum(map(bool, row)) < 2 and (width > 2 or (bool(row[0]) and is_above_header))
