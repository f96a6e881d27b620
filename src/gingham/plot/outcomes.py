"""Activities against annotations, drawn with Matplotlib."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gingham.checks import InputError
from gingham.interpret.association import traits_of
from gingham.interpret.significance import SIGNIFICANT
from gingham.plot.axes import add_colorbar, add_legend, axes_or_new, label_ticks, say_nothing
from gingham.prepare.design import named
from gingham.result import Biclustering, numbered
from gingham.views.colors import GROUP_COLORS, SAME_COLOR
from gingham.views.lines import shortened
from gingham.views.traits import CORRELATIONS, Scatter, TraitGrid, survival_curves

_MOST_DRAWN = 5000  # samples
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def traits(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The module-by-trait heatmap, from the table of `trait_tests`. A star marks q ≤ 0.05."""
    if (grid := TraitGrid.of(table.assign(q=table.get("activity_q", table.q)))) is None:
        return say_nothing(axes_or_new(ax, (6, 4)), "No activity was tested against an annotation")
    ax = axes_or_new(ax, (3.5 + 0.3 * len(grid.traits), 3 + 0.22 * len(grid.numbers)))
    ax.imshow(CORRELATIONS.colors(grid.correlations), aspect="auto", interpolation="nearest")
    x, y = np.nonzero(grid.q.T <= SIGNIFICANT)
    ax.scatter(x, y, s=14, marker="*", color="black", lw=0)
    label_ticks(ax.xaxis, list(enumerate(grid.traits)), rotation=90)
    label_ticks(ax.yaxis, list(enumerate(map(str, grid.numbers))))
    ax.set(ylabel="bicluster")
    add_colorbar(ax, CORRELATIONS)
    return ax


def activity(
    result: Any,
    annotations: Any,
    by: str,
    bicluster: int = 1,
    *,
    lines: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A bicluster's activity in each group of the annotation `by`, or over a number such as time.

    `lines` names an annotation, such as the subject, whose samples are joined.
    """
    result, known = traits_of(result, annotations)
    table, own = known.annotations.table, _activity(result, bicluster, known.annotations.axis)
    (by,) = named(table, by, "by")
    view, ax = Scatter.of(own, table[by], _MOST_DRAWN), axes_or_new(ax, (5, 4))
    ax.scatter(view.x, view.y, s=14, alpha=0.6, color=SAME_COLOR, lw=0)
    if lines is not None:
        subjects = table[named(table, lines, "lines")[0]].to_numpy()[view.samples]
        for _, path in pd.DataFrame({"x": view.x, "y": view.y}).groupby(subjects):
            ax.plot(path.x, path.y, color="0.7", lw=0.6, zorder=0)
    if view.ticks:
        ax.hlines(view.means, view.levels - 0.35, view.levels + 0.35, color="black")
        label_ticks(ax.xaxis, view.ticks, rotation=90 * (len(view.ticks) > 4))
    else:
        ax.plot(view.levels, view.means, color="black")
    ax.set_xlabel(shortened(by, 60), **_AS_TEXT)
    ax.set_ylabel(f"activity of bicluster {bicluster}")
    return ax


def survival(
    result: Any,
    annotations: Any,
    bicluster: int = 1,
    *,
    survival: tuple[str, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Kaplan-Meier curves of the samples above and below a bicluster's median activity."""
    result, known = traits_of(result, annotations, None, survival)
    own = _activity(result, bicluster, known.annotations.axis)
    if not known.outcomes:
        raise InputError("The annotations have no clear survival. Give survival=(time, event).")
    ax, keys = axes_or_new(ax, (5, 4)), []
    for curve, color in zip(survival_curves(own, known.outcomes[0]), GROUP_COLORS, strict=False):
        ax.step(curve.times, curve.shares, where="post", color=color)
        heights = curve.shares[curve.times.searchsorted(curve.censored, "right") - 1]
        ax.plot(curve.censored, heights, "|", color=color)
        keys.append((curve.label, color))
    ax.set_xlabel(shortened(known.outcomes[0].name, 60), **_AS_TEXT)
    ax.set(ylabel=f"share without the event, by bicluster {bicluster}", ylim=(0, 1.02))
    add_legend(ax, keys)
    return ax


def _activity(result: Biclustering, number: int, axis: str) -> np.ndarray:
    if axis != "columns":
        raise InputError("The annotations name the rows, and an activity is of the samples.")
    if (own := numbered(result, number).activity) is None:
        raise InputError("These biclusters have no activities. Pass them through rank.")
    return own
