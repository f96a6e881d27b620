"""AnnData files. They store cells in rows, so they are transposed on the way in."""

import warnings

from gingham.checks import InputError, some_of
from gingham.io.files import PathLike
from gingham.matrix import Matrix

SIGNATURE = b"\x89HDF\r\n\x1a\n"


def read_h5ad(path: PathLike, layer: str | None, id_column: str | None) -> Matrix:
    """`layer` names a layer, or "raw"; None reads X. `id_column` is a column of `var`."""
    try:
        import anndata
    except ImportError as error:
        raise InputError(
            f"Reading {path} needs anndata. Install it with: pip install anndata"
        ) from error
    try:
        with warnings.catch_warnings():
            # About old layouts and repeated names, which Matrix reports in its own notes.
            warnings.simplefilter("ignore")
            cells = anndata.read_h5ad(path)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read {path} as an h5ad file: {error}") from error

    choices = {"X": (cells.X, cells.var)}
    if cells.raw is not None:
        choices["raw"] = cells.raw.X, cells.raw.var
    choices |= {name: (values, cells.var) for name, values in cells.layers.items() if name}
    choices = {name: choice for name, choice in choices.items() if choice[0] is not None}
    layer = layer or "X"
    if layer not in choices:
        known = some_of(choices, 20) or "none"
        raise InputError(f"{path} has no layer {layer!r}. Choose with --layer from: {known}.")
    values, genes = choices.pop(layer)
    if id_column is not None and id_column not in genes:
        known = some_of(genes.columns, 20) or "none"
        raise InputError(f"{path} has no column {id_column!r} in its var. It has: {known}.")
    names = genes.index if id_column is None else genes[id_column]
    others = f" The file also has {some_of(choices, 20)}; choose with --layer." if choices else ""
    note = f"Read {layer!r}, with genes as rows and cells as columns.{others}"
    return Matrix(values.T, names, cells.obs_names, annotations=cells.obs, notes=[note])
