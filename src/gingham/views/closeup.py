"""One bicluster against the rest of its matrix."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from gingham.bicluster import Bicluster
from gingham.prepare import Prepared
from gingham.views.colors import Bar, Scale, annotation_bar
from gingham.views.lines import drawn_rows, evenly, observed_mean, scaled_rows, spaced_labels

_MOST_ROWS, _MOST_COLUMNS = 200, 200
_MOST_PROFILES = 20


class Closeup(NamedTuple):
    """`cells` has the bicluster in its first `n_rows` and `n_columns`, and other lines after."""

    cells: np.ndarray
    n_rows: int
    n_columns: int
    scale: Scale
    signs: np.ndarray
    row_labels: list[tuple[int, str]]
    column_labels: list[tuple[int, str]]
    bars: list[Bar]

    @property
    def width_inside(self) -> float:
        """The bicluster's share of the width: enough to see it, however few its columns are."""
        share = self.n_columns / self.cells.shape[1]
        return 1.0 if share == 1 else min(max(share, 0.45), 0.8)

    @property
    def column_edges(self) -> np.ndarray:
        edges = np.arange(self.cells.shape[1] + 1)
        return np.interp(edges, [0, self.n_columns, edges[-1] + 1e-9], [0, self.width_inside, 1])

    def profiles(self) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """For each direction: its sign, some of its rows, and the mean of all."""
        members = self.cells[: self.n_rows]
        groups = [(sign, members[self.signs == sign]) for sign in (1, -1) if sign in self.signs]
        return [
            (sign, evenly(rows, _MOST_PROFILES // len(groups)), observed_mean(rows, 0))
            for sign, rows in groups
        ]


def closeup(
    data: Prepared, bicluster: Bicluster, scale: Scale, annotations: Iterable[pd.Series] = ()
) -> Closeup:
    """`bicluster` indexes `data.values`, and each annotation the user's matrix."""
    rows, signs = drawn_rows(bicluster, _MOST_ROWS)
    members = scaled_rows(data.values, rows, scale)
    profile = observed_mean(members * signs[:, None], 0)
    # The columns run from the bicluster's most marked to the most unlike it.
    profile *= -1 if profile[bicluster.columns].mean() < profile.mean() else 1
    by_profile = np.argsort(-profile, kind="stable")
    is_inside = np.isin(by_profile, bicluster.columns)
    inside, outside = (evenly(by_profile[side], _MOST_COLUMNS) for side in (is_inside, ~is_inside))
    columns = np.concatenate([inside, outside])
    order = np.arange(len(rows))
    if bicluster.weights is None:
        order = np.lexsort((-observed_mean(members[:, inside], 1), -signs))
    others = np.delete(np.arange(len(data.rows)), bicluster.rows)
    backdrop = scaled_rows(data.values, evenly(others, max(5, len(rows) // 3)), scale)
    return Closeup(
        np.concatenate([members[order], backdrop])[:, columns],
        len(rows),
        len(inside),
        scale,
        signs[order],
        spaced_labels([data.matrix.row_names[i] for i in data.rows[rows[order]]], 20, True),
        spaced_labels([data.matrix.column_names[i] for i in data.columns[inside]], 18),
        [
            annotation_bar(column, data.columns[bicluster.columns], data.columns[columns])
            for column in annotations
        ],
    )
