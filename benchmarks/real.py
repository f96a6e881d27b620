"""The real data sets, their truth, and the four scores of a result on them.

Every score takes all the biclusters reported, up to 200, so that no order can flatter it.
"""

import gzip
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from harness import DATA, GASCH
from scipy.optimize import linear_sum_assignment
from scipy.stats import hypergeom
from sklearn.cluster import KMeans

import gingham
from gingham.kernels.sets import incidence
from gingham.metrics import recovery

REAL = DATA / "real"
MOST_SCORED = 200
PLANTINGS = ("raised", "overlapping", "local")
_YEAST_FILES = ("goslim_bp", "goslim_mf", "goslim_cc", "sgd_pathways")


@cache
def gene_sets(*paths):
    """The members of every set in these GMT files."""
    sets = []
    for path in paths:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
            sets += [set(line.rstrip("\n").split("\t")[2:]) for line in lines]
    return sets


def human_sets():
    return gene_sets(*sorted((REAL / "human_sets").glob("*.gmt.gz")))


def yeast_functions():
    return gene_sets(*(REAL / f"yeast_{file}.gmt" for file in _YEAST_FILES))


def _overlaps(biclusters, genes, sets, largest):
    """The genes that each bicluster shares with each set of 5 to `largest`, and both sizes."""
    position = {gene: i for i, gene in enumerate(genes)}
    measured = ([position[gene] for gene in one if gene in position] for one in sets)
    known = incidence([one for one in measured if 5 <= len(one) <= largest], len(genes))
    found = incidence([one.rows for one in biclusters[:MOST_SCORED]], len(genes))
    return (found @ known.T).toarray(), found.sum(axis=1)[:, None], known.sum(axis=1)[None, :]


def sets_matched(biclusters, genes, sets, least_f1):
    """How many one-to-one pairs of a bicluster and a known set reach this F1."""
    shared, sizes, set_sizes = _overlaps(biclusters, genes, sets, 300)
    f1 = 2 * shared / (sizes + set_sizes)
    return int((f1[linear_sum_assignment(f1, maximize=True)] >= least_f1).sum())


def distinct_functions(biclusters, genes):
    """Distinct best yeast sets among those that pass Bonferroni's 5% over sets times biclusters."""
    shared, sizes, set_sizes = _overlaps(biclusters, genes, yeast_functions(), 500)
    # The tail is slow to sum, and an overlap no larger than expected cannot pass.
    i, j = np.nonzero(shared * len(genes) > sizes * set_sizes)
    p = np.ones(shared.shape)
    p[i, j] = hypergeom.sf(shared[i, j] - 1, len(genes), set_sizes[0, j], sizes[i, 0])
    return len(set(p.argmin(axis=1)[p.min(axis=1) * p.size < 0.05]))


def _unit_rows(indicators):
    """Rows whose products are correlations. A constant row correlates with nothing."""
    centred = indicators - indicators.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)


def classes_found(biclusters, labels):
    """Each class's best correlation with a bicluster's samples: 0 is chance, and 1 is exact.

    Classes of fewer than 5 samples are not scored, and samples without a label are left out.
    """
    codes = pd.factorize(pd.Series(labels))[0]
    samples = incidence([one.columns for one in biclusters[:MOST_SCORED]], len(codes)).toarray()
    samples, codes = _unit_rows(samples[:, codes >= 0]), codes[codes >= 0]
    classes = _unit_rows(np.flatnonzero(np.bincount(codes) >= 5)[:, None] == codes)

    def agreement(order):
        return np.abs(classes[:, order] @ samples.T).max(axis=1, initial=0).mean()

    rng = np.random.default_rng(0)
    chance = np.mean([agreement(rng.permutation(len(codes))) for _ in range(50)])
    return (agreement(np.arange(len(codes))) - chance) / (1 - chance)


def planted(frame, how, seed):
    """A copy of a real matrix with six biclusters in it, and these biclusters.

    Each has 25 to 60 genes and 12 to 25% of the samples. Effects are in units of a gene's
    standard deviation.
    """
    rng = np.random.default_rng(seed)
    values, n = frame.to_numpy(float, copy=True), frame.shape[1]
    means, spreads = (one.to_numpy()[:, None] for one in (frame.mean(axis=1), frame.std(axis=1)))
    unused, truth = rng.permutation(np.flatnonzero(spreads > 0)), []
    for i in range(6):
        size, shared = rng.integers(25, 61), unused[:0]
        if how == "overlapping" and i % 2:
            size = len(truth[-1].rows)
            shared = rng.choice(truth[-1].rows, round(size / 3), replace=False)
        own, unused = np.split(unused, [size - len(shared)])
        rows = np.concatenate([shared, own])
        columns = rng.choice(n, round(n * rng.uniform(0.12, 0.25)), replace=False)
        block = np.ix_(rows, columns)
        if how == "local":
            slopes = rng.choice([-1, 1], (size, 1)) * rng.uniform(0.8, 1.3, (size, 1))
            pattern = rng.normal(slopes * rng.normal(size=len(columns)), 0.3)
            values[block] = means[rows] + spreads[rows] * pattern
        else:
            values[block] += spreads[rows] * rng.choice([-1, 1]) * rng.uniform(1.5, 2.5)
        truth.append(gingham.Bicluster(rows, columns))
    return pd.DataFrame(values, frame.index, frame.columns), truth


