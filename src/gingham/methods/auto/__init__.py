"""The default method: modules, sample groups and blocks, with nothing to tune."""

from gingham.methods.auto.estimator import AutoBiclustering

__all__ = ["AutoBiclustering"]
