"""Centring and scaling the rows."""

import numpy as np

from gingham.methods.fabia.model import EPSILON

CENTRES = ("median", "mean", "mode", "none")
SPREADS = ("quartiles", "variance", "none")
_QUARTILES_PER_DEVIATION = 1.349  # of a Gaussian


def scaled_rows(
    values: np.ndarray, centre: str, spread: str, unit: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """The scaled cells, with their gaps, and each row's median on that scale."""
    ordered = np.sort(values, axis=1)  # gaps go last
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    lower, medians, upper = (_quantile(ordered, counts, share) for share in (0.25, 0.5, 0.75))
    if centre == "mean":
        centres = np.nanmean(values, axis=1)
    elif centre == "mode":
        centres = _modes(ordered, counts)
    else:
        centres = medians if centre == "median" else np.zeros(len(values))
    cells = values - centres[:, None]
    deviations = np.sqrt(np.nanmean(np.square(cells), axis=1))
    if unit is None:
        unit = float(np.median(deviations[deviations > 0])) if deviations.any() else 1.0

    divisors = np.full(len(values), float(unit))
    if spread == "quartiles":
        # A sparse row has equal quartiles, and would be blown up.
        ranges = np.where(upper > lower, upper - lower, _QUARTILES_PER_DEVIATION * deviations)
        divisors *= np.sqrt(ranges / unit + EPSILON)
    elif spread == "variance":
        divisors *= np.sqrt((deviations / unit) ** 2 + EPSILON)
    cells /= divisors[:, None]
    return cells, (medians - centres) / divisors


def _quantile(ordered: np.ndarray, counts: np.ndarray, share: float) -> np.ndarray:
    rows, place = np.arange(len(ordered)), share * (counts - 1)
    below, above = (ordered[rows, near(place).astype(int)] for near in (np.floor, np.ceil))
    return below + (above - below) * (place % 1)


def _modes(ordered: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The middle of each row's narrowest window that holds a third of its values."""
    modes = np.empty(len(ordered))
    for row, (line, count) in enumerate(zip(ordered, counts, strict=True)):
        reach = count // 3
        start = np.argmin(line[reach:count] - line[: count - reach])
        modes[row] = line[start + reach // 2]
    return modes
