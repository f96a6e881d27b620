"""The error that bad input raises, and the checks that raise it."""

import math
import numbers
from collections.abc import Collection, Iterable
from itertools import islice

import psutil


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause."""


def some_of(names: Collection[object], limit: int = 5) -> str:
    """List the first few of `names` for a message."""
    shown = ", ".join(repr(str(name)) for name in islice(names, limit))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if not any(isinstance(value, str | numbers.Integral) and value == one for one in allowed):
        raise InputError(f"{name} must be one of {', '.join(map(str, allowed))}; got {value!r}.")


def check_count(name: str, value: object, least: int = 1, *, optional: bool = False) -> None:
    if optional and value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")


def check_number(name: str, value: object, least: float = 0, most: float = math.inf) -> None:
    is_number = isinstance(value, numbers.Real) and math.isfinite(value)
    if not (is_number and least <= value <= most):  # type: ignore[operator]
        bounds = f"from {least:g} to {most:g}" if most < math.inf else f"of at least {least:g}"
        raise InputError(f"{name} must be a number {bounds}; got {value!r}.")


def check_memory(n_bytes: float, job: str) -> None:
    """Refuse a job before it starts, rather than let the system kill it midway."""
    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise InputError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is free."
        )
