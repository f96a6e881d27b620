"""Figures. Each function returns Matplotlib axes, and draws into `ax` if it is given."""

from gingham.plot.figures import enrichment, heatmap, overlaps, overview, profiles

__all__ = ["enrichment", "heatmap", "overlaps", "overview", "profiles"]
