"""The price of a cell in a layer, from how far the noise is from independent.

Correlated noise gives nearly every gene some support for any layer, so that layers swell.
"""

import numpy as np

from gingham.methods.penalized_plaid.chain import Chain
from gingham.methods.penalized_plaid.starts import start_greedily

_N_PAIRS = 2000
_MEDIAN_CHI_SQUARE = 0.455
_HARMLESS_INFLATION = 1.5
_LOWEST_IF_CENTERED = 0.15  # or the error in a baseline draws the whole line into its layer
_HIGHEST = 2.0  # a layer must then move its cells by two deviations of the noise


def estimate_cell_penalty(pilot: Chain, is_centered: bool) -> float:
    """Only the correlation that remains under the pilot's layers counts as the noise's."""
    lowest = _LOWEST_IF_CENTERED if is_centered else 0.0
    if inflation(pilot.residual(), pilot.rng) <= _HARMLESS_INFLATION:
        return lowest
    start_greedily(pilot)
    excess = inflation(pilot.residual(), pilot.rng) - _HARMLESS_INFLATION
    return float(np.clip(2 * excess, lowest, _HIGHEST))


def inflation(residual: np.ndarray, rng: np.random.Generator) -> float:
    """The median squared correlation of two rows, over that of independent noise."""
    n_rows, n_columns = residual.shape
    rows = residual[rng.permutation(n_rows)[:_N_PAIRS]]
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12
    lags = range(1, min(len(rows), _N_PAIRS // len(rows) + 1))
    correlations = [np.einsum("ij,ij->i", rows[lag:], rows[:-lag]) for lag in lags]
    squares = np.concatenate(correlations) ** 2
    return float(np.median(squares)) * (n_columns - 2) / _MEDIAN_CHI_SQUARE
