"""Long tables: a line for each pair of a row and a column, with or without a value."""

import re

import numpy as np
import pandas as pd
from scipy import sparse

from gingham.checks import InputError, check_memory, counted, some_of
from gingham.io.cells import is_whole, is_word
from gingham.io.headers import Header, mostly_words
from gingham.io.layout import Hints, Layout, positions_of
from gingham.io.tabular import Grid
from gingham.matrix import Matrix
from gingham.names import words_of

_WIDEST = 40
_MOST_VALUES = 4  # beside two keys; with more, the table is a matrix whose rows have two labels
_SAMPLES = {"sample", "cell", "barcode", "condition", "column", "col", "patient", "subject"}
_KEYS = _SAMPLES | {
    *("row", "gene", "feature", "id", "name", "user", "item", "product", "basket", "transaction"),
    *("order", "invoice", "source", "target", "from", "to", "node", "document", "doc", "word"),
    *("term", "i", "j", "time", "variable", "var", "movie", "protein"),
}


def long_matrix(grid: Grid, hints: Hints) -> Matrix | None:
    """None if the table is a matrix as it stands."""
    first, *body = grid.sample
    may_be = hints.long is None and len(first) <= _WIDEST and hints.row_names is not False
    if hints.is_sample or not body or not (hints.long or may_be):
        return None
    names, columns = [name.strip() for name in first], list(map(list, zip(*body, strict=True)))
    filled = [i for i, cells in enumerate(columns) if any(map(str.strip, cells))]
    if len(filled) > 2 and not names[filled[0]] and all(map(is_whole, columns[filled[0]])):
        filled.pop(0)  # R's and pandas' row numbers
    filled = [
        i for i in filled if not any(i in positions_of(one, names) for one in hints.drop_columns)
    ]
    texts = [i for i in filled if i in grid.typed_texts or mostly_words(columns[i])]
    numbered = [i for i in filled[:2] if i not in texts and all(map(is_whole, columns[i]))]
    keys = sorted(texts + numbered[: max(2 - len(texts), 0)])
    values = [i for i in filled if i not in keys]
    if hints.columns is not None and len(keys) > 1:
        values = hints.chosen(names, values)
    if len(keys) < 2 or (len(values) > _MOST_VALUES and not hints.long):
        if hints.long:
            raise InputError("a long table needs two columns of names")
        return None
    row_key = keys[0] if hints.id_column is None else positions_of(hints.id_column, names)[0]
    factors = {row_key: _factor(grid, row_key)}
    if not hints.long and len(factors[row_key].categories) == len(factors[row_key]):
        return None
    factors |= {key: _factor(grid, key) for key in keys if key != row_key}
    others = [key for key in keys if key != row_key]
    column_key = max(others, key=lambda key: _n_pairs(factors[row_key], factors[key]))
    pair = [row_key, column_key]
    if not (
        hints.long
        or _is_long(
            factors[row_key], factors[column_key], column_key in texts, names[column_key], values
        )
    ):
        return None
    if len(values) > 1:
        raise InputError(
            f"it looks like a long table of {names[row_key]!r} and {names[column_key]!r}, with "
            f"several values: {some_of([names[i] for i in values])}. Choose one with --columns, or "
            "give --wide to read it as it stands"
        )
    has_header = _has_header(first, pair, values, factors) if hints.header is None else hints.header
    if (
        has_header
        and hints.id_column is None
        and [_names_samples(names[key]) for key in pair] == [True, False]
    ):
        pair.reverse()
    factors = {
        key: factor[int(has_header) :].remove_unused_categories() for key, factor in factors.items()
    }
    layout = Layout(
        int(has_header),
        Header(names if has_header else [""] * len(names), {}, []),
        pair[:1],
        values,
        [],
    )
    lines = np.arange(len(factors[row_key])) + has_header
    entries = grid.numbers(lines, layout)[:, 0] if values else None
    notes = [
        *grid.notes,
        f"Read a long table, with rows from column {layout.label(pair[0])} and columns from "
        f"{layout.label(pair[1])}{'' if has_header else ', and no header'}.",
    ]
    rows, samples = (factors.pop(key) for key in pair)
    matrix = Matrix(
        _spread(rows, samples, entries, notes), rows.categories, samples.categories, notes=notes
    )
    labels = {key: names[key] if has_header else f"column {key + 1}" for key in factors}
    matrix.row_facts, matrix.annotations = (
        _facts(side, factors, labels) for side in (rows, samples)
    )
    return matrix


