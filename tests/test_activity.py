import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import zscore

import gingham
from gingham import Bicluster
from gingham.scoring.activity import with_activity

SIGNS = np.tile([1, 1, -1], 10)
MODULE = Bicluster(range(30), range(10), signs=SIGNS, kind="module")


@pytest.fixture
def planted():
    """Thirty genes follow one activity, each less closely than the one before."""
    rng = np.random.default_rng(0)
    activity, values = rng.normal(size=80), rng.normal(size=(300, 80))
    values[:30] += np.outer(SIGNS * np.geomspace(3, 0.6, 30), activity)
    return values, activity


def correlation(first, second):
    return pd.Series(first).corr(pd.Series(second))  # over the pairs that are observed


def test_a_modules_activity_is_its_first_singular_vector_and_the_planted_one(planted):
    values, activity = planted
    found = with_activity(values * np.arange(1, 301)[:, None] + 1e8, MODULE)
    eigengene = np.linalg.svd(zscore(values[:30], axis=1))[2][0] * np.sqrt(80)
    assert found.activity == pytest.approx(eigengene * np.sign(eigengene @ activity), abs=1e-3)
    assert correlation(found.activity, activity) > 0.98
    assert correlation(np.abs(found.weights), np.arange(30)) < -0.85


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_weights_are_correlations_over_the_observed_entries(planted, form, unit):
    values, activity = np.maximum(planted[0], 0), planted[1]
    values[np.random.default_rng(1).random(values.shape) < 0.2] = np.nan
    values[:30, 5] = np.nan
    given = form(values * unit)
    found = with_activity(given, MODULE)
    expected = [correlation(row, found.activity) for row in values[:30]]
    assert found.weights == pytest.approx(expected, abs=1e-4)
    assert np.flatnonzero(np.isnan(found.activity)).tolist() == [5]
    assert np.nanstd(found.activity) == pytest.approx(1, abs=1e-4)
    assert correlation(found.activity, activity) > 0.95
    np.testing.assert_array_equal(sparse.csr_array(given).toarray(), values * unit)


@pytest.mark.parametrize("kind", ["block", None])
def test_a_block_is_weighed_in_its_own_columns(kind):
    values = np.random.default_rng(0).normal(size=(20, 200))
    values[:19, :6] = 2
    found = with_activity(values, Bicluster(range(20), range(6), kind=kind))
    rows, activity = zscore(values, axis=1)[:, :6], found.activity[:6]
    cosines = rows @ activity / np.linalg.norm(rows, axis=1) / np.linalg.norm(activity)
    assert found.weights == pytest.approx(cosines, abs=1e-4)
    assert found.weights[:19].min() > 0.99 > abs(found.weights[19])
    assert activity.min() > found.activity[6:].max()


def test_signs_are_found_where_there_are_none_and_kept_where_there_are(planted):
    assert with_activity(planted[0], MODULE.replace(signs=None)).signs.tolist() == SIGNS.tolist()
    mirrored = np.outer([1, -1, -1, 1], np.arange(9.0))
    found = with_activity(mirrored, Bicluster(range(4), range(9)))
    assert (found.weights * found.weights[0]).tolist() == [1, -1, -1, 1]
    mirrored[0] = 0.1
    for signs in ([-1, 1, 1, 1], [1, 1, -1, 1]):
        found = with_activity(mirrored, Bicluster(range(4), range(9), signs=signs))
        assert np.sign(found.weights).tolist() == found.signs.tolist() == signs
        assert np.isfinite(found.activity).all()


@pytest.mark.parametrize("rank_by", ["combined", "msr", "none"])
def test_any_method_and_ranking_gives_activities_for_the_users_columns(planted, rank_by):
    values, activity = planted
    high = np.flatnonzero(activity > 0.5)
    padded = np.pad(values, [(1, 0), (1, 0)], constant_values=np.nan)
    (found,) = gingham.discover(padded, lambda _: [(range(30), high)], rank_by=rank_by)
    assert np.sign(found.weights).tolist() == found.signs.tolist() == SIGNS.tolist()
    assert np.isnan(found.activity[0])
    assert correlation(found.activity[1:], activity) > 0.98


def test_rank_works_it_all_out_afresh_on_another_matrix(planted):
    frame = pd.DataFrame(planted[0]).rename(index="g{}".format, columns="s{}".format)
    (first,) = gingham.rank(frame, [MODULE], "none")
    stale = first.replace(kind="module", response="graded", family=3, weights=SIGNS)
    later = gingham.rank(frame.iloc[::-1, ::-1].assign(empty=np.nan), [stale], "none")
    assert (later[0].kind, later[0].response, later[0].family) == (None, None, None)
    assert later[0].weights[::-1] == pytest.approx(first.weights, abs=2e-5)
    activities = later.activities().loc[frame.columns, "bicluster_1"]
    assert activities.to_numpy() == pytest.approx(first.activity, abs=2e-4)
