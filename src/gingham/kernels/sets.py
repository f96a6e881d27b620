"""Sets of indices as a sparse matrix, whose products count what sets share."""

import numpy as np
from scipy import sparse


def incidence(members: list[np.ndarray], n: int) -> sparse.csr_array:
    """A row per set, with a 1 for each member out of `n`."""
    indices = np.concatenate([np.empty(0, dtype=int), *members])
    starts = np.cumsum([0, *map(len, members)])
    return sparse.csr_array((np.ones(len(indices)), indices, starts), shape=(len(members), n))
