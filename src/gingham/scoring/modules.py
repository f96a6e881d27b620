"""The test of a module: do its genes vary together more than the samples' correlation explains?"""

import numpy as np

from gingham.bicluster import Bicluster
from gingham.scoring.background import Background
from gingham.scoring.chance import log_choose
from gingham.scoring.covariance import MOST_AXES, Profiles, leading_axis, robust_variance, unit_rows
from gingham.scoring.findings import Finding, as_mask, direction, untested

# The share of a module's variation that its columns must hold, or explain as a group.
LEAST_COLUMN_SHARE = 0.15


def module_finding(background: Background, place: Bicluster) -> Finding:
    """The weaker of two tests: one allows for correlated samples, the other for heavy tails."""
    whitened, rows = background.whitened, place.rows
    inside = as_mask(place.columns, background.values.shape[1])
    contrast = background.contrasts(inside)
    signs = np.where(whitened.rows[rows] @ leading_axis(whitened.rows[rows]) < 0, -1, 1)
    profile = unit_rows(signs.astype(np.float32) @ background.filled[rows])
    rise = profile @ contrast
    if max(rise**2, np.sum(profile[inside] ** 2)) < LEAST_COLUMN_SHARE:
        return untested(place)
    others = whitened.rows[:: len(whitened.rows) // MOST_AXES + 1]
    whitened_contrast = unit_rows(background.covariance.whitened(contrast[None])[0])
    evidence = _evidence(whitened, place, whitened_contrast, others)
    if evidence > 0:
        ranked = background.ranked
        evidence = min(evidence, _evidence(ranked.profiles, place, ranked.contrasts(inside)))
    words = "co-expressed" if inside.all() else f"co-expressed, {direction(signs * rise)}"
    return Finding(evidence, "module", words, signs)


def _evidence(
    profiles: Profiles, place: Bicluster, contrast: np.ndarray, others: np.ndarray | None = None
) -> float:
    """That the rows follow the contrast of the columns, or else a profile fitted to them.

    `others` are rows for an empirical null: what all rows share is no evidence for some of them.
    """
    members, (n_rows, n_columns) = profiles.rows[place.rows], profiles.rows.shape
    axes = np.column_stack([contrast, leading_axis(members)])
    correlations = (members @ axes).astype(float)
    freedom = profiles.freedom[place.rows, None] + profiles.prior - 1
    squared_t = freedom * correlations**2 / (1 - correlations**2)
    if others is not None:
        usual = robust_variance(others @ axes)
        squared_t /= np.maximum(np.mean(freedom) * usual / (1 - np.minimum(usual, 1 / 2)), 1)
    gains = np.sum(freedom / 2 * np.log1p(squared_t / freedom), axis=0)
    # Fitting the profile gains a chi-squared even in noise. This is Chernoff's bound for it.
    excess = max(squared_t[:, 1].sum() / (n_columns - 1), 1)
    costs = log_choose(n_columns, len(place.columns)), (n_columns - 1) / 2 * (1 + np.log(excess))
    signs_costs = [log_choose(len(members), count) for count in np.sum(correlations < 0, axis=0)]
    best = np.max(gains - costs - signs_costs)
    return float(best - log_choose(n_rows, len(members)) - np.log(2 * n_rows))
