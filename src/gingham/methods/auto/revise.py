"""Second thoughts about the accepted blocks, once the background and the others are known."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.models import evidence_of
from gingham.evidence.profiles import best_split
from gingham.methods.auto.cover import Cover
from gingham.methods.auto.overlaps import extensions
from gingham.progress import track

_MOST_PASSES = 4


def revise(cover: Cover, threshold: float) -> None:
    cover.refit(ties_too=True)
    for _ in range(_MOST_PASSES):
        before = set(cover.blocks)
        _split_unions(cover)
        _join_pieces(cover)
        _extend_across_others(cover)
        for old in track(list(cover.blocks), "Revising blocks", len(cover.blocks)):
            cover.remove(old)
            block = cover.polished(old)
            if evidence_of(block) > threshold and cover.is_new(block):
                cover.add(block)
        if set(cover.blocks) == before:
            return
        cover.refit()


def _replace(cover: Cover, old: list[Bicluster], new: list[Bicluster]) -> None:
    for block in old:
        cover.remove(block)
    for block in new:
        cover.add(block)


def _split_unions(cover: Cover) -> None:
    """Two level blocks can pass for one affine block, half of whose cells are background."""
    for block in list(cover.blocks):
        with cover.opened(block):
            options = [
                [cover.weighed(part) for part in parts] for parts in _diagonals(cover, block)
            ]
            parts = max(options, key=lambda pair: sum(map(evidence_of, pair)), default=[])
            apart = [evidence_of(part) for part in parts]
            is_union = (
                apart and min(apart) > 0 and sum(apart) > 0.8 * evidence_of(cover.weighed(block))
            )
        if is_union:
            _replace(cover, [block], parts)
            cover.refit()


def _diagonals(cover: Cover, block: Bicluster) -> Iterator[list[Bicluster]]:
    """Cut the block into quarters; yield two opposite ones if the other two are background."""
    fit, profile = cover.affine_fit(block)
    in_first_columns = np.isin(range(len(profile)), best_split(profile))
    scores, present, _ = cover.by_column.at(block.rows, block.columns)
    for trait in (fit.slopes[block.rows], fit.offsets[block.rows]):
        in_first_rows = np.isin(range(len(trait)), best_split(trait))
        for columns in (in_first_columns, ~in_first_columns):
            is_inside = in_first_rows[:, None] == columns
            energy = [
                np.sum(scores**2 * present * side) / max(1, np.sum(present * side))
                for side in (is_inside, ~is_inside)
            ]
            if energy[0] > 1.3 * energy[1]:
                yield [
                    Bicluster(block.rows[in_first_rows == side], block.columns[columns == side])
                    for side in (True, False)
                ]


def admit_borderline(cover: Cover, threshold: float) -> None:
    """The toll guards against false blocks. Which lines a real one has is better judged without."""
    for old in list(cover.blocks):
        if old.pattern == "trend":
            continue
        cover.remove(old)
        block = cover.weighed(cover.untolled(old))
        is_modest = old.area < block.area < 1.6 * old.area
        cover.add(block if is_modest and evidence_of(block) > threshold else old)


def _join_pieces(cover: Cover) -> None:
    """Two blocks on much the same rows, or columns, may be one."""
    for pair in combinations(list(cover.blocks), 2):
        first, second = pair
        shares = _shared(first.rows, second.rows), _shared(first.columns, second.columns)
        if max(shares) < 0.7 or first not in cover.blocks or second not in cover.blocks:
            continue
        apart = evidence_of(first) + evidence_of(second)
        union = Bicluster([*first.rows, *second.rows], [*first.columns, *second.columns])
        with cover.opened(*pair):
            joined = cover.weighed(union)
            if evidence_of(joined) > apart / 2:
                joined = cover.polished(union)
        if evidence_of(joined) > apart:
            _replace(cover, [first, second], [joined])


def _shared(first: np.ndarray, second: np.ndarray) -> float:
    return len(set(first.tolist()).intersection(second.tolist())) / min(len(first), len(second))


def _extend_across_others(cover: Cover) -> None:
    for block in list(cover.blocks):
        others = [one for one in cover.blocks if one is not block]
        with cover.opened(block):
            proposals = extensions(cover, block, others) if others else []
        if proposals:
            _replace(cover, [block], [max(proposals, key=lambda one: one.area)])
