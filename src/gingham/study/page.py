"""The page study.html."""

from typing import Any

import pandas as pd

from gingham.report.html import templates
from gingham.study import statistics
from gingham.study.conclusion import conclusion, match_table
from gingham.study.dataset import Dataset
from gingham.study.job import REAL_FILTERS
from gingham.study.methods import PAPERS_METHODS, StudyMethod
from gingham.study.real_tables import overall_ranks, real_tables


def render_study(
    scores: pd.DataFrame,
    suite: list[Dataset],
    methods: list[StudyMethod],
    shuffle: bool,
    version: str,
) -> str:
    from gingham.study import figures  # or every worker would load Matplotlib

    runs = scores[scores["filter"] == "none"]
    unfinished = runs[runs.status != "ok"]
    failures = {
        name: f"did not finish {count} of {sum(runs.method == name)} runs"
        for name, count in unfinished.method.value_counts().items()
    }
    is_real = scores.dataset.isin([dataset.name for dataset in suite if dataset.known])
    page = templates().get_template("study.html")
    return page.render(
        planted=None if is_real.all() else _planted(scores[~is_real], failures),
        real=_real(scores[is_real], suite, failures) if is_real.any() else None,
        runs=runs,
        unfinished=unfinished.to_dict("records"),
        failures=failures,
        compared=methods,
        shuffle=shuffle,
        version=version,
        figures=figures,
        statistics=statistics,
    )


def _planted(scores: pd.DataFrame, failures: dict[str, str]) -> dict[str, Any]:
    marked = scores.assign(method=scores.method.map(lambda name: name + " †" * (name in failures)))
    subsets, in_paper = {"all methods": marked}, marked[scores.method.isin(PAPERS_METHODS)]
    if 1 < in_paper.method.nunique() < scores.method.nunique():
        subsets["the paper's methods"] = in_paper
    matches = match_table(scores, "none")
    means = scores.groupby(["filter", "method"]).mean(numeric_only=True)
    return {
        "scores": marked,
        "conclusion": " ".join(conclusion(matches, failures)),
        "after_ranking": " ".join(conclusion(match_table(scores, "combined"), failures)),
        "ranks": statistics.friedman(matches).ranks.sort_values(kind="stable"),
        "matches": matches.mean(),
        "means": means.astype(float).to_dict("index"),
        "times": _times(scores),
        "subsets": subsets,
    }


def _real(scores: pd.DataFrame, suite: list[Dataset], failures: dict[str, str]) -> dict[str, Any]:
    raw, ranked = (list(real_tables(scores, suite, name)) for name in REAL_FILTERS)
    overall = overall_ranks(raw)
    return {
        "conclusion": " ".join(conclusion(overall, failures, None)),
        "after_ranking": " ".join(conclusion(overall_ranks(ranked), failures, None)),
        "test": statistics.friedman(overall),
        "tables": list(zip(raw, ranked, strict=True)),
        "times": _times(scores),
        "classes": {dataset.name: dataset.known.annotations for dataset in suite if dataset.known},
    }


def _times(scores: pd.DataFrame) -> dict[str, dict[str, float]]:
    runs = scores[scores["filter"] == "none"]
    return runs.groupby("method").seconds.agg(["mean", "max"]).to_dict("index")
