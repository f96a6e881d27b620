"""Gene sets in every form, and names that match although they are spelled differently."""

import gzip
import http.server
import json
import threading
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import gingham
from gingham import InputError, associate, enrich, read_gmt
from gingham.cli import app

SETS = {"SET_A": ["TP53", "EGFR", "MYC"], "SET_B": ["CD4", "IL6"]}
PAIRS = [(name, gene) for name, genes in SETS.items() for gene in genes]
SYMBOLS = ["TP53", "EGFR", "MYC", "CD4", "IL6", "TNF", "ACTB", "GAPDH"]
IDS = [f"ENSG{i:011}.{i + 1}" for i in range(8)]
SAMPLES = ["P.01", "P.02", "X3b", "X4b", "e", "f"]


def lines(pattern, header=""):
    return header + "".join(pattern.format(name, gene) + "\n" for name, gene in PAIRS)


def result_on(genes, samples=SAMPLES, **options):
    values = np.random.default_rng(0).normal(size=(len(genes), len(samples)))
    return gingham.rank(
        pd.DataFrame(values, genes, samples), [([0, 1, 2], [0, 1])], "none", **options
    )


@pytest.mark.parametrize(
    "text",
    [
        "SET_A\tSET_B\nna\tna\nTP53\tCD4\nEGFR\tIL6\nMYC\t\n",
        "SET_B,SET_A\nCD4,TP53\nIL6,EGFR\n,MYC\n",
        lines("{}\t{}"),
        lines("{1}\t{0}"),
        lines("{}\t{}", "term\tgene\n"),
        lines("{1},{0}", "Gene Symbol,Pathway\n"),
        lines("{0}\tall about {0}\t{1}", "term\tname\tgene\n"),
        lines("{0}\tall about {0}\t{1}"),
        lines("H\t{0}\t{1}\t99", "gs_cat\tgs_name\tgene_symbol\tentrez_gene\n"),
        lines("{}\t{}\t0.5", "source\ttarget\tweight\n"),
        "term\tgenes\nSET_A\tTP53, EGFR, MYC\nSET_B\tCD4;IL6\n",
        json.dumps({name: {"geneSymbols": genes} for name, genes in SETS.items()}),
        json.dumps(SETS, indent=2),
        "// saved today\n" + json.dumps(SETS),
    ],
)
def test_every_form_gives_the_same_sets_by_either_route(write, text):
    assert read_gmt(path := write(text)) == SETS
    result = result_on(SYMBOLS)
    assert list(enrich(result, path).p) == list(enrich(result, SETS).p)


@pytest.mark.parametrize(
    "text",
    [
        "gene\ta\tb\tc\nA\t1.5\t2\t3\nB\t2\t3\t4\n",
        "gene\ta\tb\tc\nA\t15\t2\t3\nB\t2\t3\t4\nC\t9\t8\t7\n",
        "id\tsymbol\ttype\nE1\tTP53\tcoding\nE2\tMYC\tlnc\nE3\tCD4\tpseudo\n",
        "SET_A\tSET_B\tSET_C\nTP53\tCD4\tTNF\nEGFR\tIL6\tMYC\n",
        '{"a": 1}',
        "sample,group,sex,note\na,ctl,male\nb,ctl,male,late\nc,trt,male\nd,trt,female\n",
    ],
)
def test_another_table_is_never_taken_for_a_gmt(write, text):
    with pytest.raises(InputError):
        read_gmt(write(text))


def test_a_first_set_is_not_taken_for_a_header(write):
    assert read_gmt(write("my set\ttarget genes\tA\tB\nother\tmore of them\tC\n")) == {
        "my set": ["A", "B"],
        "other": ["C"],
    }


def test_a_gmt_without_descriptions_keeps_its_first_genes(write, caplog):
    path = write("SET_A\tTP53\tEGFR\tMYC\nSET_B\tCD4\tIL6\n", "sets.gmt")
    read_gmt(path)
    assert "look like genes" in caplog.text
    table = enrich(result_on(SYMBOLS), path)
    assert (table.overlap[0], "count as members" in str(table.attrs["notes"])) == (3, True)


