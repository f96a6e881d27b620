"""The default method on single cells."""

import hashlib
import tracemalloc

import cell_suites
import numpy as np
import pytest
import real
from scipy import sparse, stats

import gingham
from gingham import Bicluster, Matrix, discover
from gingham.core import values as matrix
from gingham.metrics import jaccard
from gingham.prepare import cells as recognition
from gingham.prepare import prepare
from gingham.prepare.cell_counts import Cells, Totals
from gingham.scoring import ranking, subset
from gingham.scoring.assignment import TypeRates
from gingham.scoring.counts import Comparison

TRUTH = [
    Bicluster(range(40), range(240)),
    Bicluster(range(40, 80), range(240, 340)),
    Bicluster(range(80, 120), range(340, 370)),
]


@pytest.fixture
def large(monkeypatch):
    """Small matrices take the ways of large ones."""
    for module in (subset, recognition):
        monkeypatch.setattr(module, "MOST_ENTRIES", 120_000)
    monkeypatch.setattr(subset, "MOST_AXES", 200)
    monkeypatch.setattr(matrix, "_CHUNK_ENTRIES", 20_000)


def cells(groups, seed=0, dispersion=0.3, shape=(600, 1200)):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(-2.5, 1.2, (shape[0], 1)) * rng.lognormal(0, 0.4, shape[1])
    for one in groups:
        means[np.ix_(one.rows, one.columns)] *= 8
    return rng.poisson(means * rng.gamma(1 / dispersion, dispersion, shape)).astype(float)


def groups_in(values, **settings):
    return list(discover(values, rank_by="none", **settings))


def test_groups_are_found_whatever_the_storage_order_and_threads():
    values = cells(TRUTH)
    found = groups_in(sparse.csc_array(values), n_jobs=2)
    assert len(found) == 3
    assert jaccard(TRUTH, found, "columns").max(axis=1).min() > 0.9
    assert jaccard(TRUTH, found, "rows").max(axis=1).min() > 0.7
    from_dense = groups_in(values, n_jobs=1)
    assert (from_dense, [one.scores for one in from_dense]) == (found, [o.scores for o in found])
    rows, columns = (np.random.default_rng(0).permutation(n) for n in values.shape)
    shuffled = groups_in(values[np.ix_(rows, columns)])
    restored = [Bicluster(rows[one.rows], columns[one.columns]) for one in shuffled]
    assert np.diag(jaccard(restored, found)).min() > 0.95


@pytest.mark.parametrize("n_types", [2, 3, 4, 5])
def test_unions_of_types_do_not_pass_for_programs(n_types):
    truth = [Bicluster(np.arange(40) + 40 * i, np.arange(200) + 200 * i) for i in range(n_types)]
    found = discover(cells(truth, n_types, shape=(800, 200 * max(n_types, 4))))
    assert {one.kind for one in found} == {"sample group"}
    assert jaccard(truth, found, "columns").max(axis=1).min() > 0.9


@pytest.fixture(scope="module")
def tissue():
    return cell_suites.tissue(0, (2500, 2500), depth=2500)


@pytest.mark.parametrize("form", cell_suites.FORMS)
def test_lineages_their_types_and_the_programs_across_them(tissue, form):
    counts, labels = tissue
    found = discover(cell_suites.in_form(counts, form))
    identities = [one for one in found if one.kind == "sample group"]
    programs = [one for one in found if one.kind == "module"]
    assert real.classes_found(identities, labels.type) > 0.9
    assert real.classes_found(identities, labels.lineage) > 0.9
    assert real.classes_found(programs, labels.treatment) > 0.9
    assert real.classes_found(found, labels.cycle) > 0.7
    assert len(found) < 25
    members = np.array([np.isin(labels.index, one.columns) for one in identities], dtype=int)
    shared, sizes = members @ members.T, members.sum(axis=1)
    assert ((shared == 0) | (shared == np.minimum.outer(sizes, sizes))).all()


