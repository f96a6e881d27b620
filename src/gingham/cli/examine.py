"""The commands that show what there is: a file's content, a match, the methods."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import gingham
from gingham.catalog import DEFAULT_METHOD, METHODS, make_estimator
from gingham.checks import some_of
from gingham.cli import options
from gingham.cli.console import print_table, printable


def compare(
    found: Annotated[Path, Argument(metavar="FOUND", help="A result folder or a truth file.")],
    truth: Annotated[Path, Argument(metavar="TRUTH", help="The same, to compare against.")],
) -> None:
    """Score found biclusters against true ones."""
    metrics = gingham.metrics
    sides = gingham.read_biclusters(found), gingham.read_biclusters(truth)
    scores = {
        f"{metric.__name__}_{on}": metric(*sides, on=on)
        for on in ("rows", "cells")
        for metric in (metrics.relevance, metrics.recovery)
    }
    for whole in (metrics.consensus_score, metrics.clustering_error, metrics.rnia):
        scores[whole.__name__] = whole(*sides)
    print(f"{len(sides[0])} found, {len(sides[1])} true. 1 is best, except 0 for rnia.")
    print_table(["", ""], ((name, f"{score:.3f}") for name, score in scores.items()))


def inspect(
    matrix: options.MatrixPath,
    normalize: options.Normalize = "auto",
    transpose: options.Transpose = False,
    header: options.Header = None,
    row_names: options.RowNames = None,
    decimal: options.Decimal = None,
    layer: options.Layer = None,
) -> None:
    """Show what is read from a file, and what `run` would do to it."""
    from gingham.prepare import prepare

    data = gingham.Matrix.read(
        matrix,
        header=header,
        row_names=row_names,
        decimal=decimal,
        layer=layer,
        transpose=transpose,
    )
    lowest, highest = data.extremes
    print_table(
        ["", ""],
        [
            ("Shape", f"{data.shape[0]} rows × {data.shape[1]} columns"),
            ("Rows", some_of(data.row_names)),
            ("Columns", some_of(data.column_names)),
            ("Values", f"{lowest:.6g} to {highest:.6g}"),
            ("Missing", data.n_missing),
        ],
    )
    prepared = prepare(data, normalize)
    for line in dict.fromkeys([*data.notes, *prepared.notes, prepared.record["description"]]):
        print(printable(line))


def methods(
    name: Annotated[
        str | None, Argument(metavar="[METHOD]", help="Describe this one in full.")
    ] = None,
) -> None:
    """List the methods, or describe one and its parameters."""
    if name is None:
        print_table(
            ["method", "estimator", "finds"],
            (
                (key, one.estimator, one.finds + (" (default)" if key == DEFAULT_METHOD else ""))
                for key, one in METHODS.items()
            ),
        )
        return
    from inspect import getdoc

    estimator = make_estimator(name, {})
    print(getdoc(estimator), end="\n\n")
    print_table(["parameter", "default"], estimator.get_params().items())
