"""Whether what the default method and the combined ranking call significant is so.

python benchmarks/auto_significance.py [nulls|lenient|correlated|random_genes|ica]
                                       [seeds=N] [KIND]...
"""

import numpy as np
from harness import chosen, fresh_seeds, main, report
from nulls import CORRELATED, NULLS, null
from real import DATA_SETS, sets_matched
from sklearn.cluster import KMeans
from sklearn.decomposition import FastICA

import gingham


def _numbers_reported(method):
    """For each null with independent samples, the number of biclusters on each seed."""
    for kind in chosen(NULLS):
        seeds = fresh_seeds(40)  # a whole number of turns through every kind's shapes
        yield kind, np.array([len(gingham.discover(null(kind, seed), method)) for seed in seeds])


def _seeds_with(alarms):
    failed = [
        str(seed) for seed, alarm in zip(fresh_seeds(len(alarms)), alarms, strict=True) if alarm
    ]
    return f" (seeds {', '.join(failed[:3])}{', ...' * (len(failed) > 3)})" if failed else ""


def nulls():
    shares = []
    for kind, numbers in _numbers_reported(gingham.AutoBiclustering()):
        shares.append(np.mean(numbers > 0))
        report(f"  {kind}{_seeds_with(numbers)}", shares[-1], most=0.1)
    report("independent samples: share with a report", np.mean(shares), most=0.05)


def lenient():
    means = []
    for kind, numbers in _numbers_reported(gingham.AutoBiclustering(false_alarm=1)):
        means.append(numbers.mean())
        report(f"  {kind}", means[-1])
    report("independent samples, false_alarm=1: mean number reported", np.mean(means), most=1)


def correlated():
    shares, most_groups = [], []
    for kind in chosen(CORRELATED):
        results = [gingham.discover(null(kind, seed)) for seed in fresh_seeds(20)]
        n_groups = np.array([sum(one.kind == "sample group" for one in found) for found in results])
        alarms = n_groups < list(map(len, results))
        shares.append(alarms.mean())
        most_groups.append(n_groups.max())
        report(f"  {kind}: module or block{_seeds_with(alarms)}", shares[-1])
        report(f"  {kind}: most sample groups", most_groups[-1], most=8)
    report("correlated samples: share with a module or block", np.mean(shares), most=0.05)
    report("correlated samples: most sample groups", max(most_groups), most=8)


def _evidence(frame, rows, columns):
    """Each is ranked alone, so that only the test can drop it, and never a better neighbour."""
    kept = gingham.rank(frame, [(rows, columns)])
    return kept[0].scores["evidence"] if len(kept) else -np.inf


def random_genes():
    """A real module's samples: with 100 random genes, and with its own and 275 random ones."""
    for name in chosen(["gasch2000", "ecoli_precise"]):
        frame = DATA_SETS[name].frame
        modules = [one for one in gingham.discover(frame) if one.kind == "module"]
        if not modules:
            report(f"{name}: modules", 0, least=1)
            continue
        lines, seeds = [], fresh_seeds(20)
        # Spread over the whole list, since the weak modules are the easiest to improve by padding.
        for seed, place in zip(seeds, np.linspace(0, 1, len(seeds), endpoint=False), strict=True):
            rng, module = np.random.default_rng(seed), modules[int(place * len(modules))]
            random = rng.choice(len(frame), 100, replace=False)
            padding = rng.choice(np.setdiff1d(range(len(frame)), module.rows), 275, replace=False)
            variants = random, module.rows, np.union1d(module.rows, padding)
            lines.append([_evidence(frame, rows, module.columns) for rows in variants])
        of_random, of_module, of_padded = np.transpose(lines)
        report(f"{name}: share of random sets that pass", np.mean(of_random > -np.inf), most=0.05)
        report(f"{name}: share of its own modules that pass", np.mean(of_module > -np.inf))
        # What `rank` drops has no score to lower.
        is_helped = (of_padded >= of_module) & (of_padded > -np.inf)
        report(f"{name}: share that pass with no lower score once padded", is_helped.mean(), most=0)


def ica_modules(frame, n_components=100):
    """Each component's genes beyond 5 deviations, over the smaller of two groups of samples."""
    model = FastICA(n_components, whiten="unit-variance", max_iter=1000, random_state=0)
    loadings = model.fit_transform(frame.sub(frame.mean(axis=1), axis=0).to_numpy())
    modules = []
    for loading, activity in zip(loadings.T, model.mixing_.T, strict=True):
        sides = KMeans(2, n_init=3, random_state=0).fit_predict(activity[:, None])
        modules.append(gingham.Bicluster(abs(loading) > 5, sides == np.bincount(sides).argmin()))
    return [one for one in modules if one.area]


def ica():
    data = DATA_SETS["ecoli_precise"]
    modules = ica_modules(data.frame)
    before, after = (
        sets_matched(found, data.frame.index, data.regulons, 0.5)
        for found in (modules, gingham.rank(data.frame, modules))
    )
    report(f"share of ICA's {before} regulon matches that survive rank", after / before, least=0.95)


if __name__ == "__main__":
    main(nulls, lenient, correlated, random_genes, ica)
