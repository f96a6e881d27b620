"""Order-preserving submatrices (Ben-Dor, Chor, Karp and Yakhini, 2003)."""

from gingham.methods.opsm.estimator import OPSM

__all__ = ["OPSM"]
