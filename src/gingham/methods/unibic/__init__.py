"""UniBic: rows that share a trend, found through their longest common subsequences."""

from gingham.methods.unibic.estimator import UniBic

__all__ = ["UniBic"]
