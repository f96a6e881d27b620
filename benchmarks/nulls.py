"""Matrices with nothing to find: their genes are independent of each other.

Only the kinds in `FROM_REAL_DATA` read the reference data, and only when they are drawn.
"""

from functools import cache, partial
from zlib import crc32

import numpy as np
from harness import DATA

import gingham
from gingham.datasets import make_biclusters

WIDTHS = (4, 6, 8, 12, 20, 60, 200, 600)
MOST_ENTRIES = 600_000


@cache
def _real(file):
    return gingham.read_matrix(DATA / "real" / file).to_numpy()


def _per_gene(shape):
    return shape[0], 1


def _logistic(log_odds):
    return 1 / (1 + np.exp(-log_odds))


def _negative_binomial(rng, means, overdispersion):
    size = 1 / overdispersion
    return rng.negative_binomial(size, size / (size + means)).astype(float)


def _standardised(values):
    varying = values[np.ptp(values, axis=1) > 0]
    return (varying - varying.mean(axis=1, keepdims=True)) / varying.std(axis=1, keepdims=True)


def _to_total(values, total):
    return values * (total / values.sum(axis=0))


def _gaussian(rng, shape):
    return rng.normal(size=shape)


def _array(rng, shape):
    """Log intensities, with limma's prior on each gene's variance."""
    spreads = np.sqrt(0.2 / rng.chisquare(4, _per_gene(shape)))
    return rng.normal(rng.normal(8, 2, _per_gene(shape)), spreads, shape)


def _quantile_normalised(rng, shape):
    values = _array(rng, shape)
    quantiles = np.sort(values, axis=0).mean(axis=1)
    return quantiles[np.argsort(np.argsort(values, axis=0), axis=0)]


def _outlying_sample(rng, shape):
    spreads = np.where(np.arange(shape[1]) == 0, 4, 1)
    return rng.normal(rng.normal(8, 2, _per_gene(shape)), spreads)


