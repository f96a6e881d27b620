import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gingham
from gingham import InputError, write_report
from gingham.interpret.terms import folded, set_titles
from gingham.plot.views.families import enclosing
from gingham.plot.views.labels import distinct_labels
from gingham.report.words import next_steps


def reported(result, data, folder, **known):
    """The titles, and the page's text without its scripts."""
    result.save(folder, overwrite=True)
    write_report(result, data, folder, overwrite=True, **known)
    page = (folder / "report.html").read_text("utf-8").split("<script")[0]
    titles = pd.read_csv(folder / "biclusters.tsv", sep="\t").title
    return list(titles), " ".join(html.unescape(re.sub("<.*?>", "", page)).split())


@pytest.fixture(scope="module")
def planted():
    values = np.random.default_rng(0).normal(size=(2000, 40))
    values[:40, :12] += 3
    names = [f"{'heated' if j < 12 else 'cool'}_{j}" for j in range(40)]
    frame = pd.DataFrame(values, [f"g{i}" for i in range(2000)], names)
    return frame, gingham.rank(frame, [(range(40), range(12))])


@pytest.mark.parametrize(
    ("sets", "name"),
    [
        ({"significant but small": range(3)}, None),
        ({"broad": range(800)}, None),
        ({"broad": range(400), "tRNA export": range(10, 45)}, "tRNA export"),
        ({"CPX-1234": range(8)}, None),
        ({"CPX-1234": range(40), "iron uptake": range(20)}, "Iron uptake"),
        ({"HALLMARK_G2M_CHECKPOINT": range(20)}, "G2M checkpoint"),
    ],
)
def test_only_a_strong_enrichment_becomes_a_name(planted, tmp_path, sets, name):
    frame, result = planted
    sets = {key: frame.index[rows] for key, rows in sets.items()}
    assert gingham.enrich(result, sets).q.min() < 0.05
    (title,), _ = reported(result, frame, tmp_path, gene_sets=sets)
    hubs = ", ".join(result[0].names_by_weight()[:3])
    assert title == f"{name or hubs}: 40 genes, up in 12 samples named “heated”"


@pytest.mark.parametrize(
    ("column", "ending"),
    [
        (["WT"] * 12 + ["mutant"] * 28, "down in mutant"),
        (["yes"] * 12 + ["no"] * 28, "up in high dose yes"),
        (
            ["a_b"] * 6 + ["liver"] * 6 + ["brain", "gut"] * 14,
            "up in (a b and liver|liver and a b)",
        ),
        (np.linspace(0.5, 9, 40), "falling with high dose"),
        (["x", "y"] * 20, "named “heated”"),
    ],
)
def test_a_title_tells_the_direction_and_the_condition(planted, tmp_path, column, ending):
    frame, result = planted
    known = pd.DataFrame({"high_dose": column}, frame.columns)
    assert re.search(f"{ending}$", reported(result, frame, tmp_path, annotations=known)[0][0])


def test_odd_samples_are_told(planted, tmp_path):
    frame = planted[0].copy()
    frame["cool_39"] = frame["cool_38"] + 0.01 * frame["cool_39"]
    result = gingham.rank(frame, [(range(40), range(12))])
    labels = pd.Series(["hot"] * 12 + ["cold"] * 28, frame.columns)
    assert "Check" not in reported(result, frame, tmp_path, annotations=labels)[1]
    labels["heated_3"] = "cold"
    findings = reported(result, frame, tmp_path, annotations=labels)[1].split("Overview")[1]
    assert "cool_38 and cool_39" in findings
    assert "except for 'heated_3'. Check its label" in findings


def test_the_table_leads_with_meaning_and_a_report_spares_edits(planted, tmp_path):
    frame, result = planted
    columns = list(result.to_frame())
    assert columns[:4] == ["bicluster", "title", "hub_genes", "explained"]
    assert set(columns[-6:]) == set(gingham.measures.MEASURES)
    result.save(tmp_path)
    (table := tmp_path / "biclusters.tsv").write_text(edited := table.read_text() + "mine\n")
    write_report(result, frame, tmp_path, gene_sets={"heat": frame.index[:40]})
    assert table.read_text() == edited


def test_a_shared_description_is_no_title():
    table = pd.DataFrame(
        [("CPX-101", "IntAct"), ("CPX-102", "IntAct"), ("GO:0006412", "translation")],
        columns=["gene_set", "description"],
    )
    assert list(set_titles(table).values()) == ["CPX-101", "CPX-102", "translation"]


