"""Figures. Each function returns Matplotlib axes, and draws into `ax` if it is given."""

from gingham.plot.closeups import heatmap, profiles
from gingham.plot.outcomes import activity, embedding, survival, traits
from gingham.plot.summaries import activities, enrichment, overlaps, overview

__all__ = [
    "activities",
    "activity",
    "embedding",
    "enrichment",
    "heatmap",
    "overlaps",
    "overview",
    "profiles",
    "survival",
    "traits",
]
