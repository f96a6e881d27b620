"""Which gene sets a bicluster holds more of than chance would give it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gingham.bicluster import Bicluster, as_biclusters
from gingham.checks import InputError, check_count, some_of
from gingham.interpret.significance import false_discovery_rates, overlap_chance
from gingham.io.gene_sets import GeneSet, read_gene_sets
from gingham.matrix import name_as_given, name_key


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
    result = getattr(result, "result_", result)
    genes = _analysed_genes(result) if background is None else background
    return Collection(as_gene_sets(gene_sets), genes, min_size, max_size).test(
        as_biclusters(result)
    )


class Collection:
    """Gene sets, cut down to a background of genes."""

    def __init__(
        self,
        sets: list[GeneSet],
        background: Iterable[Any],
        min_size: int = 1,
        max_size: int | None = None,
    ) -> None:
        check_count("min_size", min_size)
        check_count("max_size", max_size, optional=True)
        spellings: dict[str, str] = {}
        for gene in background:
            spellings.setdefault(name_key(gene), str(gene))
        self.genes = np.array(list(spellings.values()), dtype=object)
        self._places = {key: place for place, key in enumerate(spellings)}
        sets = sorted(sets, key=lambda one: one.name)
        members = self._membership([one.genes for one in sets])
        if not members.nnz:
            examples = list(dict.fromkeys(gene for one in sets[:20] for gene in one.genes))
            raise InputError(
                f"No gene of the matrix is in any gene set. The matrix has {some_of(self.genes)}; "
                f"the sets have {some_of(examples)}. If another column of the matrix has such "
                "names, choose it with --id-column."
            )
        sizes = np.diff(members.indptr)
        tested = np.flatnonzero((sizes >= min_size) & (sizes <= (max_size or len(self.genes))))
        self.sets, self.sizes = [sets[i] for i in tested], sizes[tested]
        self.positions = {one.name: position for position, one in enumerate(self.sets)}
        self._sets_of_gene = members[tested].T.tocsr()
        self.is_annotated = np.diff(self._sets_of_gene.indptr) > 0

    def _membership(self, lists: Sequence[Sequence[Any]]) -> sparse.csr_array:
        """A row per list, marking its genes. Each distinct spelling is looked up once."""
        codes, spellings = pd.factorize(np.array(list(chain.from_iterable(lists)), dtype=object))
        places = np.array([self._places.get(name_key(gene), -1) for gene in spellings] + [-1])[
            codes
        ]
        owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))[places >= 0]
        marks = np.ones(len(owners), dtype=bool), (owners, places[places >= 0])
        return sparse.csr_array(marks, shape=(len(lists), len(self.genes)))

    def _modules(self, biclusters: Sequence[Bicluster]) -> list[np.ndarray]:
        """Each bicluster's genes in the background, by weight."""
        modules = []
        for one in biclusters:
            keys = dict.fromkeys(name_key(name_as_given(name)) for name in one.names_by_weight())
            modules.append(
                np.array([self._places[key] for key in keys if key in self._places], int)
            )
        return modules

    def holds(self, one: Bicluster, set_names: Iterable[str]) -> np.ndarray:
        """For each of these sets, which of the bicluster's rows, by weight, it has."""
        places = np.array(
            [self._places.get(name_key(name_as_given(gene)), -1) for gene in one.names_by_weight()]
        )
        sets = [self.positions[name] for name in set_names]
        return self._sets_of_gene[places][:, sets].toarray().T & (places >= 0)

    def n_annotated(self, biclusters: Sequence[Bicluster]) -> np.ndarray:
        """How many genes of each bicluster are in any set."""
        return np.array(
            [self.is_annotated[one].sum() for one in self._modules(biclusters)], dtype=int
        )

    def test(self, biclusters: Sequence[Bicluster]) -> pd.DataFrame:
        modules = self._modules(biclusters)
        parts = [self._overlaps(module) for module in modules or [np.empty(0, dtype=int)]]
        tested, overlap, p, genes = map(np.concatenate, zip(*parts, strict=True))
        owner = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
        size = np.array(list(map(len, modules)), dtype=int)[owner]
        columns = {
            "bicluster": owner + 1,
            "gene_set": np.array([one.name for one in self.sets], dtype=object)[tested],
            "description": np.array([one.description for one in self.sets], dtype=object)[tested],
            "overlap": overlap,
            "bicluster_size": size,
            "annotated": self.n_annotated(biclusters)[owner],
            "set_size": self.sizes[tested],
            "background": np.full(len(p), len(self.genes)),
            "fold": overlap * len(self.genes) / (size.astype(float) * self.sizes[tested]),
            "p": p,
            "q": false_discovery_rates(p, len(modules) * len(self.sets)),
            "genes": genes,
        }
        return pd.DataFrame(columns, copy=False)

    def _overlaps(self, module: np.ndarray) -> tuple[np.ndarray, ...]:
        """The sets that share genes with a module, by rising p: which, how many, p, the genes."""
        shared = self._sets_of_gene[module].tocsc()
        tested = np.flatnonzero(np.diff(shared.indptr))
        overlap = np.diff(shared.indptr)[tested].astype(int)
        sizes = np.full(len(tested), len(module))
        p = overlap_chance(overlap, sizes, self.sizes[tested], len(self.genes))
        # One join and one split are far quicker than a join for each set.
        names = self.genes[module]
        words = (names + ", ")[shared.indices]
        last = shared.indptr[tested + 1] - 1
        words[last] = (names + "\0\n")[shared.indices[last]]
        genes = np.array("".join(words.tolist()).split("\0\n")[:-1], dtype=object)
        order = np.argsort(p, kind="stable")
        return tested[order], overlap[order], p[order], genes[order]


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


def as_gene_sets(source: Any) -> list[GeneSet]:
    if isinstance(source, GeneSet):
        return [source]
    if isinstance(source, str | os.PathLike):
        return read_gene_sets(source)
    if isinstance(source, Mapping):
        return [
            GeneSet(str(name), "", [genes] if isinstance(genes, str) else list(genes))
            for name, genes in source.items()
        ]
    if isinstance(source, list | tuple):
        return [one for part in source for one in as_gene_sets(part)]
    raise InputError(
        "gene_sets must be {name: genes}, the path of a GMT file, or a list of either."
    )
