"""What is reported: evidence beyond chance that better biclusters leave unexplained."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.models import BLOCK_MODELS, Judge, evidence_of
from gingham.kernels.sets import marked_share
from gingham.kernels.slabs import shared_map

MOST_REPEATED = 0.5


def strength(evidence: float, area: int) -> float:
    """Dividing by the root of the area puts a block ahead of its parts and of its unions."""
    return evidence / np.sqrt(area)


def select(
    judge: Judge, candidates: list[Bicluster], models: Collection[str], threshold: float
) -> tuple[list[Bicluster], Counter[str]]:
    """The biclusters to report, by falling evidence, and why the others were dropped."""
    if candidates:
        judge.warm_up(models)
    weighed = shared_map(lambda one: judge.explain(one, models), candidates, "Weighing evidence")
    beyond_chance = [(one, model) for one, model in weighed if evidence_of(one) > threshold]
    beyond_chance.sort(key=lambda pair: -strength(evidence_of(pair[0]), pair[0].area))
    unexplained = judge.cells._replace(present=judge.cells.present.copy())
    second_judge = Judge(judge.values, unexplained)
    is_covered = np.zeros(judge.values.shape, dtype=bool)
    kept = []
    for one, model in beyond_chance:
        place = np.ix_(one.rows, one.columns)
        repeated = marked_share(is_covered, one.rows, one.columns)
        if repeated >= MOST_REPEATED:
            continue
        if (
            repeated == 0
            or model not in BLOCK_MODELS  # the others weigh whole rows, not a few covered cells
            or evidence_of(second_judge.assess(one, BLOCK_MODELS)) > threshold
        ):
            kept.append(one)
            is_covered[place], unexplained.present[place] = True, 0
    dropped = reasons_dropped(len(weighed), len(beyond_chance), len(kept))
    return sorted(kept, key=lambda one: -evidence_of(one)), dropped


def reasons_dropped(n_weighed: int, n_beyond_chance: int, n_kept: int) -> Counter[str]:
    return Counter(
        {
            "no better than chance": n_weighed - n_beyond_chance,
            "mostly repeating a better one": n_beyond_chance - n_kept,
        }
    )
