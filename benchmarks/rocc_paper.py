"""The experiments of Deodhar et al. (2009). Figures go into benchmarks/figures.

python benchmarks/rocc_paper.py [synthetic] [yeast] [lung]
"""

from functools import partial
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from harness import DATA, GASCH, main, report, yeast_links
from real import YEAST_SETS, labels_of
from rocc import planted_in_uniform
from sklearn.cluster import KMeans

import gingham
from gingham.interpret.terms import set_titles
from gingham.methods.rocc.grid import grid_blocks
from gingham.metrics import link_recovery, rnia
from gingham.prepare import prepare

FIGURES = Path(__file__).with_name("figures")
GORDON = DATA / "real/gordon2002.tsv.gz"
N_COCLUSTERS = 175


def save(figure, name):
    FIGURES.mkdir(exist_ok=True)
    figure.savefig(FIGURES / name, dpi=90)


def reconstruction(values, biclusters, scheme):
    """Each co-cluster's own fit, on nothing."""
    fitted = np.full(values.shape, np.nan)
    for one in reversed(biclusters):
        block = values[place := np.ix_(one.rows, one.columns)]
        effects = block.mean(axis=1, keepdims=True) + block.mean(axis=0) - 2 * block.mean()
        fitted[place] = block.mean() + effects * (scheme == "pattern")
    return fitted


def authors_help(truth, shape):
    """The true numbers of lines to keep, and a cluster for each kind of membership."""
    settings = {}
    for axis, n in zip(("row", "column"), shape, strict=True):
        members = np.array([np.isin(range(n), getattr(one, f"{axis}s")) for one in truth]).T
        members = members[members.any(axis=1)]
        settings[f"n_{axis}s_kept"] = len(members)
        settings[f"n_{axis}_clusters"] = len(np.unique(members, axis=0))
    return settings


def true_blocks(model, truth):
    """The blocks of a fitted grid that lie mostly within the true co-clusters."""
    is_true = np.zeros((len(model.row_labels_), len(model.column_labels_)), dtype=bool)
    for one in truth:
        is_true[np.ix_(one.rows, one.columns)] = True
    blocks = grid_blocks([model.row_labels_, model.column_labels_])
    return [one for one in blocks if is_true[np.ix_(one.rows, one.columns)].mean() > 0.5]


def synthetic():
    """All are told the count. Cheng and Church's limit is twice the noise's variance."""
    figure, panels = plt.subplots(4, 5, figsize=(11, 8), layout="constrained")
    settings = product(["block", "pattern"], [((500, 500), 3), ((500, 200), 4)])
    for row, (scheme, (shape, count)) in zip(panels, settings, strict=True):
        shared = {"n_biclusters": count, "random_state": 0}
        errors = []
        for seed in range(200, 210):
            values, truth = planted_in_uniform(shape, count, scheme, seed)
            helped = shared | authors_help(truth, shape)
            methods = {
                "our ROCC": gingham.ROCC(scheme=scheme, **shared),
                "published ROCC": gingham.ROCC.published(scheme=scheme, **shared),
                "the same, with help": gingham.ROCC.published(scheme=scheme, **helped),
                "Cheng and Church": gingham.ChengChurch.published(max_msr=0.18, **shared),
            }
            found = {name: method.fit(values).result_ for name, method in methods.items()}
            best = {
                "its grid, pruned by the truth": true_blocks(methods["the same, with help"], truth)
            }
            errors.append({name: rnia(result, truth) for name, result in (found | best).items()})
        for name, error in pd.DataFrame(errors).mean().items():
            report(f"{scheme} {shape}, {name}: RNIA", error)
        order = np.ix_(
            *(
                np.lexsort([~np.isin(range(n), getattr(one, axis)) for one in truth[::-1]])
                for axis, n in zip(("rows", "columns"), shape, strict=True)
            )
        )
        pictures = {"the data, sorted": values}
        pictures |= {name: reconstruction(values, one, scheme) for name, one in found.items()}
        for panel, (title, picture) in zip(row, pictures.items(), strict=True):
            panel.imshow(picture[order], vmin=0, vmax=10, aspect="auto", interpolation="nearest")
            panel.set(xticks=[], yticks=[])
            panel.set_title(title, fontsize=10)
        row[0].set_ylabel(f"{scheme}, {shape[0]} × {shape[1]}")
    save(figure, "reconstruction.png")


