"""Putting biclusters in order: by one measure, or by the combined ranking."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from gingham.bicluster import Bicluster
from gingham.checks import InputError, check_choice, check_count, check_memory, counted
from gingham.evidence.background import fit_background, memory_for_cells
from gingham.evidence.counts import Counts, as_counts, memory_for_counts, stays_sparse
from gingham.evidence.markers import select_markers
from gingham.evidence.models import FALSE_ALARM, MODELS, Judge
from gingham.evidence.order import by_interest
from gingham.evidence.selection import select
from gingham.evidence.ties import without_ties
from gingham.kernels.streams import fixed_stream
from gingham.matrix import Values, dense, submatrix
from gingham.measures import HIGHER_IS_BETTER, MEASURES, Measure
from gingham.progress import track

RANKINGS = ("combined", *MEASURES, "asr+vet", "none")
_MOST_MEASURED = 8_000_000  # cells of one block
RankBy = str | Callable[[np.ndarray], float] | None


def ranking_name(by: RankBy, top: int | None) -> str:
    """Check the settings, and name the ranking."""
    check_count("top", top, optional=True)
    if callable(by):
        return getattr(by, "__name__", "score")
    name = str(by).lower().replace("-", "_")
    check_choice("The ranking", name, RANKINGS)
    return name


def rank_biclusters(
    values: Values, biclusters: list[Bicluster], by: RankBy, top: int | None
) -> tuple[list[Bicluster], dict[str, Any]]:
    """Return the best `top` with all measures in their scores, and a record of the ranking."""
    name = ranking_name(by, top)
    dropped = Counter({"empty": sum(not one.area for one in biclusters)})
    candidates = [one for one in biclusters if one.area]
    if callable(by) and by not in MEASURES.values():
        ranked = by_scores(_measured(values, candidates, {name: by}), [name], rising={name})
    elif name == "combined":
        ranked = _combined(values, candidates, dropped)
    elif name == "none":
        ranked = candidates
    else:
        measures = {part: MEASURES[part] for part in name.split("+")}
        ranked = by_scores(_measured(values, candidates, measures), measures)
    kept = _measured(values, ranked[:top], MEASURES)
    dropped[f"beyond the top {top}"] = len(ranked) - len(kept)
    n_sampled = sum(one.area > _MOST_MEASURED for one in kept)
    return kept, {
        "by": name,
        "top": top,
        "n_candidates": len(biclusters),
        "dropped": dict(+dropped),
        **({"n_sampled": n_sampled} if n_sampled else {}),
    }


def ranking_notes(record: dict[str, Any]) -> list[str]:
    notes = []
    if n_sampled := record.get("n_sampled"):
        notes.append(
            f"The measures of {counted(n_sampled, 'bicluster')} with more than "
            f"{_MOST_MEASURED:,} cells come from a sample of the rows and columns."
        )
    if dropped := record["dropped"]:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        total = counted(record["n_candidates"], "bicluster")
        notes.append(f"Dropped {sum(dropped.values()):,} of {total}: {reasons}.")
    return notes


def _measured(
    values: Values, biclusters: list[Bicluster], measures: dict[str, Measure]
) -> list[Bicluster]:
    measured = []
    for one in track(biclusters, "Scoring", len(biclusters)):
        is_built_in = all(measure in MEASURES.values() for measure in measures.values())
        lines = _measured_lines(one) if is_built_in else (one.rows, one.columns)
        block = dense(submatrix(values, *lines))
        scores = {name: _number(name, measure(block)) for name, measure in measures.items()}
        measured.append(one.replace(scores=one.scores | scores))
    return measured


def _measured_lines(block: Bicluster) -> tuple[np.ndarray, np.ndarray]:
    """The measures are means, so a sample of a huge block's lines tells them closely."""
    if block.area <= _MOST_MEASURED:
        return block.rows, block.columns
    side = max(int(_MOST_MEASURED**0.5), _MOST_MEASURED // min(block.shape))
    rng = fixed_stream()
    return np.sort(rng.permutation(block.rows)[:side]), np.sort(
        rng.permutation(block.columns)[:side]
    )


def _number(name: str, score: Any) -> float:
    try:
        return float(score)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must return one number for a block; got {score!r}.") from error


def by_scores(
    measured: list[Bicluster], measures: Collection[str], rising: Collection[str] = HIGHER_IS_BETTER
) -> list[Bicluster]:
    """Order by the mean of the ranks under each measure. An undefined score ranks last."""
    ranks = [
        pd.Series([one.scores[name] for one in measured], dtype=float).rank(
            ascending=name not in rising, na_option="bottom"
        )
        for name in measures
    ]
    return [measured[index] for index in np.argsort(np.sum(ranks, axis=0), kind="stable")]


def _combined(
    values: Values, biclusters: list[Bicluster], dropped: Counter[str]
) -> list[Bicluster]:
    """Weigh coherence against size, and drop what chance or a better bicluster explains."""
    if all("evidence" in one.scores for one in biclusters):
        return biclusters  # `auto` has done so already, at its own false-alarm level
    threshold = -np.log(FALSE_ALARM)
    if stays_sparse(values):
        check_memory(memory_for_counts(values), "The combined ranking")
        kept, reasons = select_markers(Counts.of(as_counts(values)), biclusters, threshold)
        dropped.update(reasons)
        return kept
    check_memory(memory_for_cells(values), "The combined ranking")
    cells = dense(values)
    judge = Judge(cells, fit_background(without_ties(cells)))
    kept, reasons = select(judge, biclusters, MODELS, threshold)
    dropped.update(reasons)
    return by_interest(cells, kept) if judge.is_correlated and judge.ones is None else kept
