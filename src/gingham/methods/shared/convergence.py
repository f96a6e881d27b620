"""scikit-learn's warning that a fit has not converged, which here would only mislead."""

import warnings
from contextlib import AbstractContextManager

from sklearn.exceptions import ConvergenceWarning


def ignoring_convergence() -> AbstractContextManager[None]:
    """Threads share the filters, so one that starts others must enter this before they do."""
    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
