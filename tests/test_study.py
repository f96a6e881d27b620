import gzip
import os
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import stats
from typer.testing import CliRunner

import gingham
from gingham import Bicluster, InputError
from gingham.cli import app
from gingham.datasets import fetch_spellman, fetch_unibic, make_biclusters
from gingham.io.results.stored import to_json
from gingham.study import figures, generate_suite, read_suite, run_study, runner
from gingham.study.conclusion import conclusion, match_table
from gingham.study.identity import identity_of
from gingham.study.statistics import friedman

TIMES = ["seconds", "scoring_seconds"]
OWN_METHODS = """
import os, pathlib, time
from sklearn.base import BaseEstimator
from gingham.core.notes import Caution, log_notes

def bright(values):
    print("chatter")
    log_notes([Caution("a doubt")])
    marks = values > 4
    return [(marks.mean(axis=1) > 0.2, marks.mean(axis=0) > 0.2)]

class Slow(BaseEstimator):
    def fit(self, values):
        log = pathlib.Path(__file__).with_name("calls")
        with log.open("a") as file:
            file.write(f"{os.getpid()}\\n")
        while len(log.read_text().split()) == 3 and log.with_name("hold").exists():
            time.sleep(0.01)
        self.rows_, self.columns_ = zip(*bright(values))
        return self
"""


def bright(values):
    marks = values > 4
    return [(marks.mean(axis=1) > 0.2, marks.mean(axis=0) > 0.2)]


