"""The rules that hold for every method in the table."""

import inspect
import pickle
import re
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import SpectralCoclustering
from sklearn.utils.estimator_checks import check_estimator

import gingham
from gingham import InputError, discover
from gingham.datasets import make_biclusters
from gingham.methods.catalog import METHODS, make_estimator
from gingham.metrics import recovery


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def planted():
    frame, truth = make_biclusters((90, 40), 2, size=(25, 12), shuffle=False, random_state=3)
    return frame.astype("float32").astype(float), truth


def raw(data, method, **options):
    return discover(data, method, rank_by="none", normalize="none", **options)


def described(result, with_scores=True):
    """All that a method says of its biclusters, whereas `==` compares only their members."""
    return [
        (
            bicluster.rows.tolist(),
            bicluster.columns.tolist(),
            None if bicluster.signs is None else bicluster.signs.tolist(),
            bicluster.pattern,
            {name: f"{score:.9g}" for name, score in bicluster.scores.items() if with_scores},
        )
        for bicluster in result
    ]


@pytest.fixture(scope="module")
def expected(planted, method):
    result = raw(planted[0], method)
    assert len(result) > 0
    return result


def test_each_parameter_and_the_method_are_documented(method):
    estimator = make_estimator(method, {})
    section = re.search(r"Parameters\n-+\n(.*?)(\n\w+\n-+\n|$)", inspect.getdoc(estimator), re.S)[1]
    headings = re.findall(r"^(\w+(?:, \w+)*) : ", section, re.MULTILINE)
    assert sorted(", ".join(headings).split(", ")) == sorted(estimator.get_params(deep=False))
    docs = Path(__file__).parents[2] / "docs"
    guide = (docs / "which-method.md").read_text("utf-8")
    page = re.search(rf"\[`{method}`\]\((methods/.+?\.md)\)", guide)[1]
    assert f"`{method}`" in (docs / page).read_text("utf-8")


def test_it_is_a_scikit_learn_estimator(planted, method, expected):
    estimator = getattr(gingham, METHODS[method].estimator)()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    fitted = clone(estimator).fit(planted[0])
    model = pickle.loads(pickle.dumps(fitted))
    # `discover` gives signs to the biclusters of a method that has none of its own.
    signed = [
        ours if ours.signs is not None else ours.replace(signs=theirs.signs)
        for ours, theirs in zip(model.result_, expected, strict=True)
    ]
    assert described(signed, False) == described(expected, False)
    assert described(model.result_) == described(fitted.result_)
    assert model.rows_.dtype == model.columns_.dtype == bool
    assert model.rows_.shape == (len(expected), 90)
    for i, bicluster in enumerate(model.result_):
        assert bicluster == gingham.Bicluster(model.rows_[i], model.columns_[i])
        assert list(model.get_submatrix(i, planted[0]).index) == bicluster.row_names


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scikit_learns_own_checks(method):
    # They test the interface, in some hundred fits, so the searches can be short.
    brief = {"n_init": 1, "n_seeds": 10, "effort": 0.1, "max_iter": 5, "n_cycles": 20}
    brief |= {"n_sweeps": 10, "n_burn_in": 5, "methods": ("unibic", "cc")}
    estimator = make_estimator(method, {})
    check_estimator(estimator.set_params(**{k: brief[k] for k in brief if hasattr(estimator, k)}))


def test_one_seed_gives_one_result_on_any_threads(planted, method, expected):
    for n_jobs in (1, 2):
        result = raw(planted[0], method, n_jobs=n_jobs, random_state=0)
        pd.testing.assert_frame_equal(result.to_frame(), expected.to_frame(), check_exact=True)
        assert described(result) == described(expected)
        assert result.run == expected.run


def test_the_form_and_the_units_of_the_input_do_not_matter(planted, method, expected):
    values = planted[0].to_numpy(copy=True)
    values.flags.writeable = False
    for form in (values, np.asfortranarray(values, "float32"), sparse.coo_array(values)):
        assert described(raw(form, method)) == described(expected)
    assert described(raw(values * 1000, method), False) == described(expected, False)


def test_position_gives_no_gain(method):
    # Raised, shifting blocks suit every method. ICA needs them small, and a grid needs them large.
    shapes = {"ica": (400, 40), "bregman": (50, 24), "soft-rocc": (50, 24)}
    design = {"size": (25, 12), "noise": 0.02, "shuffle": False, "random_state": 3}
    frame, truth = make_biclusters(shapes.get(method, (90, 40)), 2, **design)
    for bicluster in truth:
        frame.iloc[bicluster.rows, bicluster.columns] += 4
    shuffled = frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
    scores = [recovery(raw(form, method), truth, "cells") for form in (frame, shuffled)]
    assert min(scores) > 0.4
    assert scores[0] == pytest.approx(scores[1], abs=0.15)


