import subprocess
import sys

import pytest
from typer.testing import CliRunner

import gingham
from gingham.catalog import METHODS
from gingham.cli import app


def call(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    assert call("generate", "-o", folder, "--rows", 200, "--size", 40, 20).exit_code == 0
    ran = call("run", folder / "matrix.tsv", "-o", folder / "out")
    assert ran.exit_code == 0
    assert ran.stdout.startswith("3 biclusters in 200 rows × 100 columns")
    return folder


def test_the_demo_recovers_what_was_planted(example):
    compared = call("compare", example / "out", example / "truth.json").stdout
    scores = dict(line.split() for line in compared.splitlines()[1:])
    assert float(scores["relevance_cells"]) > 0.95 < float(scores["recovery_cells"])


def test_the_command_and_python_agree_across_processes(example, tmp_path):
    arguments = ["run", example / "matrix.tsv", "-o", tmp_path, "--jobs", "1"]
    subprocess.run([sys.executable, "-m", "gingham", *arguments], check=True, capture_output=True)
    for name in ("biclusters.json", "biclusters.tsv", "members.tsv"):
        assert (tmp_path / name).read_bytes() == (example / "out" / name).read_bytes()
    result = gingham.discover(gingham.read_matrix(example / "matrix.tsv"))
    assert (list(result), result.run) == (list(loaded := gingham.load_result(tmp_path)), loaded.run)


def test_settings_reach_the_method_and_the_record(example, tmp_path):
    settings = "-m ROCC -p scheme=5 -p balance=false --seed 7 --rank-by msr --top 2".split()  # noqa: SIM905
    call("run", example / "matrix.tsv", "-o", tmp_path, *settings)
    result = gingham.load_result(tmp_path)
    assert (len(result), result.run["seed"], result.run["method"]) == (2, 7, "rocc")
    assert (result.run["parameters"]["scheme"], result.run["parameters"]["balance"]) == (5, False)


def test_rank(example, tmp_path):
    call("rank", example / "matrix.tsv", example / "truth.json", "-o", tmp_path, "--by", "asr")
    scores = [one.scores["asr"] for one in gingham.load_result(tmp_path)]
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)


def test_nothing_found_is_a_success(tmp_path):
    call("generate", "-o", tmp_path, "--biclusters", 0, "--rows", 100)
    ran = call("run", tmp_path / "matrix.tsv", "-o", tmp_path)
    assert (ran.exit_code, ran.stdout[:12]) == (0, "No bicluster")


def test_inspect_shows_names_as_plain_text(write):
    shown = call("inspect", write("id,[red]a,b\nA\x1b[2J,1,\nB,2,3\nC,4,5\n"), "--transpose").stdout
    assert "2 rows × 3 columns" in shown
    assert "[red]a" in shown
    assert "\x1b" not in shown


def test_an_ascii_terminal_is_no_obstacle(write):
    ran = CliRunner(charset="ascii").invoke(app, ["inspect", str(write("id,µ,b\nA,1,2\nB,4,3"))])
    assert (ran.exit_code, "'?', 'b'" in ran.stdout) == (0, True)


def test_methods():
    assert all(name in call("methods").stdout for name in METHODS)
    assert "pressure_decay" in call("methods", "rocc").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("matrix.tsv", "--overwrite"),
        ("absent.tsv --overwrite", "No such file"),
        ("truth.json --overwrite", "at least 2 rows"),
        ("matrix.tsv --overwrite -m best", "no method 'best'"),
        ("matrix.tsv --overwrite -m rocc -p depth=3", "no parameter 'depth'"),
        ("matrix.tsv --overwrite -m rocc -p scheme", "NAME=VALUE"),
        ("matrix.tsv --overwrite -m rocc -p scheme=7", "scheme must be"),
        ("matrix.tsv --overwrite --rank-by size", "ranking must be"),
        ("matrix.tsv --overwrite --top 0", "top must be"),
        ("matrix.tsv --overwrite --jobs 0", "n_jobs"),
        ("matrix.tsv --overwrite --normalize counts", "negative"),
        ("matrix.tsv -o truth.json/out", "not a folder"),
    ],
)
def test_bad_input_gives_status_2_and_leaves_the_result(example, monkeypatch, arguments, cause):
    monkeypatch.chdir(example)
    before = {path: path.read_bytes() for path in (example / "out").iterdir()}
    ran = call("run", "-o", "out", *arguments.split())
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert cause in ran.stderr
    assert {path: path.read_bytes() for path in (example / "out").iterdir()} == before


def test_starting_the_command_line_imports_nothing_heavy():
    code = "import sys, gingham.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
