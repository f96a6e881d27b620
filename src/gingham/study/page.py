"""study.html."""

import pandas as pd

from gingham.report.html import templates
from gingham.study import figures, statistics
from gingham.study.contestants import PAPER_SETTINGS, Contestant


def render_study(
    scores: pd.DataFrame, contestants: list[Contestant], shuffle: bool, version: str
) -> str:
    cells = scores[scores["filter"] == "none"]
    in_paper = scores[scores.method.isin(PAPER_SETTINGS)]
    fields = (
        {"the paper's methods": in_paper}
        if 1 < in_paper.method.nunique() < len(contestants)
        else {}
    )
    means = scores.groupby(["filter", "method"]).mean(numeric_only=True)
    return (
        templates()
        .get_template("study.html")
        .render(
            scores=scores,
            cells=cells,
            unfinished=cells[cells.status != "ok"].to_dict("records"),
            contestants=contestants,
            shuffle=shuffle,
            version=version,
            means=means.astype(float).to_dict("index"),
            times=cells.groupby("method").seconds.agg(["mean", "max", "count"]).to_dict("index"),
            fields=fields | {"all methods": scores},
            figures=figures,
            statistics=statistics,
        )
    )
