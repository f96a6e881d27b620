"""The files that interpret a result."""

from pathlib import Path
from typing import Any

from gingham.interpret.context import Context, Meaning
from gingham.io.files import PathLike, check_destination, tsv_text, write_files
from gingham.prepare import Prepared, prepare_as_recorded
from gingham.report.page import render_page
from gingham.result import REPORT_FILES, Biclustering, recorded_result


def write_report(
    result: Any,
    data: Any,
    folder: PathLike,
    *,
    gene_sets: Any = None,
    annotations: Any = None,
    covariates: Any = None,
    survival: Any = None,
    overwrite: bool = False,
) -> list[str]:
    """Write report.html into `folder`, with the tables of the tests that apply.

    Parameters
    ----------
    result : what `discover`, `rank` or `load_result` returned, or a fitted gingham estimator
    data : the matrix that it came from, which is checked against the recorded checksum
    gene_sets, annotations, covariates, survival : as for `enrich` and `associate`; annotations
        that came with the matrix are used too
    overwrite : replace a table that would change, or the page of another result

    Returns
    -------
    Notes on how the gene sets and the annotations matched the matrix.
    """
    result = recorded_result(result)
    prepared = prepare_as_recorded(data, result.run)
    meaning = Context(prepared, gene_sets, annotations, covariates, survival).interpret(result)
    files = report_files(result, prepared, meaning)
    changed = [name for name in files if not _is_replaceable(Path(folder, name), files[name])]
    check_destination(folder, changed, overwrite)
    write_files(folder, files, overwrite=True)
    return meaning.notes


def report_files(result: Biclustering, data: Prepared, meaning: Meaning) -> dict[str, str]:
    tables = meaning.enrichment, meaning.annotation_tests, meaning.trait_tests
    texts = [None if table is None else tsv_text(table) for table in tables]
    texts.append(render_page(result, data, meaning))
    return {name: text for name, text in zip(REPORT_FILES, texts, strict=True) if text is not None}


def _is_replaceable(path: Path, text: str) -> bool:
    """Nothing is lost with the same table, or with the page of the same result."""
    if not path.is_file():
        return False
    old, new = path.read_bytes(), text.encode()
    end_of_identity = new.find(b"<title>") if path.suffix == ".html" else None
    return old[:end_of_identity] == new[:end_of_identity]
