"""The report: its size, the time to write it, and the time until it answers in Chromium."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, GASCH, command, main, report, seconds, yardstick
from playwright.sync_api import sync_playwright

import gingham


def _in_browser(what, folder, query):
    path = Path(folder, "report.html")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for step, act in [
            ("opening", lambda: page.goto(path.as_uri())),
            ("the first search", lambda: page.fill("#search", query)),
            ("opening a bicluster", lambda: page.click("#summary tbody a >> nth=0")),
        ]:
            began = time.perf_counter()
            act()
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            report(f"{what}: {step}, seconds", time.perf_counter() - began, most=1)


def _start_up():
    """The same command on a matrix too small to take any time."""
    with tempfile.TemporaryDirectory() as out:
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 6))).add_prefix("s")
        frame.rename("g{}".format).to_csv(matrix := Path(out, "matrix.tsv"), sep="\t")
        gingham.rank(matrix, [(range(4), range(3))], "none").save(out)
        (sets := Path(out, "sets.gmt")).write_text("set\tna\tg0\tg1\n")
        return command("report", out, matrix, "--gene-sets", sets)[0]


def gasch():
    sets = [DATA / f"real/yeast_{name}.gmt" for name in ("goslim_bp", "sgd_pathways")]
    labels = DATA / "real/gasch2000_labels.tsv"
    with tempfile.TemporaryDirectory() as out:
        (result := gingham.discover(GASCH)).save(out)
        words = ["--annotations", labels, *(one for path in sets for one in ("--gene-sets", path))]
        whole = command("report", out, GASCH, *words)[0]
        known = {"gene_sets": sets, "annotations": labels}
        taken = seconds(lambda: gingham.write_report(result, GASCH, out, **known), 3)
        what = f"Gasch, {len(result)} biclusters"
        report(f"{what}: write_report from the files, Y", taken / yardstick())
        report(f"{what}: gingham report, beyond start-up, Y", whole - _start_up(), most=6)
        report(f"{what}: gingham report, with start-up, Y", whole)
        report(f"{what}: MB", Path(out, "report.html").stat().st_size / 1e6, most=5)
        _in_browser(what, out, "heat shock")
        drawn = command("plot", out, GASCH, "--bicluster", "1", "-o", f"{out}/1.pdf", "--overwrite")
        report(f"{what}: gingham plot, Y", drawn[0])


def many():
    rng = np.random.default_rng(0)
    genes, samples = (
        np.array([f"{one}{i}" for i in range(n)]) for one, n in [("G", 20_000), ("S", 500)]
    )
    frame, found = pd.DataFrame(rng.normal(size=(20_000, 500)), genes, samples), []
    for _ in range(2000):
        found.append(
            (rng.choice(20_000, rng.integers(10, 200), False), rng.choice(500, 100, False))
        )
    sets = {f"set {i}": genes[found[i % 2000][0][i // 2000 :][:40]] for i in range(10_000)}
    labels = pd.DataFrame({"tissue": rng.choice(list("abcdefgh"), 500)}, samples)
    result = gingham.rank(frame, found, "none")
    with tempfile.TemporaryDirectory() as out:
        known = {"gene_sets": sets, "annotations": labels}
        taken = seconds(lambda: gingham.write_report(result, frame, out, **known), 1)
        what = "2,000 biclusters in 20,000 × 500"
        report(f"{what}: write_report, Y", taken / yardstick())
        report(f"{what}: MB", Path(out, "report.html").stat().st_size / 1e6)
        _in_browser(what, out, "set 1")


if __name__ == "__main__":
    main(gasch, many)
