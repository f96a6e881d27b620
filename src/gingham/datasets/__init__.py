"""Matrices whose biclusters are known."""

from gingham.datasets.generator import BACKGROUNDS, OVERLAP_MODES, make_biclusters
from gingham.datasets.patterns import PATTERNS

__all__ = ["BACKGROUNDS", "OVERLAP_MODES", "PATTERNS", "make_biclusters"]
