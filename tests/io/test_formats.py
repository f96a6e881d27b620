import datetime
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from gingham import InputError, Matrix, read_biclusters, read_gmt, read_matrix
from gingham.io.matrices import as_matrix

VALUES = [[1.5, 2], [3, np.nan], [5, 6]]
BODY = ["A\t{}1.5\t2", "B\t{}3\t", "C\t{}5\t6"]


def body(*margin):
    return "\n".join(line.format("".join(f"{cell}\t" for cell in margin)) for line in BODY) + "\n"


GCT = "#1.2\n3\t2\nName\tDescription\ts1\ts2\n" + body(7)
SERIES = (
    '!Series_title\t"A study"\n\n!Sample_title\t"first"\t"second"\n'
    '!Sample_characteristics_ch1\t"sex: male"\t"age: 4"\n'
    '!Sample_characteristics_ch1\t"age: 3"\t"sex: female"\n'
    f'!series_matrix_table_begin\n"ID_REF"\t"s1"\t"s2"\n{body()}!series_matrix_table_end\n'
)
SOFT = (
    "^DATABASE = Geo\n^SUBSET = 1\n!subset_description = a, b\n!subset_sample_id = GSM2,GSM9\n"
    "!subset_type = agent\n^DATASET = GDS1\n#GSM1 = Value\n!dataset_table_begin\n"
    f"ID_REF\tGI\tGSM1\tGSM2\n{body(7)}!dataset_table_end\n"
)
FORMATS = {
    "GCT 1.2": GCT,
    "GCT, padded": GCT.replace("#1.2", "#1.2\t\t\t").replace("3\t2\n", "3\t2\t\t\n") + "\n\n",
    "GCT as CSV": GCT.replace("\t", ","),
    "GCT 1.3": "#1.3\n3\t2\t2\t1\nid\tmass\tgene\ts1\ts2\ndose\tna\tna\t1\t2\n" + body(7, "x"),
    "PCL": "UID\tNAME\tGWEIGHT\ts1\ts2\nEWEIGHT\t\t\t1\t1\n" + body(7, 1),
    "CDT": "GID\tYORF\tNAME\tGWEIGHT\ts1\ts2\nAID\t\t\t\tARRY1X\tARRY0X\nEWEIGHT\t\t\t\t1\t1\n"
    + "".join(f"GENE{i}X\t{line}\n" for i, line in enumerate(body("x", 1).splitlines())),
    "series matrix": SERIES,
    "series matrix as CSV": SERIES.replace("\t", ","),
    "SOFT": SOFT,
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_text_format_gives_the_matrix(write, name):
    frame = read_matrix(write(FORMATS[name]))
    assert list(frame.index) == ["A", "B", "C"]
    assert list(frame.columns) == (["GSM1", "GSM2"] if name == "SOFT" else ["s1", "s2"])
    np.testing.assert_array_equal(frame, VALUES)


def test_annotations_come_with_the_file(write):
    known = Matrix.read(write(SERIES)).annotations
    assert known.loc["s2"].to_dict() == {"title": "second", "sex": "female", "age": "4"}
    assert Matrix.read(write(SOFT)).annotations["agent"].fillna("").tolist() == ["", "a, b"]
    assert Matrix.read(write(FORMATS["GCT 1.3"])).annotations["dose"].tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GCT.replace("3\t2\n", "4\t2\n"), "declares 4 rows × 2 columns and holds 3 × 2"),
        (GCT.replace("3\t2\n", "3\t5\n"), "declares 3 rows × 5 columns and holds 3 × 2"),
        (GCT.replace("\t5\t", "\tlow\t"), "'low' on line 6"),
        (GCT[:9], "cut off"),
        (SERIES[:-30], "cut off"),
        (SERIES.replace(body(), ""), "supplementary files"),
        ("^DATABASE = Geo\n^SAMPLE = GSM1\n!sample_table_begin\nID\tVALUE\n", "series matrix"),
    ],
)
def test_broken_files_name_the_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_matrix(write(text))


def test_another_column_can_name_the_genes(write):
    path = write("id\tSymbol\ta\tb\n1\tTP53\t1\t2\n2\tAID\t3\t4\n")
    frame = read_matrix(path, id_column="symbol")
    assert (list(frame.index), list(frame.columns)) == (["TP53", "AID"], ["a", "b"])
    with pytest.raises(InputError, match=r"no column 'name'.*'Symbol'"):
        read_matrix(path, id_column="name")


