import numpy as np
import pytest
from nulls import null
from scipy import stats

from gingham.compute import chunks
from gingham.compute.parallel import threads
from gingham.prepare import prepare
from gingham.scoring.background import Background
from gingham.scoring.covariance import Covariance, Profiles
from gingham.scoring.entries import PENALTY
from gingham.scoring.markers import z_scores
from gingham.scoring.noise import Noise
from gingham.scoring.splits import best_splits, response


def test_effects_that_are_there_are_removed_and_no_others():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(300, 120))
    plain = Background.of(noise)
    scores, _, neg_log_density = plain.entries()
    assert np.corrcoef(scores.ravel(), noise.ravel())[0, 1] > 0.99999
    middle = np.abs(scores) < 2
    expected = -stats.norm.logpdf(scores[middle]) - PENALTY
    np.testing.assert_allclose(neg_log_density[middle], expected, atol=0.12)
    effects = rng.normal(0, 3, (300, 1)) + rng.normal(0, 2, 120)
    fitted = Background.of(noise * rng.lognormal(0, 0.7, (300, 1)) + effects)
    assert np.corrcoef(fitted.noise.all_scores().ravel(), noise.ravel())[0, 1] > 0.98
    assert (plain.noise.has_row_levels, fitted.noise.has_row_levels) == (False, True)


def test_covered_entries_leave_no_echo():
    values = np.random.default_rng(0).normal(size=(200, 60)).astype(np.float32)
    covered = np.outer(np.arange(200) < 50, np.arange(60) < 20)
    values[covered] += 4
    assert Noise(values, np.ones_like(covered), None).all_scores()[:50, 20:].mean() < -0.2
    assert abs(Noise(values, ~covered, None).all_scores()[:50, 20:].mean()) < 0.1


def test_low_counts_in_shallow_libraries_are_no_noisier_than_the_rest():
    values = prepare(null("logcpm", 0, (4000, 12))).values
    order = np.argsort(values.mean(axis=1))
    centred = values - values.mean(axis=1, keepdims=True)
    assert centred[order[:400]].std() > 2 * centred[order[-400:]].std()
    scores = Background.of(values).noise.all_scores()
    for rows in (order[:400], order[-400:]):
        np.testing.assert_allclose(scores[rows].std(axis=0), 0.95, atol=0.17)
        np.testing.assert_allclose(scores[rows].mean(axis=0), 0, atol=0.2)


@pytest.mark.parametrize("kind", ["sc", "sc_scaled", "ratings", "binary"])
def test_tied_data_becomes_independent_normal_noise(kind):
    ranked = Background.of(null(kind, 0, (300, 200))).ranked
    assert stats.kstest(ranked.noise.all_scores()[ranked.usable], "norm").statistic < 0.015
    assert len(ranked.covariance.variances) == 0


@pytest.mark.parametrize(
    ("kind", "scale"),
    [("binary", "binary"), ("sc_scaled", "discrete"), ("array", "absolute"), ("gauss", "relative")],
)
def test_the_scale_does_not_hang_on_one_entry_of_continuous_data(kind, scale):
    values = null(kind, 0, (400, 60))
    assert Background.of(values).scale == scale
    values[3, 4] = 1e99
    assert Background.of(values).scale == scale.replace("binary", "discrete")


def test_ratios_that_stay_high_are_no_abundances():
    rng = np.random.default_rng(0)
    assert Background.of(rng.normal(rng.normal(0, 2, (500, 1)), 0.3, (500, 9))).abundance is None


def test_moderated_z_scores_are_normal_under_limmas_own_model():
    rng = np.random.default_rng(0)
    values = rng.normal(0, np.sqrt(4 / rng.chisquare(4, (20_000, 1))), (20_000, 6))
    background = Background.of(values + rng.normal(size=(20_000, 1)))
    assert background.profiles.prior == pytest.approx(4, abs=1.5)
    z = z_scores(background, np.arange(6) < 3)
    assert 0.5 < np.mean(np.abs(z) > 2.576) / 0.01 < 1.5


