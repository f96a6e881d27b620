"""From the lines of a text file to records: the one place that knows separators and quotes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_high
from typing import NamedTuple

from gingham.checks import InputError
from gingham.io.cells import is_word

COMMENT = ("#", "!", '"#')
_LAST_LINES = 15  # titles come first, so the end of a file shows best what its rows are like
_QUOTED = re.compile(r'"[^"]*"')


class Record(NamedTuple):
    line: int
    text: str
    width: int
    delimiter: str

    def cells(self) -> list[str]:
        return _split([self.text], self.delimiter)

    def cell(self, position: int) -> str:
        is_plain = '"' not in self.text and self.delimiter != " "
        cells = self.text.split(self.delimiter, position + 1) if is_plain else self.cells()
        return cells[position]


def find_records(lines: list[str], *, is_ragged: bool = False) -> list[Record]:
    """The lines that hold anything. In a ragged file, no cell runs across lines."""
    filled = (line for line in reversed(lines) if re.search(r"\w", line))
    last = list(islice((line for line in filled if not line.startswith(COMMENT)), _LAST_LINES))
    delimiter = _delimiter(last)
    return list(_records(lines, delimiter, None if is_ragged else _usual_width(lines, delimiter)))


def joined(cells: Iterable[object], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="").writerow(cells)
    return text.getvalue()


def _split(lines: Iterable[str], delimiter: str) -> list[str]:
    return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])


def _delimiter(lines: Sequence[str]) -> str:
    """Of those in most lines: a tab; else the most regular, which reveals the most numbers."""
    unquoted = [_QUOTED.sub("x", line) for line in lines]

    def n_numbers(delimiter: str) -> int:
        rows = (line[-2000:].replace('"', "").split(delimiter)[1:] for line in lines)
        counts = [
            sum(not is_word(cell) for cell in row if cell or delimiter != " ") for row in rows
        ]
        return median_high(counts or [0])

    def merit(delimiter: str) -> tuple[bool, int, int]:
        counts = Counter(line.count(delimiter) for line in unquoted if delimiter in line)
        return 3 * max(counts.values()) >= 2 * len(lines), n_numbers(delimiter), counts.total()

    present = [
        one for one in "\t;,|" if 2 * sum(one in line for line in unquoted) >= len(lines) > 0
    ]
    if not present:
        return " "
    best = "\t" if "\t" in present else max(present, key=merit)
    # Names hold spaces too, so these separate only what is otherwise no table of numbers.
    spaced = [line.split()[1:] for line in lines]
    is_spaced = n_numbers(best) < (1 if best == "\t" else 2) and n_numbers(" ") > n_numbers(best)
    are_numbers = 2 * sum(len(row) > 1 and not any(map(is_word, row)) for row in spaced) >= len(
        lines
    )
    return " " if is_spaced and are_numbers else best


def _usual_width(lines: list[str], delimiter: str) -> int:
    """Judged from the lines whose quotes are all closed."""
    spread = lines[:: len(lines) // 50 + 1]
    closed = (line for line in spread if line.strip() and line.count('"') % 2 == 0)
    widths = Counter(len(_cells_of(line, delimiter)) for line in closed)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _cells_of(line: str, delimiter: str) -> list[str]:
    """Quicker than the real thing, and never raises."""
    return _literal_cells(_QUOTED.sub("x", line), delimiter)


def _literal_cells(line: str, delimiter: str) -> list[str]:
    return line.split(None if delimiter == " " else delimiter)


def _records(lines: list[str], delimiter: str, usual: int | None) -> Iterator[Record]:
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
        record, n_lines = _quoted_record(lines, number, text, delimiter, usual)
        yield record
        for _ in range(n_lines - 1):
            next(numbered)


def _quoted_record(
    lines: list[str], number: int, text: str, delimiter: str, usual: int | None
) -> tuple[Record, int]:
    """With the number of lines that it takes. A quote that would break the table is plain text."""
    is_alone = usual is None or text.startswith(COMMENT)
    following = () if is_alone else (lines[i] for i in range(number, len(lines)))
    # The last line is reached only from within a quote that is never closed.
    source = chain([text], following, [""])
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    try:
        width, n_lines = len(next(reader)), reader.line_num
    except csv.Error:  # the cell has outgrown the module's limit
        width, n_lines = 0, len(lines) + 2
    if n_lines == 1 and (width == usual or usual is None):
        return Record(number, text, width, delimiter), 1
    taken = lines[number : number + n_lines - 1]
    is_open = n_lines > 1 and (is_alone or number + n_lines - 1 > len(lines))
    swallows_rows = any(len(_literal_cells(line, delimiter)) == usual for line in taken[:100])
    if n_lines > 1 and not is_open and not swallows_rows:
        return Record(number, " ".join([text, *taken]), width, delimiter), n_lines
    literal = _literal_cells(text, delimiter)
    is_stray = len(literal) == usual and (n_lines > 1 or width < usual - 1 or _has_strays(literal))
    if is_stray or (is_alone and is_open):
        cells = (cell[1:-1] if _QUOTED.fullmatch(cell) else cell for cell in literal)
        text = text if text.startswith(COMMENT) and not is_stray else joined(cells, delimiter)
        return Record(number, text, len(literal), delimiter), 1
    if n_lines > 1:
        raise InputError(f"line {number} has a quote that is never closed")
    return Record(number, text, width, delimiter), 1


def _has_strays(cells: list[str]) -> bool:
    """Of a line that is one cell short if its quotes count. R's header is, and is all quoted."""
    return not is_word(cells[-1]) and not cells[-1].endswith('"')
