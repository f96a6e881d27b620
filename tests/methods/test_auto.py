import analysis
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gingham
from gingham import AutoBiclustering, Bicluster, discover
from gingham.compute import chunks
from gingham.compute.parallel import LEAST_THREADED
from gingham.datasets import PATTERNS, make_biclusters
from gingham.methods.auto import blocks
from gingham.methods.auto.accepted import AcceptedBlocks
from gingham.metrics import consensus_score, jaccard, recovery, relevance
from gingham.scoring.covariance import MOST_AXES
from gingham.scoring.scorer import Scorer


def planted(shape=(250, 70), count=2, **options):
    return make_biclusters(shape, count, **{"size": (30, 14), "random_state": 7} | options)


def accuracy(found, truth):
    return min(relevance(found, truth, "cells"), recovery(found, truth, "cells"))


@pytest.mark.parametrize("pattern", PATTERNS)
def test_each_pattern_is_found_and_named(pattern):
    frame, truth = planted(pattern=pattern, noise=0 if pattern == "trend" else 0.05)
    result = discover(frame)
    assert accuracy(result, truth) > 0.97
    assert {one.pattern for one in result} == {pattern}
    assert all(one.scores["expected_by_chance"] < 1e-6 for one in result)


@pytest.mark.parametrize("pattern", ["shift", "trend", "up"])
def test_reversed_rows_get_their_sign(pattern):
    frame, (true,) = planted(count=1, pattern=pattern, reversed_share=0.3, noise=0)
    (found,) = discover(frame)
    assert found == true
    assert found.signs.tolist() == true.signs.tolist()


MIXED = ["shift", "up", "scale"]
HARD = {
    "noise": {"pattern": MIXED, "noise": 0.4},
    "gaps": {"pattern": MIXED, "missing": 0.1},
    "effects": {"pattern": MIXED, "row_effects": 3, "row_scales": 0.5, "column_effects": 1},
    "heavy tails": {"pattern": MIXED, "background": "heavy-tailed"},
    "added overlaps": {"overlap": (9, 4), "overlap_mode": "add"},
    "replaced overlaps": {"pattern": MIXED, "overlap": (9, 4)},
    "counts": {
        "pattern": ["up", "down"],
        "background": "counts",
        "row_effects": 2,
        "column_effects": 1,
    },
    "up beside down": {"pattern": ["up", "down"], "strength": 1.8, "noise": 0},
    "few columns": {"shape": (600, 12), "size": (40, 9)},
    "many columns": {"shape": (100, 3000), "count": 2, "size": (20, 150)},
    "half of each side": {"shape": (100, 40), "count": 1, "size": (45, 18), "pattern": "up"},
    "weak blocks on most rows": {
        "shape": (200, 60),
        "count": 4,
        "size": (40, 12),
        "pattern": "up",
        "strength": 1.8,
    },
    "strong blocks on most rows": {"shape": (120, 60), "size": (30, 15), "pattern": ["up", "down"]},
}


@pytest.mark.parametrize("kind", HARD)
def test_harder_cases(kind):
    frame, truth = planted(**{"count": 3} | HARD[kind])
    assert accuracy(discover(frame), truth) > 0.9


def rates(rng, shape):
    return 0.2 * rng.lognormal(0, 1, (shape[0], 1)) * rng.lognormal(0, 0.5, shape[1])


NULLS = {
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_t(2, shape),
    "effects": lambda rng, shape: make_biclusters(
        shape, 0, row_effects=2, row_scales=0.6, column_effects=1, random_state=rng
    )[0],
    "sparse counts": lambda rng, shape: rng.poisson(rates(rng, shape)),
    "0/1": lambda rng, shape: rng.random(shape) < rates(rng, shape),
    "ratings": lambda rng, shape: rng.binomial(4, rng.uniform(0.3, 0.8, (shape[0], 1)), shape),
}


