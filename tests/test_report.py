import numpy as np
import pandas as pd
import pytest

import gingham
from gingham import Bicluster, InputError, write_report

AWKWARD = ["<b>x", "=A1", "$a_{$", "</textarea><script>alert(1)</script>", "{{ 7 * 7 }}"]


@pytest.fixture(scope="module")
def frame():
    values = np.random.default_rng(0).normal(size=(5100, 12))
    values[:5, :4] += 5
    values[7, 7] = np.nan
    rows = [*AWKWARD, *(f"g{i}" for i in range(5095))]
    return pd.DataFrame(values, rows, ["<i>s", *"abcdefghij", "x" * 200])


@pytest.fixture(scope="module")
def folder(frame, tmp_path_factory):
    found = [
        Bicluster(range(5), range(4)),
        Bicluster(range(10, 5010), range(12)),
        ([5, 6], [4, 11]),
    ]
    write_report(
        gingham.rank(frame, found, "none"),
        frame,
        folder := tmp_path_factory.mktemp("report"),
        gene_sets={"=<u>set": AWKWARD[:4], "other": ["g9"]},
        annotations=pd.DataFrame({"<s>kind": ["<a>"] * 4 + ["b"] * 8}, frame.columns),
    )
    return folder


def shown(page):
    return page.locator("#summary tbody tr:visible td:first-child").all_inner_texts()


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_says_what_was_found_and_shows_names_as_typed(folder, visit, width):
    page = visit(folder / "report.html", width)
    assert page.inner_text(".lead").startswith("3 biclusters were found among 5,100 genes")
    card = page.locator("#bicluster-1")
    assert card.locator("textarea.rows").input_value().split("\n") == AWKWARD
    for text in ("5 genes, 4 annotated", "=<u>set", "<s>kind: <a>", "<b>x"):
        assert text in card.inner_text()
    assert page.locator("u, s").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert "1 missing value" in page.inner_text("#data")
    assert "Benjamini" in page.inner_text("#methods")


def test_sorting_searching_and_copying(folder, visit):
    page = visit(folder / "report.html")
    for order in (["3", "1", "2"], ["2", "1", "3"]):
        page.click("#summary th:has-text('Genes')")
        assert shown(page) == order
    for typed, expected in [("G1", ["3"]), ("g500", ["2"]), ("<i>", ["2", "1"]), ("zz", [])]:
        page.fill("#search", typed)
        assert shown(page) == expected
        assert page.locator(".card:visible").count() == len(expected)
    page.fill("#search", "")
    page.click("#bicluster-3 .copy")
    page.press("#search", "ControlOrMeta+v")
    assert page.input_value("#search") == "g0 g1"


def test_an_empty_result(frame, tmp_path, visit):
    write_report(gingham.rank(frame[:50], []), frame[:50], tmp_path, gene_sets={"a": ["g1"]})
    assert visit(tmp_path / "report.html").inner_text(".lead").startswith("No bicluster")


def test_the_tables_hold_no_formula(folder):
    assert pd.read_csv(folder / "enrichment.tsv", sep="\t").gene_set[0] == "'=<u>set"
    assert pd.read_csv(folder / "annotation_tests.tsv", sep="\t").group[0] == "<a>"


def test_the_methods_paragraph_comes_from_the_run(frame, tmp_path):
    counts = np.exp(frame[:200] + 3).round()
    result = gingham.discover(counts, gingham.ROCC(n_init=1), rank_by="asr", top=2, top_variable=50)
    write_report(result, counts, tmp_path)
    page = (tmp_path / "report.html").read_text()
    for words in (
        "ROCC [1]",
        "n_init = 1",
        "seed 0",
        "Deodhar",
        "asr [2]",
        "by variance",
        "library",
    ):
        assert words in page
    with pytest.raises(InputError, match="overwrite"):
        write_report(gingham.rank(counts, []), counts, tmp_path)
