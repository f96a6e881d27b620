"""xMotifs: rows that each keep one state over some columns."""

from gingham.methods.xmotifs.estimator import XMotifs

__all__ = ["XMotifs"]
