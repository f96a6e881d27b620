"""What is known of the genes and the samples, for the commands that write a report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gingham.cli import options


@dataclass(frozen=True)
class Known:
    gene_sets: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Test for enrichment: a GMT, GMX, JSON, GAF or OBO file, "
            "a table of terms, or hallmark, reactome or go-bp.",
        ),
    ] = None
    annotations: options.Annotations = None
    covariate: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Adjust the tests of the activities for this annotation."),
    ] = None
    survival: Annotated[
        tuple[str, str] | None,
        Option(metavar="TIME EVENT", help="The annotations that hold follow-up and its event."),
    ] = None

    @property
    def arguments(self) -> dict[str, Any]:
        """As `Context` and `write_report` take them."""
        return {
            "gene_sets": self.gene_sets or None,
            "annotations": self.annotations,
            "covariates": self.covariate or None,
            "survival": self.survival,
        }
