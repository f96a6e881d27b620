"""study.html."""

import pandas as pd

from gingham.report.html import templates
from gingham.study import figures, statistics
from gingham.study.conclusion import conclusion, match_table
from gingham.study.contestants import PAPERS_METHODS, Contestant


def render_study(
    scores: pd.DataFrame, contestants: list[Contestant], shuffle: bool, version: str
) -> str:
    runs = scores[scores["filter"] == "none"]
    unfinished = runs[runs.status != "ok"]
    failures = {
        name: f"did not finish {count} of {sum(runs.method == name)} runs"
        for name, count in unfinished.method.value_counts().items()
    }
    marked = scores.assign(method=scores.method.map(lambda name: name + " †" * (name in failures)))
    fields, in_paper = {"all methods": marked}, marked[scores.method.isin(PAPERS_METHODS)]
    if 1 < in_paper.method.nunique() < len(contestants):
        fields["the paper's methods"] = in_paper
    matches = match_table(scores, "none")
    means = scores.groupby(["filter", "method"]).mean(numeric_only=True)
    page = templates().get_template("study.html")
    return page.render(
        scores=marked,
        runs=runs,
        unfinished=unfinished.to_dict("records"),
        failures=failures,
        conclusion=" ".join(conclusion(matches, failures)),
        after_ranking=" ".join(conclusion(match_table(scores, "combined"), failures)),
        ranks=statistics.friedman(matches).ranks.sort_values(kind="stable"),
        matches=matches.mean(),
        contestants=contestants,
        shuffle=shuffle,
        version=version,
        means=means.astype(float).to_dict("index"),
        times=runs.groupby("method").seconds.agg(["mean", "max", "count"]).to_dict("index"),
        fields=fields,
        figures=figures,
        statistics=statistics,
    )
