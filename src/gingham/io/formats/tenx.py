"""Cell Ranger's output: an h5 file, or a Matrix Market file with lists of features and barcodes."""

import io
import re
import tempfile
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gingham.core.checks import InputError
from gingham.core.matrix import Matrix
from gingham.core.memory import check_memory
from gingham.core.wording import counted, some_of
from gingham.io.atlas import of_cells
from gingham.io.errors import MALFORMED, reading
from gingham.io.files import PathLike, read_lines, starts_with
from gingham.io.formats.arrays import SomeGenes, StoredCells, opened
from gingham.io.tables.fields import is_whole
from gingham.io.tables.records import delimiter_of
from gingham.io.tables.rectangle import ragged_rows
from gingham.io.unpacking import pieces, visible_files

_MATRIX_NAME = re.compile(r"(.*?)(matrix)?\.mtx(\.\w+)?", re.IGNORECASE)
_MOST_BYTES = 40 * 10**9
_FEATURES, _BARCODES = "features|genes|peaks", "barcodes|cells"


def is_tenx(path: PathLike) -> bool:
    is_named = _MATRIX_NAME.fullmatch(Path(path).name)
    return Path(path).is_dir() or bool(is_named) or starts_with(path, b"%%MatrixMarket")


def read_tenx(path: PathLike, id_column: str | None) -> Matrix:
    """Read a folder, or the matrix file if several samples share the folder."""
    file = _matrix_file(path)
    features, barcodes = _list_beside(file, _FEATURES), _list_beside(file, _BARCODES)
    if (features is None) != (barcodes is None):
        absent = "features" if features is None else "barcodes"
        raise InputError(f"{_shown(file, path)} has no {absent}.tsv beside it.")
    with reading(f"{_shown(file, path)} as a Matrix Market file", InputError, *MALFORMED):
        values = _read_values(file)
        if features is None or barcodes is None:
            note = "Found no lists of features and barcodes, so both are numbered from 0."
            return Matrix(values, notes=[note])
        n_listed = len(features), len(barcodes)
        # Some programs write cells in rows, and some a header above each list.
        for oriented in (values, values.T):
            if set(np.subtract(n_listed, oriented.shape)) <= {0, 1}:
                break
        else:
            raise ValueError(
                f"its size does not fit the {n_listed[0]} features and "
                f"{n_listed[1]} barcodes beside it"
            )
    features, barcodes = features[-oriented.shape[0] :], barcodes[-oriented.shape[1] :]
    if all(len(row) > 2 and is_whole(row[1]) and is_whole(row[2]) for row in features):  # peaks
        features = [[f"{row[0]}:{row[1]}-{row[2]}"] for row in features]
    columns = (list(column) for column in zip_longest(*features, fillvalue=""))
    ids = next(columns)
    symbols = [symbol or name for symbol, name in zip(next(columns, ids), ids, strict=True)]
    cells = [barcode[0] for barcode in barcodes]
    return _matrix(sparse.csr_array(oriented.T), ids, symbols, next(columns, []), cells, id_column)


def _read_values(file: Path) -> sparse.coo_array:
    from scipy.io import mminfo, mmread

    with tempfile.TemporaryFile() as plain:
        plain.writelines(pieces(file, _MOST_BYTES))
        plain.seek(0)
        n_rows, n_columns, n_filled = mminfo(io.BytesIO(plain.read(1 << 20)))[:3]
        check_memory(50 * n_filled + 100 * (n_rows + n_columns), f"Reading {n_filled:,} counts")
        plain.seek(0)
        return sparse.coo_array(mmread(plain, spmatrix=False))  # a dense file gives an ndarray


def _shown(file: Path, given: PathLike) -> str:
    return f"{file.name} in {given}" if Path(given).is_dir() else str(given)


def is_tenx_h5(path: PathLike) -> bool:
    with opened(path) as root:
        return "obs" not in root and any(f"{name}/barcodes" in root for name in root)


