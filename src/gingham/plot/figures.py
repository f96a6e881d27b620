"""The views, drawn with Matplotlib."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from gingham.bicluster import Bicluster, as_biclusters
from gingham.checks import InputError
from gingham.interpret.significance import SIGNIFICANT
from gingham.io.annotations import annotations_of
from gingham.matrix import locate
from gingham.plot.axes import add_colorbar, add_legend, axes_or_new, label_ticks, say_nothing
from gingham.prepare import Prepared, prepare
from gingham.views.closeup import Closeup, closeup
from gingham.views.colors import REVERSED_COLOR, SAME_COLOR, SHARE, scale_for
from gingham.views.lines import set_title, shortened, spaced_labels
from gingham.views.summary import bands, overlap_grid

_MOST_BARS = 4


def heatmap(
    data: Any,
    bicluster: Bicluster,
    *,
    annotations: Any = None,
    normalize: str = "auto",
    ax: Axes | None = None,
) -> Axes:
    """A bicluster, outlined, beside the other columns and above a sample of the other rows.

    `data` is what `discover` takes. The first four `annotations` (see `associate`), or those
    that came with the matrix, become bars.
    """
    view = _closeup(data, bicluster, normalize, annotations, _MOST_BARS)
    ax = axes_or_new(ax, (9, 6))
    n_rows, edges = len(view.cells), view.column_edges
    ax.pcolormesh(edges, np.arange(n_rows + 1), view.scale.colors(view.cells), rasterized=True)
    ax.add_patch(Rectangle((0, 0), view.width_inside, view.n_rows, fill=False, lw=1.5))
    ticks = [(row + 0.5, name) for row, name in view.row_labels]
    bar_height, keys = n_rows / 25, []
    for level, bar in enumerate(view.bars):
        top = -(level + 1.4) * bar_height
        ax.pcolormesh(edges, [top, top + 0.85 * bar_height], bar.colors[None], rasterized=True)
        ticks.append((top + bar_height / 2, shortened(bar.name, 24)))
        keys += [(shortened(f"{bar.name}: {text}", 36), color) for text, color in bar.legend]
    ax.set(xlim=(0, 1), ylim=(n_rows, -(len(view.bars) + 0.4) * bar_height * bool(view.bars)))
    ax.spines[:].set_visible(False)
    label_ticks(ax.yaxis, ticks)
    _label_columns(ax, view)
    add_legend(ax, keys)
    add_colorbar(ax, view.scale)
    return ax


def profiles(
    data: Any, bicluster: Bicluster, *, normalize: str = "auto", ax: Axes | None = None
) -> Axes:
    """Some of a bicluster's rows, and their mean, across its columns and then the others."""
    view = _closeup(data, bicluster, normalize, None, 0)
    ax = axes_or_new(ax, (9, 4.5))
    edges, keys = view.column_edges, []
    centres = (edges[1:] + edges[:-1]) / 2
    ax.axvspan(0, view.width_inside, color="0.94")
    for sign, rows, mean in view.profiles():
        color = SAME_COLOR if sign > 0 else REVERSED_COLOR
        ax.plot(centres, rows.T, color=color, alpha=0.25, lw=0.7)
        ax.plot(centres, mean, color=color, lw=2)
        keys.append(("rows" if sign > 0 else "reversed rows", color))
    ax.set(xlim=(0, 1), ylabel=view.scale.label)
    _label_columns(ax, view)
    add_legend(ax, keys if len(keys) > 1 else [])
    return ax


