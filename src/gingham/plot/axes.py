"""What the figures share. Names are never parsed as mathematics."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from gingham.views.colors import Scale


def axes_or_new(ax: Axes | None, size: tuple[float, float]) -> Axes:
    return ax or plt.subplots(figsize=size, layout="constrained")[1]


def label_ticks(axis: Any, ticks: Sequence[tuple[float, str]], rotation: int = 0) -> None:
    positions, names = zip(*ticks, strict=True)
    axis.set_ticks(positions, names, fontsize=8, rotation=rotation, parse_math=False, usetex=False)
    axis.set_tick_params(length=0)


def add_legend(ax: Axes, keys: list[tuple[str, str]]) -> None:
    if not keys:
        return
    handles = [Patch(color=color) for _, color in keys]
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 3}
    # A label passed to legend() is dropped if it starts with an underscore.
    legend = ax.legend(handles, ["key"] * len(keys), fontsize=8, frameon=False, **place)
    for text, (label, _) in zip(legend.get_texts(), keys, strict=True):
        text.set(text=label, parse_math=False, usetex=False)


def add_colorbar(ax: Axes, scale: Scale) -> None:
    shades = ScalarMappable(Normalize(scale.low, scale.high), scale.colormap)
    ax.figure.colorbar(shades, ax=ax, label=scale.label, shrink=0.6)


def say_nothing(ax: Axes, message: str) -> Axes:
    ax.text(0.5, 0.5, message, ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax
