"""UniBic against a textbook table, a naive version of its growth, and planted trends."""

from itertools import combinations

import numpy as np
import pytest

from gingham import InputError, UniBic
from gingham.compute.bits import unpack
from gingham.datasets import make_biclusters
from gingham.methods.unibic.growth import _admitted_in_turn, grow
from gingham.methods.unibic.refine import _agreeing_columns
from gingham.methods.unibic.seeds import best_pairs
from gingham.methods.unibic.sequences import ABSENT, Sequences, common_columns, common_lengths
from gingham.metrics import recovery


def sequence(row):
    return sorted(np.flatnonzero(~np.isnan(row)).tolist(), key=lambda column: -row[column])


def textbook_lcs(first, second):
    table = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for i, own in enumerate(first):
        for j, other in enumerate(second):
            longest = max(table[i][j + 1], table[i + 1][j])
            table[i + 1][j + 1] = table[i][j] + 1 if own == other else longest
    i, j, common = len(first), len(second), set()
    while i and j:
        if first[i - 1] == second[j - 1]:
            common.add(first[i - 1])
            i, j = i - 1, j - 1
        elif table[i][j - 1] >= table[i - 1][j]:
            j -= 1
        else:
            i -= 1
    return common


def naive_growth(values, anchor, partner):
    """The published steps at c = 0.85, e = 1 and k = 4, where the guard never acts."""
    sequences = [sequence(row) for row in values]
    in_seed = textbook_lcs(sequences[anchor], sequences[partner])
    order = [column for column in sequences[anchor] if column in in_seed]
    sets = [textbook_lcs(order, own) for own in sequences]
    core, shared, prefixes = [anchor, partner], in_seed, [(2, 2)]
    while rest := [row for row in range(len(sequences)) if row not in core]:
        row = max(rest, key=lambda row: len(sets[row] & shared))
        shared = shared & sets[row]
        if len(shared) < 4:
            break
        core.append(row)
        prefixes.append((min(len(core), len(shared)), len(core)))
    core = core[: max(prefixes)[1]]
    votes = [
        column for row in core[1:] for column in textbook_lcs(sequences[anchor], sequences[row])
    ]
    columns = {vote for vote in votes if votes.count(vote) >= max(1, int(0.7 * len(core)) - 1)}
    needed = max(int(0.85 * len(columns)) - 1, 2)
    signs = [
        1
        if row in core or len(sets[row] & columns) >= needed
        else -int(len(textbook_lcs(order, own[::-1]) & columns) >= needed)
        for row, own in enumerate(sequences)
    ]
    return signs, columns


def ranked(values):
    return Sequences.of(values, 0.5, values.shape[1], False)


def planted(shape=(120, 50), size=(25, 14), seed=0, **options):
    options = {"pattern": "trend", "noise": 0} | options
    frame, truth = make_biclusters(shape, 1, size=size, random_state=seed, **options)
    return frame.to_numpy(copy=True), truth


def search(values, **options):
    return UniBic(**{"max_biclusters": 10, "n_jobs": 1} | options).fit(values).result_


@pytest.mark.parametrize("shape", [(300, 9), (6, 70)])
def test_subsequences_match_the_textbook_table(shape):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(shape) < 0.1, np.nan, rng.normal(size=shape).round(1))
    sequences, rows = ranked(values), np.arange(1, shape[0])
    order = sequences.order_of(0)
    assert order.tolist() == sequence(values[0])
    for direction in (1, -1):
        expected = [textbook_lcs(order.tolist(), sequence(row)[::direction]) for row in values[1:]]
        sets = unpack(common_columns(sequences.places, order, rows, direction), shape[1])
        assert [set(np.flatnonzero(mask)) for mask in sets] == expected
        lengths = common_lengths(sequences.places, order[::direction].copy(), 1, shape[0])
        assert lengths.tolist() == list(map(len, expected))


def test_a_small_quantile_keeps_the_two_tails_from_high_to_low():
    values = np.array([[5.0, 0, 9, 3, 1, 10, 4, 6, 2, 8, 7]])
    assert Sequences.of(values, 0.2, 2, False).order_of(0).tolist() == [5, 2, 4, 1]
    assert Sequences.of(values, 0.2, 1, False).order_of(0).tolist() == [2, 5, 1, 4]


def test_seeds_are_the_pairs_within_a_part_longest_first():
    values = np.random.default_rng(0).normal(size=(16, 12))
    pairs = [
        (first, second, len(textbook_lcs(sequence(values[first]), sequence(values[second]))))
        for first, second in combinations(range(16), 2)
    ]
    expected = sorted((pair for pair in pairs if pair[2] >= 5), key=lambda pair: -pair[2])
    assert list(best_pairs(ranked(values), 1, 5)) == expected
    in_parts = set(best_pairs(ranked(values), 4, 1))
    assert len(in_parts) == 4 * 6
    assert in_parts < set(pairs)


@pytest.mark.parametrize("seed", range(6))
def test_growth_matches_the_published_steps(seed):
    values, _ = planted((19, 20), (12, 11), seed, noise=0.1, reversed_share=0.3)
    sequences = ranked(values)
    for pair in list(best_pairs(sequences, 1, 4))[:30:10]:
        _, trend = grow(sequences, pair, 4, 0.85, 1)
        assert (trend.rows.tolist(), set(trend.columns)) == naive_growth(values, *pair[:2])