def yeast():
    """Each method's own output, asked for 175 where it takes a count, and cut to 200."""
    methods = {
        "rocc": gingham.ROCC(n_biclusters=N_COCLUSTERS),
        "rocc, published": gingham.ROCC.published(n_biclusters=N_COCLUSTERS, n_blocks_kept=300),
        "bregman": gingham.BregmanCoclustering.published(n_row_clusters=35, n_column_clusters=5),
        "cc, published": gingham.ChengChurch.published(n_biclusters=N_COCLUSTERS, max_msr=None),
        **{name: name for name in ("opsm", "bimax", "isa", "unibic", "auto")},
    }
    for path in (GASCH, DATA / "real/m3d_yeast.tsv.gz"):
        matrix = gingham.Matrix.read(path)
        for name, method in methods.items():
            result = gingham.discover(matrix, method, rank_by="none", top=200)
            links = link_recovery(result, yeast_links())
            table = gingham.enrich(result, YEAST_SETS, min_size=5, max_size=500)
            n_enriched = table.bicluster[table.q < 0.01].nunique()
            print(
                f"{path.name}, {name}: {len(result)} found, {n_enriched} enriched at q < 0.01, "
                f"lift {links.lift:.1f} on {links.known_links:,} links"
            )
            best = table.sort_values("p").drop_duplicates("gene_set").drop_duplicates("bicluster")
            for line in best.head(5 if name == "rocc" else 1).itertuples():
                title = set_titles(table)[line.gene_set]
                shared = f"{line.overlap} of {line.set_size} in {line.bicluster_size} genes"
                print(f"    {title}: {shared}, p = {line.p:.0e}", flush=True)


def accuracy(labels, classes):
    agreement = np.mean((labels == labels[0]) == (classes == classes[0]))
    return max(agreement, 1 - agreement)


def lung(n_runs=20):
    """Standardised columns, 20 × 2 clusters, every sample kept, and one start a run."""
    matrix, classes = gingham.Matrix.read(GORDON), labels_of(GORDON)
    highest, lowest = matrix.values.max(axis=1), matrix.values.min(axis=1)
    varies = (np.abs(highest) >= 5 * np.abs(lowest)) & (highest - lowest >= 600)
    report("genes that vary five-fold and by 600; the paper has 2,401", varies.sum())
    shares = [0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0]
    grid = {"n_row_clusters": 20, "n_column_clusters": 2, "n_init": 1}
    # Only the grid is scored, so the second step is given nothing to do.
    rocc = partial(gingham.ROCC.published, n_columns_kept=1.0, n_blocks_kept=1, **grid)

    def accuracies(model, values):
        runs = (model.set_params(random_state=seed) for seed in range(n_runs))
        if isinstance(model, KMeans):
            return np.array([accuracy(run.fit_predict(values.T), classes) for run in runs])
        return np.array([accuracy(run.fit(values).column_labels_, classes) for run in runs])

    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    scales = {"without logs": "none", "with logs": "log"}
    for panel, (scale, rule) in zip(panels, scales.items(), strict=True):
        values = prepare(prepare(matrix, rule).values[varies], "columns").values
        runs = [accuracies(rocc(n_rows_kept=one, init="spectral"), values) for one in shares]
        for init, n_init in [("random", 1), ("random", 6), ("mixed", 6)]:
            scores = accuracies(rocc(n_rows_kept=0.1, init=init, n_init=n_init), values)
            report(f"lung {scale}, ROCC on 10%, {n_init} {init} starts: accuracy", scores.mean())
        panel.plot(shares, runs, ".", color="C0", alpha=0.25)
        panel.plot(shares, np.mean(runs, axis=1), label="ROCC: the mean, and each run")
        for share, scores in zip(shares, runs, strict=True):
            what = f"lung {scale}, ROCC on {share:.0%} of the genes"
            report(f"{what}: accuracy", scores.mean(), least=0.98 if share == 0.1 else None)
            report(f"{what}: runs at 0.98 or more", np.sum(scores >= 0.98))
        for name, model, style in [
            ("plain co-clustering", gingham.BregmanCoclustering(init="spectral", **grid), "--"),
            ("k-means", KMeans(2, n_init=1), "-."),
        ]:
            report(f"lung {scale}, {name}: accuracy", score := accuracies(model, values).mean())
            panel.axhline(score, color="C1", ls=style, label=name)
        panel.axhline(150 / 181, color="0.5", ls=":", label="the larger class")
        panel.set(title=scale, xlabel="share of genes kept")
    panels[0].set_ylabel("accuracy")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    save(figure, "lung.png")


if __name__ == "__main__":
    main(synthetic, yeast, lung)