def _duplicate_rows(rng, shape):
    values = rng.normal(size=shape)
    return np.vstack([values, values[: len(values) // 10]])


def expression_levels(rng, n_genes):
    """Expected reads of unfiltered genes: a third have fewer than 12."""
    return rng.lognormal(3.5, 2.3, (n_genes, 1))


def reads(rng, levels, fold_changes, size_factors=None):
    """Bulk RNA-seq counts. Overdispersion differs by gene and rises as expression falls."""
    if size_factors is None:
        size_factors = rng.lognormal(0, 0.35, fold_changes.shape[1])
    overdispersion = rng.lognormal(np.log(0.04), 0.5, levels.shape) + 0.5 / (levels + 5)
    return _negative_binomial(rng, levels * fold_changes * size_factors, overdispersion)


def _counts(rng, shape, size_factors=None):
    return reads(rng, expression_levels(rng, shape[0]), np.ones(shape), size_factors)


def _failed_library(rng, shape):
    return _counts(rng, shape, np.where(np.arange(shape[1]) == 0, 0.02, 1))


def _estimated_counts(rng, shape):
    """As Salmon gives them: zeros stay, and the rest are slightly off a whole number."""
    counts = _counts(rng, shape)
    return np.where(counts > 0, rng.uniform(counts - 0.01, counts + 0.01), 0).round(3)


def _cpm(rng, shape):
    return _to_total(_counts(rng, shape), 1e6)


def _fpkm(rng, shape):
    return _cpm(rng, shape) / rng.lognormal(0.7, 0.7, _per_gene(shape))


def _voom_log_cpm(rng, shape):
    counts = _counts(rng, shape)
    return np.log2(1e6 * (counts + 0.5) / (counts.sum(axis=0) + 1))


def _variance_stabilised(rng, shape, overdispersion=0.045, extra_poisson=1.5):
    """DESeq's parametric transform, after size factors by the median of ratios."""
    counts = _counts(rng, shape)
    logs = np.log(counts[counts.all(axis=1)])
    normalised = counts / np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))
    knee = (1 + extra_poisson) / overdispersion
    return 2 * np.log2((np.sqrt(normalised) + np.sqrt(normalised + knee)) / 2)


def _cells(rng, shape):
    means = rng.lognormal(-1.8, 1.6, _per_gene(shape)) * rng.lognormal(0, 0.5, shape[1])
    return _negative_binomial(rng, means, 0.2)


def _logged_cells(rng, shape):
    return np.log1p(_to_total(_cells(rng, shape), 1e4))


def _proteins(rng, shape):
    """Log intensities, of which the faint ones are more often missing."""
    values = rng.normal(rng.normal(25, 2.5, _per_gene(shape)) + rng.normal(0, 0.3, shape[1]), 0.4)
    return np.where(rng.random(shape) < _logistic(1.2 * (values - 22.5)), values, np.nan)


def _imputed_proteins(rng, shape):
    """Perseus fills the gaps from a narrow normal below each sample's values."""
    values = _proteins(rng, shape)
    values = values[(~np.isnan(values)).sum(axis=1) >= 3]
    means, spreads = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    fill = rng.normal(means - 1.8 * spreads, 0.3 * spreads, values.shape)
    return np.where(np.isnan(values), fill, values)


def _methylation(rng, shape):
    states = rng.choice([-3, 0, 2.2], _per_gene(shape), p=[0.45, 0.15, 0.4])
    return _logistic(rng.normal(rng.normal(states, 0.6), 0.35, shape))


def _microbiome(rng, shape):
    is_present = rng.random(shape) < rng.beta(1, 1.5, _per_gene(shape))
    abundances = is_present * rng.lognormal(rng.normal(0, 2, _per_gene(shape)), 1.5, shape)
    depths = rng.lognormal(np.log(20_000), 0.7, shape[1]).astype(int)
    return rng.multinomial(depths, _to_total(abundances, 1).T).T


def _binary(rng, shape):
    log_odds = rng.normal(-2, 1.3, _per_gene(shape)) + rng.normal(size=shape[1])
    return rng.random(shape) < _logistic(log_odds)


def _mutations(rng, shape):
    rates = rng.lognormal(-3.5, 1, _per_gene(shape)) * rng.lognormal(0, 1.3, shape[1])
    return rng.poisson(rates) > 0


def _ratings(rng, shape):
    tastes = rng.normal(3.5, 0.5, _per_gene(shape)) + rng.normal(0, 0.5, shape[1])
    return np.where(rng.random(shape) < 0.5, rng.normal(tastes, 0.9).round().clip(1, 5), np.nan)


def _pasilla_poisson(rng, shape):
    counts = _real("pasilla_counts.tsv.gz")
    shares = rng.permutation(counts.sum(axis=1))[: shape[0]] / counts.sum()
    return rng.poisson(np.outer(shares, np.resize(counts.sum(axis=0), shape[1])))


def _shuffled_within_rows(file, rng, shape):
    return rng.permuted(rng.permutation(_real(file))[: shape[0]], axis=1)


def _rates(rng, shape, usual):
    return usual * rng.lognormal(0, 1.3, _per_gene(shape)) * rng.lognormal(0, 0.5, shape[1])


def _row_and_column_effects(rng, shape):
    return make_biclusters(
        shape,
        0,
        row_effects=rng.uniform(0, 3),
        row_scales=rng.uniform(0, 0.7),
        column_effects=rng.uniform(0, 2),
        random_state=rng,
    )[0]


def _with_shapes(shapes, kinds):
    return {kind: (draw, shapes) for kind, draw in kinds.items()}


def _at_every_width(n_rows, **kinds):
    return _with_shapes([(min(n_rows, MOST_ENTRIES // n), n) for n in WIDTHS], kinds)


# Independent samples. Each kind has a generator, and the shapes that the seeds cycle through.
NULLS = {
    **_at_every_width(
        5000,
        gauss=_gaussian,
        zscored=lambda rng, shape: _standardised(_gaussian(rng, shape)),
        array=_array,
        qnorm=_quantile_normalised,
        outlier=_outlying_sample,
        counts=_counts,
        counts_eq=partial(_counts, size_factors=1),
        failed=_failed_library,
        salmon=_estimated_counts,
        cpm=_cpm,
        tpm=lambda rng, shape: _to_total(_fpkm(rng, shape), 1e6),
        fpkm=_fpkm,
        logcpm=_voom_log_cpm,
        log1cpm=lambda rng, shape: np.log2(1 + _cpm(rng, shape)),
        vst=_variance_stabilised,
    ),
    **_at_every_width(2000, duprows=_duplicate_rows),
    **_at_every_width(
        1000,
        sc=_cells,
        sc_log=_logged_cells,
        sc_scaled=lambda rng, shape: _standardised(_logged_cells(rng, shape)).clip(max=10),
    ),
    **_at_every_width(
        3000,
        prot_na=_proteins,
        prot_zero=lambda rng, shape: np.nan_to_num(2 ** _proteins(rng, shape)),
        prot_logzero=lambda rng, shape: np.nan_to_num(_proteins(rng, shape)),
        prot_imputed=_imputed_proteins,
        betas=_methylation,
    ),
    **_at_every_width(
        300,
        microbiome=_microbiome,
        proportions=lambda rng, shape: _to_total(_microbiome(rng, shape), 1),
    ),
    **_at_every_width(500, binary=_binary, mutations=_mutations),
    **_at_every_width(400, ratings=_ratings),
    **_at_every_width(15_000, pasilla_poisson=_pasilla_poisson),
    **_with_shapes(
        [(300, 100), (1000, 24), (2000, 60), (200, 400), (1000, 8)],
        {
            "Gaussian": _gaussian,
            "uniform": lambda rng, shape: rng.uniform(size=shape),
            "heavy tails": lambda rng, shape: rng.standard_t(rng.choice([2, 3, 5]), shape),
            "row and column effects": _row_and_column_effects,
            "sparse counts": lambda rng, shape: rng.poisson(
                _rates(rng, shape, 0.1) * rng.gamma(2, 0.5, shape)
            ),
            "bulk counts": lambda rng, shape: rng.poisson(
                _rates(rng, shape, 30) * rng.gamma(8, 1 / 8, shape)
            ),
            "0/1": lambda rng, shape: rng.random(shape) < _rates(rng, shape, 0.1),
            "ratings 1 to 5": lambda rng, shape: (
                1 + rng.binomial(4, rng.uniform(0.3, 0.8, _per_gene(shape)), shape)
            ),
            "Gasch, shuffled within rows": partial(_shuffled_within_rows, "gasch2000.tsv.gz"),
            "M3D, shuffled within rows": partial(_shuffled_within_rows, "m3d_yeast.tsv.gz"),
            "a cohort, shuffled within rows": partial(
                _shuffled_within_rows, "cohorts/su-2001.tsv.gz"
            ),
        },
    ),
}


def _correlated_within(groups, correlation, rng, shape):
    """Unit normals that have this correlation between the samples of a group."""
    shared = rng.normal(size=shape)[:, groups]
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=shape)


def _replicates(size, correlation, rng, shape):
    return _correlated_within(np.arange(shape[1]) // size, correlation, rng, shape)


def _two_batches(correlation, rng, shape):
    return _correlated_within(np.arange(shape[1]) % 2, correlation, rng, shape)


def _one_duplicate_sample(rng, shape):
    return _correlated_within(np.arange(shape[1]).clip(min=1), 0.999, rng, shape)


def _triplicate_counts(rng, shape):
    fold_changes = np.exp(0.4 * _replicates(3, 1, rng, shape))
    return reads(rng, expression_levels(rng, shape[0]), fold_changes)


def _time_course(correlation, rng, shape):
    times = np.arange(shape[1])
    covariance = correlation ** np.abs(times[:, None] - times)
    return rng.normal(size=shape) @ np.linalg.cholesky(covariance).T


def _gaussian_copy(file, rng, _, scale=np.asarray):
    """Normal rows with the shape and the sample covariance of a real matrix."""
    values = scale(_real(file))
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    root = np.linalg.qr(centred, mode="r") / np.sqrt(len(values))
    return rng.normal(size=values.shape) @ root


_GAUSSIAN_COPIES = {
    "Gaussian copy of Gasch": partial(_gaussian_copy, "gasch2000.tsv.gz"),
    "Gaussian copy of E. coli": partial(_gaussian_copy, "ecoli_precise/matrix.tsv.gz"),
    "Gaussian copy of lymphomas": partial(_gaussian_copy, "cohorts/alizadeh-2000-v2.tsv.gz"),
    "Gaussian copy of sarcomas": partial(
        _gaussian_copy, "sarcoma_nakayama/matrix.tsv.gz", scale=np.log1p
    ),
}
CORRELATED = _with_shapes(
    [(5000, 6), (5000, 12), (3000, 24), (2000, 60), (2000, 180)],
    {
        **{
            f"replicates of {size}, r = {r}": partial(_replicates, size, r)
            for size in (2, 3, 4)
            for r in (0.5, 0.8, 0.99)
        },
        "triplicates in counts": _triplicate_counts,
        "one duplicate sample": _one_duplicate_sample,
        **{f"time course, r = {r}": partial(_time_course, r) for r in (0.5, 0.8, 0.95)},
        **{f"two batches, r = {r}": partial(_two_batches, r) for r in (0.2, 0.6)},
        **_GAUSSIAN_COPIES,
    },
)
FROM_REAL_DATA = {
    "pasilla_poisson",
    *(kind for kind in NULLS if kind.endswith("shuffled within rows")),
    *_GAUSSIAN_COPIES,
}


def null(kind, seed, shape=None):
    """A shuffled matrix of a kind in `NULLS` or `CORRELATED`. By default the seed picks a shape."""
    draw, shapes = (NULLS | CORRELATED)[kind]
    # Many kinds transform the same counts. With one stream they would also fail together.
    rng = np.random.default_rng([seed, crc32(kind.encode())])
    values = np.asarray(draw(rng, shape or shapes[seed % len(shapes)]), dtype=float)
    return values[np.ix_(*map(rng.permutation, values.shape))]