@pytest.mark.parametrize("form", cell_suites.FORMS)
@pytest.mark.parametrize("seed", range(3))
def test_cells_that_differ_only_in_depth_give_nothing(form, seed):
    assert groups_in(cell_suites.in_form(cell_suites.only_depth(seed, (800, 1000)), form)) == []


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
    monkeypatch.setattr("gingham.prepare.cell_counts.N_VARIABLE", 200)
    rng, shape = np.random.default_rng(0), (8000, 800)
    places = tuple(rng.integers(n, size=40_000) for n in shape)
    values = sparse.csr_array((rng.integers(1, 3, 40_000).astype(float), places), shape=shape)
    huge = [Bicluster(range(7500), range(700))]

    def searched_and_ranked():
        assert len(discover(values, n_jobs=1)) == len(gingham.rank(values, huge)) == 0
        return gingham.rank(values, huge, "msr")

    searched_and_ranked()  # so that the compiler's memory is not counted
    tracemalloc.start()
    try:
        measured = searched_and_ranked()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * shape[0] * shape[1]  # a quarter of a dense copy
    assert 0.5 < measured[0].scores["msr"] / values.power(2).mean() < 2
    assert "sample" in measured.notes[-1]


def test_counts_are_recovered_from_normalised_logs():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 4, (200, 30))
    logged = np.log1p(values / rng.lognormal(size=30))
    np.testing.assert_array_equal(Cells.of(logged).counts.toarray().T, values)


@pytest.fixture
def two_groups():
    counts, groups = cells(TRUTH[:1], shape=(60, 600)).T, (np.arange(600) < 240).astype(int)
    sizes = np.random.default_rng(0).uniform(0.8, 1.25, 600)
    return counts, sizes, groups, Totals.of(sparse.csr_array(counts), sizes, groups, 0 * groups)


def test_a_markers_gain_is_a_poisson_likelihood_ratio(two_groups):
    counts, sizes, groups, totals = two_groups
    sides = (totals.joined(np.arange(2) == group) for group in (1, 0))
    gains = Comparison.of(*sides, np.ones(60)).gains

    def fit(chosen):
        rates = counts[chosen].sum(axis=0) / sizes[chosen].sum()
        return stats.poisson.logpmf(counts[chosen], np.outer(sizes[chosen], rates)).sum(axis=0)

    expected = fit(groups == 0) + fit(groups == 1) - fit(groups >= 0)
    assert np.count_nonzero(gains[:40]) > 30
    np.testing.assert_allclose(gains[gains > 0], expected[gains > 0])


def test_cells_go_to_their_types_though_the_shares_have_changed(two_groups):
    counts, sizes, groups, totals = two_groups
    rates, chosen = TypeRates.of(totals), slice(220, None)
    types = rates.likeliest(rates.log_likelihoods(sparse.csr_array(counts[chosen]), sizes[chosen]))
    assert np.mean(types == groups[chosen]) > 0.97


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("kang_ifnb", {"cell_type": 0.78, "stim": 0.92}),
        ("baron_pancreas", {"cell_type": 0.96}),
        ("pbmc68k", {"bulk_labels": 0.55}),
    ],
)
def test_real_cells_give_their_types(data, name, least):
    pytest.importorskip("anndata")
    counts, labels = cell_suites.real_cells(name)
    found = discover(counts)
    for label, score in least.items():
        assert real.classes_found(found, labels[label].to_numpy()) > score
    if name == "kang_ifnb":
        response = next(one for one in found if "ISG15" in one.names_by_weight()[:5])
        assert response.kind == "module"
        assert real.classes_found([response], labels.stim.to_numpy()) > 0.92


def test_scaled_real_cells_give_the_b_cells_and_the_progenitors(data):
    pytest.importorskip("anndata")
    lines = (data / "real/pbmc68k_reduced_labels.tsv").read_text().splitlines()[1:]
    labels = np.array([line.split("\t")[1] for line in lines])
    known = [Bicluster([0], labels == name) for name in ("CD19+ B", "CD34+")]
    found = discover(data / "real/pbmc68k_reduced.h5ad")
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
