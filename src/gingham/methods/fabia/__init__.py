"""Factor Analysis for Bicluster Acquisition."""

from gingham.methods.fabia.estimator import FABIA

__all__ = ["FABIA"]