def overview(data: Any, result: Any, *, normalize: str = "auto", ax: Axes | None = None) -> Axes:
    """The matrix reordered: a band of rows for each of the first 20, with its columns marked."""
    prepared = prepare(data, normalize, min_count=0)
    scale = scale_for(prepared.values)
    drawn = bands(prepared.values, _placed(prepared, as_biclusters(result)), scale)
    ax = axes_or_new(ax, (9, 6))
    width = drawn[0].cells.shape[1]
    for top, band in enumerate(drawn):
        extent = 0, width, top + 0.82, top
        ax.imshow(scale.colors(band.cells), extent=extent, aspect="auto", interpolation="nearest")
        spans = [(start, stop - start) for start, stop in band.spans]
        ax.broken_barh(spans, (top + 0.82, 0.1), color="black")
    ax.set(xlim=(0, width), ylim=(len(drawn), 0), xticks=[])
    ax.set(xlabel="columns; each bicluster's are underlined", ylabel="bicluster")
    ax.spines[:].set_visible(False)
    label_ticks(ax.yaxis, [(top + 0.4, band.label) for top, band in enumerate(drawn)])
    add_colorbar(ax, scale)
    return ax


def overlaps(result: Any, *, ax: Axes | None = None) -> Axes:
    """How many rows (below the diagonal) and columns (above it) the first 20 share."""
    grid = overlap_grid(as_biclusters(result))
    ax = axes_or_new(ax, (6, 5))
    if not len(grid):
        return say_nothing(ax, "No bicluster")
    ax.imshow(SHARE.colors(grid), interpolation="nearest")
    for axis in (ax.xaxis, ax.yaxis):
        label_ticks(axis, spaced_labels([str(i + 1) for i in range(len(grid))], 20))
    ax.set(xlabel="below the diagonal: rows; above it: columns", ylabel="bicluster")
    add_colorbar(ax, SHARE)
    return ax


def enrichment(
    table: pd.DataFrame, bicluster: int | None = None, *, top: int = 15, ax: Axes | None = None
) -> Axes:
    """The best lines of `enrich`'s table: for one bicluster (from 1), or each one's best."""
    ax = axes_or_new(ax, (8, 4.5))
    ordered = table.sort_values("p", kind="stable")
    is_one = bicluster is not None
    best = (
        ordered[ordered.bicluster == bicluster] if is_one else ordered.drop_duplicates("bicluster")
    )
    best = best.head(top)
    if best.empty:
        return say_nothing(ax, "No gene set shares a gene")
    colors = np.where(best.q <= SIGNIFICANT, SAME_COLOR, "0.75")
    ax.barh(range(len(best)), -np.log10(best.q.clip(lower=1e-300)), color=colors)
    ax.axvline(-np.log10(SIGNIFICANT), color="black", lw=0.8, ls=":")
    titles = [
        ("" if is_one else f"{line.bicluster}: ")
        + shortened(set_title(line.gene_set, line.description), 50)
        for line in best.itertuples()
    ]
    label_ticks(ax.yaxis, list(enumerate(titles)))
    ax.set(xlabel="−log10 q; the dotted line is q = 0.05", ylim=(max(len(best), 5) - 0.4, -0.6))
    return ax


def _placed(data: Prepared, biclusters: Sequence[Bicluster]) -> list[Bicluster]:
    placed = [data.narrow(one) for one in locate(biclusters, data.matrix)]
    if not all(one.area for one in placed):
        raise InputError("A bicluster lies wholly in constant or empty rows or columns.")
    return placed


def _closeup(
    data: Any, bicluster: Bicluster, normalize: str, annotations: Any, n_bars: int
) -> Closeup:
    prepared = prepare(data, normalize, min_count=0)
    known = annotations_of(prepared.matrix, annotations)
    bars = [known.table[name] for name in known.testable[:n_bars] if known.axis == "columns"]
    (placed,) = _placed(prepared, as_biclusters([bicluster]))
    return closeup(prepared, placed, scale_for(prepared.values), bars)


def _label_columns(ax: Axes, view: Closeup) -> None:
    step = view.width_inside / view.n_columns
    ticks = [((column + 0.5) * step, name) for column, name in view.column_labels]
    ticks += [((1 + view.width_inside) / 2, "other columns")] * (view.width_inside < 1)
    label_ticks(ax.xaxis, ticks, rotation=90)
