"""Modules elsewhere: in a second cohort, from other tools, and as networks."""

from itertools import chain

import analysis
import numpy as np
import pandas as pd
import pytest
import real
from typer.testing import CliRunner

import gingham
from gingham import InputError, discover, project
from gingham.cli import app


@pytest.fixture(scope="module")
def first():
    frame, truth, *_ = analysis.planted_activities(0)
    genes = {f"M{i}": list(frame.index[one.rows]) for i, one in enumerate(truth)}
    frame = frame[frame.index.isin([*frame.index[:600], *chain(*genes.values())])]
    return frame, discover(frame), genes


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_its_own_samples_get_their_own_activities(first):
    frame, found, _ = first
    later = project(found, frame.iloc[::-1, ::-1])
    pd.testing.assert_frame_equal(later.activities[::-1], found.activities(), atol=1e-3)


def test_another_platform_with_absent_genes_and_a_lost_module(first):
    _, found, genes = first
    second, _, planted, _ = analysis.planted_activities(1)
    rng = np.random.default_rng(0)
    second.loc[genes["M3"]] = rng.permuted(second.loc[genes["M3"]], axis=1)
    second = second.sample(frac=0.75, random_state=0).rename(index=str.upper)
    later = project(found, second * rng.uniform(0.5, 2, (len(second), 1)))
    assert analysis.best_correlations(planted[:3], later.activities).min() > 0.95
    table = later.preservation
    assert list(table.q < 0.05) == [one.row_names[5] not in genes["M3"] for one in found]
    assert list(table.rows_found) == [
        second.index.isin(np.strings.upper(one.row_names)).sum() for one in found
    ]


def test_coherence_is_the_weighted_mean_correlation(first):
    frame, found, _ = first
    pairs = np.triu_indices(len(found[0].rows), 1)
    weights = np.outer(found[0].weights, found[0].weights)[pairs]
    expected = weights @ np.corrcoef(frame.iloc[found[0].rows])[pairs] / np.abs(weights).sum()
    assert project(found, frame).preservation.coherence[0] == pytest.approx(expected, 1e-4)


def test_random_genes_are_not_preserved_though_all_genes_correlate():
    rng = np.random.default_rng(0)
    values = rng.normal(rng.normal(0.5, 0.5, (800, 3)) @ rng.normal(size=(3, 50)))
    sets = {i: rng.choice(800, rng.integers(5, 150), replace=False) for i in range(300)}
    table = project(sets, values).preservation
    assert (np.mean(table.p < 0.05) < 0.08, np.sum(table.q < 0.05)) == (True, 0)


def test_modules_without_genes_there(first):
    frame, _, genes = first
    later = project({"few": ["g1", "other"], "none": ["other"], "M0": genes["M0"]}, frame)
    assert list(later.preservation.p.isna()) == [True, True, False]
    assert list(later.activities.isna().all()) == [False, True, False]
    assert project([], frame).activities.shape == (100, 0)
    with pytest.raises(InputError, match=r"No gene of the modules.*'other'"):
        project({"none": ["other"]}, frame)


@pytest.mark.parametrize("form", ["modules.gmt", "wgcna.csv"])
def test_commands_take_a_gmt_or_a_table_of_genes_and_modules(first, form, tmp_path):
    frame, found, genes = first
    frame.to_csv(matrix := tmp_path / "matrix.csv")
    found.save(ours := tmp_path / "ours")
    genes = genes | {"M0": [*genes["M0"], "absent"]}
    lines = ["\t".join([name, "", *members]) for name, members in genes.items()]
    if form == "wgcna.csv":
        lines = [f"{gene},{name}" for name, members in genes.items() for gene in members]
        lines = ['"","moduleColors"', *lines[:-1], lines[-1].replace("M", "m"), "g0,grey"]
    (theirs := tmp_path / form).write_text("\n".join(lines))

    assert "4 of 4" in run("project", theirs, matrix, "-o", tmp_path / "later").stdout
    table = pd.read_csv(tmp_path / "later/preservation.tsv", sep="\t")
    assert (list(table.name), list(table.rows_found)) == (list(genes), [50] * 4)
    assert "holds a result" in run("project", ours, matrix, "-o", ours, "--overwrite").stderr
    scores = dict(map(str.split, run("compare", ours, theirs).stdout.splitlines()[1:]))
    assert {name: float(score) > 0.95 for name, score in scores.items()} == {
        "relevance_rows": True,
        "recovery_rows": True,
    }
    for command in (["rank", matrix, theirs], ["report", theirs, matrix]):
        assert run(*command, "-o", tmp_path / command[0]).exit_code == 0
        ranked = {one.name: one for one in gingham.load_result(tmp_path / command[0])}
        assert sorted(ranked) == list(genes)
        assert ranked["M1"] in list(found)


def test_stability_gives_the_coherence_in_the_samples_left_out(first):
    frame, *_ = first
    stable = discover(frame, stability=3)
    assert min(one.scores["held_out_coherence"] for one in stable) > 0.3
    noise = np.random.default_rng(0).normal(size=(150, 50))
    chance = discover(noise, "cc", rank_by="none", top=3, stability=3)
    assert abs(np.mean([one.scores["held_out_coherence"] for one in chance])) < 0.1


def test_edges_are_the_strongest_pairs(first, tmp_path):
    frame, *_ = first
    frame.to_csv(matrix := tmp_path / "matrix.csv")
    found = discover(matrix)
    found.save(tmp_path)
    out = tmp_path / "edges.tsv"
    run("export", tmp_path, "-o", out, "--edges", matrix, "--bicluster", 2, "--top", 7)
    table, expected = pd.read_csv(out, sep="\t"), frame.iloc[found[1].rows].T.corr()
    strongest = np.sort(expected.to_numpy()[np.triu_indices(len(expected), 1)])[::-1][:7]
    assert list(table.weight) == pytest.approx(strongest, abs=1e-4)
    assert expected.loc[table.source[0], table.target[0]] == strongest[0]
    assert gingham.edges(found, matrix, top=2).bicluster.tolist() == [1, 1, 2, 2, 3, 3, 4, 4]


def test_modules_of_half_a_cohort_hold_in_the_other_half(data):
    frame = real.DATA_SETS["mouse_liver_wgcna"].frame
    table = project(discover(frame.iloc[:, ::2]), frame.iloc[:, 1::2]).preservation
    assert np.mean(table.q < 0.05) > 0.9


@pytest.mark.parametrize(("n_absent", "warnings"), [(5, []), (6, ["Only 5 of the modules' 11"])])
def test_mostly_absent_genes_give_a_warning(caplog, n_absent, warnings):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 12))).rename("g{}".format)
    gingham.project({"module": [f"g{i}" for i in range(-n_absent, 5)]}, frame)
    assert [message[:25] for message in caplog.messages] == warnings