def test_the_guard_refuses_rows_that_would_starve_a_column():
    matches = np.array([[True, False], [True, False], [True, True], [True, False]])
    assert _admitted_in_turn(matches, np.array([9, 1]), 29).tolist() == [True, False, True, True]


@pytest.mark.parametrize("refine", [False, True])
def test_reversed_rows_are_found_and_signed(refine):
    values, truth = planted(reversed_share=0.3)
    result = search(values, refine=refine)
    best = max(result, key=lambda bicluster: bicluster.scores["surprise"])
    assert recovery([best], truth, "cells") > 0.8
    assert np.array_equal(best.signs[np.isin(best.rows, truth[0].rows)], truth[0].signs)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "options",
    [
        {"shape": (100, 50), "size": (20, 10)},
        {"shape": (400, 100), "size": (160, 40), "noise": 0.1},
        {"shape": (2100, 30), "size": (200, 12)},
        {"missing": 0.1, "noise": 0.05},
        {"pattern": "shift-scale", "noise": 0.05},
        {"pattern": "row-constant"},
    ],
    ids=str,
)
def test_a_planted_bicluster_comes_first(options, seed):
    values, truth = planted(seed=seed, **options)
    assert recovery(search(values)[:1], truth, "cells") > 0.8


def test_a_raised_trend_does_not_take_in_the_columns_below_it():
    values, truth = planted((200, 80), (40, 20), noise=0.05)
    values[np.ix_(truth[0].rows, truth[0].columns)] += 4
    assert recovery(search(values)[:1], truth, "cells") > 0.75


def test_rows_that_fade_out_gradually_give_a_tight_bicluster():
    rng = np.random.default_rng(0)
    strengths = np.geomspace(8, 0.5, 600)
    values = strengths[:, None] * rng.normal(size=40) + rng.normal(size=(600, 40))
    best = search(values)[0]
    assert len(best.rows) < 150
    assert strengths[best.rows].mean() > 4


def test_threads_that_grow_seeds_ahead_change_nothing():
    values, _ = make_biclusters((1100, 100), 4, size=(60, 20), random_state=0)
    assert list(search(values, n_jobs=2)) == list(search(values, n_jobs=1))


def test_only_the_order_within_a_row_matters():
    values, _ = planted()
    powers = np.random.default_rng(0).uniform(0.5, 2, (len(values), 1))
    assert list(search(np.exp(values * powers))) == list(search(values))


def test_shared_zeros_are_not_a_trend():
    values, truth = planted()
    is_zero = np.random.default_rng(1).random(values.shape) < 0.7
    is_zero[np.ix_(truth[0].rows, truth[0].columns)] = False
    values = np.where(is_zero, 0, np.exp(values))
    assert recovery(search(values)[:1], truth, "cells") > 0.9
    assert recovery(search(values, omit_usual=False)[:1], truth, "cells") < 0.5


def test_the_published_form_reports_by_area_within_its_limits():
    values, _ = planted()
    result = search(values, refine=False, n_parts=4, max_biclusters=6, max_overlap=0.2)
    areas = [bicluster.area for bicluster in result]
    assert areas == sorted(areas, reverse=True)
    assert len(result) == 6
    assert all(len(bicluster.rows) >= 5 and len(bicluster.columns) >= 4 for bicluster in result)
    for first, second in combinations(result, 2):
        n_rows = len(np.intersect1d(first.rows, second.rows))
        assert n_rows * len(np.intersect1d(first.columns, second.columns)) <= 0.2 * second.area


def test_too_many_columns_are_refused():
    with pytest.raises(InputError, match="32,767 columns"):
        search(np.random.default_rng(0).random((2, 32768)))


def test_the_published_least_width_follows_the_columns_not_the_rows():
    frame, truth = make_biclusters(
        (600, 30), 1, size=(60, 15), pattern="trend", noise=0, random_state=0
    )
    found = UniBic(min_columns=None, max_biclusters=5).fit(frame).result_
    assert recovery(found, truth, "cells") > 0.9


def test_the_published_form_uses_only_the_tails_of_many_rows():
    values = np.random.default_rng(0).normal(size=(2001, 60))

    def found(rows, **settings):
        return list(UniBic.published(max_biclusters=2, **settings).fit(rows).result_)

    assert found(values) == found(values, quantile=0.25, n_levels=15) != found(values, quantile=0.5)
    assert found(values[:200]) == found(values[:200], quantile=0.5)


@pytest.mark.parametrize("share_absent", [0, 0.1])
def test_columns_are_dropped_and_added_until_the_rows_agree_on_their_order(share_absent):
    rng = np.random.default_rng(0)
    block = rng.integers(100, size=(30, 10), dtype=np.uint16)
    block[:, :6] = np.sort([rng.choice(100, 6, replace=False) for _ in block], axis=1)
    block[rng.random(block.shape) < share_absent] = ABSENT
    is_member, depths = _agreeing_columns(block, np.array([0, 2, 3, 5, 8]), 0.15)
    assert np.flatnonzero(is_member).tolist() == list(range(6))
    assert (np.diff(depths[:6]) > 0).all()
