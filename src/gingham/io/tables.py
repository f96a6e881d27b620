"""The rectangle of records that holds a file's table, be it of numbers or of text."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from gingham.checks import InputError
from gingham.io.cells import is_missing, is_number, is_word
from gingham.io.columns import is_id_label
from gingham.io.files import PathLike, read_lines
from gingham.io.records import COMMENT, Record, find_records, joined
from gingham.io.unpacking import unpacked
from gingham.io.workbooks import is_workbook, read_sheet

Row = list[str]
_LAST_ROWS = 9


class Table(NamedTuple):
    """The `records` are equally wide. The first is the header, if there is one."""

    titles: list[Record]
    records: list[Record]
    notes: list[str]


def read_text(path: PathLike) -> list[str]:
    """The lines of a text file, or of a workbook's first sheet."""
    path = unpacked(path)
    return read_sheet(path, fills_down=True).lines if is_workbook(path) else read_lines(path)


def table_of_numbers(lines: list[str]) -> Table:
    """A row that is too short is an error, as the file may be cut off."""
    records, width = _records_and_width(lines)
    if width == 1:
        raise InputError("it has only one column, or a separator other than tab , ; | or space")
    plain = [
        one for one in records[-99:] if one.width >= width and not one.text.startswith(COMMENT)
    ]
    last_rows = [record.cells() for record in plain[-_LAST_ROWS:]]
    numeric = [i for i in range(1, width) if any(is_number(row[i]) for row in last_rows)]
    numeric = numeric or list(range(1, width))
    start = _start_of_numbers(records, width, numeric)
    return _table(records, start, width, lambda record: _is_remark(record, width, numeric), False)


def rows_of_text(lines: list[str], path: PathLike) -> list[Row]:
    """The rows without titles or empty columns. Short rows are padded."""
    try:
        records, width = _records_and_width(lines)
        rows = [cells_as_typed(record) for record in records[:1000]]
        start = next(
            (i for i, row in enumerate(rows) if not _is_title(row, rows[i + 1 :], width)), 0
        )
        table = _table(
            records, start, max(width, _filled_width(rows[start])), lambda _: False, True
        )
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    columns = zip(*map(cells_as_typed, table.records), strict=True)
    return list(map(list, zip(*filter(any, columns), strict=True))) or [[""]]


def cells_as_typed(record: Record) -> Row:
    cells = [cell.strip() for cell in record.cells()]
    return list(map(as_typed, cells)) if "'" in record.text else cells


def as_typed(cell: str) -> str:
    """Undo the quote that keeps a spreadsheet from running a name as a formula."""
    return re.sub(r"^'(?=\s*[=+@-])", "", cell)


def _records_and_width(lines: list[str]) -> tuple[list[Record], int]:
    if not (records := find_records(lines)):
        raise InputError("it is empty")
    plain = [record for record in records if not record.text.startswith(COMMENT)] or records
    widths = Counter(record.width for record in plain[len(plain) // 3 :])
    width = max(widths, key=lambda candidate: (widths[candidate], candidate))
    # Separators at the end of every row make no column, unless the header names one there.
    surplus = width - 1
    for record in (one for one in plain if one.width == width):
        surplus = min(surplus, len(record.text) - len(record.text.rstrip(record.delimiter)))
        if not surplus:
            return records, width
    named = (_filled_width(record.cells()) for record in records[:100] if record.width <= width + 1)
    return records, min(max([width - surplus, *named]), width)


def _filled_width(row: Row) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _table(
    records: list[Record], start: int, width: int, is_remark: Callable[[Record], bool], pads: bool
) -> Table:
    first, notes = records[start], []
    body = [
        record if record.width == width else _fitted(record, width, pads)
        for record in records[start + 1 :]
        if not (record.text.startswith(COMMENT) and is_remark(record))
    ]
    names = first.cells()
    # R leaves out the corner, and a spreadsheet then pads the header at its other end.
    is_padded = first.width >= width and names[0].strip() and not is_id_label(names[0])
    is_padded = (
        is_padded and _filled_width(names) == width - 1 and all(map(is_word, names[: width - 1]))
    )
    if is_padded and width > 2 and all(one.cell(width - 1).strip() for one in body[:3]):
        notes.append("The header ends a cell early, so it was moved right, as R's headers are.")
    if notes or first.width == width - 1:
        first = first._replace(text=joined(["", *names[: width - 1]], first.delimiter), width=width)
        first = first._replace(
            text='""' * (first.delimiter == " " and first.text[0] == " ") + first.text
        )
    return Table(records[:start], [_fitted(first, width, pads), *body], notes)


def _fitted(record: Record, width: int, pads: bool) -> Record:
    cells = record.cells()
    if record.width == width:
        return record
    if _filled_width(cells) <= width and (pads or record.width > width):
        cells = (cells + [""] * width)[:width]
        is_spaced = record.delimiter == " "
        text = joined(cells[: _filled_width(cells)] if is_spaced else cells, record.delimiter)
        return record._replace(
            text=text + ' ""' * is_spaced * (width - _filled_width(cells)), width=width
        )
    cause = ". The file may be cut off" if record.width < width else ""
    raise InputError(
        f"line {record.line} ({record.text[:30]!r}) has {record.width} cells "
        f"where the others have {width}{cause}"
    )


def _start_of_numbers(records: list[Record], width: int, numeric: list[int]) -> int:
    """The header, or else the first data row."""
    doubtful = None  # could be the header or a data row, unless a plainer header follows
    for position, record in enumerate(records):
        row = record.cells()
        if record.width < width - 1 or any(map(str.strip, row[width:])):
            continue
        is_short = record.width < width
        values = [row[i - is_short] for i in numeric]
        if not any(map(str.strip, values)):
            continue
        if record.text.startswith(COMMENT) or (is_short and any(map(is_word, values))):
            doubtful = position
        elif is_short or not all(map(str.strip, values)):
            doubtful = position if doubtful is None or all(map(is_word, values[:2])) else doubtful
        elif doubtful is None or 2 * sum(map(is_word, values)) > len(values):
            return position
        else:
            return doubtful
    if doubtful is None:
        raise InputError("it has no column of numbers")
    return doubtful


def _is_remark(record: Record, width: int, numeric: list[int]) -> bool:
    """A gene may be called `#N/A` or `#1`; what follows its name tells it from a comment."""
    if record.width < width:
        return True
    row = record.cells()
    return all(is_missing(row[i]) or is_word(row[i]) for i in numeric)


def _is_title(row: Row, below: list[Row], width: int) -> bool:
    if row[0].startswith("#") and len(row) != width:
        return True
    if sum(map(bool, row)) > 1:
        return False
    # A lone cell is a title, unless it heads the one column beside the names. Then the line
    # below is data, whose value comes again or is a number.
    is_above_header = len(below) > 1 and not any(map(is_number, below[0][1:]))
    is_above_header = is_above_header and all(below[0][1:] != other[1:] for other in below[1:])
    return width > 2 or (bool(row[0]) and is_above_header)
