"""Programs: sets of cells that share some genes, whatever their types."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning

from gingham.kernels.discriminant import reassigned
from gingham.methods.auto.cells.components import directions, neighbours_of
from gingham.methods.auto.cells.types import FEWEST
from gingham.methods.auto.clusters import mixing, with_both_sides
from gingham.scoring.findings import NEARLY_ALL
from gingham.scoring.noise import N_ROUNDS
from gingham.scoring.splits import best_splits

# How far a set's neighbours may mix, relative to chance, for it to split clusters in two.
MOST_GRADED = 0.2
# The odds ratio within which two sets count as independent.
MOST_ODDS = 4.0


def independent_sets(places: np.ndarray) -> np.ndarray:
    """A mask of cells for each independent component."""
    n_components = places.shape[1]
    ica = FastICA(n_components, w_init=np.eye(n_components), random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the Gaussian ones never settle
        sources = ica.fit_transform(places.astype(float)).T
    masks = [reassigned(places, mask, N_ROUNDS) for mask in best_splits(sources, FEWEST)]
    return with_both_sides(np.array(masks), FEWEST)


def without_programs(
    sets: np.ndarray, places: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The sets that cut the types in two, as a treatment does, and the places without them."""
    mixed = mixing(sets, neighbours_of(directions(places), rng))
    sets = sets[np.argsort(mixed, kind="stable")][: np.count_nonzero(mixed < MOST_GRADED)]
    strengths = _strengths(sets, places)
    is_program = _cut_across(sets, strengths)
    # The other sets are types, and so lie on both sides of a program.
    types, removed = np.unique(sets[~is_program], axis=1, return_inverse=True)[1], []
    for index in np.flatnonzero(is_program):
        # One type's own response to a program is a component too, and has gone with the program.
        if _strengths(sets[[index]], places) > strengths[index] / 2:
            places = _without(sets[index], places, types)
            for power in range(1, N_ROUNDS + 1):
                count = min(3**power, len(places) // (4 * FEWEST) + 1)
                clusters = KMeans(count, n_init=1, random_state=int(rng.integers(2**31)))
                places = _without(sets[index], places, clusters.fit_predict(directions(places)))
            removed.append(index)
    return sets[removed], places


def _strengths(sets: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The variance that each explains."""
    sums, sizes = sets @ (places - places.mean(axis=0)), sets.sum(axis=1)
    return np.vecdot(sums, sums) / (sizes * (len(places) - sizes))


def _cut_across(sets: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Types are nested or apart, so a broad set that is independent of most others is no type.

    The one that crosses the most goes first or, at a tie, the weaker.
    """
    shares, both = sets.mean(axis=1), sets.astype(float) @ sets.T / sets.shape[1]
    alike = both * (1 - shares - shares[:, None] + both)
    unlike = (shares - both) * (shares[:, None] - both)
    smaller = np.minimum(shares, 1 - shares)
    can_tell = np.outer(smaller, smaller) * sets.shape[1] > 2 * FEWEST
    np.fill_diagonal(can_tell, False)
    crosses = can_tell & (np.maximum(alike, unlike) < MOST_ODDS * np.minimum(alike, unlike))
    is_type = np.ones(len(sets), dtype=bool)
    while True:
        n_crossed, n_told = (pairs[:, is_type].sum(axis=1) for pairs in (crosses, can_tell))
        is_suspect = is_type & (2 * n_crossed >= np.maximum(n_told, 1)) & (smaller > 1 - NEARLY_ALL)
        if not is_suspect.any():
            return ~is_type
        is_type[np.lexsort((-strengths, n_crossed, is_suspect))[-1]] = False


def _without(program: np.ndarray, places: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Each type responds in its own way, so the program is removed within each cluster."""
    places = places.copy()
    for cluster in np.unique(clusters):
        members = np.flatnonzero(clusters == cluster)
        side = program[members] - program[members].mean()
        places[members] -= np.outer(side, side @ places[members] / (side @ side + 1))
    return places
