"""BicPAMS: map the values to symbols, mine their patterns, and close them into biclusters."""

from gingham.methods.bicpams.estimator import BicPAMS

__all__ = ["BicPAMS"]
