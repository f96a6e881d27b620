"""A result and its run, in plain words."""

from typing import Any, NamedTuple

from gingham.catalog import METHODS
from gingham.checks import counted
from gingham.interpret.context import Meaning
from gingham.result import Biclustering

SIGNIFICANT = 0.05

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
    "co-expressed, up": "The {rows} vary together, and are high in these {columns}.",
    "co-expressed, down": "The {rows} vary together, and are low in these {columns}.",
    "co-expressed, up and down": "The {rows} vary together; in these {columns} some are high and "
    "the others low.",
    "ones": "The {rows} have a 1 in all of these {columns} more often than chance would give.",
}

# A name for each score, and what it tells.
SCORES = {
    "evidence": (
        "Evidence",
        "How much better a pattern explains these cells than noise does, after paying for the "
        "search. On a log scale: above 7 is beyond chance, and larger is stronger.",
    ),
    "stability": (
        "Stability",
        "The share of repeated searches, each on part of the data, in which it came back.",
    ),
    "support": ("Support", "How many of the ensemble's methods found it."),
    "aligned_asr": (
        "Agreement",
        "The mean rank correlation between members within the bicluster, once reversed ones are "
        "turned round (aligned ASR). 1 is perfect; a block that is only high or low scores little.",
    ),
    "expected_by_chance": ("Expected by chance", "How many as good a matrix of noise would hold."),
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


def leading_scores(result: Biclustering) -> list[str]:
    """Those worth a column of the table. Ranks say nothing about blocks of ones."""
    names = ["evidence", "stability", "support"]
    names += ["aligned_asr"] * any(one.pattern != "ones" for one in result)
    return [name for name in names if result and name in result[0].scores]


def is_ordered_by_interest(result: Biclustering) -> bool:
    evidence = [one.scores.get("evidence", 0) for one in result]
    is_combined = result.run.get("ranking", {}).get("by") == "combined"
    return is_combined and len(result) > 10 and evidence != sorted(evidence, reverse=True)


def pattern_sentence(pattern: str | None, nouns: Nouns) -> str:
    words = {"row": nouns.row, "rows": f"{nouns.row}s", "columns": f"{nouns.column}s"}
    return _PATTERNS.get(pattern or "", "").format(**words)


def headline(result: Biclustering, meaning: Meaning, nouns: Nouns) -> str:
    n_rows, n_columns = result.run["input"]["shape"]
    size = f"{counted(n_rows, nouns.row)} and {counted(n_columns, nouns.column)}"
    if not result:
        is_tested = result.run.get("ranking", {}).get("by") == "combined"
        return (
            f"No bicluster {'stands out from chance' if is_tested else 'was found'} among {size}."
        )
    matches = []
    for table, what in [
        (meaning.enrichment, "enriched in a gene set"),
        (meaning.annotation_tests, "tied to an annotation"),
    ]:
        if table is not None:
            count = table.bicluster[table.q <= SIGNIFICANT].nunique()
            matches.append(f"{count or 'none'} {'are' if count > 1 else 'is'} {what}")
    found = f"{counted(len(result), 'bicluster')} {'were' if len(result) > 1 else 'was'} found"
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
        f"We {record['description'][0].lower()}{record['description'][1:]}".replace(
            "they are", "they were"
        ),
    ]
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
    if ranking["by"] == "combined":
        sentences.append(
            "They were weighed by their evidence against a background of independent cells, and "
            "those expected by chance or mostly repeating a better one were dropped."
        )
    elif ranking["by"] != "none":
        is_published = set(ranking["by"].split("+")) <= {"asr", "msr", "smsr", "ve", "vet"}
        sentences.append(f"They were ranked by {ranking['by']}{cite(_STUDY * is_published)}.")
    if ranking["top"]:
        sentences.append(f"At most the first {ranking['top']} were kept.")
    if stability := run.get("stability"):
        sentences.append(
            f"For stability, the search was rerun on {counted(stability['n_runs'], 'subsample')} "
            f"of {stability['share']:.0%} of the rows and columns; a bicluster came back if its "
            f"cells there matched a find at a Jaccard index of {stability['min_jaccard']} or more."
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
    if meaning.collection is not None or meaning.annotation_tests is not None:
        sentences.append(
            f"The false-discovery rate q was controlled over all tests of a kind"
            f"{cite(_FALSE_DISCOVERIES)}, and q ≤ {SIGNIFICANT} was taken as significant."
        )
    return " ".join(sentences), references


def _was_cut(record: dict[str, Any], n_rows_kept: int) -> bool:
    return bool(record.get("top_variable") == n_rows_kept and record["rows_set_aside"])
