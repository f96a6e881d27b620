"""LAS: large average submatrices."""

from gingham.methods.las.estimator import LAS

__all__ = ["LAS"]