@pytest.fixture(scope="module")
def time_course():
    values = null("time course, r = 0.8", 0, (4000, 12))
    centred = (values - values.mean(axis=1, keepdims=True)).astype(np.float32)
    return centred, Covariance.of(Profiles.of(centred, np.full(4000, 11)).rows)


def test_whitening_evens_out_the_variance_along_all_axes(time_course):
    rows, covariance = time_course
    before, after = (np.linalg.svdvals(one)[:-1] for one in (rows, covariance.whitened(rows)))
    assert before[0] / before[-1] > 4
    assert after[0] / after[-1] < 1.5


def test_predictions_are_the_conditional_means_of_a_normal(time_course):
    rows, covariance = time_course
    axes, variances, _ = covariance
    full = np.eye(12) + axes * (variances - 1) @ axes.T
    for gaps in ([4], [0, 5, 6, 9]):
        is_gap = np.isin(range(12), gaps)
        slopes = np.linalg.solve(full[~is_gap][:, ~is_gap], full[~is_gap][:, is_gap])
        expected = rows[:, ~is_gap] @ slopes
        filled = covariance.filled(rows, np.tile(is_gap, (4000, 1)))
        np.testing.assert_allclose(filled[:, is_gap], expected, atol=1e-3)
    alone = covariance.filled(rows, np.tile(np.arange(12) == 4, (4000, 1)))
    errors = covariance.prediction_errors(rows)
    np.testing.assert_allclose(errors[:, 4], rows[:, 4] - alone[:, 4], atol=1e-3)


def test_a_trend_in_all_rows_is_a_factor_and_a_block_is_not():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(500, 40))
    values[:40, :12] += 3
    assert not Background.of(values).is_correlated
    values += rng.normal(size=(500, 2)) @ rng.normal(0, 0.5, (2, 40))
    assert Background.of(values).is_correlated


def test_a_duplicate_sample_leaves_the_other_samples_residuals_alone():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 40)) + rng.normal(size=(2000, 40))
    before = Background.of(values).entries().neg_log_density[:, 2:].mean()
    values[:, 1] = values[:, 0]
    assert Background.of(values).entries().neg_log_density[:, 2:].mean() == pytest.approx(
        before, abs=0.1
    )


def test_slabs_change_nothing_but_rounding(monkeypatch):
    values = null("prot_na", 0, (600, 40))

    def everything():
        background = Background.of(values[~np.isnan(values).all(axis=1)])
        return background.noise.all_scores(), background.whitened.rows

    whole = everything()
    monkeypatch.setattr(chunks, "_CHUNK_ENTRIES", 1000)
    with threads(2):
        for expected, found in zip(whole, everything(), strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_split_is_named_by_its_smaller_side():
    activity = np.array([5.0, 0, 0.2, 4.8, 0.1, -0.1, 0.3])
    splits = best_splits(np.array([activity, -activity]))
    assert [np.flatnonzero(split).tolist() for split in splits] == [[0, 3], [0, 3]]
    assert best_splits(activity[None], fewest=3).sum() == 3
    assert response(activity, splits[0]) == "on/off"
    assert response(np.arange(40.0), np.arange(40) < 20) == "graded"


def test_a_sample_of_the_rows_shows_the_same_factor(monkeypatch):
    rng = np.random.default_rng(0)
    rows = rng.normal(np.outer(rng.normal(size=1200), rng.normal(0, 0.7, 320))).astype(np.float32)
    whole = Covariance.of(rows)
    monkeypatch.setattr("gingham.scoring.covariance.MOST_AXES", 300)
    sampled = Covariance.of(rows)
    assert abs(whole.axes[:, 0] @ sampled.axes[:, 0]) > 0.99
    assert sampled.shared == pytest.approx(whole.shared, rel=0.25)
    assert sampled.shared != whole.shared
