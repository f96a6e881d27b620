"""The steps after a search: traits, survival, batches and a second cohort.

python benchmarks/analysis.py [shuffled|activities|preserved|batches|real_batches|speed] [seeds=N]
"""

import cell_suites
import numpy as np
import pandas as pd
import real
from harness import fresh_seeds, main, report, seconds, yardstick

import gingham
from gingham.metrics import recovery, relevance

COHORTS = ["sarcoma_nakayama", "tcga_crc_counts", "ovarian_gse51088", "mouse_liver_wgcna"]


def samples_of(name):
    return pd.read_csv(real.REAL / name / "samples.tsv", sep="\t", index_col=0)


def planted_activities(seed, n_samples=100, batch_effect=0.0):
    """Four modules of 50 in 2,000 genes, which every seed shares; their activities; the batches."""
    rng, genes = np.random.default_rng(seed), np.random.default_rng(0).permutation(2000)
    truth = [gingham.Bicluster(rows, [0]) for rows in genes[:200].reshape(4, 50)]
    activities = rng.normal(size=(4, n_samples))
    activities[:2] = 3 * (rng.random((2, n_samples)) < 0.2)
    names = [f"s{i}" for i in range(n_samples)]
    batches = pd.Series(rng.choice(list("ABC"), n_samples), names, name="batch")
    levels = rng.normal(rng.normal(8, 2, (2000, 1)), batch_effect, (2000, 3))
    values = rng.normal(levels[:, pd.factorize(batches)[0]])
    for one, activity in zip(truth, activities, strict=True):
        values[one.rows] += np.outer(np.linspace(0.8, 1.5, 50), activity)
    frame = pd.DataFrame(values, [f"g{i}" for i in range(2000)], names)
    return frame, truth, activities, batches


def best_correlations(planted, activities):
    """Of each planted activity with a column of the table."""
    return np.abs(np.corrcoef(planted, activities.T)[: len(planted), len(planted) :]).max(axis=1)


def shuffled():
    for name in ("ovarian_gse51088", "mouse_liver_wgcna", "tcga_crc_counts"):
        found, samples = gingham.discover(real.DATA_SETS[name].frame), samples_of(name)
        rngs = map(np.random.default_rng, fresh_seeds(40))
        tables = [
            gingham.trait_tests(found, samples.set_axis(rng.permutation(samples.index)))
            for rng in rngs
        ]
        for test, lines in pd.concat(tables, keys=range(len(tables))).groupby("test"):
            what = f"{name}, shuffled, {test}"
            report(f"{what}: share of p below 0.05", np.mean(lines.p < 0.05), most=0.05)
            any_false = (lines.q <= 0.05).groupby(level=0).any()
            report(f"{what}: share of tables with a q below 0.05", any_false.mean(), most=0.05)


def activities():
    lines = []
    for seed in fresh_seeds(5):
        (first, _, planted, _), (second, _, later, _) = map(planted_activities, (seed, seed + 100))
        found = gingham.discover(first)
        second = 10 + 3 * second.sample(frac=0.75, random_state=seed)
        projected = gingham.project(found, second).activities
        lines.append(
            [best_correlations(planted, found.activities()), best_correlations(later, projected)]
        )
    own, projected = np.min(lines, axis=(0, 2))
    report("the lowest correlation with a planted activity", own, least=0.95)
    report("the same, projected without a quarter of the genes", projected, least=0.95)


def preserved():
    shares = []
    for name in [*COHORTS, "gordon2002", "hapmap_lcl_counts"]:
        frame, rng = real.DATA_SETS[name].frame, np.random.default_rng(fresh_seeds(1)[0])
        found, second = gingham.discover(frame.iloc[:, ::2]), frame.iloc[:, 1::2]
        analysed = np.delete(frame.index, found.run["preparation"]["rows_set_aside"])
        drawn = {
            i: rng.choice(analysed, len(one.rows), replace=False) for i, one in enumerate(found)
        }
        tested, random = (gingham.project(one, second).preservation for one in (found, drawn))
        shares.append(
            [np.mean(tested.q < 0.05), np.mean(random.p < 0.05), np.mean(random.q < 0.05)]
        )
        report(f"  {name}: share of {len(found)} preserved", shares[-1][0])
    means = np.mean(shares, axis=0)
    report("split halves: share of the modules at q below 0.05", means[0], least=0.9)
    report("random gene sets: share at p below 0.05", means[1])
    report("random gene sets: share at q below 0.05", means[2], most=0.05)


def batches():
    cases = [planted_activities(seed, 60, batch_effect=2) for seed in fresh_seeds(5)]
    runs = [(gingham.discover(x, annotations=known, adjust="batch"), t) for x, t, _, known in cases]
    for metric in (relevance, recovery):
        score = np.mean([metric(found, truth) for found, truth in runs])
        report(f"under a strong batch effect: row {metric.__name__}", score, least=0.9)


def real_batches():
    cells = gingham.Matrix.read(real.REAL / cell_suites.REAL_CELLS["baron_pancreas"][0])
    proteins = real.DATA_SETS["proteomics_csf_ad"]
    sites = samples_of(proteins.name).loc[proteins.frame.columns]
    for data, known, batch, label in [
        (cells, cells.annotations, "donor", "cell_type"),
        (proteins.frame, sites, "collection site", proteins.label_columns[0]),
    ]:
        for adjust in (None, batch):
            found = gingham.discover(data, annotations=known, adjust=adjust)
            members = pd.DataFrame([np.isin(range(len(known)), one.columns) for one in found]).T
            by_batch = members.groupby(known[batch].to_numpy()).transform("mean")
            what = f"{len(found)} biclusters, adjusted for {adjust}"
            shares = by_batch.var() / members.var()
            report(f"{what}: mainly the {batch}", np.sum(shares > 0.5), most=0 if adjust else None)
            report(f"{what}: the largest R² with the {batch}", shares.max())
            report(f"{what}: classes found", real.classes_found(found, known[label].to_numpy()))


def speed():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(20_000, 1000))).add_prefix("s").add_prefix("g", axis=0)
    modules = [
        (rng.choice(20_000, rng.integers(20, 200)), rng.random(1000) < 0.2) for _ in range(200)
    ]
    found = gingham.rank(frame, modules, "none")
    numbers, groups = rng.normal(size=(1000, 20)), rng.choice(list("abcd"), (1000, 10))
    traits = pd.concat([pd.DataFrame(one, frame.columns) for one in (numbers, groups)], axis=1)
    traits = traits.set_axis([f"trait {i}" for i in range(30)], axis=1)
    outcome = {"months": rng.exponential(30, 1000).round(1), "died": rng.random(1000) < 0.6}
    outcome = pd.DataFrame(outcome | {"age": numbers[:, 0]}, frame.columns)
    for what, job, target in [
        ("30 traits in 1,000 samples", lambda: gingham.associate(found, traits), 4),
        (
            "survival, with a covariate",
            lambda: gingham.associate(found, outcome, covariates="age"),
            8,
        ),
        ("projection onto 20,000 × 1,000", lambda: gingham.project(found, frame), 15),
    ]:
        report(f"200 modules: {what}, Y", seconds(job, 3) / yardstick(), most=target)


if __name__ == "__main__":
    main(shuffled, activities, preserved, batches, real_batches, speed)
