"""biclusters.json, the stored form of a result."""

import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from gingham.bicluster import Bicluster
from gingham.checks import InputError
from gingham.io.files import PathLike

FORMAT = 1
FILE_NAME = "biclusters.json"
_FIELDS = ("rows", "columns", "row_names", "column_names", "signs", "pattern", "scores")
# Written only where known.
_RARE_FIELDS = (
    *("kind", "response", "family", "weights", "activity"),
    *("row_stability", "column_stability", "methods"),
)


def to_json(biclusters: Iterable[Bicluster], run: dict[str, Any]) -> str:
    entries = [
        {
            field: value
            for field in _FIELDS + _RARE_FIELDS
            if (value := getattr(one, field)) is not None or field in _FIELDS
        }
        for one in biclusters
    ]
    document = plain({"format": FORMAT, "run": run, "biclusters": entries})
    return json.dumps(document, allow_nan=False, ensure_ascii=False) + "\n"


def from_json(text: str, path: PathLike) -> tuple[list[Bicluster], dict[str, Any]]:
    try:
        document = json.loads(text)
        if document["format"] != FORMAT:
            raise InputError(
                f"it has format {document['format']!r}, and this version reads format {FORMAT}"
            )
        return [_bicluster(entry) for entry in document["biclusters"]], dict(document["run"])
    except KeyError as error:
        raise InputError(f"Cannot read {path} as a gingham result: it lacks {error}.") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as a gingham result: {error}") from error


def _bicluster(entry: dict[str, Any]) -> Bicluster:
    scores = {
        name: math.nan if value is None else float(value)
        for name, value in (entry.get("scores") or {}).items()
    }
    optional = {field: entry.get(field) for field in _FIELDS[2:-1] + _RARE_FIELDS}
    return Bicluster(entry["rows"], entry["columns"], scores=scores, **optional)


def plain(value: Any) -> Any:
    """Reduce a value to what strict JSON can hold. An undefined number becomes null."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":  # long, so not one by one
        return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list) and set(map(type, value)) <= {str, int}:
        return value.copy()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, str | int | float | None) else type(value).__name__