def planted_recovery(biclusters, truth):
    return recovery(biclusters[:MOST_SCORED], truth, "cells")


def shuffled(frame):
    rng = np.random.default_rng(100)
    return frame.iloc[rng.permutation(len(frame)), rng.permutation(frame.shape[1])]


@dataclass
class DataSet:
    """A bulk matrix, and what is known about it."""

    name: str
    label_columns: tuple[str, ...] = ()
    sets: str | None = None  # "regulons", "human" or "yeast"
    # Effects are planted by addition, which suits only matrices on a log scale.
    is_host: bool = False

    @property
    def half(self):
        """The split is by study, so that no sample is on both sides."""
        study = self.name.removeprefix("cohorts/").split("-")[0]
        return "tuning" if study in _TUNING_STUDIES else "held-out"

    @property
    def _files(self):
        folder = REAL / self.name
        if folder.is_dir():
            return folder / "matrix.tsv.gz", folder / "samples.tsv"
        return REAL / f"{self.name}.tsv.gz", REAL / f"{self.name}_labels.tsv"

    @cached_property
    def frame(self):
        """The matrix, shuffled in rows and columns."""
        return shuffled(gingham.read_matrix(self._files[0]))

    @property
    def labels(self):
        """The label columns, in the order of the samples of `frame`."""
        samples = pd.read_csv(self._files[1], sep="\t", index_col=0)
        return samples.loc[self.frame.columns, list(self.label_columns)]

    @property
    def regulons(self):
        return gene_sets(REAL / self.name / "truth.gmt")

    def scores(self, biclusters):
        """Every score that its truth allows, for biclusters found in `frame`."""
        genes, scores = self.frame.index, {}
        if self.sets == "regulons":
            scores["regulons matched"] = sets_matched(biclusters, genes, self.regulons, 0.5)
        if self.sets == "human":
            scores["human sets matched"] = sets_matched(biclusters, genes, human_sets(), 0.3)
        if self.sets == "yeast":
            scores["distinct functions"] = distinct_functions(biclusters, genes)
        if self.label_columns:
            found = [classes_found(biclusters, labels) for _, labels in self.labels.items()]
            scores["classes found"] = np.mean(found)
        return scores


_TUNING_STUDIES = {
    *("ecoli_precise", "gasch2000", "tcga_crc_counts", "sarcoma_nakayama"),
    *("hapmap_lcl_counts", "pickrell_counts", "methylation_christensen"),
    *("alizadeh", "bhattacharjee", "chen", "golub", "khan", "ramaswamy", "west"),
}
# The four that are matched against the human sets name their genes by symbol, as the sets do.
NINE_COHORTS = [
    DataSet("sarcoma_nakayama", ("histology",), "human"),
    DataSet("tcga_crc_counts", ("CMS.Syn", "MSI", "gender"), "human"),
    DataSet("ovarian_gse51088", ("sample_type",), "human"),
    DataSet("yellowfever_cemitool", ("Class",), "human"),
    DataSet("hapmap_lcl_counts", ("population", "gender")),
    DataSet("pickrell_counts", ("gender",)),
    DataSet("methylation_christensen", ("tissue",)),
    DataSet("microbiome_crc_zeller", ("Group",)),
    DataSet("proteomics_csf_ad", ("primary biochemical AD classification", "collection site")),
]
SMALL_COHORTS = [
    DataSet(f"cohorts/{path.name.removesuffix('.tsv.gz')}", ("label",))
    for path in sorted((REAL / "cohorts").glob("*.tsv.gz"))
]
DATA_SETS = {
    one.name: one
    for one in [
        DataSet("ecoli_precise", sets="regulons", is_host=True),
        DataSet("mtb_modulome", sets="regulons"),
        DataSet("gasch2000", sets="yeast", is_host=True),
        DataSet("m3d_yeast", sets="yeast", is_host=True),
        DataSet("mouse_liver_wgcna", is_host=True),
        DataSet("gordon2002", ("label",)),
        DataSet("pasilla_counts"),
        *NINE_COHORTS,
        *SMALL_COHORTS,
    ]
}


def data_sets(*halves):
    """Those of the halves named, "tuning" or "held-out"; by default, all."""
    return [one for one in DATA_SETS.values() if not halves or one.half in halves]


def labels_of(path):
    return pd.read_csv(str(path).replace(".tsv.gz", "_labels.tsv"), sep="\t").iloc[:, 1].to_numpy()


def time_courses():
    """Each Gasch series of 7 to 24 conditions, cut to its 1,000 most variable genes, by name."""
    frame, labels = gingham.read_matrix(GASCH), labels_of(GASCH)
    for name in pd.unique(labels):
        series = frame.loc[:, labels == name]
        if 7 <= series.shape[1] <= 24:
            series = series[series.notna().mean(axis=1) > 0.7]
            yield name, shuffled(series.loc[series.var(axis=1).nlargest(1000).index])


def k_means(frame, k, seed):
    """Clusters of the standardised genes, each over all samples."""
    scores = frame.sub(frame.mean(axis=1), axis=0).div(frame.std(axis=1), axis=0).fillna(0)
    labels = KMeans(k, n_init=1, random_state=seed).fit_predict(scores)
    return [gingham.Bicluster(labels == i, range(frame.shape[1])) for i in range(k)]
