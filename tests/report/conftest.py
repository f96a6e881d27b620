from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import gingham
from gingham import Bicluster

AWKWARD = [
    "<b>x",
    "=A1",
    "$a_{$",
    "</script><img src=x onerror=alert(1)>",
    "{{ 7 * 7 }}",
    'a"\x01b',
]


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Genes 0 to 19 rise in heat; 20 to 39 rise and 40 to 49 fall in cold; 50 to 55 are odd."""
    rng = np.random.default_rng(0)
    conditions = np.repeat(["heat_shock", "cold", "<s>salt", *"defghij"], 6)
    batches = np.tile(["one", "two"], 30)
    values = rng.normal(size=(600, 60))
    values[:20, :6] += 4
    values[20:40, 6:12] += 4
    values[40:50, 6:12] -= 4
    values[50:56, 12:18] += 5
    values[599], values[3, 40] = 1, np.nan
    genes = [f"g{i}" for i in range(600)]
    genes[50:56] = AWKWARD
    samples = [
        f"wild_type_strain_BY4741_in_{i:02}_of_rich_medium_at_thirty_degrees" for i in range(60)
    ]
    frame = pd.DataFrame(values.round(2), genes, samples)
    labels = pd.DataFrame({"condition": conditions, "batch": batches}, samples)
    sets = {
        "protein folding": genes[:15] + genes[100:110],
        "=<u>set": AWKWARD[:4],
        "idle": ["g300"],
    }
    sets |= {f"folding part {i}": genes[i : i + 9] + genes[200 + i : 230 + i] for i in range(10)}
    sets |= {f"zinc {i}": genes[20 + 2 * i : 22 + 2 * i] for i in range(14)}
    found = [
        Bicluster(range(20), range(6)),
        Bicluster(range(20, 50), range(6, 12)),
        Bicluster(range(50, 56), range(12, 18)),
        Bicluster(range(10, 590), range(30, 60)),
    ]
    result, folder = gingham.rank(frame, found, "none"), tmp_path_factory.mktemp("report")
    result = gingham.Biclustering([one.replace(pattern="up") for one in result], result.run)
    result.save(folder)
    gingham.write_report(result, frame, folder, gene_sets=sets, annotations=labels)
    frame.to_csv(folder / "matrix.tsv", sep="\t")
    labels.to_csv(folder / "labels.tsv", sep="\t")
    return SimpleNamespace(
        frame=frame,
        labels=labels,
        result=result,
        folder=folder,
        page=folder / "report.html",
        awkward=AWKWARD,
    )
