"""A round of the search for blocks: refine the seeds, and accept the best one at a time."""

from functools import cache
from itertools import chain, cycle, islice

import numpy as np

from gingham.compute.parallel import MANY_ENTRIES, parallel_map
from gingham.compute.sets import marked_share
from gingham.core.bicluster import Bicluster
from gingham.core.progress import track
from gingham.methods.auto.accepted import AcceptedBlocks
from gingham.methods.auto.local import is_local, polished
from gingham.methods.auto.revise import revise
from gingham.methods.auto.seeds import BATCH, Seed, find_seeds
from gingham.scoring.background import CORRELATED_SHARE
from gingham.scoring.chance import choice_cost, log_choose
from gingham.scoring.covariance import MOST_AXES
from gingham.scoring.findings import as_mask, evidence_of
from gingham.scoring.selection import MOST_REPEATED, strength

# A round ends after this many batches of seeds in a row without a new block.
PATIENCE = 7
# In nats: what a block may lack at first, while its own entries distort the background.
SLACK = 10.0
# A large matrix's background is slow to fit. So that waits for a candidate in whose rows or
# columns new blocks, which bias their means, cover this share.
MOST_UNFITTED = 0.02
# Entries and rows up to which blocks are tried as the cause of all correlation. In a larger matrix
# they would have to be huge, and those are found as modules.
MOST_TRIED = 100_000
MOST_ROWS_TRIED = 5000


def grow_blocks(accepted: AcceptedBlocks, seeds: list[Seed], effort: float) -> bool:
    """Accept the blocks that these seeds grow into. Returns whether they cover new entries."""
    n_before = np.count_nonzero(accepted.n_covering)
    # Among correlated samples the background favours a block that it was fitted without.
    least = accepted.threshold - SLACK * (not accepted.background.is_correlated)
    candidates, is_changed = _candidates(accepted, seeds, least, effort), False
    for candidate in track(candidates, "Testing blocks", len(candidates)):
        is_room_left = 2 * np.count_nonzero(accepted.n_covering) < accepted.n_covering.size
        if is_room_left and accepted.is_new(candidate) and _adds_evidence(accepted, candidate):
            if accepted.unfitted_share(candidate) > MOST_UNFITTED:
                accepted.refit()
            block, is_checked = polished(accepted, candidate)
            is_strong = evidence_of(block) > least and accepted.is_new(block)
            if is_strong and (is_checked or is_local(accepted, block)):
                accepted.add(block)
                if accepted.n_covering.size < MANY_ENTRIES:
                    accepted.refit()
                is_changed = True
    if is_changed:
        revise(accepted)
    return bool(np.count_nonzero(accepted.n_covering) > n_before)


def _adds_evidence(accepted: AcceptedBlocks, candidate: Bicluster) -> bool:
    """Many candidates are an accepted block padded with noise, and not worth refining again."""
    is_apart = not marked_share(accepted.n_covering, candidate.rows, candidate.columns)
    return is_apart or evidence_of(accepted.assessed(candidate, with_trend=False)) > 0


def explain_correlation(accepted: AcceptedBlocks, effort: float, rng: np.random.Generator) -> None:
    """A few large blocks make the samples correlate, and would be taken for factors.

    So look for them as if the samples were independent, and keep them if that is then true.
    """
    n_rows, n_columns = accepted.n_covering.shape
    is_large = max(n_rows * n_columns / MOST_TRIED, n_rows / MOST_ROWS_TRIED) > effort
    if is_large or not 0 < accepted.background.covariance.shared < 1 / 2:
        return
    independent = AcceptedBlocks(accepted.scorer.independent(), accepted.smallest)
    # Such blocks are strong, so the first seeds find them.
    grow_blocks(independent, find_seeds(independent.by_column, effort, rng), effort / 4)
    # The extremes of a factor would do so too. A block must be more than the factors predict.
    distinct = [
        block
        for block in independent.blocks
        if max(evidence_of(accepted.assessed(block)), _stands_apart(independent, block))
        > accepted.threshold
    ]
    accepted.replace([], distinct)
    accepted.refit()
    if accepted.background.covariance.shared > CORRELATED_SHARE / 4:
        accepted.replace(distinct, [])
        accepted.refit()


def _stands_apart(accepted: AcceptedBlocks, block: Bicluster) -> float:
    """The evidence that rows' means in its columns are raised or not, rather than one normal."""
    means = accepted.by_column.scores[:, block.columns].mean(axis=1)
    classes = np.zeros(len(means), dtype=int)
    classes[block.rows] = 1 + (means[block.rows] > 0)
    counts = np.bincount(classes)
    within = means - (np.bincount(classes, means) / np.maximum(counts, 1))[classes]
    gain = len(means) / 2 * np.log(means.var() / (within.var() + np.finfo(np.float32).eps))
    signs_cost = log_choose(len(block.rows), int(counts[1]))
    return float(
        gain - choice_cost((len(means), len(accepted.n_covering.T)), block.shape) - signs_cost
    )


def _candidates(
    accepted: AcceptedBlocks, seeds: list[Seed], least: float, effort: float
) -> list[Bicluster]:
    """Refine the seeds in order, until several batches in a row bring nothing."""
    is_reached = np.zeros(accepted.n_covering.shape, accepted.n_covering.dtype)
    fresh = (seed for seed in seeds if marked_share(is_reached, *seed) < MOST_REPEATED)
    # The first seeds are for flat blocks. Later the affine model, which finds those too, with less
    # power, gets two turns in three. A local block is never flat.
    slopes = accepted.slopes[-1:] if accepted.background.is_correlated else accepted.slopes
    tasks = zip(fresh, chain([slopes[0]] * BATCH, cycle([*slopes, slopes[-1]])), strict=False)

    @cache
    def holds(block: Bicluster) -> bool:
        return is_local(accepted, block) and evidence_of(accepted.assessed(block, False)) > least

    def grown(task: tuple[Seed, bool]) -> tuple[float, Bicluster, bool] | None:
        evidence, rows, columns = accepted.refined(*task)
        block = Bicluster(rows, columns) if evidence > least else None
        return None if block is None else (evidence, block, holds(block))

    strengths: dict[Bicluster, float] = {}
    # In a large matrix a seed costs more, and noise misleads it less.
    per_batch = int(np.clip(BATCH * MOST_AXES**2 / is_reached.size, BATCH / 4, BATCH))
    n_idle, n_batches = 0, len(seeds) // per_batch + 1
    for _ in track(range(n_batches), "Growing blocks", n_batches):
        n_idle += 1
        outcomes = parallel_map(grown, list(islice(tasks, per_batch)))
        for evidence, block, is_valid in filter(None, outcomes):
            if is_valid:
                strengths[block] = strength(evidence, block.area)
                # A block comes back in endless variants, which do not count as progress.
                n_idle *= marked_share(is_reached, block.rows, block.columns) > MOST_REPEATED
            if is_valid or not accepted.background.is_correlated:
                is_reached[block.rows] |= as_mask(block.columns, len(is_reached.T))
        # Seeds from modules come best first, unlike the seeds of power iteration.
        if n_idle >= effort * PATIENCE / (1 + 2 * accepted.background.is_correlated):
            break
    return sorted(strengths, key=lambda block: -strengths[block])
