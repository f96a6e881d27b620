"""What a stored run must hold for a report to be made of it."""

from collections.abc import Sequence
from typing import Any

from gingham.bicluster import Bicluster
from gingham.checks import InputError

_NUMBER, _TEXT = (int, float), (str, type(None))
_TRANSFORMS = {
    "counts": ["size_factors"],
    "logit": ["clip"],
    "log": [],
    "rows": [],
    "columns": [],
    "none": [],
}
# A key that ends in ? may be absent, and * stands for any. A list gives the type of its items.
_RUN: dict[str, Any] = {
    "version": str,
    "method": _TEXT,
    "parameters": dict,
    "seed": object,
    "modifications?": [str],
    "notes": [str],
    "input": {
        "source": _TEXT,
        "shape": [int],
        "n_missing?": int,
        "checksum": str,
        "row_names": [str],
        "column_names": [str],
        "row_symbols?": [str],
        "reading?": {
            **dict.fromkeys(["header?", "row_names?", "long?", "transpose?"], bool),
            **dict.fromkeys(["id_column?", "decimal?", "sheet?", "layer?"], str),
            "columns?": (str, list),
            "drop_columns?": [str],
            "missing_value?": _NUMBER,
            "*": (),
        },
    },
    "preparation": {
        "applied": str,
        "description": str,
        "rows_set_aside": [int],
        "columns_set_aside": [int],
        "top_variable?": (int, type(None)),
        "size_factors?": [_NUMBER],
        **dict.fromkeys(["unit?", "knee?", "clip?", "n_low_rows?"], _NUMBER),
        **dict.fromkeys(["kind?", "low_rule?"], str),
        "read_as_missing?": [str],
        "odd_samples?": [str],
        "adjusted?": {"*": [_NUMBER]},
        "sample?": {"columns": [int], "total": _NUMBER},
    },
    "background?": (dict, type(None)),
    "ranking?": {"by": str, "top": (int, type(None)), "order?": _TEXT, "dropped?": {"*": int}},
    "stability?": {"n_runs": int, "share": _NUMBER, "min_jaccard": _NUMBER},
}


def check_types(run: Any) -> None:
    """Any run opens if what it has is of the right type. One saved by hand may have little."""
    _check(run, _RUN, "run", is_whole=False)


def check_whole(run: dict[str, Any], biclusters: Sequence[Bicluster]) -> None:
    _check(run, _RUN, "run", is_whole=True)
    described, record = run["input"], run["preparation"]
    n_rows, n_columns = shape = [len(described["row_names"]), len(described["column_names"])]
    needed = _TRANSFORMS.get(record["applied"], ["a known transform"]) + ["n_low_rows"] * (
        "low_rule" in record
    )
    if lacking := [key for key in needed if key not in record]:
        raise InputError(f"run.preparation lacks {lacking[0]}")
    indices = [
        (record["rows_set_aside"], n_rows),
        (record["columns_set_aside"] + record.get("sample", {}).get("columns", []), n_columns),
        *((one.rows[-1:], n_rows) for one in biclusters),
        *((one.columns[-1:], n_columns) for one in biclusters),
    ]
    n_used = (
        len(record["sample"]["columns"])
        if "sample" in record
        else n_columns - len(record["columns_set_aside"])
    )
    lengths = [len(one.activity) for one in biclusters if one.activity is not None]
    fits = (
        described["shape"] == shape
        and len(described.get("row_symbols", described["row_names"])) == n_rows
        and all(0 <= index < n for some, n in indices for index in some)
        and record.get("adjusted") != {}
        and {*lengths, *map(len, record.get("adjusted", {}).values())} <= {n_columns}
        and n_used <= len(record.get("size_factors", range(n_used))) <= n_columns
    )
    if not fits:
        raise InputError("its parts do not fit the size of its matrix")


def _check(value: Any, expected: Any, where: str, is_whole: bool) -> None:
    kind: Any = type(expected) if isinstance(expected, dict | list) else expected
    if kind == () and is_whole:
        raise InputError(f"{where} is unknown")
    if kind != () and not isinstance(value, kind):
        raise InputError(f"{where} holds {str(value)[:40]!r}")
    if isinstance(expected, list):
        for item in {type(item): item for item in value}.values():
            _check(item, expected[0], where, is_whole)
    elif isinstance(expected, dict):
        lacking = [key for key in expected if key[-1] not in "?*" and key not in value]
        if lacking and is_whole:
            raise InputError(f"{where} lacks {lacking[0]}")
        for key, item in dict(value).items():
            own = expected.get(key, expected.get(f"{key}?", expected.get("*", object)))
            _check(item, own, f"{where}.{key}", is_whole)
