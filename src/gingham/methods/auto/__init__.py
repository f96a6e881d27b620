"""The default method: several pattern models, one currency, and nothing to tune."""

from gingham.methods.auto.estimator import AutoBiclustering

__all__ = ["AutoBiclustering"]
