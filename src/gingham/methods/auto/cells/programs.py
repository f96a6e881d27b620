"""Programs: sets of cells that share some genes, whatever their types."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import FastICA

from gingham.compute.discriminant import reassigned
from gingham.methods.auto.cells.components import directions, neighbours_of
from gingham.methods.auto.cells.types import FEWEST
from gingham.methods.auto.clusters import mixing, with_both_sides
from gingham.methods.shared.convergence import ignoring_convergence
from gingham.scoring.covariance import unit_rows
from gingham.scoring.findings import NEARLY_ALL
from gingham.scoring.noise import N_ROUNDS
from gingham.scoring.splits import best_splits

# How far a set's neighbours may mix, relative to chance, for it to split clusters in two.
MOST_GRADED = 0.2
# The odds ratio within which two sets count as independent.
MOST_ODDS = 4.0
# The cosine from which two shifts count as one program's.
LEAST_ALIKE = 0.4


def independent_sets(coordinates: np.ndarray) -> np.ndarray:
    """A mask of cells for each independent component."""
    n_components = coordinates.shape[1]
    ica = FastICA(n_components, w_init=np.eye(n_components), random_state=0)
    with ignoring_convergence():  # the Gaussian ones never settle
        sources = ica.fit_transform(coordinates.astype(float)).T
    masks = [reassigned(coordinates, mask, N_ROUNDS) for mask in best_splits(sources, FEWEST)]
    return with_both_sides(np.array(masks), FEWEST)


def without_programs(
    sets: np.ndarray, coordinates: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The sets that cut the types in two, as a treatment does, and coordinates without them."""
    mixed = mixing(sets, neighbours_of(coordinates, rng))
    sets = sets[np.argsort(mixed, kind="stable")][: np.count_nonzero(mixed < MOST_GRADED)]
    strengths, programs = _strengths(sets, coordinates), sets[:0]
    while (index := _most_crossing(sets, coordinates)) is not None:
        programs = np.vstack([programs, sets[index]])
        coordinates = without_strata(
            sets[index], coordinates, rng, unit_rows(_shift(coordinates, sets[index]))
        )
        # One type's own response to a program is a component too, and has gone with the program.
        is_left = (_strengths(sets, coordinates) > strengths / 2) & (np.arange(len(sets)) != index)
        sets, strengths = sets[is_left], strengths[is_left]
    return programs, coordinates


def _strengths(sets: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """The variance that each set explains."""
    sums, sizes = sets @ (coordinates - coordinates.mean(axis=0)), sets.sum(axis=1)
    return np.vecdot(sums, sums) / (sizes * (len(coordinates) - sizes))


def _most_crossing(sets: np.ndarray, coordinates: np.ndarray) -> int | None:
    """Types are nested or apart, so a broad set that is independent of most others is no type.

    Of those, the one that crosses the most or, at a tie, the weaker.
    """
    shares, both = sets.mean(axis=1), sets.astype(float) @ sets.T / sets.shape[1]
    alike = both * (1 - shares - shares[:, None] + both)
    unlike = (shares - both) * (shares[:, None] - both)
    smaller = np.minimum(shares, 1 - shares)
    can_tell = np.outer(smaller, smaller) * sets.shape[1] > 2 * FEWEST
    np.fill_diagonal(can_tell, False)
    crosses = can_tell & (np.maximum(alike, unlike) < MOST_ODDS * np.minimum(alike, unlike))
    for first, second in np.argwhere(crosses):
        # Unions of types can be independent too, but then do not shift the same genes throughout.
        shifts = [
            _shift(coordinates[side], sets[first, side]) for side in (sets[second], ~sets[second])
        ]
        crosses[first, second] = np.vecdot(*unit_rows(np.array(shifts))) > LEAST_ALIKE
    crossed = crosses @ smaller  # a few stray cells can make a small set seem to be crossed
    is_program = (2 * crossed > can_tell @ smaller) & (smaller > 1 - NEARLY_ALL)
    if not is_program.any():
        return None
    return int(np.lexsort((-_strengths(sets, coordinates), crosses.sum(axis=1), is_program))[-1])


def _shift(coordinates: np.ndarray, inside: np.ndarray) -> np.ndarray:
    return (inside - inside.mean()) @ coordinates


def without_strata(
    strata: np.ndarray,
    coordinates: np.ndarray,
    rng: np.random.Generator,
    axis: np.ndarray | None = None,
) -> np.ndarray:
    """Each type responds in its own way, so strata are aligned within ever finer clusters.

    The clusters are blind to the `axis` of a shift, and so hold cells of both its sides.
    """
    coordinates = coordinates.copy()
    for power in range(1, N_ROUNDS + 1):
        count = min(3**power, len(coordinates) // (4 * FEWEST) + 1)
        seen = directions(
            coordinates if axis is None else coordinates - np.outer(coordinates @ axis, axis)
        )
        clusters = KMeans(count, n_init=1, random_state=int(rng.integers(2**31))).fit_predict(seen)
        for cluster in np.unique(clusters):
            members = np.flatnonzero(clusters == cluster)
            own = strata[members] == np.unique(strata[members])[:, None]
            sums = own @ (coordinates[members] - coordinates[members].mean(axis=0))
            coordinates[members] -= own.T @ (sums / (own.sum(axis=1, keepdims=True) + 1))
    return coordinates
