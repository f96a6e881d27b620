"""Second thoughts about the accepted blocks, once the background and the others are known."""

from itertools import combinations

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.models import evidence_of
from gingham.evidence.profiles import best_split
from gingham.methods.auto.cover import Cover
from gingham.methods.auto.overlaps import extensions

_MOST_PASSES = 4


def revise(cover: Cover, threshold: float) -> None:
    cover.refit(ties_too=True)
    for _ in range(_MOST_PASSES):
        before = set(cover.blocks)
        _split_unions(cover)
        _join_pieces(cover)
        _extend_across_others(cover)
        for old in list(cover.blocks):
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
    """Two raised blocks can pass for one whose rows run in opposite directions."""
    for block in list(cover.blocks):
        with cover.opened(block):
            fit, profile = cover.affine_fit(block)
            slopes = fit.slopes[block.rows]
            if min(np.sum(slopes > 0), np.sum(slopes < 0)) < cover.smallest[0]:
                continue
            is_apart = np.isin(np.arange(len(profile)), best_split(profile))
            row_groups = block.rows[slopes > 0], block.rows[slopes <= 0]
            column_groups = block.columns[is_apart], block.columns[~is_apart]
            diagonals = [
                [cover.weighed(Bicluster(*members)) for members in zip(row_groups, groups, strict=True)]
                for groups in (column_groups, column_groups[::-1])
            ]
            whole = evidence_of(cover.weighed(block))
        parts = max(diagonals, key=lambda pair: sum(map(evidence_of, pair)))
        if min(map(evidence_of, parts)) > 0 and sum(map(evidence_of, parts)) > 0.8 * whole:
            _replace(cover, [block], parts)
            cover.refit()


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
