"""A result and its run, in plain words."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gingham.bicluster import Bicluster
from gingham.catalog import METHODS
from gingham.checks import counted
from gingham.interpret.context import Meaning
from gingham.interpret.significance import SIGNIFICANT
from gingham.prepare.kinds import KINDS
from gingham.result import Biclustering
from gingham.views.families import by_family

_PATTERNS = {
    "constant": "The {rows} all sit at one level in these {columns}.",
    "row-constant": "Each {row} stays at a level of its own in these {columns}.",
    "column-constant": "The {rows} all take the same values across these {columns}.",
    "shift": "The {rows} rise and fall together across these {columns}, each at its own level.",
    "scale": "The {rows} rise and fall together across these {columns}, each by its own factor.",
    "shift-scale": "The {rows} rise and fall together across these {columns}, each with its own "
    "level and amplitude.",
    "trend": "The {rows} put these {columns} in the same order.",
    "up": "The {rows} are higher than usual in these {columns}.",
    "down": "The {rows} are lower than usual in these {columns}.",
    "up and down": "Some of the {rows} are higher than usual in these {columns}, and others lower.",
    "co-expressed": "The {rows} vary together across all the {columns}.",
    "co-expressed, up": "The {rows} vary together, and are high in these {columns}.",
    "co-expressed, down": "The {rows} vary together, and are low in these {columns}.",
    "co-expressed, up and down": "The {rows} vary together; in these {columns} some are high and "
    "the others low.",
    "ones": "The {rows} have a 1 in all of these {columns} more often than chance would give.",
}

# What each kind of bicluster was tested against.
_KINDS = {
    "module": "A module's {rows} vary together more than the correlation between {columns} "
    "explains.",
    "sample group": "A sample group's {columns} differ from the rest, tested against independent "
    "{columns}, and its {rows} are their best markers.",
    "block": "A block's entries follow a pattern better than the background predicts.",
}

_CELL_KINDS = {
    "module": "A module is a program: its genes are higher in some cells, whatever their type.",
    "sample group": "A sample group is an identity: a type or lineage of cells, with its markers.",
}

_RESPONSES = {
    "on/off": "It is on/off: its {columns} stand apart from the rest.",
    "graded": "It is graded: its activity changes by degrees.",
}

# A name for each score, and what it tells.
SCORES = {
    "explained": (
        "Explained",
        "The variation that a bicluster explains in its genes beyond what the ones before it do, "
        "in genes' worth.",
    ),
    "evidence": (
        "Evidence",
        "How unlikely the bicluster is under its null model, after allowing for the search. "
        "On a log scale: above 7 is beyond chance, and larger is stronger.",
    ),
    "stability": (
        "Stability",
        "The share of repeated searches, each on part of the data, in which it came back.",
    ),
    "held_out_coherence": (
        "Held-out coherence",
        "The mean correlation of its genes in the samples that each repeated search left out. "
        "Noise gives 0.",
    ),
    "support": ("Support", "How many of the ensemble's methods found it."),
    "aligned_asr": (
        "Agreement",
        "The mean rank correlation between members within the bicluster, once reversed ones are "
        "turned round (aligned ASR). 1 is perfect; a block that is only high or low scores little.",
    ),
    "expected_by_chance": (
        "Expected by chance",
        "The E-value: how many biclusters this strong the search would find by chance alone.",
    ),
    "asr": ("ASR", "The mean rank correlation, with reversed members counting against. 1 is best."),
    "msr": ("MSR", "The mean squared error of a shifting pattern, in the data's units. 0 is best."),
    "smsr": ("SMSR", "The relative error of a scaling pattern. 0 is best."),
    "ve": ("VE", "How far the standardised rows lie from their shared profile. 0 is best."),
    "vet": ("VEt", "How far the standardised columns lie from their shared profile. 0 is best."),
}

_STUDY = (
    "Dale, Nishimoto and Obafemi-Ajayi (2018). Performance evaluation and enhancement of "
    "biclustering algorithms. ICPRAM."
)
_FALSE_DISCOVERIES = (
    "Benjamini and Hochberg (1995). Controlling the false discovery rate. Journal of the Royal "
    "Statistical Society B."
)


class Nouns(NamedTuple):
    row: str
    column: str

    @property
    def kinds(self) -> dict[str, str]:
        return _KINDS | _CELL_KINDS if self.column == "cell" else _KINDS

    def fill(self, sentence: str) -> str:
        return sentence.format(row=self.row, rows=f"{self.row}s", columns=f"{self.column}s")


def leading_scores(result: Biclustering) -> list[str]:
    """Those worth a column of the table. Ranks say nothing about blocks of ones."""
    names = ["explained", "evidence", "stability", "support"]
    if result and "explained" not in result[0].scores:  # the table has no room for both
        names += ["aligned_asr"] * any(one.pattern != "ones" for one in result)
    return [name for name in names if result and name in result[0].scores]


def is_tested(result: Biclustering) -> bool:
    """By the combined ranking, or by a method that tests its own output."""
    is_combined = result.run.get("ranking", {}).get("by") == "combined"
    return is_combined or any(one.kind or "expected_by_chance" in one.scores for one in result)


def order_sentence(result: Biclustering) -> str:
    """Results stored by 0.2.0 do not record their order."""
    order = result.run.get("ranking", {}).get("order")
    if order is None:
        return ""
    if order == "explained":
        meaning = SCORES[order][1]
        return f"Biclusters are numbered by the score {order!r}: {meaning[0].lower()}{meaning[1:]}"
    return f"Biclusters are numbered by {order}, the best first."


def nouns_of(run: dict[str, Any], otherwise: Nouns) -> Nouns:
    return Nouns("gene", "cell") if run["preparation"].get("cells") else otherwise


def kind_sentences(biclusters: Sequence[Bicluster], nouns: Nouns) -> list[str]:
    kinds = {one.kind for one in biclusters}
    return [nouns.fill(sentence) for kind, sentence in nouns.kinds.items() if kind in kinds]


def kind_label(bicluster: Bicluster) -> str:
    return ", ".join(filter(None, [bicluster.kind, bicluster.response]))


def description(bicluster: Bicluster, nouns: Nouns) -> str:
    """Its pattern, its response, and what it was tested against."""
    sentences = [
        _PATTERNS.get(bicluster.pattern or ""),
        _RESPONSES.get(bicluster.response or ""),
        "Its {columns} are the high side." * (kind_label(bicluster) == "module, graded"),
        nouns.kinds.get(bicluster.kind or ""),
    ]
    return nouns.fill(" ".join(filter(None, sentences)))


def headline(result: Biclustering, meaning: Meaning, nouns: Nouns) -> str:
    n_rows, n_columns = result.run["input"]["shape"]
    size = f"{counted(n_rows, nouns.row)} and {counted(n_columns, nouns.column)}"
    if not result:
        outcome = "stands out from chance" if is_tested(result) else "was found"
        return f"No bicluster {outcome} among {size}."
    matches = []
    for table, what in [
        (meaning.enrichment, "enriched in a gene set"),
        (meaning.annotation_tests, "tied to an annotation"),
    ]:
        if table is not None:
            count = table.bicluster[
                table.filter(["q", "activity_q"]).min(axis=1) <= SIGNIFICANT
            ].nunique()
            matches.append(f"{count or 'none'} {'are' if count > 1 else 'is'} {what}")
    found = f"{counted(len(result), 'bicluster')} {'were' if len(result) > 1 else 'was'} found"
    n_families = sum(kin.is_head for kin in by_family(result))
    if n_families < len(result):
        size += f", in {n_families:,} {'families' if n_families > 1 else 'family'}"
    return f"{found} among {size}{'; ' * bool(matches)}{', and '.join(matches)}."


def methods_paragraph(result: Biclustering, meaning: Meaning) -> tuple[str, list[str]]:
    """A paragraph for a paper, and the references that it numbers."""
    run, references = result.run, []

    def cite(reference: str) -> str:
        if not reference:
            return ""
        references.append(reference)
        return f" [{len(references)}]"

    n_rows, n_columns = run["input"]["shape"]
    record = run["preparation"]
    n_kept = n_rows - len(record["rows_set_aside"]), n_columns - len(record["columns_set_aside"])
    sentences = [
        f"The matrix had {n_rows:,} rows and {n_columns:,} columns"
        + (
            f", of which {n_kept[0]:,} and {n_kept[1]:,} were analysed"
            * (n_kept != (n_rows, n_columns))
        )
        + (", the rows chosen by variance." if _was_cut(record, n_kept[0]) else "."),
        *_data_sentences(record),
        f"We {record['description'][0].lower()}{record['description'][1:]}".replace(
            "they are", "they were"
        ),
    ]
    if removed := record.get("adjusted"):
        how = (
            "Cells were compared within each group of"
            if record.get("cells")
            else "Each row was freed by least squares of the effect of"
        )
        sentences.append(f"{how} {' and '.join(removed)}.")
    if run["method"] is None:
        sentences.append(f"Biclusters found elsewhere were scored with gingham {run['version']}.")
    else:
        named = (one for name, one in METHODS.items() if run["method"] in (name, one.estimator))
        method = next(named, None)
        settings = [
            f"{name} = {'/'.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in run["parameters"].items()
            if value is not None
        ]
        settings += [f"seed {run['seed']}"] * (run["seed"] is not None)
        sentences.append(
            f"Biclusters were found with {method.estimator if method else run['method']}"
            f"{cite(method.paper if method else '')} in gingham {run['version']}"
            + (f" ({', '.join(settings)})." if settings else ".")
        )
    ranking = run.get("ranking", {"by": "none", "top": None})
    sentences += _test_sentences(result)
    if ranking.get("order") == "explained":
        sentences.append(
            "They were sorted by the variation that each explains in its genes beyond the earlier "
            "ones."
        )
    elif ranking["by"] not in ("combined", "none"):
        is_published = set(ranking["by"].split("+")) <= {"asr", "msr", "smsr", "ve", "vet"}
        sentences.append(f"They were ranked by {ranking['by']}{cite(_STUDY * is_published)}.")
    if ranking["top"]:
        sentences.append(f"At most the first {ranking['top']} were kept.")
    if any(one.weights is not None for one in result):
        sentences.append(
            "A bicluster's activity is the weighted mean of its standardised genes (an eigengene), "
            "and a gene's weight is its correlation with that activity; for blocks and untested "
            "biclusters, uncentred and within their own columns."
        )
    if stability := run.get("stability"):
        sentences.append(
            f"For stability, the search was rerun on {counted(stability['n_runs'], 'subsample')} "
            f"of {stability['share']:.0%} of the rows and columns; a bicluster came back if its "
            f"entries there matched one found at a Jaccard index of {stability['min_jaccard']} "
            "or more. Coherence was measured in the columns left out."
        )
    if meaning.collection is not None:
        files = f" ({', '.join(meaning.gene_set_files)})" * bool(meaning.gene_set_files)
        sentences.append(
            f"Enrichment in {counted(len(meaning.collection.sets), 'gene set')}{files} was tested "
            f"with the hypergeometric test, against the {len(meaning.collection.genes):,} "
            "genes analysed."
        )
    if meaning.annotation_tests is not None:
        sentences.append(
            "Annotated groups were tested with the hypergeometric test, and numeric annotations "
            "with the two-sided Mann-Whitney test."
        )
    if meaning.trait_tests is not None:
        covariates = " and ".join(meaning.traits.covariates)
        sentences.append(
            "Activities were tested against each annotation by linear regression"
            + ", and against survival by Cox's model with Efron's ties"
            * bool(meaning.traits.outcomes)
            + f", adjusted for {covariates}" * bool(covariates)
            + "; a tie counted only if it held on ranks too."
        )
    if meaning.collection is not None or meaning.annotation_tests is not None:
        sentences.append(
            f"The false-discovery rate q was controlled over all tests of a kind"
            f"{cite(_FALSE_DISCOVERIES)}, and q ≤ {SIGNIFICANT} was taken as significant."
        )
    return " ".join(sentences), references


def _data_sentences(record: dict[str, Any]) -> list[str]:
    """Results stored by 0.2.0 record neither the kind of data nor a rule for low genes."""
    sentences = []
    if (kind := record.get("kind")) in KINDS:
        source = "as given" if record.get("kind_given") else "judged from the values"
        sentences.append(f"The kind of data, {source}, was “{kind}” ({KINDS[kind]}).")
    if sample := record.get("sample"):
        sentences.append(
            f"The search took {len(sample['columns']):,} cells, with a preference for those far "
            "out on a principal component. All cells were then assigned to identities by a "
            "quasi-Poisson model, and to programs by discriminant analysis of their activities."
        )
    if rule := record.get("low_rule"):
        sentences.append(
            f"A row needed {rule}, which set aside {record['n_low_rows']:,} as too low to measure."
        )
    return sentences


def _test_sentences(result: Biclustering) -> list[str]:
    if not is_tested(result):
        return ["They were not tested against chance."]
    if "order" not in result.run.get("ranking", {}) and "background" not in result.run:  # 0.2.0
        return [
            "They were weighed by their evidence against a background of independent cells, and "
            "those expected by chance or mostly repeating a better one were dropped."
        ]
    if result.run.get("background", {}).get("scale") == "cells":
        return [
            "Cells were clustered on principal components, with broad programs removed, and each "
            "cluster was searched again. Identities are nodes of a tree of the clusters, and "
            "programs come from independent component analysis. Markers of at least 1.5-fold were "
            "chosen by a quasi-Poisson test, and each bicluster was tested on them, allowing for "
            "the choice of genes and cells."
        ]
    return [
        "Each was tested on its own members, allowing for the search: as a module, against "
        "independent genes with the observed correlation between samples; as a block, against a "
        "background of row and column effects; or as a sample group, against independent samples.",
        "Those expected by chance or mostly repeating a better one were dropped.",
    ]


def _was_cut(record: dict[str, Any], n_rows_kept: int) -> bool:
    return bool(record.get("top_variable") == n_rows_kept and record["rows_set_aside"])
