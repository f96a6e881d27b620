"""The options that several commands share."""

import ast
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gingham.checks import InputError

MatrixPath = Annotated[
    Path,
    Argument(
        metavar="MATRIX",
        help="Genes in rows, samples in columns; TSV or CSV, gzipped or not; or h5ad.",
    ),
]
Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write into.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result in that folder.")]
Top = Annotated[int | None, Option(metavar="N", help="Keep at most this many.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="One seed gives one result.")]
RANKING_HELP = "combined, asr, aligned_asr, msr, smsr, ve, vet, asr+vet or none."

Normalize = Annotated[
    str,
    Option(
        metavar="RULE",
        help="auto, none, log, counts, or rows or columns to standardise them. "
        "auto puts counts and skewed intensities on a log scale.",
    ),
]
Transpose = Annotated[bool, Option("--transpose", help="The file has samples in rows.")]
Header = Annotated[
    bool | None,
    Option(
        "--header/--no-header",
        help="Whether the first line holds names.",
        show_default="judged from the file",
    ),
]
RowNames = Annotated[
    bool | None,
    Option(
        "--row-names/--no-row-names",
        help="Whether the first column holds names.",
        show_default="judged from the file",
    ),
]
Layer = Annotated[str | None, Option(metavar="NAME", help="Of an h5ad file: a layer, or raw.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, '.' or ','.")]


def parse_parameters(settings: list[str]) -> dict[str, Any]:
    """Turn NAME=VALUE into keyword arguments. A value that is no Python literal is text."""
    parameters = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals or not name:
            raise InputError(f"-p takes NAME=VALUE; got {setting!r}.")
        try:
            is_keyword = text.lower() in ("true", "false", "none")
            value = ast.literal_eval(text.capitalize() if is_keyword else text)
        except (ValueError, SyntaxError):
            value = text.split(",") if "," in text else text
        parameters[name.replace("-", "_")] = value
    return parameters
