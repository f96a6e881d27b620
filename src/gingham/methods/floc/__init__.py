"""Flexible overlapped biclustering."""

from gingham.methods.floc.estimator import FLOC

__all__ = ["FLOC"]