def test_workbooks(tmp_path, write):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in [["Table S1"], [], [None, "id", 15, "001"], [None, 101, 1.5, "2"]]:
        sheet.append(row)
    sheet.append([None, datetime.date(2020, 9, 2), 3, "#N/A"])
    book.save(path := tmp_path / "book.dat")
    with pytest.raises(InputError, match=r"sheet 'Sheet'.*also has 'Data'"):
        read_matrix(path)
    with pytest.raises(InputError, match="no sheet 'x'"):
        read_matrix(path, sheet="x")
    with pytest.raises(InputError, match="as a workbook"):
        read_matrix(write(path.read_bytes()[:900]))
    frame = read_matrix(path, sheet="data")
    assert (list(frame.index), list(frame.columns)) == (["101", "2020-09-02"], ["15", "001"])
    np.testing.assert_array_equal(frame, VALUES[:2])
    assert all(word in str(frame.attrs["notes"]) for word in ("sheet 'Data'", "dates"))


def test_10x_with_a_prefix_and_antibodies(tmp_path, write):
    counts = "%%MatrixMarket matrix coordinate integer general\n3 2 3\n1 1 4\n2 2 5\n3 1 99\n"
    write(gzip.compress(counts.encode()), "GSM1_matrix.mtx.gz")
    features = "E1\tA\tGene Expression\nE2\tB\tGene Expression\nCD3\tCD3\tAntibody Capture\n"
    write(features, "GSM1_features.tsv")
    with pytest.raises(InputError, match=r"no barcodes\.tsv"):
        Matrix.read(tmp_path)
    write("x\ny\n", "GSM1_barcodes.tsv")
    matrix = Matrix.read(tmp_path, id_column="symbol")
    assert sparse.issparse(matrix.values)
    assert matrix.to_frame().to_dict() == {"x": {"A": 4, "B": 0}, "y": {"A": 0, "B": 5}}
    assert "Antibody Capture" in str(matrix.notes)
    write(gzip.compress(counts[:-7].encode()), "GSM1_matrix.mtx.gz")
    with pytest.raises(InputError, match="Matrix Market"):
        Matrix.read(tmp_path)


def test_npy(tmp_path, write):
    np.save(path := tmp_path / "a.npy", np.float32(VALUES))
    np.testing.assert_array_equal(read_matrix(path), VALUES)
    with pytest.raises(InputError, match="NumPy"):
        read_matrix(write(path.read_bytes()[:-4]))
    np.save(path, np.array([[{}, 1]], dtype=object))
    with pytest.raises(InputError, match="NumPy"):
        read_matrix(path)


def test_real_files(data):
    for listed in pd.read_csv(data / "formats/expected.tsv", sep="\t", dtype=str).itertuples():
        sheet = "wt_log2_expression" if "THIRD" in listed.note else None
        frame = read_matrix(data / "formats" / listed.file, sheet=sheet)
        frame = frame.T if "cells x genes" in listed.note else frame
        assert frame.shape == (int(listed.n_rows), int(listed.n_columns)), listed.file
        assert (frame.index[0], frame.columns[0]) == (
            listed.first_row_name,
            listed.first_column_name,
        )
        measured = frame.iloc[0, 0], frame.isna().sum().sum(), frame.sum().sum()
        expected = listed.value_0_0, listed.n_missing, listed.sum_of_values
        assert measured == pytest.approx(list(map(float, expected))), listed.file


BLOCKS = "# QUBIC version 2\nBC000\tS=6\n Genes [3]: a b c\n Conds [2]: x y\n a:\t1\t1\n b:\t1\t1\n\n c:\t-1\t-1\n"  # noqa: E501
BICLUST = "Plaid\n3 2\na b c\nx y\n"
MEMBERS = "Bicluster,Axis,Name,Sign\nm,gene,a,1\nm,row,b,\nm,row,c,-1\nm,Sample,x,\nm,column,y,\n"


