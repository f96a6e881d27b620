"""Groups of cells in a sparse matrix that is too large to make dense.

Most are found in a subset, and then followed into all genes and cells. Rare and faint ones show
only in the whole matrix, and are grown there from a few genes.
"""

import numpy as np
from scipy.special import expit, logit

from gingham.bicluster import Bicluster
from gingham.kernels.slabs import shared_map
from gingham.kernels.threads import checkpoint
from gingham.methods.auto.counts import Counts, Rates
from gingham.methods.auto.modules import CORE, tightest_cores
from gingham.methods.auto.refine import MOST_TURNS
from gingham.methods.auto.seeds import BATCH
from gingham.scoring.findings import as_mask
from gingham.scoring.markers import LEAST_Z, N_HUBS, best_markers
from gingham.scoring.noise import N_ROUNDS
from gingham.scoring.selection import MOST_SHARED, is_same_split
from gingham.scoring.subset import Subset


def grown_groups(counts: Counts, effort: float, rng: np.random.Generator) -> list[Bicluster]:
    """Candidates, from the genes that correlate most over all cells."""
    genes, points = counts.correlated_genes()
    cores = [genes[core] for core in tightest_cores(points, effort, rng)[: int(BATCH * effort)]]
    grown = shared_map(lambda core: _grown(counts, core), cores, "Growing groups of cells")
    return [one for one in grown if min(one.shape) >= CORE]


def _grown(counts: Counts, rows: np.ndarray) -> Bicluster:
    """Expectation-maximisation, in which no gene is judged on cells that it helped to choose."""
    n_rows, n_columns = counts.values.shape
    rates, share = Rates(LEAST_Z * counts.rates, counts.rates, counts.rates), 1 / BATCH
    group = np.zeros(n_columns, dtype=bool)
    for _ in range(MOST_TURNS):
        checkpoint()
        ranked = rows[np.argsort(-rates.inside[rows], kind="stable")]
        folds = [ranked[first::N_HUBS] for first in range(min(N_HUBS, len(rows)))]
        votes = np.array([counts.log_odds(fold, rates) for fold in folds])
        odds = votes.sum(axis=0)
        for _ in range(2 * N_ROUNDS):
            share = np.clip(expit(odds + logit(share)).mean(), 1 / n_columns, 1 / 2)
        odds += logit(share)
        rates = counts.fit(expit(odds))
        for fold, own in zip(folds, votes, strict=True):
            for whole, held_out in zip(rates, counts.fit(expit(odds - own), fold), strict=True):
                whole[fold] = held_out
        n_before, before, group = len(rows), group, odds > 0
        rows = np.flatnonzero(rates.z > np.sqrt(2 * np.log(n_rows / n_before) + 4))
        is_settled = len(rows) <= n_before and BATCH * np.sum(group != before) < group.sum()
        if is_settled or len(rows) < CORE:
            break
    return Bicluster(rows, group)


def followed(
    counts: Counts, subset: Subset, found: list[Bicluster], grown: list[Bicluster]
) -> list[Bicluster]:
    """Biclusters of the subset, with all their cells and markers. The scores stay as tested."""
    n_rows, n_columns = counts.values.shape
    groups: list[np.ndarray] = []
    kept = []
    for one in found:
        group = _all_cells(counts, subset, one, grown)
        if group.sum() > 1 and not any(is_same_split(group, earlier) for earlier in groups):
            groups.append(group)
            kept.append(one)
    z = np.array([counts.fit(group.astype(float)).z for group in groups]).reshape(-1, n_rows)
    markers, whole = best_markers(np.maximum(z, 0), n_columns), []
    for one, group, rows in zip(kept, groups, markers, strict=True):
        if rows.sum() >= CORE:
            pattern = "co-expressed, up" if one.kind == "module" else "up"
            whole.append(
                one.replace(rows=rows, columns=group, signs=np.ones(rows.sum()), pattern=pattern)
            )
    return whole


def _all_cells(
    counts: Counts, subset: Subset, found: Bicluster, grown: list[Bicluster]
) -> np.ndarray:
    """Those of the grown group that it is part of; or those that its genes point to."""
    n_columns, rows = counts.values.shape[1], subset.rows[found.rows]
    group = as_mask(subset.columns[found.columns], n_columns)
    for one in grown:
        if np.isin(rows, one.rows).mean() > MOST_SHARED:
            return as_mask(one.columns, n_columns)
    for _ in range(2 * (len(subset.columns) < n_columns)):
        odds = counts.log_odds(rows, counts.fit(group.astype(float)))
        group = odds + logit((group.sum() + 1) / (n_columns + 2)) > 0
    return group
