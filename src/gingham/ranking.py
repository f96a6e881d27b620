"""Putting biclusters in order: by one measure, or by the combined ranking."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from gingham.bicluster import Bicluster
from gingham.checks import InputError, check_choice, check_count, check_memory, counted
from gingham.evidence.background import fit_background
from gingham.evidence.models import FALSE_ALARM, MODELS, Judge
from gingham.evidence.order import by_interest
from gingham.evidence.selection import select
from gingham.evidence.ties import without_ties
from gingham.matrix import Values, dense, submatrix
from gingham.measures import HIGHER_IS_BETTER, MEASURES, Measure
from gingham.progress import track

RANKINGS = ("combined", *MEASURES, "asr+vet", "none")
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
    return kept, {
        "by": name,
        "top": top,
        "n_candidates": len(biclusters),
        "dropped": dict(+dropped),
    }


def ranking_notes(record: dict[str, Any]) -> list[str]:
    if not record["dropped"]:
        return []
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in record["dropped"].items())
    total = counted(record["n_candidates"], "bicluster")
    return [f"Dropped {sum(record['dropped'].values()):,} of {total}: {reasons}."]


def _measured(
    values: Values, biclusters: list[Bicluster], measures: dict[str, Measure]
) -> list[Bicluster]:
    measured = []
    for one in track(biclusters, "Scoring", len(biclusters)):
        block = dense(submatrix(values, one.rows, one.columns))
        scores = {name: _number(name, measure(block)) for name, measure in measures.items()}
        measured.append(one.replace(scores=one.scores | scores))
    return measured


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
    check_memory(60 * values.shape[0] * values.shape[1], "The combined ranking")
    cells = dense(values)
    judge = Judge(cells, fit_background(without_ties(cells)))
    kept, reasons = select(judge, biclusters, MODELS, -np.log(FALSE_ALARM))
    dropped.update(reasons)
    return by_interest(cells, kept) if judge.is_correlated and judge.ones is None else kept
