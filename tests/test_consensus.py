import threading
import warnings
from itertools import count, product

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from typer.testing import CliRunner

import gingham
from gingham import Bicluster, Ensemble, InputError, discover
from gingham.cli import app
from gingham.compute.parallel import thread_count
from gingham.datasets import make_biclusters
from gingham.methods.ensemble.voting import groups
from gingham.methods.shared.convergence import ignoring_convergence
from gingham.metrics import recovery, relevance

NOISE = np.random.default_rng(0).normal(size=(100, 40))


@pytest.fixture(scope="module")
def planted():
    return make_biclusters((120, 50), 2, size=(25, 15), random_state=0)


def combined(data, results, **settings):
    return Ensemble(results=results, **settings).fit(data).result_


def test_groups_against_sets_of_entries():
    rng = np.random.default_rng(0)
    found = [Bicluster(rng.random(8) < 0.7, rng.random(6) < 0.7) for _ in range(30)]
    entries = [set(product(bicluster.rows, bicluster.columns)) for bicluster in found]
    left, expected = list(range(30)), []
    while left:
        first = entries[left[0]]
        sizes = {i: (len(entries[i] & first), len(entries[i])) for i in left}
        expected.append([i for i in left if sizes[i][0] ** 2 >= 0.49 * sizes[i][1] * len(first)])
        left = [i for i in left if i not in expected[-1]]
    assert [group.tolist() for group in groups(found, (8, 6), 0.7)] == expected


def test_the_vote_mends_each_methods_mistakes(planted):
    frame, (true, _) = planted
    strangers = np.setdiff1d(range(120), true.rows)
    results = {
        name: [Bicluster([*np.delete(true.rows, [i, i + 3]), strangers[i]], true.columns)]
        for i, name in enumerate("abc")
    }
    (bicluster,) = combined(frame, results)
    assert (bicluster, bicluster.methods, bicluster.scores) == (
        true,
        ["a", "b", "c"],
        {"support": 3},
    )


def test_near_copies_add_no_vote_even_where_the_data_says_nothing():
    agreed, columns = Bicluster(range(20), range(10)), range(10)
    copies = [Bicluster([*range(24), 30 + i], columns) for i in range(60)]
    (bicluster,) = combined(NOISE, {"a": [agreed], "b": [agreed], "many": copies})
    assert (bicluster, bicluster.scores["support"]) == (agreed, 3)
    assert len(combined(NOISE, {"many": copies, "none": []})) == 0


def test_a_strong_bicluster_found_once_is_kept(planted, tmp_path):
    frame, truth = planted
    truth[:1].save(tmp_path / "stored")
    results = [tmp_path / "stored", [*truth, Bicluster(range(5), range(5))]]
    result = discover(frame, Ensemble(results=results), rank_by="none")
    assert list(result) == list(truth)
    assert list(result.to_frame().methods) == ["stored, result 2", "result 2"]
    assert list(combined(frame, results, min_support=2)) == [truth[0]]
    with pytest.raises(InputError, match="stability"):
        discover(frame, Ensemble(results=results), stability=2)


def test_the_default_ensemble_finds_patterns_that_no_member_finds_alone():
    frame, truth = make_biclusters(
        (150, 60), 2, size=(25, 15), pattern=["trend", "up"], noise=0, random_state=1
    )
    result = discover(frame, "ensemble")
    assert min(relevance(result, truth, "cells"), recovery(result, truth, "cells")) > 0.9


def test_planted_biclusters_are_stable_and_noise_is_not(planted):
    result = discover(planted[0], "cc", stability=8)
    assert [bicluster.scores["stability"] for bicluster in result] == [1, 1]
    assert np.mean(result[0].row_stability) > 0.95
    in_noise = discover(NOISE, "cc", rank_by="none", stability=10)
    assert np.mean([bicluster.scores["stability"] for bicluster in in_noise]) < 0.1


def test_a_member_that_does_not_come_back_stands_out():
    values = NOISE.copy()
    values[:20, :10] += 10

    def high(entries):
        rows = (entries > 5).any(axis=1)
        rows[-1] = len(entries) == 100  # a mistake that only the whole matrix invites
        return [(rows, (entries > 5).any(axis=0))]

    (bicluster,) = discover(values, high, rank_by="none", stability=8)
    assert (list(bicluster.row_stability), list(bicluster.column_stability)) == (
        [1] * 20 + [0],
        [1] * 10,
    )


def test_stability_and_support_reach_the_files_on_a_cluster_too(planted, tmp_path, visit):
    distributed = pytest.importorskip("distributed")
    planted[0].to_csv(matrix := tmp_path / "matrix.csv")
    words = ["run", str(matrix), "-m", "ensemble", "-p", "methods=cc,floc", "--stability", "3"]
    CliRunner().invoke(app, [*words, "-o", tmp_path / "here"], catch_exceptions=False)
    settings = {"n_workers": 1, "processes": False, "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as cluster:
        words += ["-o", tmp_path / "there", "--scheduler", cluster.scheduler_address]
        CliRunner().invoke(app, words, catch_exceptions=False)
        assert cluster.workers[0].state.executed_count >= 5
    here, there = (gingham.load_result(tmp_path / name) for name in ("here", "there"))
    pd.testing.assert_frame_equal(here.members(), there.members())
    assert here.members().stability.median() == 1
    (page := visit(tmp_path / "here/report.html")).click("#open-1")
    card = page.text_content("#bicluster-1")
    assert all(text in card for text in ("Found by cc, floc", "Stability 1", "100%"))


@pytest.mark.parametrize("methods", ["cc", [], {}, None])
def test_the_methods_must_be_a_list(methods):
    with pytest.raises(InputError, match="methods must"):
        Ensemble(methods=methods).fit(NOISE)


def test_estimators_and_functions_are_labelled_by_name(planted):
    def oracle(values):
        return planted[1]

    found = Ensemble(methods=[gingham.QUBIC(max_biclusters=1), oracle, oracle]).fit(planted[0])
    assert "1 from qubic, 2 from oracle, 2 from oracle 3" in str(found.result_.notes)


def test_stability_of_nothing_is_recorded_and_empty():
    result = discover(NOISE, stability=3)
    assert (len(result), result.run["stability"]["n_runs"]) == (0, 3)


@pytest.mark.skipif(thread_count() < 2, reason="needs two cores")
def test_a_rerun_that_ends_does_not_let_anothers_silenced_warning_out(planted, recwarn):
    turns, both_inside = count(), threading.Barrier(2)
    first_inside, first_left = threading.Event(), threading.Event()

    def method(values):
        if (turn := next(turns)) == 1:
            with ignoring_convergence():
                first_inside.set(), both_inside.wait(60)
            first_left.set()
        elif turn == 2:
            first_inside.wait(60)
            with ignoring_convergence():
                both_inside.wait(60), first_left.wait(60)
                warnings.warn("not converged", ConvergenceWarning, stacklevel=1)
        return [(range(5), range(5))]

    discover(planted[0], method, rank_by="none", stability=2, n_jobs=2)
    assert (first_left.is_set(), len(recwarn)) == (True, 0)
