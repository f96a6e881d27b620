"""What the combined ranking calls significant, whichever method proposed it."""

import numpy as np
import pytest
from nulls import null

import gingham
from gingham import Bicluster


@pytest.fixture(scope="module")
def study():
    """Three strong factors in all genes, a batch, and one module of 30 genes."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1500, 3)) @ rng.normal(size=(3, 60)) + rng.normal(size=(1500, 60))
    values[:, :25] += rng.normal(0, 1.5, (1500, 1))
    activity = rng.normal(size=60)
    values[:30] += 2.5 * activity
    return values, Bicluster(range(30), activity > 0.5)


def ranked(values, place):
    return next(iter(gingham.rank(values, [place])), None)


def test_a_module_passes_and_random_genes_in_its_samples_do_not(study):
    values, module = study
    assert ranked(values, module).kind == "module"
    rng = np.random.default_rng(1)
    for columns in (module.columns, range(25)):
        drawn = [Bicluster(rng.choice(1500, 100, replace=False), columns) for _ in range(10)]
        assert len(gingham.rank(values, drawn)) == 0


def test_padding_lowers_both_scores(study):
    values, module = study
    scores = [
        ranked(values, Bicluster(range(size), module.columns)).scores for size in (30, 40, 60)
    ]
    for name in ("evidence", "explained"):
        assert scores[0][name] > scores[1][name] > scores[2][name]


def test_the_best_markers_of_a_batch_are_a_sample_group_and_are_told_once(study):
    values, _ = study
    best = np.argsort(values[:, 25:].mean(axis=1) - values[:, :25].mean(axis=1))
    given = [Bicluster(best[:40], range(25)), Bicluster(best[-40:], range(25, 60))]
    assert [one.kind for one in gingham.rank(values, given)] == ["sample group"]
    assert ranked(values, Bicluster([*best[:40], *best[700:740]], range(25))) is None


def test_the_tightest_genes_of_correlated_noise_are_no_module():
    values = null("time course, r = 0.8", 0, (2000, 24))
    correlations = np.corrcoef(values)
    given = [Bicluster(np.argsort(-correlations[i])[:15], values[i] > 0.5) for i in range(40)]
    assert {one.kind for one in gingham.rank(values, given)} <= {"sample group"}


def test_genes_that_share_an_outlier_are_no_module():
    values = np.random.default_rng(0).standard_t(2, (3000, 20))
    assert ranked(values, Bicluster(np.argsort(-values[:, 0])[:12], [0, 1])) is None


def test_copies_of_a_gene_do_not_vouch_for_each_other():
    values = np.random.default_rng(0).normal(size=(300, 30))
    values[:8] = values[0]
    assert ranked(values, Bicluster(range(8), values[0] > 0)) is None
    assert len(gingham.discover(values)) == 0


def test_a_score_called_evidence_does_not_switch_the_test_off():
    def claims(values):
        return [Bicluster(range(10), range(5), scores={"evidence": 99.0})]

    assert len(gingham.discover(np.random.default_rng(0).normal(size=(100, 30)), claims)) == 0


def test_icas_regulons_survive_and_random_genes_do_not(data):
    from auto_significance import ica_modules
    from real import DATA_SETS, sets_matched

    ecoli, rng = DATA_SETS["ecoli_precise"], np.random.default_rng(0)
    modules = ica_modules(ecoli.frame, 30)
    before, after = (
        sets_matched(found, ecoli.frame.index, ecoli.regulons, 0.5)
        for found in (modules, gingham.rank(ecoli.frame, modules))
    )
    assert after >= 0.95 * before > 5
    drawn = [Bicluster(rng.choice(len(ecoli.frame), 100, False), one.columns) for one in modules]
    assert len(gingham.rank(ecoli.frame, drawn)) == 0
