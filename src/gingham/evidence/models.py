"""One currency for every pattern: the evidence for a bicluster under the model that suits it."""

import math
from collections.abc import Collection, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.background import TOLL, Cells
from gingham.evidence.chance import choice_cost, log_choose
from gingham.evidence.contrast import contrast_evidence, scored_profiles
from gingham.evidence.linear import Prior, RowFit, block_evidence, fit_block
from gingham.evidence.ones import Ones
from gingham.evidence.profiles import excess_correlation
from gingham.evidence.trend import column_order, follow_order
from gingham.kernels.streams import fixed_stream

BLOCK_MODELS = ("level", "affine", "trend")
MODELS = (*BLOCK_MODELS, "contrast", "ones")
FALSE_ALARM = 0.001
_SAMPLE_ROWS = 400


class _Finding(NamedTuple):
    model: str
    evidence: float
    pattern: str
    signs: np.ndarray


class Judge:
    """Weighs biclusters of `values` against the background in `cells`.

    Evidence is a log likelihood ratio, less the cost of what was fitted and of choosing these
    rows and columns out of all. Its negative is about the log of the number expected by chance.
    """

    def __init__(self, values: np.ndarray, cells: Cells) -> None:
        self.values, self.cells = values, cells

    @cached_property
    def profiles(self) -> np.ndarray:
        return scored_profiles(self.cells)

    @cached_property
    def correlation(self) -> float:
        sample = fixed_stream().permutation(np.flatnonzero(self._n_cells > 1))[:_SAMPLE_ROWS]
        return excess_correlation(scored_profiles(self.cells, sample))

    @property
    def is_correlated(self) -> bool:
        """Does a typical pair of rows correlate more than by chance, as in most real data?"""
        return self.correlation > 1.1

    @cached_property
    def _n_cells(self) -> np.ndarray:
        return self.cells.present.sum(axis=1, dtype=float)

    @cached_property
    def ones(self) -> Ones | None:
        return Ones.of(self.values, self.cells.present > 0)

    def assess(self, place: Bicluster, models: Collection[str] = MODELS) -> Bicluster:
        """The same rows and columns, with the signs, pattern and evidence of the best model."""
        return self.explain(place, models)[0]

    def explain(self, place: Bicluster, models: Collection[str]) -> tuple[Bicluster, str]:
        """As `assess`, with the name of that model."""
        findings = [_Finding("none", -np.inf, "none", np.ones(len(place.rows)))]
        if min(place.shape) >= 2:
            if any(model in models for model in BLOCK_MODELS):
                findings += self._block_findings(place, models)
            if "contrast" in models and len(place.columns) < self.values.shape[1]:
                tolerance = 0 if self.is_correlated else 0.35
                evidence, signs = contrast_evidence(
                    self.profiles, self._n_cells, place.rows, place.columns, tolerance
                )
                pattern = f"co-expressed, {direction(signs)}"
                findings.append(_Finding("contrast", evidence, pattern, mostly_positive(signs)))
            if "ones" in models and self.ones is not None:
                evidence = self.ones.evidence(place)
                findings.append(_Finding("ones", evidence, "ones", np.ones(len(place.rows))))
        best = max(findings, key=lambda finding: finding.evidence)
        described = place.replace(signs=best.signs, pattern=best.pattern)
        return with_evidence(described, float(best.evidence)), best.model

    def warm_up(self, models: Collection[str]) -> None:
        """Work out now what many biclusters will share, or each thread would wait for it."""
        if "contrast" in models:
            _ = self.profiles, self.correlation
        if "ones" in models:
            _ = self.ones

    def _block_findings(self, place: Bicluster, models: Collection[str]) -> Iterator[_Finding]:
        block = self.cells.at(place.rows, place.columns).transposed()
        rows, columns = (np.arange(n) for n in place.shape)
        choice = choice_cost(self.values.shape, place.shape)
        fitted = cache(partial(fit_block, block, rows, columns))
        for model, has_slope in [("level", False), ("affine", True)]:
            if model in models:
                fit = fitted(has_slope)
                evidence = block_evidence(fit, rows, len(columns), has_slope) - choice
                if evidence > 0:
                    # One odd row must not carry the others.
                    most = 3 * max(np.median(fit.evidence), 3)
                    evidence -= np.maximum(fit.evidence - most, 0).sum()
                    evidence -= block.present.sum() * self._habit(place, fit)
                words = _in_words(fit.prior, fit.offsets, fit.slopes, has_slope)
                yield _Finding(model, evidence, *words)
        if "trend" in models:
            slopes = fitted(True).slopes
            directions, per_row = follow_order(
                block, column_order(block, np.where(slopes < 0, -1, 1))
            )
            cost = math.lgamma(len(columns) + 1) + TOLL * block.present.sum() + choice
            cost += log_choose(len(rows), int(np.count_nonzero(directions)))
            signs = mostly_positive(np.where(directions != 0, directions, slopes))
            yield _Finding("trend", per_row.sum() - cost, "trend", signs)

    def _habit(self, place: Bicluster, fit: RowFit) -> float:
        """The evidence per cell that these rows would earn in any columns.

        Rows that keep to a few values everywhere agree with each other by habit.
        """
        outside = np.setdiff1d(np.arange(self.values.shape[1]), place.columns, assume_unique=True)
        scores, present, surprise = self.cells.at(place.rows, outside)
        variances = (fit.prior.noise + fit.slopes**2)[:, None]
        ratios = (
            surprise
            - (scores - fit.offsets[:, None]) ** 2 / (2 * variances)
            - np.log(2 * np.pi * variances) / 2
        )
        prior_cells = 20  # of ratio 1, so that a handful of cells decides nothing
        total = np.sum(np.exp(np.minimum(ratios, 5)) * present) + prior_cells
        habit = max(0.0, math.log(total / (present.sum() + prior_cells)))
        return habit + min(habit, 1)  # the block took the best-fitting cells out of the estimate


