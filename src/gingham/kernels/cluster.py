"""Reaching a Dask cluster."""

from typing import Any

from gingham.checks import InputError


def connect(address: str) -> Any:
    """A client, to be used in a `with` statement."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            'A cluster needs Dask. Install it with: pip install "dask[distributed]"'
        ) from error
    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
