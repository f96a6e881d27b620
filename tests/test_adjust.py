import analysis
import cell_suites
import numpy as np
import pandas as pd
import pytest
import real
from nulls import expression_levels, reads
from scipy import sparse
from statsmodels.formula.api import ols
from typer.testing import CliRunner

import gingham
from gingham import InputError, discover
from gingham.cli import app
from gingham.metrics import recovery, relevance
from gingham.prepare import prepare, prepare_as_recorded


@pytest.fixture(scope="module")
def study():
    frame, truth, _, batches = analysis.planted_activities(0, 60, batch_effect=2)
    known = batches.to_frame().assign(rin=np.random.default_rng(0).uniform(5, 9, 60))
    return frame + np.outer(np.linspace(-1, 1, 2000), known.rin), truth, known


def test_residuals_against_least_squares_with_gaps(study):
    frame, _, known = study
    frame = frame[:20].copy()
    frame.iloc[0, :7] = np.nan
    values = prepare(frame, annotations=known, adjust=["batch", "rin"]).values
    for row, own in zip(values[:3], frame.to_numpy(), strict=False):
        expected = ols("y ~ batch + rin", known.assign(y=own)).fit().resid + np.nanmean(own)
        np.testing.assert_allclose(row, expected.reindex(frame.columns), atol=1e-6)


@pytest.mark.parametrize("method", ["auto", "isa"])
def test_modules_are_found_under_a_strong_batch_effect(study, method):
    frame, truth, known = study
    found = discover(frame, method, annotations=known, adjust=["Batch", "rin"])
    assert recovery(found, truth[:2]) > 0.8
    assert method != "auto" or min(relevance(found, truth), recovery(found, truth)) > 0.9
    assert gingham.trait_tests(found, known).empty


@pytest.mark.parametrize(("n_samples", "n_batches"), [(12, 2), (40, 20), (200, 4)])
def test_adjusting_makes_no_bicluster_of_pairs_or_of_zeros(n_samples, n_batches):
    rng, batches = np.random.default_rng(0), np.arange(n_samples) % n_batches
    folds = 2 ** rng.normal(size=(2000, n_batches))[:, batches]
    counts = reads(rng, expression_levels(rng, 2000), folds)
    known = pd.Series(batches + 101, name="patient")
    assert len(discover(counts, annotations=known, adjust="patient")) == 0


def test_genes_that_were_nothing_but_the_batch_are_set_aside(study):
    frame, _, known = study
    frame = frame[:60].copy()
    frame[:5] = np.outer(range(1, 6), known.batch == "A")
    found = discover(frame, annotations=known, adjust="batch")
    assert found.run["preparation"]["rows_set_aside"] == list(range(5))
    assert prepare_as_recorded(frame, found.run).values.shape == (55, 60)


def test_it_is_recorded_and_the_report_repeats_it_without_the_annotations(study, tmp_path):
    frame, _, known = study
    frame.to_csv(matrix := tmp_path / "matrix.csv")
    known.to_csv(table := tmp_path / "known.csv")

    def run(*words):
        return CliRunner().invoke(app, list(map(str, words)))

    out = tmp_path / "out"
    assert run("run", matrix, "-o", out, "--annotations", table, "--adjust", "batch").exit_code == 0
    np.testing.assert_array_equal(
        prepare_as_recorded(matrix, gingham.load_result(out).run).values,
        prepare(matrix, annotations=table, adjust="batch").values,
    )
    assert run("report", out, matrix).exit_code == 0
    assert "The effect of batch was removed" in (out / "report.html").read_text()
    assert "--adjust cannot change" in run("report", out, matrix, "--adjust", "rin").stderr


def test_what_cannot_be_estimated_is_refused_and_confounding_is_told(study):
    frame, _, known = study
    known = known.assign(tube=[f"t{i}" for i in range(60)], disease=known.batch == "A")
    with pytest.raises(InputError, match="leaves nothing to estimate"):
        prepare(frame, annotations=known, adjust="tube")
    with pytest.raises(InputError, match="'batch', which is not among"):
        discover(frame, adjust="batch")
    notes = [
        note for note in prepare(frame, annotations=known, adjust="batch").notes if "conf" in note
    ]
    assert len(notes) == 1
    assert "'disease', and accounts for 100%" in notes[0]


def test_an_annotation_that_dominates_the_list_is_told(study):
    frame, _, known = study
    inside = known.batch == "A"
    markers = np.argsort(frame.loc[:, inside].mean(axis=1) - frame.mean(axis=1))[-60:].to_numpy()
    result = gingham.rank(frame, [(rows, inside) for rows in markers.reshape(6, 10)], "none")
    assert "'batch' dominates: 6 of the 6" in gingham.associate(result, known).attrs["notes"][0]
    assert gingham.associate(result[:3], known).attrs["notes"] == []


def test_cells_stay_sparse_and_their_types_are_not_split_by_donor():
    counts, labels = cell_suites.tissue(0, (2000, 2000), depth=2500)
    rng = np.random.default_rng(0)
    donors = pd.Series(rng.choice(3, 2000), name="donor")
    kept = rng.choice([0.2, 1], (2000, 3), p=[0.3, 0.7])[:, donors]
    counts = sparse.csr_array(rng.binomial(counts.toarray().astype(int), kept))
    assert real.classes_found(discover(counts), donors) > 0.7
    prepared = prepare(counts, annotations=donors, adjust="donor")
    assert prepared.values.nnz == prepared.unadjusted.nnz
    found = discover(prepared)
    assert real.classes_found(found, donors) < 0.1
    assert real.classes_found(found, labels.type) > 0.85
    assert found.activities().groupby(donors.to_numpy()).mean().abs().max(axis=None) < 0.2


def test_a_subsample_keeps_what_was_adjusted_beside_what_was_not(study):
    frame, _, known = study
    whole = prepare(frame, annotations=known, adjust="batch")
    rows, columns = np.arange(5, 900, 3), np.arange(1, 60, 2)
    part = whole.part(rows, columns, keep_constant=False)
    np.testing.assert_equal(part.values, whole.values[np.ix_(rows, columns)])
    np.testing.assert_equal(part.unadjusted, frame.to_numpy()[np.ix_(rows, columns)])


def test_samples_without_the_annotation_are_told_and_kept(study):
    frame, _, known = study
    known = known.mask((np.arange(60) < 4)[:, None] & [True, True])
    prepared = prepare(frame, annotations=known, adjust=["batch", "rin"])
    assert "4 columns without 'batch' got a group of their own." in prepared.notes
    assert "4 columns without 'rin' got the mean." in prepared.notes
    assert np.isfinite(prepared.values).sum() == frame.size


def test_an_adjustment_that_explains_everything_is_refused(study):
    rin = study[2].rin
    frame = pd.DataFrame(np.outer(np.linspace(-1, 1, 20), rin), columns=rin.index)
    with pytest.raises(InputError, match="it explains every row"):
        prepare(frame, annotations=rin, adjust="rin")
