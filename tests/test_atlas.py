"""More cells than a search takes: the sample, the passes over parts, and the stored result."""

import json
import os

import cell_suites
import numpy as np
import pandas as pd
import pytest
import real
from scipy import sparse
from typer.testing import CliRunner

import gingham
from gingham import InputError, discover
from gingham.cli import app
from gingham.core import progress
from gingham.io import atlas
from gingham.io.results import stored
from gingham.prepare import sampling

anndata = pytest.importorskip("anndata")

SHARES = (0.5, 0.3, 0.196, 0.004)


@pytest.fixture(scope="module", autouse=True)
def _few_cells_make_an_atlas():
    with pytest.MonkeyPatch.context() as patch:
        for module in (atlas, sampling):
            patch.setattr(module, "MOST_CELLS", 1500)
        yield


def simulated(shares, n_cells=12_000):
    types, runs = cell_suites.atlas(0, n_cells, 900, 30, shares)
    counts = sparse.csr_matrix(sparse.vstack(list(runs)))
    names = pd.Index([f"cell{number}" for number in range(n_cells)], dtype=object)
    return anndata.AnnData(counts, pd.DataFrame({"type": types}, names))


@pytest.fixture(scope="module")
def cells():
    cells = simulated(SHARES)
    cells.X.data[cells.X.indptr[7] : cells.X.indptr[8]] = 0
    cells.obsm["X_umap"] = np.random.default_rng(0).normal(cells.obs[["type", "type"]] * 5)
    return cells


@pytest.fixture(scope="module")
def path(cells, tmp_path_factory):
    cells.write_h5ad(path := tmp_path_factory.mktemp("atlas") / "cells.h5ad")
    return path


@pytest.fixture(scope="module")
def found(path):
    return discover(path)


def assert_same(result, expected):
    assert len(result) == len(expected) > 0
    np.testing.assert_equal(list(map(vars, result)), list(map(vars, expected)))
    pd.testing.assert_frame_equal(result.activities(), expected.activities())


def test_the_sample_keeps_a_rare_type_and_every_cell_is_scored(cells, found):
    sampled, types = found.run["preparation"]["sample"]["columns"], cells.obs.type.to_numpy()
    assert len(sampled) < 2300
    assert np.sum(types[sampled] == 3) > 0.5 * np.sum(types == 3)  # an even draw takes an eighth
    assert len(found) == len(SHARES)
    assert real.classes_found(found, types) > 0.97
    assert np.flatnonzero(found.activities().isna().any(axis=1)).tolist() == [7]
    assert "1 empty cell" in " ".join(found.notes)


def test_favouring_unusual_cells_makes_no_type():
    assert len(discover(simulated([1.0]))) == 0


@pytest.mark.parametrize("form", ["memory", "dense", "backed", "zarr", "by gene"])
@pytest.mark.filterwarnings("ignore:Writing zarr")
def test_storage_and_threads_change_nothing(cells, path, found, form, tmp_path):
    source = cells.copy()
    if form == "dense":
        source = source.to_df().T
    elif form == "backed":
        source = anndata.read_h5ad(path, backed="r")
    elif form == "zarr":
        source.write_zarr(source := tmp_path / "cells.zarr")
    elif form == "by gene":
        source.X = source.X.tocsc()
        source.write_h5ad(source := tmp_path / "cells.h5ad")
    assert_same(discover(source, n_jobs=1), found)


def test_a_file_is_never_read_whole_and_every_pass_shows_progress(path, monkeypatch):
    monkeypatch.setattr(atlas.Atlas, "values", property(lambda _: pytest.fail("read whole")))
    shown = []
    token = progress.display.set(lambda items, what, _: shown.append(what) or iter(items))
    try:
        discover(path)
    finally:
        progress.display.reset(token)
    assert {"Counting", "Comparing genes", "Drawing a sample of cells"} < set(shown)
    assert {"Finding subtypes", "Scoring every cell"} < set(shown)


def test_a_cluster_that_loses_a_worker_gives_the_same_result(path, found, tmp_path):
    distributed = pytest.importorskip("distributed")
    fuse, log = tmp_path / "fuse", tmp_path / "reads"
    fuse.touch()

    def sabotage():
        from gingham.io.atlas import Part

        read = Part.read

        def read_or_die(part):
            with log.open("a") as lines:
                print(part.by_cell.path, file=lines)
            if part.cells.start == 3000 and fuse.exists():
                fuse.unlink()
                os._exit(1)
            return read(part)

        Part.read = read_or_die

    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as cluster:
        with distributed.Client(cluster, set_as_default=False) as client:
            client.run(sabotage)
        words = ["run", path, "-o", tmp_path / "out", "--scheduler", cluster.scheduler_address]
        ran = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert (ran.exit_code, fuse.exists()) == (0, False)
    assert set(log.read_text().splitlines()) == {str(path)}
    assert_same(gingham.load_result(tmp_path / "out"), found)


