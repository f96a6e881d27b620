"""The order in which a table lists biclusters: each family together, under its head."""

from collections.abc import Sequence
from typing import NamedTuple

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