def _factor(grid: Grid, position: int) -> pd.Categorical:
    """In the order of first appearance."""
    codes, names = pd.factorize(np.array(grid.texts(position), dtype=object))
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype=object))


def _pairs(rows: pd.Categorical, columns: pd.Categorical) -> np.ndarray:
    return rows.codes.astype(np.int64) * len(columns.categories) + columns.codes


def _n_pairs(rows: pd.Categorical, columns: pd.Categorical) -> int:
    return len(pd.unique(_pairs(rows, columns)))


def _is_long(
    rows: pd.Categorical, columns: pd.Categorical, is_text: bool, name: str, values: list[int]
) -> bool:
    if is_text and len(values) < 2:
        return len(columns.categories) < len(columns)
    both_repeat = all(2 * (len(side.categories) - 1) <= len(side) for side in (rows, columns))
    if not both_repeat or 10 * _n_pairs(rows, columns) < 9 * len(rows):
        return False
    if is_text or not values or _KEYS & set(words_of(name)):
        return True
    if len(values) == 1 and len(rows) > 8:
        raise InputError(
            "its first two columns repeat like the names of a long table, but the second holds "
            "numbers. Give --long, or --wide if they are a sample's"
        )
    return False


def _has_header(
    first: list[str], pair: list[int], values: list[int], factors: dict[int, pd.Categorical]
) -> bool:
    if values:
        return is_word(first[values[0]])
    counts = [np.bincount(factors[key].codes) for key in pair]
    is_labelled = all(
        _KEYS & set(words_of(first[key])) and not re.search(r"\d{2}", first[key]) for key in pair
    )
    is_lone = all(one[0] == 1 for one in counts)
    return is_lone and (is_labelled or np.prod([np.mean(one[1:] == 1) for one in counts]) < 0.01)


def _names_samples(name: str) -> bool:
    return bool(_SAMPLES & set(words_of(name)))


def _spread(
    rows: pd.Categorical, columns: pd.Categorical, entries: np.ndarray | None, notes: list[str]
) -> sparse.coo_array | np.ndarray:
    shape, n_pairs = (len(rows.categories), len(columns.categories)), _n_pairs(rows, columns)
    places = rows.codes, columns.codes
    if entries is None:
        notes.append("A listed pair is 1, and any other 0.")
        return sparse.csr_array((np.ones(len(rows), bool), places), shape).astype(float)
    are_counts = not np.any((entries % 1 > 0) | (entries < 0))
    if n_pairs < len(rows):
        line = int(np.argmax(pd.Index(_pairs(rows, columns)).duplicated()))
        if not are_counts:
            raise InputError(f"it has several values for {rows[line]!r} and {columns[line]!r}")
        notes.append(
            f"Added up the counts of repeated pairs, such as {rows[line]!r} and {columns[line]!r}."
        )
    n_absent = shape[0] * shape[1] - n_pairs
    # Lists of counts and weights leave out the zeros. One that has zeros leaves out the unknown.
    if n_pairs < len(rows) or not (np.any(entries <= 0) or (not are_counts and n_absent < n_pairs)):
        if n_absent:
            notes.append(
                f"Read {counted(n_absent, 'absent pair')} as 0. "
                "If they are unknown, give --missing-value 0."
            )
        return sparse.coo_array((entries, places), shape)
    check_memory(16 * shape[0] * shape[1], f"A matrix of {shape[0]:,} × {shape[1]:,} entries")
    values = np.full(shape, np.nan)
    values[places] = entries
    notes += [f"Read {counted(n_absent, 'absent pair')} as missing."] * bool(n_absent)
    return values


def _facts(
    side: pd.Categorical, factors: dict[int, pd.Categorical], labels: dict[int, str]
) -> pd.DataFrame | None:
    """The other columns that have one value for each of `side`."""
    firsts = np.unique(side.codes, return_index=True)[1]
    facts = {
        labels[key]: np.asarray(factor[firsts])
        for key, factor in factors.items()
        if _n_pairs(side, factor) == len(firsts)
    }
    return pd.DataFrame(facts, side.categories) if facts else None
