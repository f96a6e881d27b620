"""The methods that a study compares."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gingham.catalog import label_of, make_estimator
from gingham.checks import InputError
from gingham.methods.base import Biclusterer
from gingham.study.identity import identity_of, pack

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
        description = (
            " ".join(repr(method).split()) if hasattr(method, "get_params") else "a function"
        )
        packed = pack(method)
        contestants[label] = Contestant(label, description, packed, identity_of(method, packed))
    if not contestants:
        raise InputError("The study has no method.")
    return list(contestants.values())
