"""The methods that a study compares, and what makes two runs of one the same."""

import inspect
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import joblib

from gingham import version
from gingham.catalog import label_of, make_estimator
from gingham.checks import InputError
from gingham.methods.base import Biclusterer

# Dale et al. ran each reference program at its own defaults, but for a few settings. Where
# gingham's defaults depart from the published method, these restore it.
PAPER_SETTINGS: dict[str, dict[str, Any]] = {
    "bicpams": {
        "normalization": "rows",
        "discretization": "gaussian",
        "removed_symbols": "zero-entries",
        "relaxation": 0,
        "min_columns": 4,
        "patterns_per_start": 50,
        "masked_share": 0.3,
        "extend": False,
        "max_p_value": None,
    },
    "cc": {"search": "published", "n_biclusters": 20, "max_msr": 0.1},
    "fabia": {"n_biclusters": 20, "extraction": "threshold", "unit": 1},
    "floc": {"search": "published", "n_biclusters": 20},
    "isa": {
        "center": "mean",
        "row_direction": "updown",
        "prefer": "strict",
        "min_rows": 1,
        "min_columns": 1,
    },
    "opsm": {
        "beam_width": 10,
        "report": "per-width",
        "refine": False,
        "ties": "position",
        "min_rows": 2,
        "min_columns": 2,
        "max_width": None,
    },
    "ppm": {
        "n_biclusters": 20,
        "init": "kmeans",
        "n_init": 1,
        "effects": "zero-sum",
        "membership_prior": 0.5,
        "cell_penalty": 0,
        "center": "overall",
    },
    "unibic": {
        "refine": False,
        "n_parts": 4,
        "min_columns": None,
        "max_overlap": 1,
        "omit_usual": False,
    },
}
DEFAULT_METHODS = (*PAPER_SETTINGS, "rocc", "auto")


class Contestant(NamedTuple):
    """`packed` is the estimator or function, in a form that a worker can load."""

    label: str
    description: str
    packed: bytes
    identity: str


def configured(name: str, parameters: dict[str, Any], paper_settings: bool) -> Any:
    estimator = make_estimator(name, {})
    published = PAPER_SETTINGS.get(label_of(estimator), {}) if paper_settings else {}
    return make_estimator(name, published | parameters)


def as_contestants(methods: Any, paper_settings: bool) -> list[Contestant]:
    """`methods` are names, estimators or functions; a mapping gives them labels."""
    is_one = not isinstance(methods, list | tuple | Mapping)
    labelled = (
        methods.items()
        if isinstance(methods, Mapping)
        else [(None, one) for one in ([methods] if is_one else methods)]
    )
    contestants: dict[str, Contestant] = {}
    for label, method in labelled:
        if isinstance(method, str):
            method = configured(method, {}, paper_settings)
        elif isinstance(method, type):
            method = method()
        if not (callable(method) or hasattr(method, "get_params")):
            raise InputError(
                f"A method must be a name, an estimator or a function; got {method!r}."
            )
        if isinstance(method, Biclusterer):
            method.check_parameters()
        label = str(label or label_of(method))
        if label in contestants:
            raise InputError(f"Two methods are called {label!r}. Give them labels of their own.")
        contestants[label] = _contestant(label, method)
    if not contestants:
        raise InputError("The study has no method.")
    return list(contestants.values())


@cache
def _source_hash() -> str:
    return joblib.hash(
        [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    )


def code_version() -> str:
    """The version alone would miss an edit in a checkout."""
    return f"{version.__version__}+{_source_hash()[:12]}"


def _contestant(label: str, method: Any) -> Contestant:
    module = inspect.getmodule(getattr(method, "func", method))
    packed = _packed(method, module)
    is_estimator = hasattr(method, "get_params")
    settings = method.get_params() if is_estimator else {}
    settings.pop("n_jobs", None)
    is_ours = all(
        type(one).__module__.partition(".")[0] in ("gingham", "builtins", "numpy")
        and not callable(one)
        for one in [method, *settings.values()]
    )
    if is_ours:
        identity = joblib.hash([type(method).__name__, settings])
    else:
        package = sys.modules.get(getattr(module, "__name__", "").partition(".")[0])
        identity = joblib.hash([packed, str(getattr(package, "__version__", ""))])
    description = " ".join(repr(method).split()) if is_estimator else "a function"
    return Contestant(label, description, packed, identity)


def _packed(method: Any, module: ModuleType | None) -> bytes:
    """A user's own module travels with the method, as a cluster's workers do not have it."""
    libraries = [
        Path(__file__).parents[1],
        *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    ]
    file = Path(getattr(module, "__file__", None) or __file__)
    is_own = not any(map(file.is_relative_to, libraries))
    if is_own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(method)
    except (TypeError, cloudpickle.pickle.PicklingError) as error:
        raise InputError(f"{method!r} cannot be sent to another process: {error}.") from error
    finally:
        if is_own:
            cloudpickle.unregister_pickle_by_value(module)