def test_activities_are_stored_beside_the_json_and_come_back_whole(found, tmp_path):
    found.save(tmp_path)
    document = json.loads((tmp_path / stored.FILE_NAME).read_text())
    assert (document["format"], "activity" in document["biclusters"][0]) == (2, False)
    again = gingham.load_result(tmp_path)
    assert_same(again, found)
    assert (again.run, again[0].column_names) == (found.run, found[0].column_names)

    found[:1].save(tmp_path / "other")
    (tmp_path / "other" / stored.ARRAYS_NAME).replace(tmp_path / stored.ARRAYS_NAME)
    with pytest.raises(InputError, match="of another result"):
        gingham.load_result(tmp_path)


def test_a_strangers_npz_is_neither_replaced_nor_removed(found, tmp_path):
    (theirs := tmp_path / stored.ARRAYS_NAME).write_text("mine")
    with pytest.raises(InputError, match="overwrite"):
        found.save(tmp_path)
    small = discover(gingham.datasets.make_biclusters(random_state=0)[0])
    small.save(tmp_path)
    small[:1].save(tmp_path, overwrite=True)
    assert theirs.read_text() == "mine"


def test_the_report_is_redone_from_the_file_and_draws_on_the_embedding(
    path, found, tmp_path, visit
):
    found.save(tmp_path)
    ran = CliRunner().invoke(app, ["report", str(tmp_path), str(path)], catch_exceptions=False)
    assert ran.exit_code == 0, ran.stderr
    text = (page := visit(tmp_path / "report.html")).inner_text("body")
    for number in range(1, len(found) + 1):
        page.goto(f"{page.url.split('#')[0]}#bicluster-{number}")
        text += page.inner_text(".card")
    assert "12,000 cells" in text
    assert text.count("X_umap") >= len(found)
    assert " samples" not in text


def test_a_batch_is_removed_from_every_cell(cells):
    is_second = np.arange(cells.n_obs) % 2 == 1
    mixed = anndata.AnnData(cells.X.toarray(), cells.obs.assign(batch=is_second))
    mixed.X[is_second, ::3] = 0
    found = discover(mixed, adjust="batch")
    assert real.classes_found(found, cells.obs.type.to_numpy()) > 0.7
    assert real.classes_found(found, is_second) < 0.1
    assert found.activities().groupby(is_second).mean().abs().max(axis=None) < 0.01


def test_an_estimator_and_stability_cover_every_cell(cells):
    fitted = gingham.AutoBiclustering(random_state=0).fit(cells)
    assert real.classes_found(fitted.result_, cells.obs.type.to_numpy()) > 0.97
    assert min(kept.scores["stability"] for kept in discover(cells, stability=2)) == 1


@pytest.mark.parametrize("n_cells", [1500, 1501])
def test_a_matrix_is_the_same_whether_or_not_it_is_read_in_parts(n_cells):
    values = np.random.default_rng(0).poisson(0.5, (n_cells, 6)).astype(float)
    values[3, 2], values[-1, 0] = np.nan, 99
    matrix = atlas.of_cells(sparse.csr_array(values), None, None)
    assert isinstance(matrix, atlas.Atlas) == (n_cells > 1500)
    assert (matrix.shape, matrix.n_missing, matrix.extremes) == ((6, n_cells), 1, (0, 99))
    np.testing.assert_array_equal(matrix.values.toarray(), values.T)


def test_a_program_reaches_the_cells_outside_the_sample_despite_gaps():
    counts, labels = cell_suites.tissue(0, (1200, 3000), depth=2500)
    counts, rng = sparse.csr_array(counts, dtype=np.float32), np.random.default_rng(0)
    counts.data[rng.random(counts.nnz) < 0.001] = np.nan
    found = discover(counts)
    outside = np.setdiff1d(range(3000), found.run["preparation"]["sample"]["columns"])
    treated = labels.treatment.to_numpy()[outside]
    agreement = [
        np.mean(np.isin(outside, one.columns) == treated) for one in found if one.kind == "module"
    ]
    assert len(outside) >= 1500
    assert max(agreement) > 0.95
    assert np.isfinite(found.activities()).all(axis=None)
