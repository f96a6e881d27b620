"""The order in which a table lists biclusters: each family together, under its head."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gingham.bicluster import Bicluster


class Kin(NamedTuple):
    """A bicluster's number, from 1, and those of its whole family, the head first."""

    number: int
    family: list[int]

    @property
    def is_head(self) -> bool:
        return self.number == self.family[0]

    @property
    def label(self) -> str:
        if not self.is_head:
            return f"under {self.family[0]}"
        return f"{len(self.family) - 1} related" if len(self.family) > 1 else ""


def by_family(biclusters: Sequence[Bicluster]) -> list[Kin]:
    """A bicluster without a family stands alone."""
    families: dict[int, list[int]] = {}
    for number, bicluster in enumerate(biclusters, start=1):
        families.setdefault(bicluster.family or -number, []).append(number)
    return [Kin(number, family) for family in families.values() for number in family]


def enclosing(biclusters: Sequence[Bicluster]) -> dict[int, int]:
    """For each sample group within another, the number of the smallest that holds its columns."""
    groups = [
        (len(one.columns), number, one.columns)
        for number, one in enumerate(biclusters, start=1)
        if one.kind == "sample group"
    ]
    groups.sort(key=lambda group: (-group[0], group[1]))
    smallest = np.zeros(max((group[2][-1] + 1 for group in groups), default=0), dtype=int)
    parents = {}
    for _, number, columns in groups:
        if smallest[columns[0]] and np.ptp(smallest[columns]) == 0:
            parents[number] = int(smallest[columns[0]])
        smallest[columns] = number
    return parents