@pytest.mark.parametrize("shape", [(150, 200), (1000, 8)])
@pytest.mark.parametrize("kind", NULLS)
def test_noise_gives_nothing(kind, shape):
    assert len(discover(NULLS[kind](np.random.default_rng(1), shape))) == 0


def test_cell_groups_in_sparse_counts():
    rng = np.random.default_rng(0)
    means = rates(rng, (400, 300))
    truth = [Bicluster(range(30), range(60)), Bicluster(range(30, 60), range(60, 120))]
    for one in truth:
        means[np.ix_(one.rows, one.columns)] += 3
    assert accuracy(discover(sparse.csr_array(rng.poisson(means))), truth) > 0.9


@pytest.mark.parametrize("heights", [[1], [1, 1], [1, 3]])
def test_clean_blocks_on_zeros(heights):
    values = np.zeros((60, 40))
    truth = [Bicluster(range(20), range(10)), Bicluster(range(20, 35), range(10, 25))]
    for one, height in zip(truth, heights, strict=False):
        values[np.ix_(one.rows, one.columns)] = height
    assert set(discover(values)) == set(truth[: len(heights)])


def test_items_bought_together():
    rng = np.random.default_rng(0)
    baskets = rng.random((2000, 40)) < 0.05
    baskets[:30, [3, 5, 8]] = True
    first = discover(baskets, AutoBiclustering(patterns="ones"))[0]
    assert first == Bicluster(baskets[:, [3, 5, 8]].all(axis=1), [3, 5, 8])


def test_modules_stand_out_from_a_trend_that_all_rows_follow():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 60)) + rng.normal(size=(600, 1)) * rng.normal(size=60)
    truth = [Bicluster(range(25), range(12)), Bicluster(range(25, 50), range(12, 24))]
    for one, shift in zip(truth, (3, -3), strict=True):
        values[np.ix_(one.rows, one.columns)] += shift
    modules = [one for one in discover(values) if one.kind != "sample group"]
    assert accuracy(modules, truth) > 0.85
    assert {one.pattern.split()[-1] for one in modules} == {"up", "down"}


