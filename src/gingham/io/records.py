"""From the lines of a text file to the rectangle of records that holds its table."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from statistics import median_high
from typing import NamedTuple

from gingham.checks import InputError
from gingham.io.cells import is_missing, is_number, is_word

_DELIMITERS = "\t;,|"
_LAST_ROWS = 9  # titles come first, so the end of a file shows best what its rows are like
_COMMENT = ("#", "!", '"#')


class Record(NamedTuple):
    line: int
    text: str
    width: int
    delimiter: str

    def cells(self) -> list[str]:
        return next(csv.reader([self.text], delimiter=self.delimiter, skipinitialspace=True))

    def cell(self, position: int) -> str:
        is_plain = '"' not in self.text and self.delimiter != " "
        return (self.text.split(self.delimiter, position + 1) if is_plain else self.cells())[
            position
        ]


def find_table(lines: list[str]) -> tuple[list[Record], list[Record]]:
    """Return the titles above the table, and its records. Only a header may be a cell short."""
    records = find_records(lines)
    plain = [record for record in records if not record.text.startswith(_COMMENT)] or records
    widths = Counter(record.width for record in plain[len(plain) // 3 :])
    width = max(widths, key=lambda candidate: (widths[candidate], candidate), default=1)
    if width == 1:
        raise InputError("it has only one column, or a separator other than tab , ; | or space")
    last_rows = [record.cells() for record in plain[-_LAST_ROWS:] if record.width == width]
    numeric = [i for i in range(1, width) if any(is_number(row[i]) for row in last_rows)]
    numeric = numeric or list(range(1, width))
    start = _table_start(records, width, numeric)

    first = records[start]
    rows_end_in_delimiter = not any(row[-1].strip() for row in last_rows)
    if first.width == width - 1 and rows_end_in_delimiter:
        first = first._replace(text=first.text + first.delimiter, width=width)
    table = [first if first.width == width - 1 else _trimmed(first, width)]
    for record in records[start + 1 :]:
        if not (record.text.startswith(_COMMENT) and _is_remark(record, width, numeric)):
            table.append(_trimmed(record, width))
    return records[:start], table


def find_records(lines: list[str]) -> list[Record]:
    return list(split_records(lines, _find_delimiter(lines)))


def _find_delimiter(lines: list[str]) -> str:
    """The delimiter that reveals the most numbers."""
    filled = (line for line in reversed(lines) if re.search(r"\w", line))
    tail = list(islice((line for line in filled if not line.startswith(_COMMENT)), _LAST_ROWS))
    scores = {}
    for delimiter in _DELIMITERS + " ":
        rows = [line[-2000:].replace('"', "").split(delimiter) for line in tail]
        found = [
            sum(not is_word(cell) for cell in row if cell or delimiter != " ")
            for row in rows
            if len(row) > 1
        ]
        scores[delimiter] = median_high(found) if found and 2 * len(found) >= len(rows) else 0
    best = max(_DELIMITERS, key=scores.__getitem__)
    # Names hold spaces too, so spaces separate only when nothing else does.
    is_spaced = best != "\t" or not scores[best]
    return " " if is_spaced and scores[best] < 2 and scores[" "] > scores[best] else best


def split_records(lines: list[str], delimiter: str) -> Iterator[Record]:
    """The lines that hold anything, with those joined that a quoted cell runs across."""
    content = re.compile(rf'[^\s"{delimiter}]')
    numbered = enumerate(lines, start=1)
    for number, text in numbered:
        if not content.search(text):
            continue
        if delimiter == " ":
            text = text.replace("\t", " ").strip()
        elif '"' not in text:
            yield Record(number, text, text.count(delimiter) + 1, delimiter)
            continue
        following = () if text.startswith(_COMMENT) else (line for _, line in numbered)
        reader = csv.reader(chain([text], following), delimiter=delimiter, skipinitialspace=True)
        try:
            width = len(next(reader))
        except csv.Error as error:
            raise InputError(f"line {number} has a quote that is never closed") from error
        if reader.line_num > 1:
            text = " ".join([text, *lines[number : number + reader.line_num - 1]])
            if text.count('"') % 2:
                raise InputError(f"line {number} has a quote that is never closed")
        yield Record(number, text, width, delimiter)


def _table_start(records: list[Record], width: int, numeric: list[int]) -> int:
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
        if record.text.startswith(_COMMENT) or (is_short and any(map(is_word, values))):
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
    if record.width != width:
        return True
    row = record.cells()
    return all(is_missing(row[i]) or is_word(row[i]) for i in numeric)


def _trimmed(record: Record, width: int) -> Record:
    surplus = record.width - width
    if surplus == 0:
        return record
    if surplus > 0 and record.text.endswith(record.delimiter * surplus):
        return record._replace(text=record.text[:-surplus], width=width)
    cause = ". The file may be cut off" if surplus < 0 else ""
    raise InputError(
        f"line {record.line} ({record.text[:30]!r}) has {record.width} cells "
        f"where the others have {width}{cause}"
    )
