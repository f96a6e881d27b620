"""Robust Overlapping Co-Clustering (Deodhar, Gupta, Ghosh, Cho and Dhillon, ICML 2009)."""

from gingham.methods.rocc.estimators import ROCC, BregmanCoclustering, SoftROCC

__all__ = ["ROCC", "BregmanCoclustering", "SoftROCC"]