def read_tenx_h5(path: PathLike, id_column: str | None) -> Matrix:
    """Version 3 and later have one group, `matrix`. Version 2 has one for each genome."""
    with opened(path) as root:
        key, *others = (name for name in root if f"{name}/barcodes" in root)
        if others:
            raise InputError(f"{path} holds several genomes: {some_of([key, *others])}.")

        def texts(*names: str) -> list[str]:
            present = (root[key][name].asstr("utf-8")[:] for name in names if name in root[key])
            return list(next(present, []))

        ids, symbols = texts("features/id", "genes"), texts("features/name", "gene_names")
        kinds, cells = texts("features/feature_type"), texts("barcodes")
        if tuple(root[key]["shape"]) != (len(ids), len(cells)):
            raise ValueError("its shape does not fit its features and barcodes")
    by_cell = StoredCells(Path(path).absolute(), key, (len(cells), len(ids)))
    return _matrix(by_cell, ids, symbols, kinds, cells, id_column)


def _matrix(
    by_cell: Any,
    ids: list[str],
    symbols: list[str],
    kinds: list[str],
    cells: list[str],
    id_column: str | None,
) -> Matrix:
    if (id_column := (id_column or "id").lower()) not in ("id", "symbol"):
        raise InputError(f"Cell Ranger names its features by 'id' or 'symbol'; got {id_column!r}.")
    notes: list[str] = []
    by_cell, is_gene = only_genes(by_cell, kinds, notes)
    names = {"id": np.array(ids, object)[is_gene], "symbol": np.array(symbols, object)[is_gene]}
    matrix = of_cells(by_cell, names[id_column], cells, notes=notes)
    if id_column == "id" and ids != symbols:
        matrix.row_facts = pd.DataFrame({"symbol": names["symbol"]}, matrix.row_names)
    return matrix


def only_genes(by_cell: Any, kinds: Iterable[str], notes: list[str]) -> tuple[Any, Any]:
    """Drop antibodies, guides and the like. Also return an index of the features that stay."""
    listed = np.array(list(kinds), dtype=object)
    is_gene = (listed == "Gene Expression") | (listed == "")
    if is_gene.all() or not is_gene.any():
        return by_cell, slice(None)
    what = counted(int(np.sum(~is_gene)), "feature")
    notes.append(f"Set aside {what} other than genes: {some_of(dict.fromkeys(listed[~is_gene]))}.")
    return SomeGenes(by_cell, np.flatnonzero(is_gene)), is_gene


def _matrix_file(given: PathLike) -> Path:
    if not (path := Path(given)).is_dir():
        path.stat()  # so that a wrong path is reported as such
        return path
    everything = [entry.name for entry in visible_files(path)]
    names = [name for name in everything if _MATRIX_NAME.fullmatch(name)]
    if not names:
        raise InputError(
            f"{given} holds no matrix.mtx, so it is no 10x folder. Give one of its files: "
            f"{some_of(everything) or 'it has none'}."
        )
    if len({_MATRIX_NAME.sub(r"\1\2", name) for name in names}) > 1:
        raise InputError(f"{given} holds several matrices. Give the path of one: {some_of(names)}.")
    return path / names[0]


def _list_beside(file: Path, kinds: str) -> list[list[str]] | None:
    """Read the list that has the matrix's prefix, or the only list beside the only matrix."""
    wanted = re.compile(rf"(.*?)({kinds})\.(tsv|csv|txt|bed)(\.\w+)?", re.IGNORECASE)
    names = [entry.name for entry in visible_files(file.parent)]
    lists = {name: match[1].strip("._-") for name in names if (match := wanted.fullmatch(name))}
    prefix = _MATRIX_NAME.sub(r"\1", file.name).strip("._-")
    own = [name for name in lists if lists[name] == prefix]
    prefixes = {_MATRIX_NAME.sub(r"\1", name) for name in names if _MATRIX_NAME.fullmatch(name)}
    if not own and len(set(lists.values())) == 1 == len(prefixes):
        own = list(lists)
    if not own:
        return None
    lines = read_lines(file.with_name(own[0]))
    if delimiter_of(lines) not in "\t,":
        return [[name] for line in lines if (name := line.strip().strip('"'))]
    rows = ragged_rows(lines, file.with_name(own[0]))
    # R writes the number of each line before it.
    is_numbered = all(len(row) > 1 and row[0] == str(i) for i, row in enumerate(rows[1:], start=1))
    return [row[1:] or row for row in rows] if is_numbered and len(rows) > 2 else rows
