"""Co-clusters in uniform noise, in the design of the ROCC paper's synthetic sets."""

import numpy as np

from gingham import Bicluster


def planted_in_uniform(
    shape, count, scheme, seed, shared_cells=False, sides=(0.08, 0.25), noise=0.3
):
    """Scattered co-clusters in uniform(0, 10). Neighbours share rows or columns in turn.

    With `shared_cells` they share both, and the shared cells fit both co-clusters.
    """
    rng = np.random.default_rng(seed)
    values = rng.uniform(0, 10, shape)
    orders = [rng.permutation(n) for n in shape]
    ends, last, truth = [0, 0], [0, 0], []
    for number in range(count):
        members = []
        for axis, n in enumerate(shape):
            length = int(n * rng.uniform(*sides))
            shares = number > 0 and (shared_cells or number % 2 == axis)
            start = ends[axis] - shares * int(min(length, last[axis]) * rng.uniform(0.2, 0.45))
            members.append(orders[axis][start : start + length])
            ends[axis], last[axis] = start + length, length
        if number == 0 or not shared_cells:
            level = rng.uniform(1, 9)
            effects = [rng.uniform(-2.5, 2.5, n) * (scheme == "pattern") for n in shape]
        rows, columns = members
        block = level + effects[0][rows, None] + effects[1][columns]
        values[np.ix_(rows, columns)] = rng.normal(block, noise)
        truth.append(Bicluster(rows, columns))
    return values, truth
