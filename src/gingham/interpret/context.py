"""What is known about a matrix's genes and samples, and what it says about a result."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gingham.checks import counted
from gingham.interpret.association import annotation_tests
from gingham.interpret.enrichment import Collection, as_gene_sets
from gingham.io.annotations import Annotations, annotations_of
from gingham.matrix import name_as_given
from gingham.prepare import Prepared
from gingham.result import Biclustering


class Meaning(NamedTuple):
    """A table is None where there was nothing to test against."""

    annotations: Annotations
    annotation_tests: pd.DataFrame | None
    collection: Collection | None
    enrichment: pd.DataFrame | None
    gene_set_files: list[str]
    notes: list[str]


class Context:
    """Reads and checks its files when it is made, so that a mismatch shows before a search."""

    def __init__(self, data: Prepared, gene_sets: Any = None, annotations: Any = None) -> None:
        self.annotations = annotations_of(data.matrix, annotations)
        self.notes = list(self.annotations.notes)
        self.collection = None
        if gene_sets is not None:
            genes = (name_as_given(data.matrix.row_names[row]) for row in data.rows)
            self.collection = sets = Collection(as_gene_sets(gene_sets), genes)
            self.notes.append(
                f"{sets.is_annotated.sum():,} of the {counted(len(sets.genes), 'gene')} analysed "
                f"are in the {counted(len(sets.sets), 'gene set')} tested."
            )
        sources = gene_sets if isinstance(gene_sets, list | tuple) else [gene_sets]
        self.files = [Path(one).name for one in sources if isinstance(one, str | os.PathLike)]

    def interpret(self, result: Biclustering) -> Meaning:
        tests = None
        if self.annotations.testable:
            set_aside = result.run["preparation"][f"{self.annotations.axis}_set_aside"]
            tests = annotation_tests(result, self.annotations, set_aside)
        enrichment = self.collection.test(result) if self.collection else None
        return Meaning(self.annotations, tests, self.collection, enrichment, self.files, self.notes)