def test_gaf_with_obo(write):
    def line(symbol, term, qualifier="involved_in"):
        return f"DB\tS{symbol}\t{symbol}\t{qualifier}\t{term}\tPMID:1\tIDA\t\tP\t\tY{symbol}|old\n"

    notes = [("TP53", "GO:3"), ("EGFR", "GO:9"), ("MYC", "GO:1"), ("CD4", "GO:3", "NOT|enables")]
    gaf = write("!gaf-version: 2.2\n" + "".join(line(*note) for note in notes), "a.gaf")
    obo = write(
        "format-version: 1.2\n\n[Term]\nid: GO:1\nname: top\n\n[Term]\nid: GO:4\nname: apart\n\n"
        "[Term]\nid: GO:2\nname: middle\nalt_id: GO:9\nis_a: GO:1 ! top\n\n[Term]\nid: GO:3\n"
        "name: low\nrelationship: part_of GO:2 ! middle\nrelationship: regulates GO:4\n",
        "go.obo",
    )
    for genes in (SYMBOLS, [f"Y{symbol}" for symbol in SYMBOLS]):
        table = enrich(result_on(genes), [gaf, obo])
        assert dict(zip(table.description, table.set_size, strict=True)) == {
            "top": 3,
            "middle": 2,
            "low": 1,
        }
    for alone, cause in [(gaf, "go-basic.obo"), (obo, "has no genes")]:
        with pytest.raises(InputError, match=cause):
            enrich(result_on(SYMBOLS), alone)


def test_collections_are_downloaded_once_for_the_matrix_s_species(tmp_path, monkeypatch):
    for folder, name, text in [
        ("2024.1.Hs", "h.all.v2024.1.Hs", "HUMAN\tna\tTP53\tMYC\n"),
        ("2024.1.Mm", "mh.all.v2024.1.Mm", "MOUSE\tna\tEgfr\tMyc\n"),
        ("2024.1.Hs", "c5.go.bp.v2024.1.Hs", "<html>Please log in</html>"),
    ]:
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / f"{name}.symbols.gmt").write_text(text, newline="\n")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache" / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    human, mouse = result_on(SYMBOLS), result_on([name.capitalize() for name in SYMBOLS])
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GINGHAM_MSIGDB", f"http://127.0.0.1:{server.server_port}")
        assert list(enrich(human, "hallmark").gene_set) == ["HUMAN"]
        assert list(enrich(mouse, "Hallmark").gene_set) == ["MOUSE"]
        for name, cause in [("go-bp", "not a whole GMT"), ("reactome", "404")]:
            with pytest.raises(InputError, match=cause):
                enrich(human, name)
        server.shutdown()
    assert list(enrich(human, "hallmark-mouse").gene_set) == ["MOUSE"]
    assert len(list((tmp_path / "cache").rglob("*.*"))) == 2


GTF = "".join(
    f'1\thavana\t{kind}\t1\t9\t.\t+\t.\tgene_id "{name[:15]}"; v "5"; gene_name "{symbol}";\n'
    for name, symbol in zip(IDS, SYMBOLS, strict=True)
    for kind in ("gene", "exon")
)
NAMES = pd.DataFrame({"type": "protein coding", "Gene stable ID": IDS, "Gene name": SYMBOLS})


