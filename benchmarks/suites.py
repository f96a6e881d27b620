"""The matrices with known answers on which `auto` is judged."""

import numpy as np
from harness import DATA

import gingham
from gingham.datasets import PATTERNS, make_biclusters

MIXTURE = ["shift", "trend", "up", "scale", "constant", "shift-scale"]
USUAL = {"shape": (500, 100), "n_biclusters": 4, "size": (40, 16), "noise": 0.25}
HARDER = {
    **{f"{name}, noise 0.5": {"pattern": name, "noise": 0.5} for name in list(PATTERNS)[:7]},
    "exact trend, reversed rows": {"pattern": "trend", "noise": 0, "reversed_share": 0.3},
    "up and down by 1.5": {"pattern": ["up", "down"], "strength": 1.5, "noise": 0},
    "mixture": {"pattern": MIXTURE, "n_biclusters": 6, "reversed_share": 0.2},
    "10% missing": {"pattern": MIXTURE, "missing": 0.1},
    "gene baselines and scales": {"pattern": MIXTURE, "row_effects": 3, "row_scales": 0.5},
    "heavy tails": {"pattern": MIXTURE, "background": "heavy-tailed"},
    "additive overlaps, shifts": {"overlap": (12, 5), "overlap_mode": "add"},
    "additive overlaps, levels": {"pattern": "up", "overlap": (12, 5), "overlap_mode": "add"},
    "replacing overlaps": {"pattern": MIXTURE, "overlap": (12, 5)},
    "counts with library sizes": {
        "pattern": ["up", "down", "shift", "shift-scale"],
        "background": "counts",
        "row_effects": 2.5,
        "column_effects": 1,
        "mean_count": 100,
    },
    "20 biclusters": {
        "pattern": MIXTURE,
        "shape": (1000, 200),
        "n_biclusters": 20,
        "size": (35, 16),
    },
    "24 columns": {"pattern": MIXTURE, "shape": (1000, 24), "size": (80, 10)},
    "1000 columns": {"pattern": MIXTURE, "shape": (500, 1000), "size": (40, 40)},
}


def harder(kind, seed):
    return make_biclusters(**USUAL | HARDER[kind], random_state=seed)


def _shuffled_within_rows(name):
    def draw(rng, shape):
        values = gingham.read_matrix(DATA / "real" / name).to_numpy()
        values = values[rng.permutation(len(values))[: shape[0]]]
        return rng.permuted(values, axis=1)

    return draw


def _rates(rng, shape, usual):
    return usual * rng.lognormal(0, 1.3, (shape[0], 1)) * rng.lognormal(0, 0.5, shape[1])


NULLS = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.uniform(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_t(rng.choice([2, 3, 5]), shape),
    "row and column effects": lambda rng, shape: make_biclusters(
        shape,
        0,
        row_effects=rng.uniform(0, 3),
        row_scales=rng.uniform(0, 0.7),
        column_effects=rng.uniform(0, 2),
        random_state=rng,
    )[0],
    "sparse counts": lambda rng, shape: rng.poisson(
        _rates(rng, shape, 0.1) * rng.gamma(2, 0.5, shape)
    ),
    "bulk counts": lambda rng, shape: rng.poisson(
        _rates(rng, shape, 30) * rng.gamma(8, 1 / 8, shape)
    ),
    "0/1": lambda rng, shape: rng.random(shape) < _rates(rng, shape, 0.1),
    "ratings 1 to 5": lambda rng, shape: (
        1 + rng.binomial(4, rng.uniform(0.3, 0.8, (shape[0], 1)), shape)
    ),
    "Gasch, shuffled within rows": _shuffled_within_rows("gasch2000.tsv.gz"),
    "M3D, shuffled within rows": _shuffled_within_rows("m3d_yeast.tsv.gz"),
    "a cohort, shuffled within rows": _shuffled_within_rows("cohorts/su-2001.tsv.gz"),
}
NULL_SHAPES = [(300, 100), (1000, 24), (2000, 60), (200, 400), (1000, 8)]


def null(kind, seed):
    return NULLS[kind](np.random.default_rng(seed), NULL_SHAPES[seed % len(NULL_SHAPES)])


def published():
    """The 119 matrices of the UniBic benchmark, shuffled, each with its family and truth."""
    rng = np.random.default_rng(0)
    for path in sorted((DATA / "unibic-119").glob("*.txt.gz")):
        name = path.name.removesuffix(".txt.gz")
        values = gingham.read_matrix(path).to_numpy()
        rows, columns = (rng.permutation(n) for n in values.shape)
        truth = [
            gingham.Bicluster(np.isin(rows, one.rows), np.isin(columns, one.columns))
            for one in gingham.read_biclusters(path.with_name(f"{name}_hiddenBics.txt"))
        ]
        parts = name.split("_")
        yield (
            parts[3] if parts[0] == "square" else parts[0],
            name,
            values[np.ix_(rows, columns)],
            truth,
        )
