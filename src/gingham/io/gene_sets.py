"""Gene sets in the GMT format: a name, a description and the genes, a set a line."""

import csv
import re
from typing import NamedTuple

from gingham.checks import InputError
from gingham.io.files import PathLike, read_lines

_GAF_LINE = re.compile(r"([^\t]*\t){4}GO:\d+\t([^\t]*\t){3}[PFC]\t")


class GeneSet(NamedTuple):
    name: str
    description: str
    genes: list[str]


def read_gene_sets(path: PathLike) -> list[GeneSet]:
    """Read a GMT file, also one that a spreadsheet has padded, quoted or saved as CSV."""
    lines = [line for line in read_lines(path) if not line.startswith("#")]
    if any(_GAF_LINE.match(line) for line in lines[:200]):
        raise InputError(f"{path} is a GAF file of annotations. Give gene sets as a GMT file.")
    delimiter = max("\t;,", key=lambda mark: sum(line.count(mark) > 1 for line in lines))
    gene_sets = []
    for line in lines:
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
        except csv.Error as error:
            raise InputError(f"Cannot read {path} as a GMT file: {error}.") from error
        if genes := list(dict.fromkeys(filter(None, cells[2:]))):
            gene_sets.append(GeneSet(cells[0], cells[1], genes))
    if not gene_sets:
        raise InputError(
            f"{path} holds no gene set. Each line of a GMT file has a name, a description "
            "and the genes, separated by tabs."
        )
    return gene_sets


def read_gmt(path: PathLike) -> dict[str, list[str]]:
    """The genes of each set in a GMT file. Sets that share a name are pooled."""
    pooled: dict[str, list[str]] = {}
    for name, _, genes in read_gene_sets(path):
        pooled[name] = list(dict.fromkeys(pooled.get(name, []) + genes))
    return pooled
