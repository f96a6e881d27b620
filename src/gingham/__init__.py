"""gingham finds biclusters: sets of rows that behave alike over a set of columns."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gingham.catalog import METHODS
from gingham.version import __version__ as __version__

if TYPE_CHECKING:
    from gingham import datasets as datasets
    from gingham import measures as measures
    from gingham import metrics as metrics
    from gingham import plot as plot
    from gingham import study as study
    from gingham.bicluster import Bicluster as Bicluster
    from gingham.checks import InputError as InputError
    from gingham.consensus.ensemble import Ensemble as Ensemble
    from gingham.interpret.association import associate as associate
    from gingham.interpret.association import trait_tests as trait_tests
    from gingham.interpret.enrichment import enrich as enrich
    from gingham.interpret.network import edges as edges
    from gingham.io.biclusters import read_biclusters as read_biclusters
    from gingham.io.gene_sets import read_gmt as read_gmt
    from gingham.io.matrices import read_matrix as read_matrix
    from gingham.matrix import Matrix as Matrix
    from gingham.methods.auto import AutoBiclustering as AutoBiclustering
    from gingham.methods.bicpams import BicPAMS as BicPAMS
    from gingham.methods.bimax import Bimax as Bimax
    from gingham.methods.cheng_church import ChengChurch as ChengChurch
    from gingham.methods.fabia import FABIA as FABIA
    from gingham.methods.factors import ICA as ICA
    from gingham.methods.factors import NMF as NMF
    from gingham.methods.floc import FLOC as FLOC
    from gingham.methods.isa import ISA as ISA
    from gingham.methods.las import LAS as LAS
    from gingham.methods.opsm import OPSM as OPSM
    from gingham.methods.penalized_plaid import PenalizedPlaid as PenalizedPlaid
    from gingham.methods.plaid import Plaid as Plaid
    from gingham.methods.qubic import QUBIC as QUBIC
    from gingham.methods.rocc import ROCC as ROCC
    from gingham.methods.rocc import BregmanCoclustering as BregmanCoclustering
    from gingham.methods.rocc import SoftROCC as SoftROCC
    from gingham.methods.spectral import SpectralBiclustering as SpectralBiclustering
    from gingham.methods.spectral import SpectralCoclustering as SpectralCoclustering
    from gingham.methods.unibic import UniBic as UniBic
    from gingham.methods.xmotifs import XMotifs as XMotifs
    from gingham.pipeline import discover as discover
    from gingham.pipeline import rank as rank
    from gingham.projection import project as project
    from gingham.report import write_report as write_report
    from gingham.result import Biclustering as Biclustering
    from gingham.result import load_result as load_result

# Names are imported on first use, so that the command line starts quickly.
_SUBMODULES = ("datasets", "measures", "metrics", "plot", "study")
_HOMES = {
    "Bicluster": "bicluster",
    "Biclustering": "result",
    "InputError": "checks",
    "Matrix": "matrix",
    "associate": "interpret.association",
    "discover": "pipeline",
    "edges": "interpret.network",
    "enrich": "interpret.enrichment",
    "load_result": "result",
    "project": "projection",
    "rank": "pipeline",
    "read_biclusters": "io.biclusters",
    "read_gmt": "io.gene_sets",
    "read_matrix": "io.matrices",
    "trait_tests": "interpret.association",
    "write_report": "report",
} | {method.estimator: method.module for method in METHODS.values()}

__all__ = [*_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"gingham.{name}")
    if name in _HOMES:
        return getattr(import_module(f"gingham.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'gingham' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
