"""The labels that a grid starts from: random ones, or clusters on the singular vectors."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd

from gingham.methods.rocc.problem import COLUMNS, Problem, ratio
from gingham.methods.rocc.schemes import NOTHING

INITS = ("mixed", "spectral", "random")
_K_MEANS_STEPS = 30  # the grid's own iterations finish the work
_CENTRES_TRIED = 10  # among few clusters, one stray centre spoils a whole run of k-means


def starting_labels(
    problem: Problem, shape: tuple[int, int], init: str, streams: list[np.random.Generator]
) -> list[list[np.ndarray]]:
    """Row and column labels for each stream. Under "mixed", every second start is spectral."""
    scores = [] if init == "random" else _principal_scores(problem, shape, streams[0])
    return [
        [_clusters(one, count, rng) for one, count in zip(scores, shape, strict=True)]
        if init == "spectral" or (init == "mixed" and number % 2 == 0)
        else [rng.permutation(n) % count for n, count in zip(problem.shape, shape, strict=True)]
        for number, rng in enumerate(streams)
    ]


def _principal_scores(
    problem: Problem, shape: tuple[int, int], rng: np.random.Generator
) -> list[np.ndarray]:
    """Each line on as many axes as it has clusters, without the levels that it fits itself."""
    values, weights = problem.values[COLUMNS], problem.weights[COLUMNS]
    own_axes = [1 - axis for axis, own in enumerate(problem.scheme.own_terms) if own != NOTHING]
    for axis in [None, *own_axes]:
        total, weight = (one.sum(axis, keepdims=True) for one in (weights * values, weights))
        values = values - ratio(total, weight, 0)
    left, sizes, right = randomized_svd(
        (values * np.sqrt(weights)).astype(np.float32),
        max(shape),
        n_iter=4,
        random_state=int(rng.integers(2**31)),
    )
    return [(one * sizes)[:, :count] for one, count in zip((left, right.T), shape, strict=True)]


def _clusters(scores: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    seed = int(rng.integers(2**31))
    n_runs = max(1, _CENTRES_TRIED // count)
    model = KMeans(count, n_init=n_runs, max_iter=_K_MEANS_STEPS, random_state=seed)
    # Where too few lines differ, the grid refills the empty clusters.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit_predict(scores).astype(np.int64)