def test_blocks_are_found_with_the_economies_of_a_large_matrix(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_AXES", 30)
    monkeypatch.setattr(blocks, "MOST_TRIED", 1000)
    monkeypatch.setattr(chunks, "_SAMPLE_ENTRIES", 10_000)
    frame, truth = make_biclusters(
        (600, 80), 3, size=(40, 14), pattern=["shift", "up", "scale"], random_state=0
    )
    found = discover(frame)
    assert min(recovery(found, truth, "cells"), relevance(found, truth, "cells")) > 0.95


def test_threads_change_nothing_on_a_matrix_large_enough_to_use_them():
    frame, truth = planted((LEAST_THREADED // 100, 100), size=(60, 20))
    one, two = (discover(frame, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert accuracy(one, truth) > 0.97
    pd.testing.assert_frame_equal(one.to_frame(), two.to_frame(), check_exact=True)


def test_threads_change_nothing_among_correlated_samples():
    frame, rng = analysis.planted_activities(0, LEAST_THREADED // 2000)[0], np.random.default_rng(0)
    frame += rng.normal(0, 0.5, (len(frame), 2)) @ rng.normal(size=(2, len(frame.T)))
    one, two = (discover(frame, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert frame.size >= LEAST_THREADED
    assert one.run["background"]["correlated_samples"]
    assert "module" in {found.kind for found in one}
    pd.testing.assert_frame_equal(one.to_frame(), two.to_frame(), check_exact=True)


def test_the_settings_limit_what_is_reported():
    frame, truth = planted(size=[(40, 8), (15, 20)], pattern=["up", "column-constant"])

    def found(**settings):
        result = discover(frame, AutoBiclustering(**settings))
        return (jaccard(truth, result) > 0.9).any(axis=1).tolist()

    assert found() == found(effort=2) == [True, True]
    assert found(patterns=["level"]) == found(min_rows=25) == [True, False]
    assert found(min_columns=14) == [False, True]
    weaker = discover(frame)[1].scores["evidence"]
    assert weaker < 690
    assert len(discover(frame, AutoBiclustering(false_alarm=np.exp(-weaker - 1)))) == 1


@pytest.mark.parametrize(
    "name", ["narrow_100_10", "overlap_9_9", *(f"square_15_15_type{n}" for n in ("I", "III", "IV"))]
)
def test_published_matrices(data, name):
    path = data / "unibic-119" / f"{name}_data1.txt.gz"
    truth = gingham.read_biclusters(path.with_name(f"{name}_data1_hiddenBics.txt"))
    assert accuracy(discover(path), truth) > 0.97


@pytest.mark.parametrize("name", ["cohorts/khan-2001", "pasilla_counts"])
def test_the_first_modules_mark_known_groups_of_samples(data, name):
    frame = gingham.read_matrix(data / f"real/{name}.tsv.gz")
    labels = pd.read_csv(
        data / f"real/{name.removesuffix('_counts')}_labels.tsv", sep="\t", index_col=0
    )
    labels = labels.iloc[:, 0][frame.columns]
    groups = [Bicluster([0], labels == label) for label in labels.unique()]
    assert jaccard(discover(frame, top=10), groups, "columns").max() == 1


def test_blocks_of_votes_follow_party_lines(data):
    parties = pd.read_csv(data / "real/house_votes_1984_labels.tsv", sep="\t", index_col=0).iloc[
        :, 0
    ]
    result = discover(data / "real/house_votes_1984.tsv.gz")
    shares = [parties[one.row_names].value_counts(normalize=True) for one in result]
    assert {share.idxmax() for share in shares if share.max() > 0.85} == set(parties)


@pytest.mark.parametrize("n_sampled", [1499, 1500, 500])
def test_blocks_are_found_on_both_sides_of_the_size_at_which_seeds_are_sampled(
    n_sampled, monkeypatch
):
    monkeypatch.setattr("gingham.methods.auto.seeds.MOST_ENTRIES", 60 * n_sampled)
    monkeypatch.setattr("gingham.methods.auto.seeds.LEAST_SAMPLED", 1)
    monkeypatch.setattr("gingham.methods.auto.blocks.MANY_ENTRIES", 60 * n_sampled)
    frame, truth = make_biclusters(
        (1500, 60), 3, size=(90, 12), pattern=["shift", "up", "scale"], random_state=4
    )
    assert consensus_score(discover(frame), truth) > 0.95


@pytest.mark.parametrize("n_rows", [500, 3 * MOST_AXES])
def test_two_raised_blocks_that_passed_for_one_are_split(n_rows):
    rng = np.random.default_rng(0)
    values, rows = rng.normal(size=(n_rows, 80)), rng.permutation(n_rows)
    truth = [Bicluster(rows[:40], range(10)), Bicluster(rows[40:80], range(10, 20))]
    for block in truth:
        values[np.ix_(block.rows, block.columns)] += 4
    accepted = AcceptedBlocks(Scorer.of(values), (4, 2))
    accepted.add(Bicluster(rows[:80], range(20)))
    blocks.revise(accepted)
    assert set(accepted.blocks) == set(truth)


def test_a_large_matrix_is_fitted_again_before_the_rest_of_a_blocks_rows_is_judged(monkeypatch):
    monkeypatch.setattr("gingham.methods.auto.blocks.MANY_ENTRIES", 0)
    monkeypatch.setattr("gingham.methods.auto.blocks.revise", lambda accepted: None)
    rng = np.random.default_rng(0)
    values = rng.normal(rng.normal(0, 2, (3000, 1)), 1, (3000, 200))
    values[:50, :40] += 5
    block, whole_rows = Bicluster(range(50), range(40)), Bicluster(range(50), range(200))
    monkeypatch.setattr("gingham.methods.auto.blocks._candidates", lambda *_: [block, whole_rows])
    accepted = AcceptedBlocks(Scorer.of(values), (4, 2))
    blocks.grow_blocks(accepted, [], 1.0)
    assert accepted.blocks == [block]
