"""Groups of samples that differ from the rest, each with the genes that mark it best."""

from itertools import chain

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from gingham.bicluster import Bicluster
from gingham.kernels.slabs import shared_map
from gingham.kernels.streams import fixed_stream
from gingham.methods.auto.modules import CORE
from gingham.methods.auto.seeds import BATCH
from gingham.scoring.background import Background
from gingham.scoring.covariance import MOST_AXES, principal_axes, unit_rows
from gingham.scoring.markers import LEAST_Z, best_markers, z_scores
from gingham.scoring.noise import N_ROUNDS
from gingham.scoring.selection import MOST_GROUPS, is_same_split
from gingham.scoring.splits import best_splits

# The principal components on which samples are clustered, and the nodes of each tree to try.
N_COMPONENTS = 30
# The largest module, as a share of the genes. A longer list would be of no use to a reader.
MOST_MARKED = 0.05


def clustered_samples(background: Background, fewest: int) -> np.ndarray:
    """Masks of columns, from the principal components and from Ward's tree on them.

    Both are taken twice: with all genes alike, and with the most variable ones counting most.
    """
    variable = np.argsort(-background.spreads, kind="stable")[:MOST_AXES]
    weighted = background.filled[variable] * background.spreads[variable, None]
    variances, axes = principal_axes(background.activities(weighted), N_COMPONENTS)
    masks = []
    for places in (background.covariance.components[:, :N_COMPONENTS], axes * np.sqrt(variances)):
        masks += [_top_nodes(unit_rows(places)), best_splits(places.T[:MOST_GROUPS], fewest)]
    return _with_both_sides(np.vstack(masks), fewest)


def _top_nodes(places: np.ndarray) -> np.ndarray:
    leaves = np.sort(fixed_stream().permutation(len(places))[:MOST_AXES])
    forks = linkage(pdist(places[leaves]), "ward")[:, :2].astype(int)
    # Any other sample goes with the nearest one in the tree.
    nearest = (places @ places[leaves].T).argmax(axis=1)
    nodes = list(nearest == np.arange(len(leaves))[:, None])
    for left, right in forks:
        nodes.append(nodes[left] | nodes[right])
    return np.array([nodes[node] for node in forks.ravel()[-N_COMPONENTS:]])


def _with_both_sides(masks: np.ndarray, fewest: int) -> np.ndarray:
    return masks[np.minimum(masks.sum(axis=1), (~masks).sum(axis=1)) >= fewest]


def find_groups(background: Background, candidates: np.ndarray, fewest: int) -> list[Bicluster]:
    """By forward selection: each group explains the most variance that the earlier ones leave.

    There are twice as many as can be reported, since modules will stand for some.
    """
    candidates = _with_both_sides(candidates, fewest)
    explained = np.full(len(background.values), LEAST_Z**2, dtype=np.float32)

    def gains_of(groups: np.ndarray) -> np.ndarray:
        return np.maximum(z_scores(background, groups) ** 2 - explained, 0) @ background.spreads**2

    batches = np.array_split(candidates, len(candidates) // BATCH + 1)
    gains = np.concatenate(shared_map(gains_of, batches, "Finding sample groups"))
    groups: list[np.ndarray] = []
    while len(groups) < 2 * MOST_GROUPS and gains.any():
        # Gains only fall, so the best is known once it is still the best after an update.
        best = gains.argmax()
        gains[best] = gains_of(candidates[best])
        if gains[best] == gains.max():
            group, most, gains[best] = candidates[best], gains[best], 0
            for _ in range(N_ROUNDS):
                activity = background.activities(_marker_profile(background, group, explained))
                resplit = best_splits(activity[None], fewest)[0]
                if (gain := gains_of(resplit)) <= most:
                    break
                group, most = resplit, gain
            if not any(is_same_split(group, earlier) for earlier in groups):
                groups.append(group)
                explained = np.maximum(explained, z_scores(background, group) ** 2)
    return _with_markers(background, np.array(groups)) if groups else []


def _marker_profile(background: Background, group: np.ndarray, explained: np.ndarray) -> np.ndarray:
    z = z_scores(background, group)
    weights = np.copysign(np.maximum(z**2 - explained, 0), z) * background.spreads
    return weights @ background.filled


def _with_markers(background: Background, groups: np.ndarray) -> list[Bicluster]:
    """Each group is named by its smaller side or, at a tie, by the side where its markers rise."""
    z = z_scores(background, groups)
    markers = best_markers(z, background.profiles.freedom + background.profiles.prior)
    found = []
    for group, own, is_marker in zip(groups, z, markers, strict=True):
        excess = 2 * group.sum() - len(group) or -np.sign(own[is_marker]).sum()
        found.append(Bicluster(is_marker, ~group if excess > 0 else group))
    return found


def marker_modules(
    background: Background, groups: np.ndarray, is_taken: np.ndarray
) -> list[Bicluster]:
    """For each mask of columns, the genes that are highest there, and those that are lowest.

    Broad programs are too loose for a core of nearest neighbours, but show in their samples.
    """
    whitened, (n_rows, n_columns) = background.whitened, background.values.shape

    def strongest(z: np.ndarray) -> np.ndarray:
        """As many as add more to their shared profile than it costs to have chosen them."""
        markers = np.flatnonzero((z > LEAST_Z) & ~is_taken)
        markers = markers[np.argsort(-z[markers], kind="stable")[: int(MOST_MARKED * n_rows)]]
        sums, sizes = np.cumsum(whitened.rows[markers], axis=0), np.arange(1, len(markers) + 1)
        gains = np.vecdot(sums, sums) / sizes * (n_columns + whitened.prior) / 2
        gains -= sizes * (1 + np.log(n_rows / sizes))
        return markers[: CORE + gains[CORE - 1 :].argmax()] if len(markers) > CORE else markers

    def of_group(group: np.ndarray) -> list[Bicluster]:
        z = z_scores(background, group)
        return [Bicluster(rows, group) for rows in (strongest(z), strongest(-z)) if len(rows)]

    smaller_sides = groups ^ (2 * groups.sum(axis=1, keepdims=True) > n_columns)
    return list(chain(*shared_map(of_group, list(np.unique(smaller_sides, axis=0)))))