def corner(values):
    return [Bicluster(range(12), range(8))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    for seed, name in enumerate(["up_data1", "up_data2", "=<b>x_data1"]):
        frame, truth = make_biclusters(
            (40, 20), 1, size=(12, 8), pattern="up", strength=9, shuffle=False, random_state=seed
        )
        frame.to_csv(folder / f"{name}.tsv", sep="\t")
        (folder / f"{name}_truth.json").write_text(to_json(truth, {}))
    return folder


@pytest.fixture(scope="module")
def warm():
    """Starting a child takes longer than any of these studies, so they share two."""
    with pytest.MonkeyPatch.context() as patch:
        stop_children = runner.stop_children
        patch.setattr(runner, "stop_children", lambda: None)
        yield
    stop_children()


@pytest.fixture
def study(folder, tmp_path, monkeypatch, warm):
    monkeypatch.setattr(runner, "render_study", lambda *_: "")
    return partial(run_study, folder, tmp_path, n_jobs=1)


def unfiltered(scores):
    return scores[scores["filter"] == "none"].set_index("method")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_scores_are_those_of_the_pipeline(study, folder):
    scores = study("cc", shuffle=False).set_index(["dataset", "filter"]).loc["up_data1"]
    truth = gingham.read_biclusters(folder / "up_data1_truth.json")
    method = gingham.ChengChurch.published()
    for by, top in [("none", None), ("vet", 3), ("asr+vet", 3), ("combined", 3)]:
        result = gingham.discover(folder / "up_data1.tsv", method, rank_by=by, top=top)
        assert scores.n_biclusters[by] == len(result)
        assert scores.relevance_rows[by] == pytest.approx(gingham.metrics.relevance(result, truth))
        expected = gingham.metrics.recovery(result, truth, "cells")
        assert scores.recovery_cells[by] == pytest.approx(expected)


def test_shuffling_takes_away_the_gain_from_position(study):
    plain = unfiltered(study([bright, corner], shuffle=False)).recovery_cells
    shuffled = unfiltered(study([bright, corner], repeats=2, overwrite=True)).recovery_cells
    assert (plain == 1).all()
    assert list(shuffled["bright"]) == [1] * 6
    assert shuffled["corner"].max() < 0.3
    assert shuffled["corner"].nunique() > 1


def test_a_run_is_reused_only_if_nothing_changed(study, tmp_path, monkeypatch):
    def first(count):
        return {"mine": lambda values: [(range(count), range(5))]}

    assert study(first(5)).attrs["n_reused"] == 0
    assert study(first(5) | {"other": bright}).attrs["n_reused"] == 3
    with pytest.raises(InputError, match="overwrite"):
        study(first(6))
    assert study(first(6), overwrite=True).attrs["n_reused"] == 0
    assert study(first(6), random_state=1, overwrite=True).attrs["n_reused"] == 0

    def reused(change, count, rows=range(3)):
        data = {"one": (np.eye(8) + change, [(rows, range(3))])}
        method = gingham.ChengChurch(n_biclusters=count)
        return run_study(data, tmp_path, method, n_jobs=1, overwrite=True).attrs["n_reused"]

    assert [reused(0, 1), reused(0, 1), reused(1, 1), reused(0, 2), reused(0, 1, [1, 2])] == [
        0,
        1,
        0,
        0,
        0,
    ]
    for path in (tmp_path / "cells").iterdir():
        path.write_text(path.read_text()[:50])
    assert reused(0, 1) == 0
    monkeypatch.setattr("gingham.core.version.__version__", "99")
    assert reused(0, 1) == 0


def test_a_methods_identity_follows_what_it_computes_and_not_its_layout():
    source = """
LIMIT = 4
def is_high(values): return values > LIMIT
def function(values, share=0.2): return [is_high(row).mean() > share for row in values]
class Estimator:
    def fit(self, values): return function(values)
"""

    def identities(text):
        exec(text, names := {"__name__": "__main__"})
        return identity_of(names["function"]), identity_of(names["Estimator"]())

    first = identities(source)
    assert identities(f"# A comment.\n\ndef unused(): pass\n{source}") == first
    for old, new in [("= 4", "= 5"), ("values >", "values <"), ("0.2", "0.3"), ("mean", "max")]:
        assert set(identities(source.replace(old, new))).isdisjoint(first)
    assert identities(source.replace("function(values)", "function(-values)"))[1] != first[1]


def test_failures_are_shown_as_such(folder, tmp_path, visit, warm):
    methods = {
        "$fine_{$": bright,
        "empty": lambda values: [],
        "<u>raises": lambda values: 1 / 0,
        "wrong": lambda values: [([99], [0])],
        "dies": lambda values: os._exit(3),
        "hangs": lambda values: time.sleep(600),
    }
    scores = unfiltered(
        run_study(read_suite(folder, "=*"), tmp_path, methods, time_limit=5, n_jobs=1)
    )
    assert list(scores.status) == ["ok", "ok", "failed", "failed", "failed", "timeout"]
    assert list(scores.recovery_rows.fillna(-1)) == [1, 0, -1, -1, -1, -1]
    assert pd.read_csv(tmp_path / "scores.tsv", sep="\t").dataset[0] == "'=<b>x_data1"
    page = visit(tmp_path / "study.html", 380)
    assert "4 of the 6 runs did not finish" in page.inner_text("#design")
    assert page.inner_text(".lead").startswith("$fine_{$ ranks first")
    assert "not significant" in page.inner_text(".lead")
    assert "hangs\n† did not finish 1 of 1 runs" in page.inner_text("#means")
    assert "<u>raises\tfailed\tZeroDivisionError" in page.inner_text("#unfinished")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 8


def test_the_conclusion_says_who_won_and_no_method_gains_by_failing():
    lines = [
        (dataset, method, "none", score, score)
        for dataset in range(30)
        for method, score in [("good", 0.9), ("flaky", 1 if dataset < 9 else None), ("poor", 0.2)]
    ]
    columns = ["dataset", "method", "filter", "relevance_cells", "recovery_cells"]
    table = match_table(pd.DataFrame(lines, columns=columns), "none")
    assert list(table.mean()) == pytest.approx([0.9, 0.3, 0.2])
    won, significance = conclusion(table, {"flaky": "failed"})
    assert won.startswith("good ranks first, with a mean rank of 1.30")
    assert "significant over every other" in significance
    assert "over poor, but not significant over flaky" in list(conclusion(table[1:16], {}))[1]
    assert list(conclusion(table[:9], {"flaky": "failed"}))[-1] == "But flaky failed."


def test_a_killed_study_resumes(folder, tmp_path, monkeypatch, capfd):
    (tmp_path / "own_methods.py").write_text(OWN_METHODS)
    (hold := tmp_path / "hold").touch()
    calls = tmp_path / "calls"
    words = ["study", "--data", folder, "-o", tmp_path, "--jobs", "1"]
    words += ["-m", f"{tmp_path}/own_methods.py:Slow"]
    with subprocess.Popen([sys.executable, "-m", "gingham", *words]) as process:
        wait_until(
            lambda: (
                len(list(tmp_path.glob("cells/*.json"))) == 2 and calls.read_text().count("\n") == 3
            )
        )
        child = psutil.Process(int(calls.read_text().split()[0]))
        process.kill()
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    hold.unlink()
    assert "a doubt" not in capfd.readouterr().err
    monkeypatch.setattr(runner, "render_study", lambda *_: "")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    ran = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert "Reused 2 stored runs" in ran.stderr
    assert len(calls.read_text().split()) == 4
    assert (
        list(unfiltered(pd.read_csv(tmp_path / "scores.tsv", sep="\t")).recovery_cells) == [1] * 3
    )


def test_a_cluster_that_loses_a_worker_gives_the_same_table(study, tmp_path):
    distributed = pytest.importorskip("distributed")
    fuse = tmp_path / "fuse"

    def fatal(values):
        if fuse.exists():
            fuse.unlink()
            psutil.Process().parent().kill()
            time.sleep(600)
        return bright(values)

    methods = [fatal, "cc"]
    local = study(methods, n_jobs=2)
    for path in (tmp_path / "cells").iterdir():
        path.unlink()
    fuse.touch()
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as cluster:
        remote = study(methods, client=cluster.scheduler_address)
    assert not fuse.exists()
    assert set(remote.status) == {"ok"}
    pd.testing.assert_frame_equal(remote.drop(columns=TIMES), local.drop(columns=TIMES))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-m cc -p isa.n_seeds=3", "No method of the study"),
        ("-m cc -p max_msr=-1", "max_msr must"),
        ("-m absent.py:f", "Cannot load"),
        ("-m cc --match x*", "no matrix called"),
        ("-m cc --repeats 0", "repeats"),
    ],
)
def test_bad_settings_stop_a_study_at_once(folder, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    ran = CliRunner().invoke(
        app, ["study", "--data", str(folder), "-o", str(tmp_path), *arguments.split()]
    )
    assert (ran.exit_code, cause in ran.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_friedman_against_scipy_and_demsars_table():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (14, 4)) + np.arange(4))
    test = friedman(table)
    assert (test.statistic, test.p) == pytest.approx(stats.friedmanchisquare(*table.T.to_numpy()))
    assert test.critical_difference == pytest.approx(1.25, abs=0.005)
    assert list(friedman(pd.DataFrame([[np.nan, 0, 1]])).ranks) == [3, 2, 1]


