"""Simulated single cells, in each form that users bring, and the real sets with their labels."""

import numpy as np
import pandas as pd
import real
from scipy import sparse

import gingham

FORMS = ("raw", "log-normalised", "scaled")
REAL_CELLS = {
    "kang_ifnb": ("kang_ifnb/matrix.h5ad", None, {"cell_type": 0.85, "stim": 0.92}),
    "baron_pancreas": ("baron_pancreas/matrix.h5ad", None, {"cell_type": 0.96}),
    "pbmc68k": ("pbmc68k_reduced.h5ad", "raw", {"bulk_labels": None}),
}
ATLAS_SHARES = (0.25, 0.2, 0.15, 0.12, 0.1, 0.07, 0.05, 0.03, 0.015, 0.008, 0.005, 0.002)


def real_cells(name):
    """The matrix, shuffled, and its labels."""
    path, layer, targets = REAL_CELLS[name]
    cells = gingham.Matrix.read(real.REAL / path, layer=layer)
    rng = np.random.default_rng(100)
    rows, columns = (rng.permutation(n) for n in cells.shape)
    matrix = gingham.Matrix(cells.values[rows][:, columns], np.array(cells.row_names)[rows])
    return matrix, cells.annotations.iloc[columns][list(targets)]


def in_form(counts, form):
    """Genes by cells, as scanpy's normalize_total, log1p and scale leave them."""
    if form == "raw":
        return counts
    logs = sparse.csr_array(counts / np.maximum(counts.sum(axis=0), 1) * 1e4).log1p()
    if form == "log-normalised":
        return logs
    logs = logs.toarray()
    spreads = logs.std(axis=1, keepdims=True)
    return np.minimum((logs - logs.mean(axis=1, keepdims=True)) / np.where(spreads, spreads, 1), 10)


def _reads(rng, rates, depth, depth_spread=0.5, overdispersion=0.25):
    """From rates of cells by genes."""
    depths = depth * rng.lognormal(0, depth_spread, (len(rates), 1))
    means = rates / rates.sum(axis=1, keepdims=True) * depths
    counts = rng.poisson(means * rng.gamma(1 / overdispersion, overdispersion, means.shape))
    return sparse.csr_array(counts.T.astype(float))


def only_depth(seed, shape=None):
    """One type of cell, at a random size, depth and spread of depth."""
    rng = np.random.default_rng(seed)
    n_genes, n_cells = shape or (int(10 ** rng.uniform(2.8, 3.8)), int(10 ** rng.uniform(2.4, 3.6)))
    rates = np.tile(rng.lognormal(0, rng.uniform(1.2, 2.2), n_genes), (n_cells, 1))
    depth = n_genes * 10 ** rng.uniform(-1, 0.2)
    return _reads(rng, rates, depth, rng.uniform(0.3, 1), rng.uniform(0.05, 1))


def tissue(seed, shape=(5000, 3000), depth=1500):
    """Eleven types in six lineages, a treatment of any cells, and a cycle in three of the types.

    A lineage has 100 markers, and a type 40 more, of about four-fold.
    """
    rng, (n_genes, n_cells) = np.random.default_rng(seed), shape
    shares = [0.25, 0.2, 0.15, 0.1, 0.1, 0.07, 0.05, 0.04, 0.02, 0.012, 0.008]
    types = rng.choice(len(shares), n_cells, p=shares)
    lineages = np.array([0, 0, 0, 1, 1, 2, 2, 3, 1, 4, 5])[types]
    treated = rng.random(n_cells) < 0.4
    cycling = (rng.random(n_cells) < 0.25) & np.isin(types, [0, 3, 5])
    rates = np.tile(rng.lognormal(0, 1.6, n_genes), (n_cells, 1))
    for cells, n_markers in [
        *((lineages == one, 100) for one in range(6)),
        *((types == one, 40) for one in range(len(shares))),
        (treated, 80),
        (cycling, 50),
    ]:
        markers = rng.choice(n_genes, n_markers, replace=False)
        rates[np.ix_(cells, markers)] *= rng.lognormal(1.5, 0.4, n_markers)
    labels = {"type": types, "lineage": lineages, "treatment": treated, "cycle": cycling}
    return _reads(rng, rates, depth), pd.DataFrame(labels)


def atlas(seed, n_cells, n_genes=20_000, n_markers=100, shares=ATLAS_SHARES, step=20_000):
    """Each cell's type, and runs of cells by genes, of 500 reads each. Markers are eight-fold."""
    rng = np.random.default_rng(seed)
    rates = np.tile(rng.lognormal(0, 1.5, n_genes), (len(shares), 1))
    for own, markers in zip(rates, rng.permutation(n_genes).reshape(-1, n_markers), strict=False):
        own[markers] *= 8
    # A read picks its gene from an urn, which is far faster than a draw for every entry.
    urns = np.array([rng.choice(n_genes, 2_000_000, p=one / one.sum()) for one in rates], np.int32)
    types = rng.choice(len(shares), n_cells, p=shares)

    def run_of(own):
        cells = np.repeat(
            np.arange(len(own), dtype=np.int32), rng.poisson(460 * rng.lognormal(0, 0.4, len(own)))
        )
        genes = urns[own[cells], rng.integers(urns.shape[1], size=len(cells))]
        reads = np.ones(len(cells), dtype=np.float32)
        return sparse.csr_array((reads, (cells, genes)), (len(own), n_genes))

    return types, (run_of(types[start : start + step]) for start in range(0, n_cells, step))
