"""Bringing the data to the scale that the priors assume."""

import numpy as np

CENTERINGS = ("auto", "rows", "overall")
_BASELINE_SHARE = 0.25  # of the variance within a row


def standardized(values: np.ndarray, center: str, notes: list[str]) -> tuple[np.ndarray, float]:
    """The values around their median in units of their deviation, and that unit."""
    values = values - np.nanmedian(values)
    if center != "overall":
        baselines = np.nanmedian(values, axis=1, keepdims=True)
        if center == "rows" or _rows_differ(values, baselines):
            values -= baselines
            notes.append("Each row was centred on its median, as the model has one background.")
    unit = float(np.nanstd(values)) or 1.0
    return (values / unit).astype(np.float32), unit


def _rows_differ(values: np.ndarray, baselines: np.ndarray) -> bool:
    """Whether most rows have a level of their own. A bicluster moves only some of them."""
    between = np.median(np.abs(baselines - np.median(baselines)))
    within = np.nanmedian(np.abs(values - baselines))
    by_chance = np.pi * len(values) / np.isfinite(values).sum()  # twice a median's variance
    return between**2 > (_BASELINE_SHARE + by_chance) * within**2