def test_the_generated_suite_sweeps():
    suite = generate_suite(1)
    assert {one.family for one in suite if one.level is not None} == {"noise", "overlap", "missing"}
    (gappy,) = (one for one in suite if (one.family, one.level) == ("missing", 0.2))
    assert np.isnan(gappy.values).mean() == pytest.approx(0.2, abs=0.02)


@pytest.fixture
def mirror(tmp_path):
    (served := tmp_path / "served").mkdir()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield served, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetching_the_public_data(data, mirror, tmp_path):
    served, address = mirror
    for path in [*(data / "unibic-119").iterdir(), data / "formats/spellman.cdt"]:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        (served / path.name.removesuffix(".gz")).write_bytes(content)
    folder = fetch_unibic(tmp_path / "unibic", mirror=address)
    assert len(list(folder.iterdir())) == 238
    assert [one.family for one in read_suite(folder, "*15_typeV_data1")] == ["square typeV"]
    assert gingham.read_matrix(fetch_spellman(tmp_path, mirror=address)).shape == (97, 60)
    (served / "spellman.cdt").unlink()
    assert fetch_spellman(tmp_path, mirror=address).is_file()


def test_a_wrong_download_is_refused_and_a_users_file_is_kept(mirror, tmp_path):
    served, address = mirror
    (served / "spellman.cdt").write_text("something else")
    with pytest.raises(InputError, match="SHA256"):
        fetch_spellman(tmp_path, mirror=address)
    assert not (tmp_path / "spellman.cdt").exists()
    with pytest.raises(InputError, match="not the published file"):
        fetch_spellman(served, mirror=address)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("--match absent", "No generated dataset"), ("--classes type", "need real matrices")],
)
def test_the_generated_suite_refuses_what_does_not_fit_it(tmp_path, arguments, cause):
    ran = CliRunner().invoke(app, ["study", "-o", str(tmp_path), *arguments.split()])
    assert (ran.exit_code, cause in ran.stderr) == (2, True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"methods": []}, "has no method"),
        ({"methods": ["cc", gingham.ChengChurch]}, "Two methods are called"),
        ({"methods": partial(lambda lock, values: [], threading.Lock())}, "cannot be sent"),
        ({"data": [np.eye(9)]}, "data must be a folder"),
        ({"data": {"a": (np.eye(9), [])}}, "truth of a is empty"),
        ({"data": {"a": (np.eye(9), [([0, 99], [0, 1])])}}, "does not fit its matrix"),
        ({"spike": ["raised"]}, "needs a real matrix"),
    ],
)
def test_a_study_that_cannot_run_names_the_cause(folder, tmp_path, settings, cause):
    settings = {"data": folder, "methods": "cc"} | settings
    with pytest.raises(InputError, match=cause):
        run_study(settings.pop("data"), tmp_path, **settings)


def test_a_sweep_is_drawn_as_recovery_against_its_level():
    lines = [
        (f"{family}{level}", family, level, method, "none", score)
        for family in ("noise", "overlap")
        for level in (0.5, 0.1)
        for method, score in [("steady", 0.9), ("fading", 1 - level)]
    ]
    columns = ["dataset", "family", "level", "method", "filter", "recovery_cells"]
    figure = figures.sweeps.__wrapped__(pd.DataFrame(lines, columns=columns), "cells")
    drawn = [[line.get_xydata().tolist() for line in panel.lines] for panel in figure.axes]
    curves = [[0.1, 0.9], [0.5, 0.9]], [[0.1, 0.9], [0.5, 0.5]]
    assert [tuple(filter(None, lines)) for lines in drawn[:2]] == [curves, curves]