@pytest.mark.parametrize(
    "source",
    [
        NAMES.to_csv(index=False),
        NAMES.iloc[:, ::-1].to_csv(sep="\t", header=False, index=False),
        gzip.compress(f"#!genome-build\n{GTF}".encode(), mtime=0),
        "".join(
            f"1\te\tgene\t1\t9\t.\t+\t.\tID=gene:{a};Name={b}\n"
            for a, b in zip(IDS, SYMBOLS, strict=True)
        ),
        NAMES,
        dict(zip(IDS, SYMBOLS, strict=True)),
    ],
    ids=range(6),
)
def test_symbols_are_shown_and_matched_and_ids_kept(write, source):
    result = result_on(IDS, gene_names=write(source) if isinstance(source, str | bytes) else source)
    assert result[0].row_names == IDS[:3]
    assert set(result.to_frame().hub_genes[0].split(", ")) == set(SYMBOLS[:3])
    assert set(result.members().symbol[:3]) == set(SYMBOLS[:3])
    assert (enrich(result, SETS).overlap[0], enrich(result, {"x": IDS[:2]}).overlap[0]) == (3, 2)
    other = pd.DataFrame(np.random.default_rng(1).normal(size=(8, 6)), SYMBOLS)
    assert gingham.project(result, other).preservation.rows_found[0] == 3


def test_the_report_searches_symbols_given_later(tmp_path, write, visit):
    pd.DataFrame(np.random.default_rng(0).normal(size=(8, 6)), IDS, SAMPLES).to_csv(
        matrix := tmp_path / "m.csv"
    )
    gingham.rank(matrix, [([0, 1, 2], [0, 1])], "none").save(out := tmp_path / "out")
    words = ["report", str(out), str(matrix)]
    sets = ["--gene-sets", str(write(lines("{}\t{}"), "sets.tsv"))]
    assert "--gene-names" in CliRunner().invoke(app, words + sets).stderr
    assert CliRunner().invoke(app, words).exit_code == 0
    assert CliRunner().invoke(app, [*words, *sets, "--gene-names", str(write(GTF))]).exit_code == 0
    assert "TP53" in (out / "biclusters.tsv").read_text()
    page = visit(out / "report.html")
    for typed in ("tp53", IDS[0], IDS[0][:15]):
        page.fill("#search", typed)
        assert f"In a bicluster: TP53 ({IDS[0]})" in page.inner_text("#answer")


def test_versions_probes_and_swapped_axes():
    table = enrich(result_on(IDS), {"x": [name[:15] for name in IDS[:3]]})
    assert (table.overlap[0], "version" in str(table.attrs["notes"])) == (3, True)
    probes = dict(zip(IDS, ["TP53", "TP53", *SYMBOLS[2:]], strict=True))
    assert enrich(result_on(IDS), SETS, gene_names=probes).loc[
        0, ["overlap", "background"]
    ].tolist() == [2, 7]
    assert (
        enrich(result_on([f"{name}|{i}" for i, name in enumerate(SYMBOLS)]), SETS).overlap[0] == 3
    )
    with pytest.raises(InputError, match="--transpose"):
        enrich(result_on(list("abcd"), SYMBOLS), SETS)
    with pytest.raises(InputError, match="No gene of the matrix is among the gene names"):
        result_on(SYMBOLS[:4], gene_names={"other": "X"})


def test_a_hash_in_a_name_is_no_repeat(tmp_path):
    result_on(["clone#1", "clone#2", "A", "A"]).to_gmt(tmp_path / "a.gmt")
    assert set(read_gmt(tmp_path / "a.gmt")["bicluster_1"]) == {"clone#1", "clone#2", "A"}


@pytest.mark.parametrize(
    ("samples", "listed", "note"),
    [
        (SAMPLES, ["P-01", "P 02", "3b", "4b", "e", "f"], "as R rewrites"),
        (["P-01", "P 02", "3b", "4b", "e", "f"], SAMPLES, "as R rewrites"),
        ([f"LFQ intensity {name}" for name in "ABCDEF"], list("ABCDEF"), "measure"),
        ([f"out/s_{i}.sorted.bam" for i in range(6)], [f"s_{i}" for i in range(6)], "folder"),
        ([f"TCGA.AA.000{i}.01A" for i in range(6)], [f"TCGA-AA-000{i}" for i in range(6)], "TCGA"),
        (["\u00e9", *"bcdef"], ["e\u0301", *"bcdef"], "[]"),
    ],
)
def test_sample_names_match_in_their_usual_disguises(write, samples, listed, note):
    known = pd.DataFrame({"sample": listed, "group": list("xxyyyy")})[::-1]
    table = associate(result_on(SYMBOLS, samples), write(known.to_csv(index=False)))
    assert (table.group[0], table.overlap[0], table.background[0]) == ("x", 2, 6)
    assert note in str(table.attrs["notes"])


