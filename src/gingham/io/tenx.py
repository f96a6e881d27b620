"""Cell Ranger's output: an h5 file, or a Matrix Market file with lists of features and barcodes."""

import re
import zlib
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import mminfo, mmread

from gingham.atlas import of_cells
from gingham.checks import InputError, check_memory, counted, some_of
from gingham.io.arrays import SomeGenes, StoredCells, opened
from gingham.io.files import PathLike, read_lines
from gingham.matrix import Matrix

_MATRIX_NAME = re.compile(r"(.*?)(matrix)?\.mtx(\.gz)?", re.IGNORECASE)
_NAME_COLUMNS = ("id", "symbol")


def is_tenx(path: PathLike) -> bool:
    return Path(path).is_dir() or bool(_MATRIX_NAME.fullmatch(Path(path).name))


def read_tenx(path: PathLike, id_column: str | None) -> Matrix:
    """`path` is the folder, or the matrix file where several samples share a folder."""
    file = _matrix_file(Path(path))
    features, barcodes = _list_beside(file, "features|genes"), _list_beside(file, "barcodes")
    try:
        n_rows, n_columns, n_filled = mminfo(file)[:3]
        if (n_rows, n_columns) != (len(features), len(barcodes)):
            raise ValueError(
                f"it is {n_rows} × {n_columns}, and the lists beside it name "
                f"{len(features)} features and {len(barcodes)} barcodes"
            )
        check_memory(50 * n_filled, f"Reading {n_filled:,} counts")
        values = sparse.csc_array(mmread(file))
    except (ValueError, OverflowError, RuntimeError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {file} as a Matrix Market file: {error}") from error

    columns = (list(one) for one in zip_longest(*features, fillvalue=""))
    ids = next(columns)
    symbols = [symbol or name for symbol, name in zip(next(columns, ids), ids, strict=True)]
    cells = [barcode[0] for barcode in barcodes]
    return _matrix(values.T, ids, symbols, next(columns, []), cells, id_column)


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
    if (id_column := (id_column or "id").lower()) not in _NAME_COLUMNS:
        raise InputError(
            f"Cell Ranger's features are named by 'id' or 'symbol'; got {id_column!r}."
        )
    notes = []
    if id_column == "id" and ids != symbols:
        notes.append("Genes are named by their ids. For symbols, add --id-column symbol.")
    by_cell, is_gene = only_genes(by_cell, kinds, notes)
    genes = np.array(symbols if id_column == "symbol" else ids, dtype=object)[is_gene]
    return of_cells(by_cell, genes, cells, notes=notes)


def only_genes(by_cell: Any, kinds: Iterable[str], notes: list[str]) -> tuple[Any, Any]:
    """Without antibodies, guides and the like; and an index of the features that stay."""
    listed = np.array(list(kinds), dtype=object)
    is_gene = (listed == "Gene Expression") | (listed == "")
    if is_gene.all() or not is_gene.any():
        return by_cell, slice(None)
    what = counted(int(np.sum(~is_gene)), "feature")
    notes.append(f"Set aside {what} other than genes: {some_of(dict.fromkeys(listed[~is_gene]))}.")
    return SomeGenes(by_cell, np.flatnonzero(is_gene)), is_gene


def _matrix_file(path: Path) -> Path:
    if not path.is_dir():
        path.stat()  # so that a wrong path is reported as such
        return path
    names = sorted(one.name for one in path.iterdir() if _MATRIX_NAME.fullmatch(one.name))
    if not names:
        raise InputError(f"{path} is a folder without a matrix.mtx, so it is no 10x folder.")
    if len({name.removesuffix(".gz") for name in names}) > 1:
        raise InputError(f"{path} holds several matrices. Give the path of one: {some_of(names)}.")
    return path / names[0]


def _list_beside(file: Path, kinds: str) -> list[list[str]]:
    prefix = re.escape(_MATRIX_NAME.sub(r"\1", file.name))
    wanted = re.compile(rf"{prefix}[._]?({kinds})\.tsv(\.gz)?", re.IGNORECASE)
    path = min((one for one in file.parent.iterdir() if wanted.fullmatch(one.name)), default=None)
    if path is None:
        raise InputError(f"{file} has no {kinds.split('|')[0]}.tsv beside it.")
    return [line.strip().split("\t") for line in read_lines(path) if line.strip()]
