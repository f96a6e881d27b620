"""Matrices with known answers, and public data."""

from gingham.datasets.generator import BACKGROUNDS, OVERLAP_MODES, make_biclusters
from gingham.datasets.patterns import PATTERNS
from gingham.datasets.public import fetch_spellman, fetch_unibic

__all__ = [
    "BACKGROUNDS",
    "OVERLAP_MODES",
    "PATTERNS",
    "fetch_spellman",
    "fetch_unibic",
    "make_biclusters",
]