def test_names_that_r_would_merge_are_not_guessed():
    known = {"a-1": "x", "a 1": "y", "b": "x", "c": "y", "d": "y"}
    table = associate(result_on(SYMBOLS, ["a.1", "b", "c", "d"]), known)
    assert table.background[0] == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sample\tgroup\tsex\n{0}\t{1}\t{2}\t\n", ["group", "sex"]),
        ("group\tsex\t\n{0}\t{1}\t{2}\n", ["group", "sex"]),
        ("sample\tgroup\tgroup\n{0}\t{1}\t{2}\n", ["group", "group#2"]),
        ('sample\tgroup\tsex\tnote\n{0}\t{1}\t{2}\t"same\n', ["group", "sex"]),
    ],
)
def test_annotations_keep_their_headings(write, text, expected):
    header, line = text.split("\n", 1)
    body = "".join(map(line.format, SAMPLES, "xxyyyy", "mfmfmf", strict=True))
    table = associate(result_on(SYMBOLS), write(f"{header}\n{body}"))
    assert table.groupby("annotation").group.min().to_dict() == dict(
        zip(expected, "xf", strict=True)
    )


def test_commas_merged_cells_and_cls(write, tmp_path):
    result, ratios = result_on(SYMBOLS), ["1,125", "1", "1,500", "2,250", "3", "7"]
    body = [f'{name};"{ratio}"\n' for name, ratio in zip(SAMPLES, ratios, strict=True)]
    assert associate(result, write("id;ratio\n" + "".join(body))).median_inside[0] == 1.0625
    with pytest.raises(InputError, match="decimal mark or a thousands"):
        associate(result, write(("id;ratio\n" + "".join(body)).replace(";", "\t")))
    book = openpyxl.Workbook()
    for row in [
        ("sample", "group"),
        *zip(SAMPLES, ["x", None, "y", None, None, None], strict=True),
    ]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("B4:B7")
    book.save(tmp_path / "a.xlsx")
    for path in (tmp_path / "a.xlsx", write("6 2 1\n# x y\n0 0 1 1 1 1\n")):
        assert associate(result, path).loc[0, ["group", "overlap", "background"]].tolist() == [
            "x",
            2,
            6,
        ]
    for text, cause in [
        ("6 2 1\n# x y\n1 1 0 0 0 0\n", "could be"),
        ("#numeric\n#t\n1 2\n", "labels 2"),
    ]:
        with pytest.raises(InputError, match=cause):
            associate(result, write(text))


def test_terms_with_their_genes_joined_by_commas(write):
    text = "".join(f"{name}\t{','.join(genes)}\n" for name, genes in SETS.items())
    assert read_gmt(write(text, "terms.tsv")) == SETS


def test_an_ontology_that_lacks_a_term_or_has_a_cycle(write):
    sets, term = {"GO:1": SYMBOLS[:3], "GO:7": SYMBOLS[3:]}, "[Term]\nid: GO:{}\nis_a: GO:{}\n\n"
    obo = "format-version: 1.2\n\n" + term.format(1, 2)
    table = enrich(result_on(SYMBOLS), [sets, write(obo, "go.obo")])
    assert "The ontology lacks 'GO:7'" in str(table.attrs["notes"])
    with pytest.raises(InputError, match="has a cycle"):
        enrich(result_on(SYMBOLS), [sets, write(obo + term.format(2, 1), "go.obo")])


def test_what_holds_no_names_or_sets_is_refused(write):
    with pytest.raises(InputError, match="gene_sets must be"):
        enrich(result_on(SYMBOLS), 7)
    with pytest.raises(InputError, match="gene_names must be"):
        result_on(IDS, gene_names=7)
    with pytest.raises(InputError, match="a column of ids and one of symbols"):
        result_on(IDS, gene_names=write("\n".join(IDS)))
