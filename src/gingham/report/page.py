"""report.html."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gingham.bicluster import Bicluster
from gingham.interpret.context import Meaning
from gingham.interpret.significance import SIGNIFICANT
from gingham.io.stored import to_json
from gingham.matrix import name_as_given
from gingham.prepare import Prepared
from gingham.progress import track
from gingham.report import words
from gingham.report.html import templates
from gingham.result import Biclustering
from gingham.views import colors
from gingham.views.closeup import Closeup, closeup
from gingham.views.embedding import CellMap
from gingham.views.families import by_family, enclosing
from gingham.views.summary import bands, overlap_grid
from gingham.views.traits import CORRELATIONS, Curve, Scatter, TraitGrid, survival_curves

MOST_DRAWN = 200
_MOST_TESTS, _MOST_BARS = 8, 3
_MOST_GROUPS, _MOST_DOTS = 24, 300
_MOST_LISTED = 2000  # columns of one bicluster; a million names would make the page heavy


class Card(NamedTuple):
    """One bicluster's part of the page. `gene_sets` and `groups` are its significant tests."""

    number: int
    bicluster: Bicluster
    kind: str
    sentence: str
    rows: list[str]
    view: Closeup | None
    on_map: tuple[np.ndarray, colors.Scale] | None
    parent: int | None
    gene_sets: list[dict[str, Any]]
    groups: list[dict[str, Any]]
    n_annotated: int | None
    effects: list[dict[str, Any]]
    scatter: tuple[str, Scatter] | None
    survival: tuple[str, list[Curve]] | None


def render_page(result: Biclustering, data: Prepared, meaning: Meaning) -> str:
    scale = colors.scale_for(data.values)
    nouns = words.nouns_of(result.run, words.Nouns("gene", "sample"))
    nouns = words.Nouns("row", "column") if scale == colors.PRESENCE else nouns
    embedding = data.matrix.embedding
    cell_map = CellMap.of(embedding.places) if embedding else None
    parents = enclosing(result) if data.has_cells else {}
    placed = [data.narrow(one) for one in result[:MOST_DRAWN]]
    gene_sets, groups = _significant(meaning.enrichment), _significant(meaning.annotation_tests)
    n_annotated = meaning.collection.n_annotated(result) if meaning.collection else None
    effects, cards = _effects(meaning), []
    for index, one in enumerate(track(result, "Drawing", len(result))):
        number, view, on_map = index + 1, None, None
        if index < MOST_DRAWN:
            view = closeup(data, placed[index], scale, _bars(meaning, groups.get(number, [])))
            if cell_map and one.activity is not None:
                on_map = cell_map.image(one.activity, one.columns)
        cards.append(
            Card(
                number,
                one,
                words.kind_label(one),
                words.description(one, nouns),
                list(dict.fromkeys(map(name_as_given, one.names_by_weight()))),
                view,
                on_map,
                parents.get(number),
                gene_sets.get(number, []),
                groups.get(number, []),
                None if n_annotated is None else int(n_annotated[index]),
                effects.get(number, []),
                *_plots(meaning, one, effects.get(number, []) if index < MOST_DRAWN else []),
            )
        )
    paragraph, references = words.methods_paragraph(result, meaning)
    page = templates().get_template("report.html")
    return page.render(
        identity=hashlib.sha256(to_json(result, result.run).encode()).hexdigest(),
        run=result.run,
        meaning=meaning,
        nouns=nouns,
        headline=words.headline(result, meaning, nouns),
        cards=cards,
        embedding=embedding,
        trait_grid=None if meaning.trait_tests is None else TraitGrid.of(meaning.trait_tests),
        trait_scale=CORRELATIONS,
        most_listed=_MOST_LISTED,
        scale=scale,
        bands=bands(data.values, placed, scale),
        overlaps=overlap_grid(placed),
        scores=words.SCORES,
        leading_scores=words.leading_scores(result),
        is_tested=words.is_tested(result),
        kinds=words.kind_sentences(result, nouns),
        order=words.order_sentence(result),
        listing=by_family(result),
        steps=dict.fromkeys([*result.notes, data.record["description"], *meaning.notes]),
        paragraph=paragraph,
        references=references,
        colors=colors,
        np=np,
    )


def _significant(table: pd.DataFrame | None) -> dict[int, list[dict[str, Any]]]:
    by_bicluster: dict[int, list[dict[str, Any]]] = {}
    if table is not None:
        best = table[table.q <= SIGNIFICANT].groupby("bicluster").head(_MOST_TESTS)
        for line in best.to_dict("records"):
            by_bicluster.setdefault(line["bicluster"], []).append(line)
    return by_bicluster


def _effects(meaning: Meaning) -> dict[int, list[dict[str, Any]]]:
    """Each bicluster's significant tests or, without any, its strongest."""
    if (table := meaning.trait_tests) is None:
        return {}
    table = table.dropna(subset="q")
    # Of two groups, one mirrors the other.
    n_groups = table.groupby(["bicluster", "annotation"]).group.transform("count")
    table = table[(n_groups != 2) | (table.effect > 0)]
    strongest = table.drop_duplicates("bicluster").to_dict("records")
    return {line["bicluster"]: [line] for line in strongest} | _significant(table)


def _plots(meaning: Meaning, one: Bicluster, effects: list[dict[str, Any]]) -> tuple[Any, Any]:
    """Against the first annotation of `effects`, and against the first survival."""
    scatter = survival = None
    for line in effects[::-1] if one.activity is not None else ():
        name, activity = line["annotation"], np.asarray(one.activity)
        column = meaning.traits.annotations.table[name]
        if line["test"] == "Cox":
            outcome = next(each for each in meaning.traits.outcomes if each.name == name)
            survival = name, survival_curves(activity, outcome)
        elif column.dtype == float or column.nunique() <= _MOST_GROUPS:
            scatter = name, column
    return scatter and (scatter[0], Scatter.of(activity, scatter[1], _MOST_DOTS)), survival


def _bars(meaning: Meaning, groups: list[dict[str, Any]]) -> list[pd.Series]:
    """The annotations that say the most about this bicluster, or else the first."""
    known = meaning.traits.annotations
    names = list(dict.fromkeys(line["annotation"] for line in groups)) or known.testable[:1]
    return [known.table[name] for name in names[:_MOST_BARS] if known.axis == "columns"]
