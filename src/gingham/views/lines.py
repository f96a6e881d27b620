"""Choosing, scaling and labelling the lines of a figure."""

import re

import numpy as np

from gingham.bicluster import Bicluster
from gingham.matrix import Values, dense
from gingham.views.colors import DEVIATIONS, Scale


def evenly(lines: np.ndarray, most: int) -> np.ndarray:
    """A sample, not an average, so that a large block looks as noisy as it is."""
    return lines if len(lines) <= most else lines[np.linspace(0, len(lines) - 1, most).astype(int)]


def with_hubs(by_weight: np.ndarray, most: int) -> np.ndarray:
    """Half are the hubs. The others are evenly spaced, or a bicluster would look too clean."""
    n_hubs = most // 2
    return np.concatenate([by_weight[:n_hubs], evenly(by_weight[n_hubs:], most - n_hubs)])


def drawn_rows(bicluster: Bicluster, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows to draw and their signs: those of sign +1 and then the others, each by weight."""
    signs = np.ones(len(bicluster.rows), int) if bicluster.signs is None else bicluster.signs
    if bicluster.weights is None:
        chosen = evenly(np.arange(len(signs)), most)
    else:
        chosen = with_hubs(bicluster.weight_order(), most)
    chosen = chosen[np.argsort(-signs[chosen], kind="stable")]
    return bicluster.rows[chosen], signs[chosen]


def scaled_rows(values: Values, rows: np.ndarray, scale: Scale) -> np.ndarray:
    cells = dense(values[rows])
    if scale != DEVIATIONS:
        return cells
    centred = cells - observed_mean(cells, 1)[:, None]
    spreads = np.sqrt(observed_mean(centred**2, 1))[:, None]
    return centred / np.where(spreads > 0, spreads, 1)


def observed_mean(cells: np.ndarray, axis: int) -> np.ndarray:
    return np.nansum(cells, axis) / np.maximum(np.sum(~np.isnan(cells), axis), 1)


def spaced_labels(names: list[str], most: int, from_first: bool = False) -> list[tuple[int, str]]:
    """Positions and names: all of them if they fit, otherwise every so many."""
    step = -(-len(names) // most)
    start = 0 if from_first else step // 2
    return [(i, shortened(names[i], 24)) for i in range(start, len(names), max(step, 1))]


def shortened(text: str, most: int) -> str:
    """Names often differ only at one end, so the cut is in the middle."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - 1) // 2 :]}"


def set_title(name: str, description: str) -> str:
    """A gene set's name, unless that is an accession and the description says more."""
    is_filler = description.lower() in ("", "na", "n/a", "none") or description.startswith("http")
    return description if re.fullmatch(r"[\w:-]{0,12}\d{3,}", name) and not is_filler else name
