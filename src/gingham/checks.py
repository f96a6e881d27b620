"""The error that bad input raises, and the checks that raise it."""

import math
import numbers
import os
import re
from collections.abc import Collection, Iterable
from functools import cache
from itertools import islice
from pathlib import Path

import psutil

MOST_REPEATS = 100_000  # of a search or one of its steps, each of which takes memory


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause."""


def some_of(names: Collection[object], limit: int = 5) -> str:
    """List the first few of `names` for a message."""
    shown = ", ".join(repr(str(name)) for name in islice(names, limit))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def one_line(text: str) -> str:
    """Without control characters, for which XML has no place."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+", " ", text).strip()


def shortened(text: str, most: int) -> str:
    """Names often differ only at one end, so the cut is in the middle."""
    text = one_line(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - 1) // 2 :]}"


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if not any(isinstance(value, str | numbers.Integral) and value == one for one in allowed):
        raise InputError(f"{name} must be one of {', '.join(map(str, allowed))}; got {value!r}.")


def check_count(
    name: str, value: object, least: int = 1, *, most: int = 2**62, optional: bool = False
) -> None:
    if optional and value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    if int(value) > most:
        raise InputError(f"{name} can be {most:,} at most; got {value!r}.")


def check_number(name: str, value: object, least: float = 0, most: float = math.inf) -> None:
    is_number = isinstance(value, numbers.Real) and math.isfinite(value)
    if not (is_number and least <= value <= most):  # type: ignore[operator]
        bounds = f"from {least:g} to {most:g}" if most < math.inf else f"of at least {least:g}"
        raise InputError(f"{name} must be a number {bounds}; got {value!r}.")


def check_memory(n_bytes: float, job: str) -> None:
    """Refuse a job before it starts, rather than let the system kill it midway."""
    available = _free_memory()
    if n_bytes > available:
        raise InputError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is free."
        )


def _free_memory() -> float:
    """The machine's, or less under `ulimit` or in a container or a cluster's job."""
    free, process = [psutil.virtual_memory().available], psutil.Process()
    if psutil.LINUX:
        used = process.memory_info()
        for kind, taken in [(psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)]:
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                free.append(limit - taken)
        free += [limit - used.rss for limit in _group_limits()]
    return max(0, min(free))


@cache
def _group_limits(root: Path = Path("/")) -> list[int]:
    """Of this process's control group and those above it, in either version's layout."""
    membership = root / "proc/self/cgroup"
    listed = membership.read_text() if membership.is_file() else ""
    limits = []
    for controller, group in re.findall(r"^\d+:(memory|):/(.*)$", listed, re.MULTILINE):
        name = "memory.limit_in_bytes" if controller else "memory.max"
        for folder in [Path(group), *Path(group).parents]:
            file = root / "sys/fs/cgroup" / controller / folder / name
            if os.access(file, os.R_OK) and (text := file.read_text().strip()).isdecimal():
                limits.append(int(text))
    return limits
