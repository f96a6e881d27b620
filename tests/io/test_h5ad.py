import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gingham
from gingham import InputError, Matrix
from gingham.prepare import prepare

anndata = pytest.importorskip("anndata")


def test_a_square_table_and_its_anndata_give_the_same_named_result(tmp_path):
    frame, _ = gingham.datasets.make_biclusters((60, 60), 1, size=(20, 10), random_state=0)
    frame.index, frame.columns = frame.index.astype(object), frame.columns.astype(object)
    cells = anndata.AnnData(frame.T)
    cells.write_h5ad(tmp_path / "cells.data")
    expected = gingham.discover(frame).members()
    assert len(expected) == 30
    for source in (cells, tmp_path / "cells.data"):
        pd.testing.assert_frame_equal(gingham.discover(source).members(), expected)


@pytest.fixture
def path(tmp_path):
    counts = sparse.csr_matrix(np.arange(6.0).reshape(2, 3))
    obs = pd.DataFrame({"type": ["T", "B"]}, pd.Index(["x", "y"], dtype=object), dtype=object)
    cells = anndata.AnnData(counts, obs, layers={"twice": 2 * counts})
    cells.write_h5ad(tmp_path / "cells.h5ad")
    return tmp_path / "cells.h5ad"


def test_layers_sparsity_and_annotations(path):
    matrix = Matrix.read(path, layer="twice")
    assert sparse.issparse(matrix.values)
    assert matrix.to_frame()["y"].tolist() == [6, 8, 10]
    assert list(matrix.annotations["type"]) == ["T", "B"]
    with pytest.raises(InputError, match=r"no layer 'raw'.*'twice'"):
        Matrix.read(path, layer="raw")


@pytest.mark.parametrize("count", [0, 1])
def test_biclusters_go_into_anndata_by_name_and_it_still_writes(path, count):
    cells = anndata.read_h5ad(path)
    found = [gingham.Bicluster([1, 2], [1], signs=[1, -1])][:count]
    gingham.rank(cells, found, "none").to_anndata(cells[::-1].copy()).write_h5ad(path)
    stored = anndata.read_h5ad(path)
    assert stored.obsm["gingham"].T.tolist() == [[True, False]][:count]
    assert stored.varm["gingham"].T.tolist() == [[0, 1, -1]][:count]
    assert len(stored.uns["gingham"].get("biclusters", [])) == count


def test_a_cut_off_file_and_a_missing_extra(path, write, monkeypatch):
    with pytest.raises(InputError, match="as an h5ad file"):
        Matrix.read(write(path.read_bytes()[:2000]))
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(InputError, match="pip install anndata"):
        Matrix.read(path)


def test_real_files(data):
    counts = Matrix.read(data / "formats/10x_v3_sparse.h5ad")
    assert (counts.shape, counts.values.sum(), counts.row_names[0]) == (
        (507, 1107),
        41549,
        "CH507-9B2.2",
    )
    scaled = prepare(data / "real/pbmc68k_reduced.h5ad")
    assert (scaled.values.shape, scaled.record["applied"]) == ((765, 700), "none")
