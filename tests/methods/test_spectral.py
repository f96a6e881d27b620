import pytest
from sklearn import datasets

import gingham
from gingham.metrics import consensus_score


@pytest.mark.parametrize(
    ("make", "estimator"),
    [
        (datasets.make_biclusters, gingham.SpectralCoclustering()),
        (datasets.make_checkerboard, gingham.SpectralBiclustering(normalization="log")),
    ],
)
def test_scikit_learns_own_examples_are_recovered(make, estimator):
    values, rows, columns = make((90, 60), 3, noise=3, random_state=0)
    result = gingham.discover(values, estimator, rank_by="none")
    assert consensus_score(result, zip(rows, columns, strict=True)) == 1


def test_more_clusters_than_lines_is_an_early_error():
    with pytest.raises(gingham.InputError, match="limit is 4: the matrix is 6 × 4"):
        gingham.SpectralCoclustering(n_biclusters=5).fit(
            datasets.make_biclusters((6, 4), 2, noise=1)[0]
        )
