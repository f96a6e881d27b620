"""The genes of each identity and of each program."""

from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import linkage

from gingham.bicluster import Bicluster
from gingham.methods.auto.cells.components import Cells
from gingham.scoring.counts import Comparison
from gingham.scoring.covariance import unit_rows
from gingham.scoring.findings import NEARLY_ALL, Finding, evidence_of
from gingham.scoring.markers import N_HUBS

# A gene marks a node only with this share of the evidence that it gives its best node.
LEAST_OWN = 0.2
# The least log fold change of a marker, relative to the hub genes'. It keeps out the housekeeping
# genes, which differ a little between any two lineages.
LEAST_SPECIFIC = 0.4


def identities(cells: Cells, types: np.ndarray, centres: np.ndarray) -> list[Bicluster]:
    """The nodes of a tree of the types.

    A node's markers are higher than in its sibling, and fit none of its descendants better.
    """
    if len(centres) < 2:
        return []
    totals = cells.totals(types)
    dispersions = totals.dispersions()

    def compared(inside: np.ndarray, outside: np.ndarray) -> Comparison:
        return Comparison.of(totals.joined(inside), totals.joined(outside), dispersions)

    nodes, siblings = _tree(centres)
    with_rest = [compared(node, ~node) for node in nodes]
    kept = _distinct(nodes[:, types], np.array([one.gains.sum() for one in with_rest]))
    gains = np.array([with_rest[node].gains * with_rest[node].is_marker for node in kept])
    gains *= [compared(nodes[node], siblings[node]).gains > 2 for node in kept]  # z above 2
    found = []
    for node, own in zip(kept, gains, strict=True):
        is_within = (nodes[kept] <= nodes[node]).all(axis=1)
        own = own * (own == gains[is_within].max(axis=0)) * (own > LEAST_OWN * gains.max(axis=0))
        found.append(_tested(with_rest[node], own, nodes[node][types], "sample group", "up"))
    return found


def _tree(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the types: those in each node but the root, and those in its sibling."""
    nodes = list(np.eye(len(centres), dtype=bool))
    forks = linkage(unit_rows(centres), "average")[:, :2].astype(int)
    for left, right in forks[:-1]:
        nodes.append(nodes[left] | nodes[right])
    siblings = np.empty(len(nodes), dtype=int)
    siblings[forks] = forks[:, ::-1]
    return np.array(nodes), np.array(nodes)[siblings]


def _distinct(members: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Of nodes with nearly the same cells, the strongest."""
    is_same = np.corrcoef(members) - np.eye(len(members)) > NEARLY_ALL
    is_kept = np.ones(len(members), dtype=bool)
    for node in np.argsort(strengths, kind="stable"):
        is_kept[node] = not is_same[node, is_kept].any()
    return np.flatnonzero(is_kept)


def program(cells: Cells, types: np.ndarray, centres: np.ndarray, members: np.ndarray) -> Bicluster:
    """Its genes are higher within the types, on whichever side of the set they are the stronger."""
    # A type that the set holds whole may only be its members of a neighbouring type.
    is_held = np.bincount(types, members) > NEARLY_ALL * np.bincount(types)
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    strata = np.where(is_held, np.inf, distances).argmin(axis=1)[types]
    totals = replace(cells, strata=strata).totals(members.astype(int))
    dispersions, sides = totals.dispersions(), []
    for side in np.eye(2, dtype=bool):
        inside, outside = totals.joined(side), totals.joined(~side)
        if inside.n_cells.sum() < NEARLY_ALL * len(cells):
            genes = Comparison.of(inside, outside, dispersions)
            gains = genes.gains * genes.is_marker
            # A type in which the genes do not rise has no members.
            rises = (
                inside.counts @ gains * outside.sizes.T >= outside.counts @ gains * inside.sizes.T
            )
            mask = side[members.astype(int)] & rises[0, strata]
            sides.append(_tested(genes, gains, mask, "module", "co-expressed, up"))
    return max(sides, key=evidence_of)


def _tested(
    genes: Comparison, gains: np.ndarray, members: np.ndarray, kind: str, pattern: str
) -> Bicluster:
    """Of the genes with `gains`, those whose fold change is not far below the best ones'."""
    changes = np.log(genes.folds) * (gains > 0)
    hubs = np.argsort(-gains * changes, kind="stable")[:N_HUBS]
    place = Bicluster(changes > LEAST_SPECIFIC * changes[hubs].mean(), members)
    evidence = genes.evidence(place.rows, len(place.columns), len(members))
    return Finding(evidence, kind, pattern, np.ones(len(place.rows))).of(place)
