"""The penalized plaid model (Chekouo and Murua, 2015)."""

from gingham.methods.penalized_plaid.estimator import PenalizedPlaid

__all__ = ["PenalizedPlaid"]
