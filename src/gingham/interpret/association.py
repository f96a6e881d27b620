"""Which sample annotations set a bicluster's samples apart from the rest."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from gingham.bicluster import Bicluster
from gingham.checks import InputError
from gingham.interpret.significance import false_discovery_rates, overlap_chance
from gingham.io.annotations import Annotations, annotations_of
from gingham.matrix import Matrix

_COUNTS = ["overlap", "bicluster_size", "group_size", "background"]
_FIGURES = ["fold", "median_inside", "median_outside", "p", "q"]


def associate(result: Any, annotations: Any) -> pd.DataFrame:
    """Test each bicluster's samples against each annotation.

    Parameters
    ----------
    result : a Biclustering, or a fitted gingham estimator
    annotations : a path, a DataFrame, a Series or {sample: label}, joined by name

    Returns
    -------
    A line for each bicluster and group that share a sample (the hypergeometric test), and for
    each bicluster and numeric annotation (Mann-Whitney's test, two-sided), by bicluster and
    rising p. Samples without a value are left out. `q` is the Benjamini-Hochberg rate over all
    the tests. Names that did not match are listed in `table.attrs["notes"]`.
    """
    result = getattr(result, "result_", result)
    if "input" not in (run := getattr(result, "run", {})):
        raise InputError("These biclusters do not record their matrix. Pass them through rank.")
    names = Matrix.of_names(run["input"]["row_names"], run["input"]["column_names"])
    joined = annotations_of(names, annotations)
    table = annotation_tests(result, joined, run["preparation"][f"{joined.axis}_set_aside"])
    table.attrs["notes"] = joined.notes
    return table


def annotation_tests(
    biclusters: Sequence[Bicluster], annotations: Annotations, set_aside: Sequence[int]
) -> pd.DataFrame:
    is_member = np.zeros((len(biclusters), len(annotations.table)), dtype=bool)
    for mask, one in zip(is_member, biclusters, strict=True):
        mask[getattr(one, annotations.axis)] = True
    lines, n_tests = [], 0
    for name, column in annotations.table[annotations.testable].drop(index=set_aside).items():
        known = column.dropna()
        is_grouped = isinstance(known.dtype, pd.CategoricalDtype)
        if known.nunique() < 2:
            continue
        n_tests += len(biclusters) * (known.nunique() if is_grouped else 1)
        for number, mask in enumerate(is_member[:, known.index], start=1):
            for line in (_group_tests if is_grouped else _rank_test)(mask, known):
                sizes = {"bicluster_size": mask.sum(), "background": len(mask)}
                lines.append({"bicluster": number, "annotation": name, **sizes, **line})
    table = pd.DataFrame(lines, columns=["bicluster", "annotation", "group", *_COUNTS, *_FIGURES])
    table = table.astype(dict.fromkeys(_COUNTS, "Int64") | dict.fromkeys(_FIGURES, float))
    table["q"] = false_discovery_rates(table["p"].to_numpy(), n_tests)
    return table.sort_values(["bicluster", "p"], kind="stable", ignore_index=True)


def _group_tests(is_member: np.ndarray, labels: pd.Series) -> Iterator[dict[str, Any]]:
    codes, n_members = labels.cat.codes.to_numpy(), is_member.sum()
    groups, overlaps = np.unique(codes[is_member], return_counts=True)
    sizes = np.bincount(codes)[groups]
    chances = overlap_chance(overlaps, np.full(len(groups), n_members), sizes, len(codes))
    for group, overlap, size, p in zip(groups, overlaps, sizes, chances, strict=True):
        yield {
            "group": labels.cat.categories[group],
            "overlap": overlap,
            "group_size": size,
            "fold": overlap * len(codes) / (n_members * size),
            "p": p,
        }


def _rank_test(is_member: np.ndarray, values: pd.Series) -> Iterator[dict[str, Any]]:
    inside, outside = values.to_numpy()[is_member], values.to_numpy()[~is_member]
    if len(inside) and len(outside):
        yield {
            "median_inside": np.median(inside),
            "median_outside": np.median(outside),
            "p": mannwhitneyu(inside, outside).pvalue,
        }
