"""Biclusters in the forms that other tools take."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gingham.bicluster import Bicluster
from gingham.io.stored import plain
from gingham.matrix import Matrix, locate, name_as_given


def gmt_text(biclusters: Sequence[Bicluster]) -> str:
    lines = []
    for name, one in zip(labels_of(biclusters), biclusters, strict=True):
        size = f"{one.shape[0]} rows x {one.shape[1]} columns"
        genes = dict.fromkeys(map(name_as_given, one.names_by_weight()))
        cells = [name, f"{size}, {one.pattern}" if one.pattern else size, *genes]
        lines.append("\t".join(re.sub(r"[\t\r\n]", " ", cell) for cell in cells) + "\n")
    return "".join(lines)


def add_to_anndata(
    cells: Any, biclusters: Sequence[Bicluster], run: dict[str, Any], key: str
) -> None:
    names = Matrix.of_names(cells.var_names, cells.obs_names)
    signs = np.zeros((cells.n_vars, len(biclusters)), dtype=np.int8)
    holds = np.zeros((cells.n_obs, len(biclusters)), dtype=bool)
    for position, one in enumerate(locate(biclusters, names)):
        signs[one.rows, position] = 1 if one.signs is None else one.signs
        holds[one.columns, position] = True
    # h5ad stores neither None nor nested lists, and some versions not pandas' own strings.
    labels = pd.Index(labels_of(biclusters), dtype=object)
    table = pd.DataFrame([one.scores for one in biclusters], labels, dtype=float)
    table["pattern"] = pd.Series([one.pattern or "" for one in biclusters], labels, dtype=object)
    cells.varm[key], cells.obsm[key] = signs, holds
    cells.uns[key] = {"run": json.dumps(plain(run))} | ({"biclusters": table} if biclusters else {})


def labels_of(biclusters: Sequence[Bicluster]) -> list[str]:
    return [f"bicluster_{number}" for number in range(1, len(biclusters) + 1)]
