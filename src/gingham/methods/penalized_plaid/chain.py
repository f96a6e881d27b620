"""A Markov chain, and what is kept of its sweeps."""

from typing import NamedTuple

import numpy as np

from gingham.kernels.jit import jit
from gingham.methods.penalized_plaid.state import Model, State
from gingham.methods.penalized_plaid.sweep import sweep

LIKELIHOOD, POSTERIOR, PENALTY = range(3)


class Tally(NamedTuple):
    """Sums over the retained sweeps, with the layers along the first axis."""

    rows: np.ndarray
    columns: np.ndarray
    means: np.ndarray
    log_odds: np.ndarray


@jit
def _run(
    state: State, tally: Tally, trace: np.ndarray, model: Model, rng: np.random.Generator
) -> None:
    rows, columns, levels = state
    n_layers = len(tally.means)
    for step in range(len(trace)):
        log_likelihood, log_prior = sweep(state, n_layers, model, rng)
        trace[step, LIKELIHOOD] = log_likelihood
        trace[step, POSTERIOR] = log_likelihood + log_prior
        trace[step, PENALTY] = levels.penalty[0]
        for layer in range(n_layers):
            tally.means[layer] += levels.means[layer]
            tally.log_odds[layer] += levels.log_odds[layer]
            for row in range(rows.members.shape[1]):
                tally.rows[layer, row] += rows.members[layer, row]
            for column in range(columns.members.shape[1]):
                tally.columns[layer, column] += columns.members[layer, column]


class Chain:
    """Starts with no layers, and room for `capacity`."""

    def __init__(
        self, values: np.ndarray, capacity: int, model: Model, rng: np.random.Generator
    ) -> None:
        self.state = State.empty(values, capacity, model)
        self.shape, self.capacity, self.model, self.rng = values.shape, capacity, model, rng
        self.n_layers = 0
        self.forget()

    def forget(self) -> None:
        """Drop the sweeps so far: after burn-in, or when a layer has been added."""
        by_line = (np.zeros((self.n_layers, n_lines)) for n_lines in self.shape)
        self.tally = Tally(*by_line, *np.zeros((2, self.n_layers)))
        self._traces: list[np.ndarray] = []

    def advance(self, n_sweeps: int) -> None:
        self._traces.append(np.empty((n_sweeps, PENALTY + 1)))
        _run(self.state, self.tally, self._traces[-1], self.model, self.rng)

    @property
    def trace(self) -> np.ndarray:
        return np.concatenate(self._traces)

    def posterior_means(self) -> Tally:
        return Tally(*(total / len(self.trace) for total in self.tally))

    def criteria(self) -> dict[str, float]:
        """DIC plugs in the likeliest draw, as a mean of labels is not a state of the model."""
        likelihood, posterior, _ = self.trace.T
        return {
            "dic": float(2 * likelihood[posterior.argmax()] - 4 * likelihood.mean()),
            "aic": float(2 * self.n_layers * (sum(self.shape) - 1) - 2 * likelihood.max()),
        }
