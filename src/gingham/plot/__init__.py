"""Figures. Each function returns Matplotlib axes, and draws into `ax` if it is given."""

from gingham.plot.figures import enrichment, heatmap, overlaps, overview, profiles
from gingham.plot.outcomes import activity, survival, traits

__all__ = [
    "activity",
    "enrichment",
    "heatmap",
    "overlaps",
    "overview",
    "profiles",
    "survival",
    "traits",
]
