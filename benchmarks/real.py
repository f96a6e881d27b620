"""How results on real data are scored, and the k-means baseline."""

from functools import cache

import numpy as np
import pandas as pd
from harness import DATA, GASCH
from sklearn.cluster import KMeans

import gingham


@cache
def yeast_functions():
    files = ["goslim_bp", "goslim_mf", "goslim_cc", "sgd_pathways"]
    return {
        name: genes
        for file in files
        for name, genes in gingham.read_gmt(DATA / f"real/yeast_{file}.gmt").items()
    }


def distinct_functions(biclusters, genes):
    """Distinct best sets among those that pass Bonferroni's 5%, over sets times biclusters."""
    measured = set(genes)
    n_sets = sum(5 <= len(measured.intersection(one)) <= 500 for one in yeast_functions().values())
    table = gingham.enrich(
        biclusters, yeast_functions(), background=genes, min_size=5, max_size=500
    )
    best = table.drop_duplicates("bicluster")
    return best[best.p * n_sets * len(biclusters) < 0.05].gene_set.nunique()


def class_recovery(biclusters, labels):
    """Mean, over classes, of the best absolute correlation with a bicluster's samples."""
    groups = [
        np.isin(range(len(labels)), one.columns)
        for one in biclusters
        if len(one.columns) < len(labels)
    ]
    return np.mean(
        [
            max((abs(np.corrcoef(labels == name, group)[0, 1]) for group in groups), default=0)
            for name in np.unique(labels)
        ]
    )


def labels_of(path):
    return pd.read_csv(str(path).replace(".tsv.gz", "_labels.tsv"), sep="\t").iloc[:, 1].to_numpy()


def cohorts():
    for path in sorted((DATA / "real/cohorts").glob("*.tsv.gz")):
        yield gingham.read_matrix(path), labels_of(path)


def time_courses():
    """Each Gasch series of 7 to 24 conditions, cut to its 1,000 most variable genes."""
    frame, labels = gingham.read_matrix(GASCH), labels_of(GASCH)
    for name in pd.unique(labels):
        series = frame.loc[:, labels == name]
        if 7 <= series.shape[1] <= 24:
            series = series[series.notna().mean(axis=1) > 0.7]
            yield series.loc[series.var(axis=1).nlargest(1000).index]


def k_means(frame, k, seed):
    scores = frame.sub(frame.mean(axis=1), axis=0).div(frame.std(axis=1), axis=0).fillna(0)
    labels = KMeans(k, n_init=1, random_state=seed).fit_predict(scores)
    return [
        gingham.Bicluster(labels == i, [0], row_names=frame.index[labels == i]) for i in range(k)
    ]
