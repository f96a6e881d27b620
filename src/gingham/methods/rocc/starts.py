"""The labels that a grid starts from: random ones, or clusters on the singular vectors."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from gingham.methods.rocc.problem import Problem, ratio
from gingham.methods.shared.additive import COLUMNS
from gingham.methods.shared.convergence import ignoring_convergence

_K_MEANS_STEPS = 30  # the grid's own iterations finish the work
_CENTRES_TRIED = 10  # with few clusters, a single stray centre spoils a whole run of k-means


def starting_labels(
    problem: Problem, shape: tuple[int, int], init: str, streams: list[np.random.Generator]
) -> list[list[np.ndarray]]:
    """Row and column labels for each stream. Under "mixed", every second start is spectral."""
    scores = [] if init == "random" else _principal_scores(problem, shape, streams[0])
    return [
        [_clusters(side, count, rng) for side, count in zip(scores, shape, strict=True)]
        if init == "spectral" or (init == "mixed" and number % 2 == 0)
        else [rng.permutation(n) % count for n, count in zip(problem.shape, shape, strict=True)]
        for number, rng in enumerate(streams)
    ]


def _principal_scores(
    problem: Problem, shape: tuple[int, int], rng: np.random.Generator
) -> list[np.ndarray]:
    """The principal scores of rows and of columns, without the terms that they fit themselves."""
    values, weights = problem.values[COLUMNS], problem.weights[COLUMNS]
    own_axes = [1 - axis for axis in (0, 1) if problem.scheme.has_terms[axis]]
    for axis in [None, *own_axes]:
        total, weight = (array.sum(axis, keepdims=True) for array in (weights * values, weights))
        values = values - ratio(total, weight, 0)
    left, sizes, right = randomized_svd(
        (values * np.sqrt(weights)).astype(np.float32),
        max(shape),
        n_iter=4,
        random_state=int(rng.integers(2**31)),
    )
    return [(side * sizes)[:, :count] for side, count in zip((left, right.T), shape, strict=True)]


def _clusters(scores: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    seed = int(rng.integers(2**31))
    n_runs = max(1, _CENTRES_TRIED // count)
    model = KMeans(count, n_init=n_runs, max_iter=_K_MEANS_STEPS, random_state=seed)
    # Where too few rows differ, the grid refills the empty clusters.
    with ignoring_convergence():
        return model.fit_predict(scores).astype(np.int64)
