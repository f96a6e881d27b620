"""Colour-blind-safe scales."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps

from gingham.matrix import Values, slabs
from gingham.prepare.design import is_grouped

# From Okabe and Ito's palette.
GROUP_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
OTHER_COLOR, MISSING_COLOR = "#d9d9d9", "#8c8c8c"
SAME_COLOR, REVERSED_COLOR = GROUP_COLORS[:2]


class Scale(NamedTuple):
    colormap: str
    low: float
    high: float
    label: str

    def colors(self, values: np.ndarray) -> np.ndarray:
        """Red, green and blue bytes. Few shades are used, which keeps images small."""
        shades = colormaps[self.colormap].resampled(31).with_extremes(bad=MISSING_COLOR)
        return shades((values - self.low) / (self.high - self.low), bytes=True)[..., :3]


DEVIATIONS = Scale("RdBu_r", -3, 3, "deviations from the row's mean")
PRESENCE = Scale("Blues", 0, 1, "value")
SHARE = Scale("Blues", 0, 1, "Jaccard index")


def scale_for(values: Values) -> Scale:
    is_binary = all(((slab == 0) | (slab == 1) | np.isnan(slab)).all() for _, slab in slabs(values))
    return PRESENCE if is_binary else DEVIATIONS


class Bar(NamedTuple):
    """An annotation, as a colour for each column."""

    name: str
    colors: np.ndarray
    legend: list[tuple[str, str]]


def annotation_bar(column: pd.Series, inside: np.ndarray, shown: np.ndarray) -> Bar:
    """Of many groups, those with the most members `inside` get the colours."""
    if not is_grouped(column):
        scale = Scale("cividis", column.min(), column.max(), "")
        ends = np.array([scale.low, scale.high])
        legend = [
            (f"{end:.4g}", f"#{scale.colors(ends)[i].tobytes().hex()}")
            for i, end in enumerate(ends)
        ]
        colors = scale.colors(column.to_numpy()[shown])
    else:
        groups, codes = column.cat.categories, column.cat.codes.to_numpy()
        named = np.arange(len(groups))
        if len(groups) > len(GROUP_COLORS):
            counts = np.bincount(codes[inside] + 1, minlength=len(groups) + 1)[1:]
            named = np.argsort(-counts, kind="stable")[: min(4, np.count_nonzero(counts))]
        palette = np.array([OTHER_COLOR] * len(groups) + [MISSING_COLOR])
        palette[named] = GROUP_COLORS[: len(named)]
        legend = [(str(groups[group]), str(palette[group])) for group in named]
        legend += [("other", OTHER_COLOR)] * (len(named) < len(groups))
        colors = np.array([list(bytes.fromhex(one[1:])) for one in palette], np.uint8)[codes[shown]]
    legend += [("unknown", MISSING_COLOR)] * bool(column.isna().any())
    return Bar(str(column.name), colors, legend)