@pytest.mark.parametrize("text", [BLOCKS, BICLUST, BICLUST.replace(" ", "\t"), MEMBERS])
def test_other_tools_biclusters(write, text):
    (listed,) = read_biclusters(write(text))
    assert (listed.row_names, listed.column_names) == (["a", "b", "c"], ["x", "y"])
    assert listed.signs is None if "Plaid" in text else listed.signs.tolist() == [1, 1, -1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BLOCKS.replace("[3]", "[4]"), "3 names where 4"),
        (BLOCKS[: BLOCKS.index(" Conds")], "no columns"),
        (BICLUST[:-4], "cut off"),
        (MEMBERS.replace("gene", "other"), "axis of row or column"),
        ("gene,module\nA,grey\nB,grey\n", "assigns no gene"),
    ],
)
def test_broken_bicluster_files(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_biclusters(write(text))


def test_real_bicluster_files(data):
    table = pd.read_csv(data / "formats/expected_sets.tsv", sep="\t")
    for listed in table[table.note.str.startswith("biclusters")].itertuples():
        found = read_biclusters(data / "formats" / listed.file)
        assert (len(found), *found[0].shape) == (
            listed.n_records,
            listed.first_n_rows,
            listed.first_n_columns,
        )
        assert found[0].row_names[0] == listed.first_row_name
        assert found[0].column_names[0] == listed.first_column_name


@pytest.mark.filterwarnings("ignore:The descriptions")
@pytest.mark.parametrize("sample", [*FORMATS.values(), BLOCKS, BICLUST, MEMBERS], ids=len)
@given(st.randoms())
def test_damage_gives_a_reading_or_an_input_error(tmp_path_factory, sample, random):
    text = list(sample)
    for _ in range(random.randint(1, 4)):
        start = random.randrange(len(text) + 1)
        text[start : start + random.choice([0, 1, 5, 40])] = random.choice(["", *'\n\t",#!9 :'])
    path = tmp_path_factory.getbasetemp() / "damaged.txt"
    path.write_text("".join(text))
    for reader in (read_matrix, read_biclusters, read_gmt):
        try:
            read = reader(path)
        except InputError:
            continue
        assert len(read) <= text.count("\n") + 1


MTX = "%%MatrixMarket matrix array integer general\n2 2\n4\n0\n0\n5\n"
TENX = {"matrix.mtx": MTX, "genes.tsv": "E1\tA\nE2\tB\n", "barcodes.tsv": "x\ny\n"}


def test_10x_in_the_dense_form_of_matrix_market(tmp_path, write):
    for name, text in TENX.items():
        write(text, name)
    assert Matrix.read(tmp_path).values.toarray().tolist() == [[4, 0], [0, 5]]
    with pytest.raises(InputError, match="by 'id' or 'symbol'"):
        Matrix.read(tmp_path, id_column="name")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (TENX | {"barcodes.tsv": "v\nw\nx\ny\n"}, "2 features and 4 barcodes"),
        (TENX | {"GSM2_matrix.mtx": MTX}, "several matrices"),
        ({"a.tsv": "1", "b.tsv": "2"}, "Give one of its files: 'a.tsv'"),
    ],
)
def test_broken_10x_folders_name_the_cause(tmp_path, write, files, cause):
    for name, text in files.items():
        write(text, name)
    with pytest.raises(InputError, match=cause):
        Matrix.read(tmp_path)


def test_columns_are_chosen_in_a_binary_file_too(tmp_path):
    np.save(path := tmp_path / "values.npy", np.arange(9).reshape(3, 3))
    first = Matrix.read(path).column_names[0]
    assert Matrix.read(path, drop_columns=[first]).values.tolist() == [[1, 2], [4, 5], [7, 8]]


def test_a_spreadsheets_padding_is_no_sample(write):
    frame = read_matrix(write("gene,s1,,s2,,\nA,1.5,,2,,\nB,3,,,,\nC,5,,6,,\n"))
    assert list(frame) == ["s1", "s2"]
    np.testing.assert_equal(frame.to_numpy(), VALUES)


def test_a_repeated_name_never_takes_that_of_another_row(write):
    frame = read_matrix(write("gene,s1,s2\nA,1,2\nA#2,3,4\nA,5,7\n"))
    assert list(frame.index) == ["A", "A#2", "A#3"]


def test_symbols_survive_a_data_frame(write):
    matrix = Matrix.read(write("gene,s1,s2\nE1,1,2\nE2,3,5\n"))
    matrix.row_symbols = ["TP53", "MYC"]
    assert Matrix.of_frame(matrix.to_frame().iloc[::-1]).row_symbols == ["MYC", "TP53"]


def test_an_arrow_table_is_a_matrix():
    table = pytest.importorskip("pyarrow").table({"id": ["A", "B"], "x": [1, 2], "y": [3, 5]})
    assert as_matrix(table).to_frame().to_dict() == {"x": {"A": 1, "B": 2}, "y": {"A": 3, "B": 5}}
