from pathlib import Path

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
def test_the_page_says_what_was_found_and_shows_names_as_typed(frame, folder, visit, width):
    page = visit(folder / "report.html", width)
    assert page.inner_text(".lead").startswith("3 biclusters were found among 5,100 genes")
    card = page.locator("#bicluster-1")
    weights = gingham.rank(frame, [(range(5), range(4))], "none")[0].weights
    by_weight = [AWKWARD[row] for row in np.argsort(-weights)]
    assert card.locator("textarea.rows").input_value().split("\n") == by_weight != AWKWARD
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
    assert sorted(page.input_value("#search").split(" ")) == ["g0", "g1"]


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


def test_families_are_listed_under_their_heads(frame, tmp_path, visit):
    ranked = gingham.rank(frame, [(range(i, i + 3), range(4)) for i in (5, 15, 25, 35)], "none")
    described = [
        one.replace(kind="module", response="graded", family=family)
        for one, family in zip(ranked, [1, 2, 1, None], strict=True)
    ]
    write_report(gingham.Biclustering(described, ranked.run), frame, tmp_path)
    page = visit(tmp_path / "report.html")
    assert "in 3 families" in page.inner_text(".lead")
    assert "correlation between samples" in page.inner_text("#kinds")
    assert shown(page) == ["1", "3", "2", "4"]
    for text in ("family of bicluster 1", "graded", "high side"):
        assert text in page.inner_text("#bicluster-3")
    page.check("#heads")
    assert shown(page) == ["1", "2", "4"]
    page.fill("#search", "g21")
    assert shown(page) == ["3"]
    page.fill("#search", "")
    page.uncheck("#heads")
    for title, order in [("#", ["1", "2", "3", "4"]), ("Family", ["1", "3", "2", "4"])]:
        page.click(f"#summary th:has-text('{title}')")
        assert shown(page) == order


def test_the_page_says_what_was_tested_and_what_sorts_the_list(tmp_path):
    rng = np.random.default_rng(0)
    means = rng.lognormal(3, 2, size=(600, 1)) * np.ones(20)
    means[:40, :8] *= 8
    counts, pages = rng.poisson(means), {}
    for by in ("combined", "msr"):
        write_report(gingham.rank(counts, [(range(40), range(8))], by), counts, tmp_path / by)
        pages[by] = (tmp_path / by / "report.html").read_text()
        assert "was “counts”" in pages[by]
        assert "A row needed 5 reads in at least 2 columns" in pages[by]
    for words in ("tested on its own members", "beyond what the ones before it do", "E-value"):
        assert words in pages["combined"]
        assert words not in pages["msr"]
    assert "not tested against chance" in pages["msr"]
    assert "not tested against chance" not in pages["combined"]


def test_a_result_of_0_2_0_keeps_its_own_words(tmp_path):
    stored = Path(__file__).parent / "stored_by_0_2_0"
    result = gingham.load_result(stored / "counts.json")
    result.save(tmp_path)
    assert "weight" not in result.members()
    assert result.activities().shape == (7, 0)
    result.run["ranking"]["by"] = "combined"
    write_report(result, stored / "counts.tsv", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "background of independent cells" in page
    for words in ("numbered by", "kind of data", "eigengene", "not tested"):
        assert words not in page