def test_unusable_rows_and_columns_are_set_aside_and_indices_stay_right(planted, method, expected):
    frame = planted[0].copy()
    frame.insert(0, "empty", np.nan)
    filler = np.nan if make_estimator(method, {}).uses_constant_rows else 0.0
    frame = pd.concat([pd.DataFrame(filler, ["blank"], frame.columns[1:]), frame])[frame.columns]
    before = frame.copy()
    result = raw(frame, method)
    moved = [
        bicluster.replace(rows=bicluster.rows + 1, columns=bicluster.columns + 1)
        for bicluster in expected
    ]
    assert described(result) == described(moved)
    assert "'blank'" in str(result.notes)
    assert "'empty'" in str(result.notes)
    pd.testing.assert_frame_equal(frame, before)


def test_a_missing_value_is_not_a_zero(planted, method):
    frame = planted[0].mask(np.random.default_rng(0).random((90, 40)) < 0.05)
    result = raw(frame, method)
    assert len(result) > 0
    assert recovery(raw(frame + 100, method), result, "cells") > 0.95


@pytest.mark.parametrize("method", ["auto", "rocc", "isa", "fabia", "ppm", "plaid", "las", "qubic"])
def test_two_clean_blocks_are_two_even_if_three_are_asked_for(method):
    values = np.zeros((40, 30))
    values[:10, :8] = values[20:32, 15:25] = 1
    estimator = make_estimator(method, {})
    asks = hasattr(estimator, "n_biclusters")
    result = discover(values, estimator.set_params(**{"n_biclusters": 3} if asks else {}))
    blocks = {
        gingham.Bicluster(range(10), range(8)),
        gingham.Bicluster(range(20, 32), range(15, 25)),
    }
    assert set(result) == blocks
    assert ("not the 3 asked for" in str(result.notes)) == asks


def test_a_tall_matrix_takes_bounded_memory():
    values = np.random.default_rng(0).normal(size=(70_000, 11))
    tracemalloc.start()
    gingham.rank(values, [(range(60_000), range(11))], "asr")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * values.nbytes


AWKWARD = {
    "constant": lambda rng: np.full((20, 10), 3.0),
    "zeros": lambda rng: np.zeros((20, 10)),
    "2 × 2": lambda rng: rng.normal(size=(2, 2)),
    "3 × 40": lambda rng: rng.normal(size=(3, 40)),
    "40 × 2": lambda rng: rng.normal(size=(40, 2)),
    "binary": lambda rng: rng.random((40, 20)) < 0.2,
    "heavily tied": lambda rng: rng.integers(1, 4, (40, 20)),
    "mostly missing": lambda rng: np.where(
        rng.random((60, 30)) < 0.9, np.nan, rng.random((60, 30))
    ),
    "huge": lambda rng: rng.normal(size=(30, 20)) * 1e90,
    "tiny": lambda rng: rng.normal(size=(30, 20)) * 1e-90,
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_data_gives_a_valid_result(method, kind):
    values = AWKWARD[kind](np.random.default_rng(0))
    for bicluster in raw(values, method):
        assert values[np.ix_(bicluster.rows, bicluster.columns)].size > 0
    assert len(discover(values, method)) == 0


def test_a_result_is_saved_and_loaded_whole(expected, tmp_path):
    expected.save(tmp_path)
    loaded = gingham.load_result(tmp_path)
    assert described(loaded) == described(expected)
    pd.testing.assert_frame_equal(loaded.members(), expected.members())
    assert loaded.run == expected.run


@pytest.mark.parametrize("shape", [(1, 5), (5, 1)])
def test_too_small_a_matrix_is_refused(method, shape):
    with pytest.raises(InputError, match=f"{shape[0]} × {shape[1]}"):
        make_estimator(method, {}).fit(np.ones(shape))


def test_every_parameter_is_checked(planted, method):
    for name in make_estimator(method, {}).get_params():
        with pytest.raises(InputError, match=name):
            make_estimator(method, {name: "nonsense"}).fit(planted[0])


def test_a_job_too_large_is_refused_with_its_estimate(planted, method, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=50_000))
    with pytest.raises(InputError, match=r"90 × 40 entries needs about .* GB"):
        discover(planted[0], method)


def test_discover_takes_other_peoples_estimators_and_leaves_them_unfitted():
    frame, truth = make_biclusters((60, 30), 2, size=(30, 15), pattern="up", random_state=0)
    estimator = SpectralCoclustering(2)
    result = discover(frame + 5, estimator, rank_by="asr")
    assert recovery(result, truth, "cells") == 1
    assert (result.run["method"], result.run["seed"]) == ("SpectralCoclustering", 0)
    assert not hasattr(estimator, "rows_")


@pytest.mark.parametrize("source", [np.random.default_rng, np.random.RandomState])
def test_a_generator_seeds_as_in_scikit_learn(source):
    def found(random_state):
        return described(gingham.ISA(random_state=random_state).fit(values).result_)

    values, shared = np.random.default_rng(0).normal(size=(60, 30)), source(1)
    assert found(source(1)) == found(shared) != found(shared)


def test_a_submatrix_comes_from_an_array_or_a_sparse_one(planted):
    values = planted[0].to_numpy()
    fitted = gingham.ChengChurch(random_state=0).fit(values)
    expected = values[np.ix_(*fitted.get_indices(0))]
    np.testing.assert_equal(fitted.get_submatrix(0, values), expected)
    np.testing.assert_equal(fitted.get_submatrix(0, sparse.csr_array(values)).toarray(), expected)
