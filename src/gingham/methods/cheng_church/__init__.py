"""Cheng and Church's biclustering."""

from gingham.methods.cheng_church.estimator import ChengChurch

__all__ = ["ChengChurch"]
