"""Activities against annotations: the module-by-trait grid, plots by group, and survival curves."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from gingham.interpret.outcomes import MOST_TIME_POINTS, Outcome
from gingham.interpret.significance import SIGNIFICANT
from gingham.prepare.design import is_grouped
from gingham.views.colors import Scale
from gingham.views.lines import evenly, shortened

CORRELATIONS = Scale("RdBu_r", -1, 1, "correlation with the activity")
_MOST_BICLUSTERS, _MOST_TRAITS = 30, 24
_MOST_GROUPS_OF_ONE = 8  # in the grid, so that one annotation cannot fill it


class TraitGrid(NamedTuple):
    """The first biclusters that have a tie, by the traits with the strongest ties."""

    numbers: list[int]
    traits: list[str]
    correlations: np.ndarray
    q: np.ndarray

    @classmethod
    def of(cls, tests: pd.DataFrame) -> "TraitGrid | None":
        """From the table of `trait_tests`."""
        tests = tests.dropna(subset=["correlation", "q"])
        if tests.empty:
            return None
        tests = tests.assign(group=tests.group.fillna(""), strength=-tests.correlation.abs())
        keys = ["annotation", "group"]
        best = tests.sort_values(["q", "strength"], kind="stable")
        traits = best.drop_duplicates(keys)[keys]
        n_groups = traits.groupby("annotation").group.transform("size")
        place = traits.groupby("annotation").cumcount()
        # Of two groups, one mirrors the other.
        traits = traits[place < np.where(n_groups == 2, 1, _MOST_GROUPS_OF_ONE)][:_MOST_TRAITS]
        columns = pd.MultiIndex.from_frame(traits.sort_values(keys))
        tied = tests.bicluster[tests.q <= SIGNIFICANT]
        numbers = sorted(pd.unique(pd.concat([tied, tests.bicluster]))[:_MOST_BICLUSTERS].tolist())
        grids = tests.pivot(index="bicluster", columns=keys, values=["correlation", "q"])
        figures = (
            grids[one].reindex(numbers, columns=columns).to_numpy() for one in ("correlation", "q")
        )
        labels = [shortened(f"{name}: {group}" if group else name, 32) for name, group in columns]
        return cls(numbers, labels, *figures)


class Scatter(NamedTuple):
    """Samples at `x`, with their activity `y`. `means` are those at each of a few `levels`."""

    x: np.ndarray
    y: np.ndarray
    samples: np.ndarray
    ticks: list[tuple[float, str]]  # of groups; numbers have none
    levels: np.ndarray
    means: np.ndarray

    @classmethod
    def of(cls, activity: np.ndarray, column: pd.Series, most: int) -> "Scatter":
        """Groups called day 3 and day 10 come in that order. At most `most` samples are drawn."""
        samples, ticks = np.flatnonzero(column.notna() & ~np.isnan(activity)), []
        known, y = column.iloc[samples], activity[samples]
        if is_grouped(column):
            names = pd.Series(known.cat.remove_unused_categories().cat.categories)
            names = names.sort_values(
                key=lambda texts: texts.str.replace(
                    r"\d+", lambda match: match[0].zfill(20), regex=True
                )
            )
            x = known.cat.set_categories(names).cat.codes.to_numpy(float)
            ticks = [(float(place), shortened(name, 24)) for place, name in enumerate(names)]
        else:
            x = known.to_numpy()
        levels, codes = np.unique(x, return_inverse=True)
        means = np.bincount(codes, y) / np.bincount(codes)
        if not ticks and len(levels) > MOST_TIME_POINTS:  # a measurement gets a straight line
            levels = levels[[0, -1]]
            means = np.polyval(np.polyfit(x - x.mean(), y, 1), levels - x.mean())
        shown = evenly(np.lexsort((y, x)), most)
        jitter = (np.arange(len(shown)) * 0.618 % 1 - 0.5) / 2 * bool(ticks)
        return cls(x[shown] + jitter, y[shown], samples[shown], ticks, levels, means)


class Curve(NamedTuple):
    """Kaplan and Meier's estimate: `shares` survive from each of `times` until the next."""

    label: str
    times: np.ndarray
    shares: np.ndarray
    censored: np.ndarray


def survival_curves(activity: np.ndarray, outcome: Outcome) -> list[Curve]:
    """For the samples above the median activity, and for the others."""
    is_known = (outcome.events >= 0) & ~np.isnan(activity)
    times, is_censored = outcome.times[is_known], outcome.events[is_known] == 0
    is_high, curves = activity[is_known] > np.median(activity[is_known]), []
    for label, side in [("high activity", is_high), ("low activity", ~is_high)]:
        if side.any():
            fit = stats.ecdf(stats.CensoredData.right_censored(times[side], is_censored[side])).sf
            steps = np.append(0, fit.quantiles), np.append(1, fit.probabilities)
            curves.append(Curve(f"{label} ({side.sum():,})", *steps, times[side & is_censored]))
    return curves
