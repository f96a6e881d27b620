"""Which gene sets a bicluster holds more of than chance would give it."""

import os
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import hypergeom

from gingham.bicluster import as_biclusters
from gingham.checks import InputError, check_count, some_of
from gingham.io.gene_sets import GeneSet, read_gene_sets
from gingham.kernels.sets import incidence
from gingham.matrix import name_as_given


def enrich(
    result: Any,
    gene_sets: Any,
    *,
    background: Iterable[Any] | None = None,
    min_size: int = 1,
    max_size: int | None = None,
) -> pd.DataFrame:
    """Test each bicluster against each gene set with the hypergeometric test.

    Parameters
    ----------
    result : a Biclustering, or biclusters with row names
    gene_sets : {name: genes}, the path of a GMT file, or a list of either
    background : the genes that could have been found; by default those that were analysed
    min_size, max_size : test only the sets with this many genes in the background

    Returns
    -------
    A line for each bicluster and set that share a gene, by bicluster (numbered from 1) and
    rising p. `q` is the Benjamini-Hochberg false-discovery rate over all the tests, also
    those without a shared gene. Names match in any letter case, and count once.
    """
    check_count("min_size", min_size)
    check_count("max_size", max_size, optional=True)
    result = getattr(result, "result_", result)
    names = _distinct(_analysed_genes(result) if background is None else background)
    place = {key: position for position, key in enumerate(names)}
    spelled = np.array(list(names.values()), dtype=object)

    def positions(genes: Iterable[Any]) -> np.ndarray:
        return np.array(sorted({place[key] for key in map(_key, genes) if key in place}), dtype=int)

    sets = _as_gene_sets(gene_sets)
    members = [positions(one.genes) for one in sets]
    if not any(map(len, members)):
        examples = list(dict.fromkeys(gene for one in sets[:20] for gene in one.genes))
        raise InputError(
            f"No gene of the matrix is in any gene set. The matrix has {some_of(spelled)}; "
            f"the sets have {some_of(examples)}."
        )
    tested = [i for i, one in enumerate(members) if min_size <= len(one) <= (max_size or len(one))]
    in_set = incidence([members[i] for i in tested], len(place))
    modules = [
        positions(map(name_as_given, one.row_names or map(str, one.rows)))
        for one in as_biclusters(result)
    ]
    in_module = incidence(modules, len(place))

    shared = sparse.coo_array(in_module @ in_set.T)
    module, column, overlap = shared.row, shared.col, shared.data.astype(int)
    module_size, set_size = np.diff(in_module.indptr)[module], np.diff(in_set.indptr)[column]
    p = _tail(overlap, module_size, set_size, len(place))
    genes = in_module[module] * in_set[column]
    genes.sort_indices()
    listed = spelled[genes.indices].tolist()
    table = pd.DataFrame(
        {
            "bicluster": module + 1,
            "gene_set": [sets[tested[i]].name for i in column],
            "description": [sets[tested[i]].description for i in column],
            "overlap": overlap,
            "bicluster_size": module_size,
            "annotated": (in_module @ (in_set.sum(axis=0) > 0)).astype(int)[module],
            "set_size": set_size,
            "background": len(place),
            "fold": overlap * len(place) / (module_size.astype(float) * set_size),
            "p": p,
            "q": _false_discovery_rates(p, len(modules) * len(tested)),
            "genes": [", ".join(listed[a:b]) for a, b in pairwise(genes.indptr)],
        }
    )
    return table.sort_values(["bicluster", "p", "gene_set"], ignore_index=True)


def _key(gene: Any) -> str:
    return str(gene).strip().casefold()


def _distinct(genes: Iterable[Any]) -> dict[str, str]:
    names: dict[str, str] = {}
    for gene in genes:
        names.setdefault(_key(gene), str(gene))
    return names


def _analysed_genes(result: Any) -> list[str]:
    run = getattr(result, "run", {})
    if "input" not in run:
        raise InputError(
            "These biclusters do not record their matrix. Pass its genes as background."
        )
    set_aside = set(run["preparation"]["rows_set_aside"])
    return [
        name_as_given(name)
        for row, name in enumerate(run["input"]["row_names"])
        if row not in set_aside
    ]


def _as_gene_sets(source: Any) -> list[GeneSet]:
    if isinstance(source, str | os.PathLike):
        return read_gene_sets(source)
    if isinstance(source, Mapping):
        return [
            GeneSet(str(name), "", [genes] if isinstance(genes, str) else list(genes))
            for name, genes in source.items()
        ]
    if isinstance(source, list | tuple):
        return [one for part in source for one in _as_gene_sets(part)]
    raise InputError(
        "gene_sets must be {name: genes}, the path of a GMT file, or a list of either."
    )


def _tail(
    overlap: np.ndarray, module_size: np.ndarray, set_size: np.ndarray, n_genes: int
) -> np.ndarray:
    """The chance of this overlap or more. Many tests share their three numbers."""
    base = n_genes + 1
    codes, inverse = np.unique(
        (overlap * base + module_size) * base + set_size, return_inverse=True
    )
    return hypergeom.sf(codes // base**2 - 1, n_genes, codes % base, codes // base % base)[inverse]


def _false_discovery_rates(p: np.ndarray, n_tests: int) -> np.ndarray:
    """The tests that are not listed have p = 1."""
    order, q = np.argsort(p), np.empty(len(p))
    q[order] = np.minimum.accumulate((p[order] * n_tests / np.arange(1, len(p) + 1))[::-1])[::-1]
    return np.minimum(q, 1)
