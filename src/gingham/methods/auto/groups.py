"""Groups of samples that differ from the rest, each with the genes that mark it best."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from gingham.bicluster import Bicluster
from gingham.kernels.slabs import shared_map
from gingham.kernels.streams import fixed_stream
from gingham.methods.auto.seeds import BATCH
from gingham.scoring.background import Background
from gingham.scoring.covariance import MOST_AXES
from gingham.scoring.markers import LEAST_Z, best_markers, z_scores
from gingham.scoring.noise import N_ROUNDS
from gingham.scoring.selection import MOST_GROUPS, is_same_split
from gingham.scoring.splits import best_splits

# The principal components on which samples are clustered, and the forks of the tree to try.
N_COMPONENTS = 30


def find_groups(background: Background, hints: np.ndarray, fewest: int) -> list[Bicluster]:
    """By forward selection: each group explains the most that the earlier ones leave.

    `hints` are masks of columns to try, besides those that the principal components suggest.
    """
    candidates = np.vstack([_from_components(background, fewest), hints])
    sizes = candidates.sum(axis=1)
    candidates = candidates[np.minimum(sizes, candidates.shape[1] - sizes) >= fewest]
    explained = np.full(len(background.values), LEAST_Z**2, dtype=np.float32)

    def gains_of(groups: np.ndarray) -> np.ndarray:
        return np.maximum(z_scores(background, groups) ** 2 - explained, 0).sum(axis=1)

    batches = np.array_split(candidates, len(candidates) // BATCH + 1)
    gains = np.concatenate(shared_map(gains_of, batches, "Finding sample groups"))
    groups: list[np.ndarray] = []
    while len(groups) < MOST_GROUPS and gains.any():
        # Gains only fall, so the best is known once it is still the best after an update.
        best = gains.argmax()
        gains[best] = gains_of(candidates[[best]])[0]
        if gains[best] == gains.max():
            gains[best] = 0
            group = _refined(background, candidates[best], explained, fewest)
            if not any(is_same_split(group, earlier) for earlier in groups):
                groups.append(group)
                explained = np.maximum(explained, z_scores(background, group) ** 2)
    return _with_markers(background, np.array(groups)) if groups else []


def _from_components(background: Background, fewest: int) -> np.ndarray:
    """A split on each principal component, and the top nodes of Ward's tree of the samples."""
    places = background.covariance.components[:, :N_COMPONENTS]
    leaves = np.sort(fixed_stream().permutation(len(places))[:MOST_AXES])
    forks = linkage(places[leaves], "ward")[:, :2].astype(int)
    # Any other sample goes with the nearest one in the tree.
    distances = np.vecdot(places, places)[leaves] - 2 * places @ places[leaves].T
    nodes = list(distances.argmin(axis=1) == np.arange(len(leaves))[:, None])
    for left, right in forks:
        nodes.append(nodes[left] | nodes[right])
    top = [nodes[node] for node in forks[-N_COMPONENTS:].flat]
    return np.vstack([top, best_splits(places.T, fewest)])


def _refined(
    background: Background, group: np.ndarray, explained: np.ndarray, fewest: int
) -> np.ndarray:
    """Let the markers choose the samples, for as long as that explains more."""
    best, most = group, 0.0
    for _ in range(N_ROUNDS):
        z = z_scores(background, group)
        gains = np.maximum(z**2 - explained, 0)
        if gains.sum() <= most:
            break
        best, most = group, gains.sum()
        profile = np.copysign(gains, z) @ background.filled
        group = best_splits(background.activities(profile)[None], fewest)[0]
    return best


def _with_markers(background: Background, groups: np.ndarray) -> list[Bicluster]:
    """Each group is named by its smaller side or, at a tie, by the side where its markers rise."""
    z = z_scores(background, groups)
    markers = best_markers(z, background.profiles.freedom + background.profiles.prior)
    found = []
    for group, own, is_marker in zip(groups, z, markers, strict=True):
        excess = 2 * group.sum() - len(group) or -np.sign(own[is_marker]).sum()
        found.append(Bicluster(is_marker, ~group if excess > 0 else group))
    return found
