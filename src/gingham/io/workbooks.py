"""Spreadsheets. A sheet is turned into lines of text, which the text readers then judge."""

import csv
import io
import zipfile
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from gingham.checks import InputError, some_of
from gingham.io.files import MAX_TEXT_BYTES, PathLike, starts_with

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls


class Sheet(NamedTuple):
    name: str
    lines: list[str]
    others: list[str]

    @property
    def advice(self) -> str:
        listed = some_of(self.others, 30)
        return f" The workbook also has {listed}; choose with --sheet." if self.others else ""


def is_workbook(path: PathLike) -> bool:
    return any(starts_with(path, signature) for signature in _SIGNATURES)


def read_sheet(path: PathLike, name: str | None = None) -> Sheet:
    """The sheet of this name, in any letter case, or else the first."""
    try:
        _check_size(path)
        with open(path, "rb") as file:  # given a path, the library would go by its suffix
            workbook = CalamineWorkbook.from_filelike(file)
        names = workbook.sheet_names
        matching = [one for one in names if name is None or one.lower() == str(name).lower()]
        if not matching:
            raise InputError(f"{path} has no sheet {name!r}. Choose from {some_of(names, 30)}.")
        sheet = workbook.get_sheet_by_name(matching[0], load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {path} as a workbook: {error}. It may be cut off, or an archive "
            "that needs unpacking."
        ) from error
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_text, row) for row in rows)
    others = [one for one in names if one != matching[0]]
    return Sheet(matching[0], text.getvalue().split("\n"), others)


def _check_size(path: PathLike) -> None:
    if starts_with(path, _SIGNATURES[0]):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TEXT_BYTES:
                raise InputError(f"{path} unpacks to over {MAX_TEXT_BYTES / 1e9:g} GB, the limit.")


def _text(cell: Any) -> str:
    """A workbook stores sample 15 as 15.0."""
    return (
        repr(cell).removesuffix(".0") if type(cell) is float else " ".join(str(cell).splitlines())
    )
