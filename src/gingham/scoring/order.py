"""Which bicluster to read first. In real data nearly all are far beyond chance."""

import numpy as np

from gingham.bicluster import Bicluster
from gingham.scoring.background import Background
from gingham.scoring.covariance import unit_rows

ORDER = "explained"


def in_order(background: Background, biclusters: list[Bicluster]) -> list[Bicluster]:
    """By the variation that each explains in its genes, beyond what the earlier ones do."""
    if not biclusters:
        return []
    profiles = background.filled
    shared = unit_rows(
        np.array([np.dot(one.signs, profiles[one.rows]) for one in biclusters], dtype=np.float32)
    )
    shares = (shared @ profiles.T) ** 2
    owners = np.repeat(np.arange(len(biclusters)), [len(one.rows) for one in biclusters])
    rows = np.concatenate([one.rows for one in biclusters])
    own, known = shares[owners, rows], shares.mean(axis=1)[owners]
    sizes, is_left, ordered = np.bincount(owners), np.ones(len(biclusters), dtype=bool), []
    while is_left.any():
        scores = np.bincount(owners, np.maximum(own - known, 0)) ** 2 / sizes
        best = int(np.argmax(np.where(is_left, scores, -1)))
        ordered.append(
            biclusters[best].replace(scores=biclusters[best].scores | {ORDER: float(scores[best])})
        )
        is_left[best], known = False, np.maximum(known, shares[best, rows])
    return ordered