def test_a_set_folds_under_the_one_it_repeats():
    genes = np.arange(40)
    holds = np.array([genes < 20, genes >= 20, genes >= 25, genes < 8, genes < 2])
    assert folded(holds) == [0, 1, 1, 0, 4]


@given(
    st.lists(
        st.lists(
            st.sampled_from(["wild_type_strain_", "a", "b", "_replicate_one"]), max_size=7
        ).map("".join),
        min_size=1,
        unique=True,
    )
)
def test_different_names_get_different_labels(names):
    labels = distinct_labels(names, 30)
    assert len(set(labels)) == len(names)


def test_the_methods_paragraph_comes_from_the_run(planted, tmp_path):
    counts = np.exp(planted[0][:200] / 2 + 4).round()
    counts.iloc[:40, :12] = 5000 + counts.iloc[:40, :12]
    counts.iloc[5, 5] = np.nan
    result = gingham.discover(counts, gingham.ROCC(n_init=1), rank_by="asr", top=2, top_variable=50)
    groups = pd.Series(["a", "b"] * 20, counts.columns)
    text = reported(result, counts, tmp_path, annotations=groups)[1]
    for words in ("ratios [1]", "ROCC [2]", "n_init = 1", "seed 0", "Deodhar", "asr [3]"):
        assert words in text
    for words in ("by variance", "had 1 missing value", "hypergeometric test for groups"):
        assert words in text
    for words in ("Mann-Whitney", "Cox", "Enrichment", "beyond chance"):
        assert words not in text
    ages = pd.Series(np.linspace(20.5, 60, 40), counts.columns)
    text = reported(result, counts, tmp_path, annotations=ages)[1]
    assert "Mann-Whitney" in text
    assert "hypergeometric" not in text
    with pytest.raises(InputError, match="overwrite"):
        write_report(gingham.rank(counts, []), counts, tmp_path)


def test_the_page_says_what_was_tested_and_what_sorts_the_list(tmp_path):
    rng = np.random.default_rng(0)
    means = rng.lognormal(3, 2, size=(600, 1)) * np.ones(20)
    means[:40, :8] *= 8
    counts, pages = rng.poisson(means), {}
    for by in ("combined", "msr"):
        write_report(gingham.rank(counts, [(range(40), range(8))], by), counts, tmp_path / by)
        pages[by] = (tmp_path / by / "report.html").read_text()
        assert "was “counts”" in pages[by]
        assert "A gene needed 5 reads in at least 2 columns" in pages[by]
    for words in ("tested on its own members", "beyond what the ones before it do", "E-value"):
        assert words in pages["combined"]
        assert words not in pages["msr"]
    assert "not tested against chance" in pages["msr"]
    assert "not tested against chance" not in pages["combined"]


def test_a_result_of_0_2_0_keeps_its_own_words(tmp_path):
    stored = Path(__file__).parents[1] / "stored_by_0_2_0"
    result = gingham.load_result(stored / "counts.json")
    result.save(tmp_path)
    assert "weight" not in result.members()
    assert result.activities().shape == (7, 0)
    result.run["ranking"]["by"] = "combined"
    write_report(result, stored / "counts.tsv", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "background of independent entries" in page
    for words in ("numbered by", "kind of data", "eigengene", "not tested"):
        assert words not in page


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"n_low_rows": 60}, "--min-count 0"),
        ({"top_variable": 50}, "--top-variable"),
        ({"adjusted": {"batch": []}}, "--adjust"),
        ({"normalize": "none"}, "without --normalize"),
    ],
)
def test_an_empty_result_advises_only_on_what_was_done(change, advice):
    def steps(preparation):
        run = {"method": "auto", "input": {"shape": [100, 20]}, "preparation": preparation}
        return " ".join(next_steps(run))

    assert advice in steps({"kind": "counts"} | change)
    assert advice not in steps({"kind": "counts"})


def test_a_group_of_cells_lies_under_the_smallest_that_holds_it():
    spans = [(0, 3), (0, 20), (0, 8), (20, 30), (15, 25)]
    groups = [gingham.Bicluster([0], range(*span), kind="sample group") for span in spans]
    assert enclosing([*groups, gingham.Bicluster([0], range(2), kind="module")]) == {1: 3, 3: 2}
