"""Choosing, scaling and labelling the lines of a figure."""

import re

import numpy as np

from gingham.matrix import Values, dense
from gingham.views.colors import DEVIATIONS, Scale


def evenly(lines: np.ndarray, most: int) -> np.ndarray:
    """A sample, not an average, so that a large block looks as noisy as it is."""
    return lines if len(lines) <= most else lines[np.linspace(0, len(lines) - 1, most).astype(int)]


def scaled_rows(values: Values, rows: np.ndarray, scale: Scale) -> np.ndarray:
    cells = dense(values[rows])
    if scale != DEVIATIONS:
        return cells
    centred = cells - observed_mean(cells, 1)[:, None]
    spreads = np.sqrt(observed_mean(centred**2, 1))[:, None]
    return centred / np.where(spreads > 0, spreads, 1)


def observed_mean(cells: np.ndarray, axis: int) -> np.ndarray:
    return np.nansum(cells, axis) / np.maximum(np.sum(~np.isnan(cells), axis), 1)


def spaced_labels(names: list[str], most: int) -> list[tuple[int, str]]:
    """Positions and names: all of them if they fit, otherwise every so many."""
    step = -(-len(names) // most)
    return [(i, shortened(names[i], 24)) for i in range(step // 2, len(names), max(step, 1))]


def shortened(text: str, most: int) -> str:
    """Names often differ only at one end, so the cut is in the middle."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - 1) // 2 :]}"


def set_title(name: str, description: str) -> str:
    """A gene set's name, unless that is an accession and the description says more."""
    is_filler = description.lower() in ("", "na", "n/a", "none") or description.startswith("http")
    return description if re.fullmatch(r"[\w:-]{0,12}\d{3,}", name) and not is_filler else name
