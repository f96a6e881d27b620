"""The one table of methods. It imports none of them until one is asked for."""

from importlib import import_module
from typing import Any, NamedTuple

from gingham.checks import InputError


class Method(NamedTuple):
    estimator: str
    module: str
    finds: str

    def load(self) -> Any:
        return getattr(import_module(f"gingham.{self.module}"), self.estimator)


METHODS = {
    "auto": Method("AutoBiclustering", "methods.auto", "Any common pattern, with nothing to tune"),
    "rocc": Method(
        "ROCC", "methods.rocc", "Overlapping flat or shifting patterns among irrelevant data"
    ),
    "soft-rocc": Method(
        "SoftROCC", "methods.rocc", "The blocks of a grid, with graded memberships and a background"
    ),
    "bregman": Method(
        "BregmanCoclustering", "methods.rocc", "A checkerboard that covers every row and column"
    ),
    "cc": Method("ChengChurch", "methods.cheng_church", "Large shifting patterns, one at a time"),
    "isa": Method("ISA", "methods.isa", "Rows that are unusually high or low together"),
    "opsm": Method("OPSM", "methods.opsm", "Rows that rank a few columns in exactly one order"),
    "floc": Method("FLOC", "methods.floc", "Overlapping shifting patterns, improved together"),
    "fabia": Method("FABIA", "methods.fabia", "Scaling patterns, as sparse factors"),
    "ppm": Method(
        "PenalizedPlaid",
        "methods.penalized_plaid",
        "Layers that add up, with posterior memberships",
    ),
    "unibic": Method("UniBic", "methods.unibic", "Rows that share a trend, or its reverse"),
    "bicpams": Method("BicPAMS", "methods.bicpams", "Every maximal pattern in discretised values"),
}
DEFAULT_METHOD = "auto"


def make_estimator(name: str, parameters: dict[str, Any]) -> Any:
    method = METHODS.get(name.lower().replace("_", "-"))
    if method is None:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    estimator = method.load()()
    known = estimator.get_params(deep=False)
    for parameter in parameters:
        if parameter not in known:
            raise InputError(f"{name} has no parameter {parameter!r}. It has {', '.join(known)}.")
    return estimator.set_params(**parameters)


def method_name(estimator: Any) -> str:
    """The name in the table, or the class name of someone else's estimator."""
    kind = type(estimator)
    is_ours = kind.__module__.startswith("gingham.")
    names = (name for name, one in METHODS.items() if is_ours and one.estimator == kind.__name__)
    return next(names, kind.__name__)
