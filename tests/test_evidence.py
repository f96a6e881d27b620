import math
from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from gingham import Bicluster
from gingham.datasets import make_biclusters
from gingham.evidence.background import TOLL, Cells, fit_background
from gingham.evidence.chance import excess_evidence
from gingham.evidence.contrast import rarity
from gingham.evidence.linear import fit_rows, leading_profile
from gingham.evidence.models import Judge
from gingham.evidence.profiles import best_split
from gingham.evidence.ties import without_ties
from gingham.evidence.trend import follow_order


def judge_of(values):
    return Judge(values, fit_background(without_ties(values)))


def test_the_background_removes_effects_that_are_there_and_no_others():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(300, 120))
    plain = fit_background(noise)
    assert np.corrcoef(plain.scores.ravel(), noise.ravel())[0, 1] > 0.99999
    middle = np.abs(plain.scores) < 2
    expected = -stats.norm.logpdf(plain.scores[middle]) - TOLL
    np.testing.assert_allclose(plain.surprise[middle], expected, atol=0.12)
    effects = rng.normal(0, 3, (300, 1)) + rng.normal(0, 2, 120)
    fitted = fit_background(noise * rng.lognormal(0, 0.7, (300, 1)) + effects)
    assert np.corrcoef(fitted.scores.ravel(), noise.ravel())[0, 1] > 0.98


def test_covered_cells_leave_no_echo():
    values = np.random.default_rng(0).normal(size=(200, 60))
    covered = np.outer(np.arange(200) < 50, np.arange(60) < 20)
    values[covered] += 4
    assert fit_background(values).scores[:50, 20:].mean() < -0.2
    assert abs(fit_background(values, covered).scores[:50, 20:].mean()) < 0.1


@pytest.mark.parametrize("kind", ["sparse counts", "scaled counts", "ratings"])
def test_tied_data_becomes_independent_normal_noise(kind):
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(-1, 1, (300, 1)) * rng.lognormal(0, 0.3, 200)) + np.eye(
        300, 200
    )
    if kind == "scaled counts":
        values = stats.zscore(values + np.eye(300, 200, -100), axis=1)
    elif kind == "ratings":
        values = rng.binomial(4, rng.uniform(0.3, 0.8, (300, 1)), (300, 200)).astype(float)
    scores = without_ties(values)
    assert stats.kstest(scores.ravel(), "norm").statistic < 0.01
    assert scores.mean(axis=0).std() < 1.5 / np.sqrt(300)


@pytest.mark.parametrize("has_slope", [False, True])
def test_row_evidence_is_a_multivariate_t_density_over_the_background(has_slope):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 9))
    values[:15] = rng.normal(rng.normal(2, 0.5, (15, 1)) + has_slope * 2 * rng.normal(size=9), 0.3)
    values[:4] *= -1
    present = (rng.random(values.shape) > 0.15).astype(np.float32)
    cells = Cells((values * present).astype(np.float32), present, present).transposed()
    rows, columns = np.arange(15), np.arange(9)
    profile = leading_profile(cells, rows, columns) * has_slope
    evidence, _, _, prior = fit_rows(cells, rows, columns, profile, has_slope)
    for row in range(15):
        seen = present[row] > 0
        p = profile[seen]
        shape = (
            prior.noise * np.eye(len(p)) + prior.offset_spread + prior.slope_spread * np.outer(p, p)
        )
        expected = max(
            stats.multivariate_t(sign * (prior.offset + prior.slope * p), shape, 12).logpdf(
                values[row, seen]
            )
            + math.log(share)
            for sign, share in [(1, 1 - prior.reversed_share), (-1, prior.reversed_share)]
        )
        assert evidence[row] == pytest.approx(expected + len(p), abs=1e-3)


def test_two_orders_in_all_follow_a_trend_and_ties_do_not():
    values = np.array([*permutations(range(5)), [0, 1, 1, 2, 3]], dtype=np.float32)
    cells = Cells(values, np.ones_like(values), values).transposed()
    directions, evidence = follow_order(cells, np.arange(5))
    assert (directions[0], directions[119], np.count_nonzero(directions)) == (1, -1, 2)
    assert evidence[0] == pytest.approx(math.log(120 / 2))


def test_tail_approximations():
    rho = np.linspace(0.05, 0.95, 10)
    for n in (5, 20, 200):
        exact = -stats.t.logsf(rho * np.sqrt((n - 2) / (1 - rho**2)), n - 2)
        np.testing.assert_allclose(rarity(rho, n), exact, atol=0.2)
    counts = np.arange(1, 40)
    assert np.all(excess_evidence(counts, 5.0) <= -stats.poisson.logsf(counts - 1, 5))
    assert excess_evidence(39, 5.0) > -0.9 * stats.poisson.logsf(38, 5)


def test_best_split_gives_the_smaller_side():
    profile = np.array([5.0, 0, 0.2, 4.8, 0.1, -0.1, 0.3])
    assert best_split(profile).tolist() == best_split(-profile).tolist() == [0, 3]
    assert len(best_split(profile, fewest=3)) == 3


def test_broad_correlation_is_told_from_a_few_blocks():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(500, 40))
    values[:40, :12] = rng.normal(size=12)
    assert not judge_of(values).is_correlated
    values += rng.normal(size=(500, 2)) @ rng.normal(0, 0.5, (2, 40))
    assert judge_of(values).is_correlated


def test_the_rows_sampled_for_that_are_not_those_that_a_common_seed_planted():
    frame, _ = make_biclusters((5000, 40), 1, size=(400, 20), pattern="up", random_state=0)
    assert not judge_of(frame.to_numpy()).is_correlated


def test_one_odd_row_does_not_carry_a_block():
    values = np.random.default_rng(0).normal(size=(300, 250))
    values[0, :25] = 7
    assert judge_of(values).assess(Bicluster(range(6), range(25))).scores["evidence"] < 0
