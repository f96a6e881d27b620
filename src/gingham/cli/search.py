"""The commands that write a result."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gingham
from gingham.catalog import DEFAULT_METHOD, make_estimator
from gingham.cli import options
from gingham.cli.console import print_summary


def run(
    matrix: options.MatrixPath,
    output: options.Output,
    method: Annotated[
        str, Option("--method", "-m", metavar="NAME", help="See `gingham methods`.")
    ] = DEFAULT_METHOD,
    parameter: Annotated[
        list[str] | None,
        Option("--parameter", "-p", metavar="NAME=VALUE", help="Set a parameter of the method."),
    ] = None,
    rank_by: Annotated[str, Option(metavar="MEASURE", help=options.RANKING_HELP)] = "combined",
    top: options.Top = None,
    seed: options.Seed = 0,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Threads.", show_default="every core")
    ] = None,
    normalize: options.Normalize = "auto",
    transpose: options.Transpose = False,
    header: options.Header = None,
    row_names: options.RowNames = None,
    decimal: options.Decimal = None,
    layer: options.Layer = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find biclusters in a matrix, rank them and save them."""
    _check_output(output, overwrite)
    parameters = options.parse_parameters(parameter or [])
    estimator = make_estimator(method, parameters)
    estimator.check_parameters()
    result = gingham.discover(
        gingham.Matrix.read(
            matrix,
            header=header,
            row_names=row_names,
            decimal=decimal,
            layer=layer,
            transpose=transpose,
        ),
        estimator,
        rank_by=rank_by,
        top=top,
        normalize=normalize,
        random_state=parameters.get("random_state", seed),
        n_jobs=jobs,
    )
    result.save(output, overwrite=overwrite)
    print_summary(result, output)


def rank(
    matrix: options.MatrixPath,
    biclusters: Annotated[
        Path, Argument(metavar="BICLUSTERS", help="A result folder or a truth file.")
    ],
    output: options.Output,
    by: Annotated[str, Option(metavar="MEASURE", help=options.RANKING_HELP)] = "combined",
    top: options.Top = None,
    normalize: options.Normalize = "auto",
    transpose: options.Transpose = False,
    header: options.Header = None,
    row_names: options.RowNames = None,
    decimal: options.Decimal = None,
    layer: options.Layer = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score, order and filter biclusters that are already known."""
    _check_output(output, overwrite)
    data = gingham.Matrix.read(
        matrix,
        header=header,
        row_names=row_names,
        decimal=decimal,
        layer=layer,
        transpose=transpose,
    )
    result = gingham.rank(data, biclusters, by, top, normalize=normalize)
    result.save(output, overwrite=overwrite)
    print_summary(result, output)


def _check_output(output: Path, overwrite: bool) -> None:
    from gingham.io.files import check_destination
    from gingham.result import RESULT_FILES

    check_destination(output, RESULT_FILES, overwrite)
