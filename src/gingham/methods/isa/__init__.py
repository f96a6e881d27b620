"""The Iterative Signature Algorithm."""

from gingham.methods.isa.estimator import ISA

__all__ = ["ISA"]
