"""Split, join and refit the accepted blocks, once the null model and the others are known."""

from itertools import combinations, product

import numpy as np

from gingham.compute.parallel import parallel_map
from gingham.core.bicluster import Bicluster
from gingham.core.progress import track
from gingham.methods.auto.accepted import AcceptedBlocks
from gingham.methods.auto.local import polished
from gingham.methods.auto.overlaps import share_crossings
from gingham.methods.auto.seeds import Seed
from gingham.scoring.covariance import MOST_AXES
from gingham.scoring.findings import NEARLY_ALL, evidence_of
from gingham.scoring.noise import N_ROUNDS
from gingham.scoring.scorer import has_room
from gingham.scoring.selection import MOST_SHARED, strength
from gingham.scoring.splits import best_splits


def revise(accepted: AcceptedBlocks) -> None:
    tried: set[Bicluster] = set()
    accepted.refit()
    for _ in range(N_ROUNDS + 1):
        before = set(accepted.blocks)
        for block in [block for block in accepted.blocks if block not in tried]:
            _split(accepted, block)
        tried |= before
        share_crossings(accepted)
        _join_pieces(accepted)
        for old in track(list(accepted.blocks), "Revising blocks", len(accepted.blocks)):
            accepted.remove(old)
            block = polished(accepted, old)[0]
            is_valid = accepted.is_new(block) and has_room(accepted.background, block)
            if is_valid and evidence_of(block) > accepted.threshold:
                accepted.add(block)
        accepted.refit()
        if set(accepted.blocks) == before:
            return


def _split(accepted: AcceptedBlocks, block: Bicluster) -> None:
    """Two raised blocks can pass for one affine block, half of whose entries are background.

    The quarters of a true block grow back into it. Those of a union grow into its parts.
    """
    accepted.remove(block)
    whole = evidence_of(accepted.assessed(block))
    pieces = _grown_quarters(accepted, block)
    parts, total = [], 0.0
    for piece in sorted(pieces, key=lambda piece: -strength(pieces[piece], piece.area)):
        if piece.area < MOST_SHARED * block.area and accepted.is_new(piece):
            part = accepted.polished(piece)
            if evidence_of(part) > 0 and accepted.is_new(part):
                accepted.add(part)
                parts.append(part)
                total += evidence_of(part)
    if total <= NEARLY_ALL * whole:  # the parts pay twice for what they share
        accepted.replace(parts, [block])


def _grown_quarters(accepted: AcceptedBlocks, block: Bicluster) -> dict[Bicluster, float]:
    """With their evidence. They keep mostly to the block's rows, so a sample of others will do."""
    n_rows = len(accepted.n_covering)
    rows = np.union1d(block.rows, np.arange(0, n_rows, n_rows // MOST_AXES or 1))
    sample = accepted.in_rows(rows)
    quarters = _quarters(sample, Bicluster(rows.searchsorted(block.rows), block.columns))
    grown = parallel_map(
        lambda task: sample.refined(*task, most_area=NEARLY_ALL * block.area),
        list(product(quarters, accepted.slopes)),
    )
    return {
        Bicluster(rows[members], columns): evidence
        for evidence, members, columns in grown
        if evidence > -np.inf
    }


def _quarters(accepted: AcceptedBlocks, block: Bicluster) -> list[Seed]:
    fit, profile = accepted.affine_fit(block)
    columns = best_splits(profile[None])[0]
    halves = best_splits(np.array([fit.slopes, fit.offsets])[:, block.rows])
    return [
        (block.rows[rows], block.columns[side])
        for rows, side in product([*halves, *~halves], (columns, ~columns))
        if min(rows.sum(), side.sum()) > 1
    ]


def _join_pieces(accepted: AcceptedBlocks) -> None:
    """Two blocks on much the same rows, or columns, may be one."""
    for pair in combinations(list(accepted.blocks), 2):
        first, second = pair
        shares = _shared(first.rows, second.rows), _shared(first.columns, second.columns)
        if (
            max(shares) < MOST_SHARED
            or first not in accepted.blocks
            or second not in accepted.blocks
        ):
            continue
        union = Bicluster([*first.rows, *second.rows], [*first.columns, *second.columns])
        with accepted.opened(first):
            apart = evidence_of(accepted.assessed(first))
            with accepted.opened(second):
                apart += evidence_of(accepted.assessed(second))
                joined = accepted.assessed(union)
                if evidence_of(joined) > apart / 2:
                    joined = accepted.polished(union)
        if evidence_of(joined) > apart:
            accepted.replace([first, second], [joined])


def _shared(first: np.ndarray, second: np.ndarray) -> float:
    return len(set(first.tolist()).intersection(second.tolist())) / min(len(first), len(second))
