"""From a rough block to the best one nearby, choosing rows and columns in turn."""

import math

import numpy as np

from gingham.evidence.background import Cells
from gingham.evidence.chance import choice_cost
from gingham.evidence.linear import (
    block_evidence,
    fit_columns,
    fit_rows,
    leading_profile,
    standardize,
)
from gingham.kernels.jit import jit

_MOST_ROUNDS = 20
_PATIENCE = 3


@jit
def refine_linear(
    by_row: Cells,
    by_column: Cells,
    rows: np.ndarray,
    columns: np.ndarray,
    has_slope: bool,
    smallest: tuple[int, int],
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the evidence, rows and columns of the best block met on the way."""
    shape = by_column.scores.shape
    profile = leading_profile(by_row, rows, columns) if has_slope else np.zeros(len(columns))
    best, best_rows, best_columns, n_stalled = -np.inf, rows, columns, 0
    for _ in range(_MOST_ROUNDS):
        fit = fit_rows(by_row, rows, columns, profile, has_slope)
        evidence = block_evidence(fit, rows, len(columns), has_slope)
        evidence -= choice_cost(shape, (len(rows), len(columns)))
        n_stalled += 1
        if evidence > best and len(rows) >= smallest[0] and len(columns) >= smallest[1]:
            n_stalled *= evidence < best + 0.5
            best, best_rows, best_columns = evidence, rows, columns
        if n_stalled >= _PATIENCE:
            break
        rows = choose(fit.evidence, len(rows), max(smallest[0], 6))
        column_evidence, places = fit_columns(by_column, rows, columns, fit)
        columns = choose(column_evidence, len(columns), max(smallest[1], 4))
        profile = np.empty(len(columns))
        for place, column in enumerate(columns):
            profile[place] = places[column]
        standardize(profile)
    return best, best_rows, best_columns


@jit
def choose(evidence: np.ndarray, n_members: int, fewest: int) -> np.ndarray:
    """The lines whose evidence pays for naming them. A poor block shrinks by steps, not at once."""
    n_lines = len(evidence)
    price = max(math.log(max(n_lines - n_members, 1) / n_members), 0.0)
    wanted = min(n_lines, max(fewest, int(0.75 * n_members)))
    chosen, step = np.empty(n_lines, dtype=np.int64), 0.25
    while True:
        n_chosen = 0
        for line in range(n_lines):
            chosen[n_chosen] = line
            n_chosen += not evidence[line] <= price
        if n_chosen >= wanted or step > 1e12:
            return chosen[:n_chosen].copy()
        price -= step
        step *= 1.15