def evidence_of(bicluster: Bicluster) -> float:
    return bicluster.scores["evidence"]


def with_evidence(place: Bicluster, evidence: float) -> Bicluster:
    expected = math.exp(min(-evidence, 700))
    return place.replace(
        scores=place.scores | {"evidence": evidence, "expected_by_chance": expected}
    )


def mostly_positive(leanings: np.ndarray) -> np.ndarray:
    signs = np.where(leanings < 0, -1, 1)
    return -signs if signs.sum() < 0 else signs


def direction(leanings: np.ndarray) -> str:
    share_up = np.mean(leanings > 0)
    return "up" if share_up > 0.9 else "down" if share_up < 0.1 else "up and down"


def _in_words(
    prior: Prior, offsets: np.ndarray, slopes: np.ndarray, has_slope: bool
) -> tuple[str, np.ndarray]:
    """Name the freedoms that the rows really use."""
    negligible = max(prior.noise / 4, 0.01)
    shifts = prior.offset_spread > negligible
    if has_slope:
        signs = mostly_positive(slopes)
        sizes = np.abs(slopes)
        scales = sizes.var() > max(negligible / 2, 0.02 * sizes.mean() ** 2)
        unscaled = offsets - slopes * (offsets @ slopes) / (slopes @ slopes + 1e-12)
        shifts = min(offsets.var(), np.mean(unscaled**2)) > negligible
        names = ["column-constant", "shift", "scale", "shift-scale"]
        return names[int(shifts) + 2 * int(scales)], signs
    if prior.noise > 0.4 and prior.offset**2 > 2 * prior.offset_spread:
        return direction(offsets), mostly_positive(offsets)
    if shifts:
        return "row-constant", np.ones(len(offsets))
    return "constant", mostly_positive(offsets) if prior.offset**2 > negligible else np.ones(
        len(offsets)
    )
