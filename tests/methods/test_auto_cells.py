"""Sparse counts that are too large to make dense."""

import hashlib
import tracemalloc

import numpy as np
import pytest
from scipy import sparse, stats

import gingham
from gingham import AutoBiclustering, Bicluster, Matrix, discover, matrix, ranking
from gingham.methods.auto import counts
from gingham.metrics import jaccard
from gingham.prepare import prepare
from gingham.scoring import subset

TRUTH = [
    Bicluster(range(40), range(240)),
    Bicluster(range(40, 80), range(240, 340)),
    Bicluster(range(80, 120), range(340, 370)),
]


@pytest.fixture
def large(monkeypatch):
    """Small matrices take the ways of large ones."""
    monkeypatch.setattr(subset, "MOST_ENTRIES", 120_000)
    monkeypatch.setattr(subset, "MOST_AXES", 200)
    monkeypatch.setattr(counts, "MOST_AXES", 200)
    monkeypatch.setattr(matrix, "_SLAB_CELLS", 20_000)


def cells(groups, seed=0, dispersion=0.3, shape=(600, 1200)):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(-2.5, 1.2, (shape[0], 1)) * rng.lognormal(0, 0.4, shape[1])
    for one in groups:
        means[np.ix_(one.rows, one.columns)] *= 8
    return rng.poisson(means * rng.gamma(1 / dispersion, dispersion, shape)).astype(float)


def groups_in(values, **settings):
    return list(discover(values, rank_by="none", **settings))


def test_groups_are_found_whatever_the_storage_order_and_threads(large):
    values = cells(TRUTH)
    found = groups_in(sparse.csc_array(values), n_jobs=2)
    assert len(found) == 3
    assert jaccard(TRUTH, found, "columns").max(axis=1).min() > 0.9
    assert jaccard(TRUTH, found, "rows").max(axis=1).min() > 0.7
    from_dense = groups_in(values, n_jobs=1)
    assert (from_dense, [one.scores for one in from_dense]) == (found, [o.scores for o in found])
    rows, columns = (np.random.default_rng(0).permutation(n) for n in values.shape)
    shuffled = groups_in(values[np.ix_(rows, columns)])
    assert [Bicluster(rows[one.rows], columns[one.columns]) for one in shuffled] == found


@pytest.mark.parametrize("kind", ["Poisson", "clumped", "continuous", "gaps in a block"])
def test_counts_without_groups_give_nothing(large, kind):
    values = cells([], 1, dispersion=2 if kind == "clumped" else 0.001)
    if kind == "continuous":
        values *= np.random.default_rng(0).lognormal(size=values.shape)
    elif kind == "gaps in a block":
        values[:100, :800] = np.nan  # read as zeros, these would raise the other columns
    assert subset.is_too_large(values)
    assert groups_in(values) == []


def test_ranking_keeps_the_groups_and_drops_repeats_and_chance(large):
    values = cells(TRUTH)
    part = Bicluster(range(30), range(200))
    fullest = Bicluster(range(200, 206), np.argsort(values[200:206].sum(axis=0))[-40:])
    zeros = Bicluster(range(300, 310), ~values[300:310].any(axis=0))
    result = gingham.rank(sparse.csr_array(values), [part, fullest, zeros, *TRUTH])
    assert set(result) == set(TRUTH)
    assert sorted(result.run["ranking"]["dropped"].values()) == [1, 2]


def test_neither_the_search_nor_the_ranking_makes_a_dense_copy(large, monkeypatch):
    monkeypatch.setattr(ranking, "_MOST_MEASURED", 10_000)
    monkeypatch.setattr(subset, "MOST_ENTRIES", 64_000)  # a hundredth of the matrix
    rng, shape = np.random.default_rng(0), (8000, 800)
    places = tuple(rng.integers(n, size=40_000) for n in shape)
    values = sparse.csr_array((rng.integers(1, 3, 40_000).astype(float), places), shape=shape)
    gingham.rank(values[:50], [TRUTH[0]], "none")  # compiles the measures
    huge = [Bicluster(range(7500), range(700))]
    tracemalloc.start()
    try:
        assert len(discover(values, n_jobs=1)) == len(gingham.rank(values, huge)) == 0
        measured = gingham.rank(values, huge, "msr")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * shape[0] * shape[1]  # a quarter of a dense copy
    assert 0.5 < measured[0].scores["msr"] / values.power(2).mean() < 2
    assert "sample" in measured.notes[-1]


def test_counts_are_recovered_from_scaled_logs():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 4, (200, 30))
    logged = np.log1p(values / rng.lognormal(size=30))
    np.testing.assert_array_equal(counts.Counts(logged).values.toarray(), values)


def test_a_markers_z_score_is_of_a_negative_binomial_likelihood_ratio():
    values = cells(TRUTH[:1], shape=(50, 600))
    model = counts.Counts(values)
    values, model.sizes = model.values.toarray(), np.ones(600)
    fit = model.fit((np.arange(600) < 100).astype(float))
    for row in np.argsort(-values[:40].sum(axis=1))[:10]:
        inside, shape = values[row, :100], 1 / model.overdispersions[row]
        raised, usual = (
            stats.nbinom.logpmf(inside, shape, shape / (shape + mean)).sum()
            for mean in (inside.mean(), values[row].mean())
        )
        assert fit.z[row] ** 2 / 2 == pytest.approx(raised - usual, rel=1e-3)
        assert fit.inside[row] == pytest.approx(inside.mean(), rel=1e-4)


def test_both_sides_of_the_size_limit_give_the_same_groups(large, monkeypatch):
    values = cells(TRUTH)
    cut = discover(values)
    monkeypatch.setattr(subset, "MOST_ENTRIES", values.size)
    whole = discover(values)
    assert [one.run["background"]["subset"] for one in (cut, whole)] == [[200, 600], None]
    assert len(cut) == len(whole)
    assert jaccard(cut, whole, "columns").max(axis=1).min() > 0.8


def test_real_cells_give_the_b_cells_and_the_progenitors(data):
    pytest.importorskip("anndata")
    lines = (data / "real/pbmc68k_reduced_labels.tsv").read_text().splitlines()[1:]
    labels = np.array([line.split("\t")[1] for line in lines])
    known = [Bicluster([0], labels == name) for name in ("CD19+ B", "CD34+")]
    path = data / "real/pbmc68k_reduced.h5ad"
    found = discover(path, AutoBiclustering(patterns="contrast"), rank_by="none")
    assert jaccard(known, found, "columns").max(axis=1).min() > 0.8


def test_both_forms_are_prepared_alike_and_keep_their_checksum(large):
    values = cells([], shape=(80, 600))
    values[:, 5], values[3], values[4], values[7, :50] = 0, 2, np.nan, np.nan
    dense, thin = (prepare(form, "counts") for form in (values, sparse.csc_array(values)))
    assert dense.record == thin.record
    assert {3, 4} <= set(thin.record["rows_set_aside"])
    np.testing.assert_array_equal(dense.values, thin.values.toarray())
    filled = np.flatnonzero(values)
    places = hashlib.sha256(str(values.shape).encode() + filled.astype("<i8").tobytes())
    numbers = hashlib.sha256(np.nan_to_num(values.flat[filled], nan=np.inf).tobytes())
    expected = hashlib.sha256(places.digest() + numbers.digest()).hexdigest()
    assert Matrix(values).checksum() == thin.matrix.checksum() == expected
