import numpy as np
import pytest

import gingham
from gingham import Bicluster, InputError, measures
from gingham.datasets import make_biclusters


@pytest.fixture(scope="module")
def case():
    frame, truth = make_biclusters((200, 60), 2, pattern=["shift", "up"], random_state=0)
    rng = np.random.default_rng(0)
    chance = [Bicluster(rng.permutation(200)[:n], rng.permutation(60)[:n]) for n in range(2, 12)]
    return frame, list(truth), chance


def block(frame, one):
    return frame.to_numpy()[np.ix_(one.rows, one.columns)]


@pytest.mark.parametrize("name", measures.MEASURES)
def test_the_filter_keeps_the_best_and_puts_undefined_scores_last(case, name):
    frame, truth, chance = case
    measure, thin = measures.MEASURES[name], Bicluster([0], [1, 2, 3])
    given = chance + truth
    expected = sorted(given, key=lambda one: measure(block(frame, one)), reverse="asr" in name)
    assert list(gingham.rank(frame, [thin, *given], by=name)) == [*expected, thin]
    assert list(gingham.rank(frame, given, by=measure, top=3)) == expected[:3]


def test_asr_plus_vet_orders_by_the_mean_rank(case):
    frame, truth, chance = case
    orders = [
        list(gingham.rank(frame, chance[1:] + truth, by=by)) for by in ("asr", "vet", "asr+vet")
    ]
    sums = [orders[0].index(one) + orders[1].index(one) for one in orders[2]]
    assert sums == sorted(sums)
    assert orders[2] not in orders[:2]


def test_a_users_function_ranks_high_scores_first(case):
    frame, truth, chance = case
    (best,) = gingham.rank(frame, chance + truth, by=np.mean, top=1)
    assert best == truth[1]
    assert best.scores["mean"] == pytest.approx(block(frame, best).mean())


def test_combined_keeps_the_planted_and_says_what_it_dropped(case):
    frame, truth, chance = case
    copy = Bicluster(truth[0].rows[2:], truth[0].columns)
    result = gingham.rank(frame, [*chance, copy, *truth, Bicluster([], [])])
    assert set(result) == set(truth)
    assert sorted(result.run["ranking"]["dropped"].values()) == [1, 1, 10]
    assert "Dropped 12 of 14" in result.notes[-1]


def test_combined_falls_neither_for_zeros_nor_for_blocks_picked_from_noise():
    rng = np.random.default_rng(0)
    thin = rng.poisson(0.3, (400, 60))
    zeros = Bicluster((thin[:, :8] == 0).all(axis=1), range(8))
    assert measures.asr(thin[np.ix_(zeros.rows, zeros.columns)]) == 1
    assert len(gingham.rank(thin, [zeros])) == 0
    noise = rng.normal(size=(400, 60))
    rising = Bicluster((np.diff(noise[:, :4]) > 0).all(axis=1), range(4))
    highest = Bicluster(np.argsort(noise[:, :6].sum(axis=1))[-30:], range(6))
    assert len(gingham.rank(noise, [rising, highest])) == 0


def test_combined_prefers_a_block_to_its_parts_its_padding_and_its_union(case):
    frame, (first, second), _ = case
    others = np.setdiff1d(range(200), [*first.rows, *second.rows])
    rivals = [
        Bicluster(first.rows[:12], first.columns),
        Bicluster([*first.rows, *others[:10]], first.columns),
        Bicluster([*first.rows, *second.rows], [*first.columns, *second.columns]),
    ]
    assert set(gingham.rank(frame, [*rivals, first, second])) == {first, second}


def test_a_saved_result_is_joined_by_name(case, tmp_path):
    frame, truth, _ = case
    first = gingham.rank(frame, truth, by="asr")
    first.save(tmp_path)
    again = gingham.rank(frame.iloc[::-1], tmp_path, by="asr")
    assert again[0].rows.tolist() == sorted(199 - first[0].rows)
    assert again[0].scores == pytest.approx(first[0].scores)
    with pytest.raises(InputError, match=first[0].row_names[0]):
        gingham.rank(frame.drop(first[0].row_names[0]), first)
    with pytest.raises(InputError, match="index 200"):
        gingham.rank(frame, [([0, 200], [0, 1])])
