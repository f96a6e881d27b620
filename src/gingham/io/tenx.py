"""Cell Ranger's folders: a Matrix Market file, with lists of features and barcodes beside it."""

import re
import zlib
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.io import mminfo, mmread

from gingham.checks import InputError, check_memory, counted, some_of
from gingham.io.files import PathLike, read_lines
from gingham.matrix import Matrix

_MATRIX_NAME = re.compile(r"(.*?)(matrix)?\.mtx(\.gz)?", re.IGNORECASE)
_NAME_COLUMNS = ("id", "symbol")


def is_tenx(path: PathLike) -> bool:
    return Path(path).is_dir() or bool(_MATRIX_NAME.fullmatch(Path(path).name))


def read_tenx(path: PathLike, id_column: str | None) -> Matrix:
    """`path` is the folder, or the matrix file where several samples share a folder."""
    file = _matrix_file(Path(path))
    if (id_column := (id_column or "id").lower()) not in _NAME_COLUMNS:
        raise InputError(
            f"The features of {path} are named by 'id' or 'symbol'; got {id_column!r}."
        )
    features, barcodes = _list_beside(file, "features|genes"), _list_beside(file, "barcodes")
    try:
        n_rows, n_columns, n_filled = mminfo(file)[:3]
        if (n_rows, n_columns) != (len(features), len(barcodes)):
            raise ValueError(
                f"it is {n_rows} × {n_columns}, and the lists beside it name "
                f"{len(features)} features and {len(barcodes)} barcodes"
            )
        check_memory(50 * n_filled, f"Reading {n_filled:,} counts")
        values = sparse.csr_array(mmread(file))
    except (ValueError, OverflowError, RuntimeError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {file} as a Matrix Market file: {error}") from error

    notes = []
    if id_column == "id" and any(len(set(feature[:2])) == 2 for feature in features):
        notes.append("Genes are named by their ids. For symbols, add --id-column symbol.")
    is_gene = np.array([feature[2:3] in ([], ["Gene Expression"]) for feature in features])
    if is_gene.any() and not is_gene.all():
        kinds = dict.fromkeys(features[i][2] for i in np.flatnonzero(~is_gene))
        what = counted(int(np.sum(~is_gene)), "feature")
        notes.append(f"Set aside {what} other than genes: {some_of(kinds)}.")
        values, features = values[is_gene], [features[i] for i in np.flatnonzero(is_gene)]
    genes = [feature[:2][-1 if id_column == "symbol" else 0] for feature in features]
    return Matrix(values, genes, [barcode[0] for barcode in barcodes], notes=notes)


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
