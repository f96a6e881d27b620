"""How much the default method's results move when any one of its constants moves by a quarter.

python benchmarks/constants.py [NAME]...
"""

import ast
import importlib
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import real
import suites
from harness import chosen, main, report
from nulls import null

import gingham
from gingham.metrics import recovery, relevance

SOURCE = Path(gingham.__file__).parent
FILES = sorted([*SOURCE.glob("scoring/*.py"), *SOURCE.glob("methods/auto/*.py")])
for other in ("counts", "activity", "coherence"):  # for single cells, or for after the search
    FILES.remove(SOURCE / f"scoring/{other}.py")
SEED = 1000
HARDER = ["mixture", "shift, noise 0.5", "additive overlaps, shifts", "24 columns"]
TOYS = ["two blocks in 30 × 12", "checkerboard", "pair in Gasch, adding"]
NULLS = {"logcpm": (3000, 8), "sc_log": (500, 60), "time course, r = 0.8": (2000, 24)}
COHORTS = ["cohorts/khan-2001", "cohorts/alizadeh-2000-v3", "methylation_christensen"]


def constants():
    """Every number with a public name in the search of bulk data, and in its tests."""
    return {
        node.targets[0].id: node.value.value
        for file in FILES
        for node in ast.parse(file.read_text()).body
        if isinstance(node, ast.Assign)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, int | float)
        and not node.targets[0].id.startswith("_")
    }


def _is_compiled_in(name):
    return any(
        name in ast.unparse(node) and ast.unparse(node).startswith("@jit")
        for file in FILES
        for node in ast.parse(file.read_text()).body
    )


def _accuracy(found, truth):
    return (relevance(found, truth, "cells") + recovery(found, truth, "cells")) / 2


def _scores(name, value, frames):
    """Each between 0 and 1, in a process of its own."""
    for file in FILES:
        parts = file.relative_to(SOURCE.parent).with_suffix("").parts
        module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
        if name in vars(module):
            setattr(module, name, value)

    def found(data):
        return gingham.discover(data, n_jobs=1, rank_by="none")

    toys = [suites.toy(kind, SEED) for kind in TOYS]
    counts, design = suites.design(3, 3, SEED)
    host, local = gingham.datasets.spike_biclusters(frames["gasch2000"][:2000], "local", SEED)
    ecoli = real.DATA_SETS["ecoli_precise"]
    matched = real.sets_matched(
        found(frames[ecoli.name]), frames[ecoli.name].index, ecoli.regulons, 0.5
    )
    return {
        "planted": np.mean(
            [_accuracy(found(x), t) for x, t in (suites.harder(k, SEED) for k in HARDER)]
        ),
        "toys": np.mean([recovery(found(values), truth, "cells") for values, truth in toys]),
        "design": suites.design_scores(found(counts), counts, design)[1],
        "local": real.planted_recovery(found(host), local),
        "nulls": np.mean(
            [
                all(
                    one.kind == "sample group" and "time" in kind
                    for one in found(null(kind, SEED, shape))
                )
                for kind, shape in NULLS.items()
            ]
        ),
        "classes": np.mean(
            [real.DATA_SETS[one].classes_found(found(frames[one])) for one in COHORTS]
        ),
        "regulons": matched / len(ecoli.regulons),
    }


def _measured(name, value, frames):
    with (
        tempfile.TemporaryDirectory() as fresh,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        usual = dict(os.environ)
        if name and _is_compiled_in(name):  # Numba freezes constants, also in its cache
            os.environ["NUMBA_CACHE_DIR"] = fresh
        scores = pool.submit(_scores, name, value, frames).result()
        os.environ.clear()
        os.environ.update(usual)
    return pd.Series(scores)


def sensitivity():
    values = constants()
    report("constants", len(values), most=60)
    frames = {name: real.DATA_SETS[name].frame for name in ["gasch2000", "ecoli_precise", *COHORTS]}
    usual, changes = _measured(None, None, frames), []
    print(usual.round(3).to_dict())
    for name in chosen(values):
        for factor in (0.75, 1.25):
            value = values[name] * factor
            value = round(value) if isinstance(values[name], int) else value
            # A share stays below 1.
            value = min(value, 0.99) if values[name] < 1 else value
            change = _measured(name, value, frames) - usual
            worst = change.abs().idxmax()
            changes.append(change.abs().max())
            report(f"  {name} = {value:g}: largest change, in {worst}", change[worst])
    report("median of the largest changes", np.median(changes))
    report("share of the moves that change no score by 0.05", np.mean(np.less(changes, 0.05)))
    report("largest change", max(changes))


if __name__ == "__main__":
    main(sensitivity)
