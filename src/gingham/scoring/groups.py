"""The test of a sample group: do these samples differ from the rest, most of all in these genes?"""

import numpy as np
from scipy.special import log_ndtr
from scipy.stats import rankdata

from gingham.bicluster import Bicluster
from gingham.kernels.streams import fixed_stream
from gingham.scoring.background import Background
from gingham.scoring.chance import excess_evidence, log_choose
from gingham.scoring.findings import Finding, as_mask, direction, untested

# Random groups to compare with. Each gives as many null statistics as there are genes.
N_PERMUTATIONS = 20
# Markers count only beyond this multiple of the number that chance gives. With thousands of genes
# any small error in the background would otherwise be significant.
LEAST_EXCESS = 2.0


def group_finding(background: Background, shuffled: np.ndarray, place: Bicluster) -> Finding:
    """The weaker of two tests: of the samples, and of the members against the other genes.

    `shuffled` is from `shuffled_profiles`.
    """
    inside = as_mask(place.columns, shuffled.shape[1])
    if min(inside.sum(), (~inside).sum()) < 2:
        return untested(place)
    correlations = background.filled @ background.contrasts(inside)
    evidence = _outranks_the_rest(np.abs(correlations), place.rows)
    if evidence > 0:
        evidence = min(evidence, samples_differ(_tested(background), shuffled, inside))
    leanings = correlations[place.rows]
    return Finding(evidence, "sample group", direction(leanings), leanings)


def shuffled_profiles(background: Background) -> np.ndarray:
    """Each row in an order of its own, which makes the samples independent."""
    return fixed_stream().permuted(_tested(background), axis=1)


def _tested(background: Background) -> np.ndarray:
    return (background.ranked if background.is_discrete else background).profiles.rows


def samples_differ(profiles: np.ndarray, shuffled: np.ndarray, inside: np.ndarray) -> float:
    """More genes set these samples apart than set random ones apart in the shuffled rows."""
    n_columns, rng = len(inside), fixed_stream()
    group = np.flatnonzero(inside if 2 * inside.sum() <= n_columns else ~inside)
    observed = np.sort(_agreed_shift(profiles[:, group]))[::-1]
    draws = (rng.permutation(n_columns)[: len(group)] for _ in range(N_PERMUTATIONS))
    null = np.sort(np.concatenate([_agreed_shift(shuffled[:, draw]) for draw in draws]))
    expected = (len(null) - null.searchsorted(observed) + 1) / N_PERMUTATIONS
    excess = excess_evidence(np.arange(1, len(observed) + 1), LEAST_EXCESS * expected)
    return float(excess.max() - log_choose(n_columns, len(group)) - np.log(profiles.size))


def _agreed_shift(entries: np.ndarray) -> np.ndarray:
    """How far each row's sum is from 0 without its most extreme entry, which may be an outlier."""
    sums = entries.sum(axis=1)
    return np.maximum(sums - entries.max(axis=1), entries.min(axis=1) - sums)


def _outranks_the_rest(strengths: np.ndarray, rows: np.ndarray) -> float:
    """−ln p of Wilcoxon's rank-sum test. Where most genes differ, any genes would be markers."""
    n_rows, n_members = len(strengths), len(rows)
    excess = rankdata(strengths)[rows].sum() - n_members * (n_rows + 1) / 2
    variance = n_members * max(n_rows - n_members, 1) * (n_rows + 1) / 12
    return float(-log_ndtr(-excess / np.sqrt(variance)))
