import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import gingham
from gingham import Bicluster, plot

matplotlib.use("agg")
AWKWARD = ["$a_{$", "_hidden", "<b>x"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def frame():
    values = np.random.default_rng(0).normal(size=(5200, 12))
    values[:2, :4] += 30
    values[5, 5] = np.nan
    rows = [*AWKWARD, *(f"g{i}" for i in range(5197))]
    return pd.DataFrame(values, rows, [*AWKWARD, *"abcdefghi"])


def drawn(labels):
    labels[0].figure.canvas.draw()
    return [label.get_text() for label in labels]


@pytest.mark.parametrize("n_rows", [2, 5000])
def test_labels_are_as_typed_and_never_collide(frame, n_rows):
    groups = pd.Series(AWKWARD * 4, frame.columns, name="_$x_{$")
    ax = plot.heatmap(frame, Bicluster(range(n_rows), range(4)), annotations=groups)
    assert set(AWKWARD) < set(drawn(ax.get_xticklabels()))
    assert "_$x_{$: $a_{$" in drawn(ax.get_legend().get_texts())
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def test_the_bicluster_is_in_the_corner_and_its_profile_is_high(frame):
    one = Bicluster([0, 1], range(4))
    colors = plot.heatmap(frame, one).collections[0].get_array().astype(int)
    is_red = colors[..., 0] > colors[..., 2]
    assert is_red[:2].tolist() == [[True] * 4 + [False] * 8] * 2
    mean = plot.profiles(frame, one).lines[-1].get_ydata()
    assert mean[:4].min() > 1 > 0 > mean[4:].max()


def test_summaries(frame):
    found = [Bicluster([0, 1, 2], [0, 1]), Bicluster([1, 2, 3], range(12))]
    result = gingham.rank(frame, found, "none")
    assert drawn(plot.overview(frame, result).get_yticklabels()) == ["1", "2", "rest"]
    darkness = -plot.overlaps(result).images[0].get_array().sum(axis=2, dtype=int)
    assert darkness[1, 0] > darkness[0, 1]
    table = gingham.enrich(result, {"$x_{$": AWKWARD, "other": ["g0", "g1"]})
    ax = plot.enrichment(table, 1)
    assert drawn(ax.get_yticklabels()) == ["$x_{$"]
    assert ax.patches[0].get_width() == pytest.approx(-np.log10(table.q[0]))


def test_an_empty_result(frame):
    result = gingham.rank(frame, [])
    assert len(plot.overview(frame, result).images) == 1
    assert drawn(plot.overlaps(result).texts) == ["No bicluster"]
    assert "No gene set" in drawn(plot.enrichment(gingham.enrich(result, {"a": ["g0"]})).texts)[0]


def test_a_sample_of_rows_keeps_the_hubs_on_top(frame):
    values = frame.copy()
    values.iloc[4001:4006, :4] += 30
    weights = np.where(np.isin(range(5000), range(4001, 4006)), 0.9, 0.1)
    one = Bicluster(range(5000), range(4), weights=weights)
    ax = plot.heatmap(values, one)
    assert drawn(ax.get_yticklabels())[0] == values.index[4001]
    for image in (ax.collections[0], plot.overview(values, [one]).images[0]):
        colors = image.get_array().astype(int)[:5]
        assert (colors[..., 0] > colors[..., 2]).tolist() == [[True] * 4 + [False] * 8] * 5
