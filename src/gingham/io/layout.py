"""Where the names and the numbers are in a table, judged from its first rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from gingham.checks import InputError, some_of
from gingham.io.cells import is_number, is_whole, is_word

Row = list[str]
SampleRule = Callable[[int, str], bool]  # of a column's position and name

_ID_LABEL = re.compile(
    r"(.*[^a-z])?(ids?|names?)|id_ref|y?orf|[ug]id|index|row\w*|unnamed: 0|"
    r"(gene|probe|feature|entrez|locus|symbol|transcript|protein|accession)(s|set|id|name)?"
    r"([ ._-]?(symbol|set|tag))?",
    re.IGNORECASE,
)
# Columns of numbers that describe a gene rather than measure it.
_ANNOTATION = re.compile(
    r"(gene|transcript|effective)?[ ._]?length|gweight|gorder|strand|chr|chrom|chromosome\w*|"
    r"entrez.*|gene[ ._]?id|description",
    re.IGNORECASE,
)
SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_COORDINATE = re.compile(r"start|end|stop", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    header: Row | None  # as wide as the body
    id_column: int | None
    value_columns: list[int]
    annotation_columns: list[int]

    def name(self, position: int) -> str:
        return self.header[position].strip() if self.header else ""

    def label(self, position: int) -> str:
        """How a message points at a column."""
        return repr(self.name(position)) if self.name(position) else str(position + 1)


def find_layout(
    rows: list[Row],
    header: bool | None,
    row_names: bool | None,
    id_column: str | None,
    is_sample: SampleRule | None,
) -> Layout:
    """`rows` start at the header, if there is one. None leaves a choice to the content."""
    first, width = rows[0], max(map(len, rows))
    if len(first) < width:  # R leaves out the corner
        first = ["", *first]
    margin = next(i for i in range(width) if any(row[i].strip() for row in [first, *rows[1:]]))
    if header is None:
        header = _is_header(first[margin:], [row[margin:] for row in rows[1:]])
    body = rows[1:] if header else rows
    if not body:
        raise InputError("it has a header and no data")
    if len(body[0]) < width:
        raise InputError("its first row is a cell short")
    names = first if header else [""] * width
    columns = [list(cells) for cells in zip(*body, strict=True)]
    if row_names is None:
        row_names = _mostly_words(columns[margin]) or (
            header and _are_numeric_ids(names[margin:], columns[margin:])
        )
    if row_names and header and not is_sample and _is_row_counter(names[margin:], columns[margin:]):
        margin += 1
    ids = margin if row_names else None
    if id_column is not None:
        ids = _position_of(id_column, names)
    candidates = [position for position in range(margin + row_names, width) if position != ids]
    if is_sample:
        values = [
            position for position in candidates if is_sample(position, names[position].strip())
        ]
    else:
        values = _sample_columns(candidates, names, columns)
    if not values:
        raise InputError("it has no column of numbers")
    return Layout(names if header else None, ids, values, sorted({*candidates} - {*values}))


def _position_of(wanted: str, names: Row) -> int:
    for position, name in enumerate(names):
        if name.strip().lower() == wanted.lower():
            return position
    raise InputError(f"it has no column {wanted!r}; its columns are {some_of(names, 15)}")


def _sample_columns(candidates: list[int], names: Row, columns: list[Row]) -> list[int]:
    has_coordinates = any(name.strip().lower().startswith(("chr", "strand")) for name in names)
    values: list[int] = []
    for position in candidates:
        name, cells = names[position].strip(), columns[position]
        if name == "GWEIGHT":  # in PCL and CDT, all that comes before describes the gene
            values.clear()
        # Among the samples, a column with any number in it is a sample with bad cells.
        is_text = _mostly_words(cells) and not (values and _numbers(cells))
        is_coordinate = has_coordinates and _COORDINATE.fullmatch(name)
        is_summary = position == len(names) - 1 and SUMMARY.fullmatch(name)
        if not (is_text or is_coordinate or is_summary or _ANNOTATION.fullmatch(name)):
            values.append(position)
    return values


def _numbers(cells: Row) -> Row:
    return list(filter(is_number, cells))


def _mostly_words(cells: Row) -> bool:
    n_words = sum(map(is_word, cells))
    return n_words > 0 and n_words > len(_numbers(cells))


def _form(name: str) -> str:
    """`YAL001C` and `YBR12W` have the same form; `time` has another."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", name.strip()))


def _stands_out(name: str, others: Row) -> bool:
    forms = set(map(_form, others))
    return len(others) > 1 and len(forms) == 1 and _form(name) not in forms


def _is_ascending(cells: Row) -> bool:
    return len(cells) >= 6 and all(int(a) < int(b) for a, b in pairwise(cells))


def _is_header(first: Row, body: list[Row]) -> bool:
    if not body:
        return not _numbers(first)
    columns = [list(cells) for cells in zip(*body, strict=True)]
    numeric = [position for position, cells in enumerate(columns) if not _mostly_words(cells)]
    if any(is_word(first[position]) for position in numeric):
        return True
    corner = first[0].strip()
    if _ID_LABEL.fullmatch(corner):
        return True
    if not corner:
        return all(cell.strip() for cell in columns[0] + first[1:])
    # What is left is a row of numbers: time points and sample numbers, or the first gene.
    labels = [first[position] for position in numeric]
    if not labels or not all(map(is_whole, labels)):
        return False
    below = _numbers([cell for position in numeric for cell in columns[position]])
    over_fractions = 2 * sum(map(is_whole, below)) < len(below)
    if 0 in numeric:
        return over_fractions and len(labels) > 2 and labels == [str(i) for i in range(len(labels))]
    if len(set(labels)) == 1:
        return False
    return over_fractions or _is_ascending(labels) or _stands_out(corner, columns[0])


def _are_numeric_ids(names: Row, columns: list[Row]) -> bool:
    corner, ids = names[0].strip(), columns[0]
    if not corner or _ID_LABEL.fullmatch(corner):
        return True
    if not all(map(is_whole, ids)) or len(set(ids)) < len(ids):
        return False
    if _form(corner) in map(_form, names[1:]) and re.search(r"\d", corner):
        return False
    others = _numbers([cell for cells in columns[1:] for cell in cells])
    beside_fractions = len(ids) > 2 and 2 * sum(map(is_whole, others)) < len(others)
    return beside_fractions or _is_ascending(ids)


def _is_row_counter(names: Row, columns: list[Row]) -> bool:
    """R, pandas and CDT number the rows of a table whose real ids stand in the next column."""
    counter = [cell.strip() for cell in columns[0]]
    if len(columns) > 2 and all(re.fullmatch(r"GENE\d+X", cell) for cell in counter):
        return True
    counts_up = any(counter == [str(i + start) for i in range(len(counter))] for start in (0, 1))
    return counts_up and not names[0].strip() and len(columns) > 2 and _mostly_words(columns[1])
