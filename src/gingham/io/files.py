"""Text in from a file, and files out to a folder."""

import gzip
import io
import os
import re
import tempfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from gingham.checks import InputError

PathLike = str | os.PathLike[str]
MAX_TEXT_BYTES = 2 * 10**9


def read_lines(path: PathLike) -> list[str]:
    """The lines of a text file, gzipped or not, whatever its encoding and line ends."""
    raw = _read_bytes(Path(path)) or b" "  # some versions decode nothing as "b''"
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    del raw
    if "\0" in text:
        raise InputError(f"{path} is a binary file, not text. Save it as TSV or CSV.")
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def starts_with(path: PathLike, signature: bytes) -> bool:
    """Only a plain file is looked into: a pipe can be read just once."""
    if not (Path(path).is_file() and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(len(signature)) == signature


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"{path} holds over {MAX_TEXT_BYTES / 1e9:g} GB of text, the limit.")
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise too_large
        raw = path.read_bytes()
        if not raw.startswith(b"\x1f\x8b"):
            return raw
        unpacked = io.BytesIO()
        with gzip.open(io.BytesIO(raw)) as stream:
            while piece := stream.read(1 << 24):
                if unpacked.tell() + unpacked.write(piece) > MAX_TEXT_BYTES:
                    raise too_large
        return unpacked.getvalue()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a cut-off or damaged gzip file: {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def tsv_text(table: pd.DataFrame) -> str:
    """A table that a spreadsheet can open without running any of its text as a formula."""
    inert = table.copy(deep=False)
    for position in np.flatnonzero([kind.kind not in "biuf" for kind in table.dtypes]):
        column = table.iloc[:, position]
        if any(_inert(cell) is not cell for cell in column.unique()):
            inert.isetitem(position, column.map(_inert))
    return inert.rename(columns=_inert).to_csv(sep="\t", index=False, lineterminator="\n")


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def as_typed(cell: str) -> str:
    """Undo the quote that keeps a spreadsheet from running a name as a formula."""
    return re.sub(r"^'(?=\s*[=+@-])", "", cell)


def check_destination(folder: PathLike, names: Iterable[str], overwrite: bool) -> None:
    """Fail now, before any long work, if these files could not be written."""
    folder = Path(folder)
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write into {folder}: {nearest} is a file, not a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write into {folder}: {nearest} is not writable.")
    for path in (folder / name for name in names):
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder.")
        if path.exists() and not overwrite:
            raise InputError(
                f"{path} already exists. Choose another folder, or replace it with "
                "--overwrite (overwrite=True in Python)."
            )


def write_files(
    folder: PathLike,
    texts: Mapping[str, str | bytes],
    overwrite: bool,
    outdated: Iterable[str] = (),
) -> None:
    """Write every file aside first, so that a failure leaves what was there untouched.

    The `outdated` files describe what is being replaced, and go with it.
    """
    check_destination(folder, texts, overwrite)
    Path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as staging:
        for name, text in texts.items():
            with Path(staging, name).open("wb") as file:
                file.write(text.encode() if isinstance(text, str) else text)
                file.flush()
                os.fsync(file.fileno())
        for name in set(outdated) - set(texts):
            Path(folder, name).unlink(missing_ok=True)
        for name in texts:
            Path(staging, name).replace(Path(folder, name))
