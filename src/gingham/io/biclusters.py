"""Biclusters from a file: a stored result, or a truth file of the UniBic benchmark."""

import re
from pathlib import Path

from gingham.bicluster import Bicluster
from gingham.checks import InputError
from gingham.io import stored
from gingham.io.files import PathLike, read_lines

_INDICES = r"\s*\[((?:\s*\d{1,18}\s*,)*(?:\s*\d{1,18})?)\s*\]\s*"
_TRUTH_LINE = re.compile(rf'"?Bicluster\s*\({_INDICES},{_INDICES}\)"?[\s,;]*', re.IGNORECASE)


def read_biclusters(path: PathLike) -> list[Bicluster]:
    """Read a result folder, its JSON file, or a truth file. The content tells which."""
    path = Path(path, stored.FILE_NAME) if Path(path).is_dir() else path
    lines = read_lines(path)
    text = "\n".join(lines)
    if text.lstrip().startswith("{"):
        return stored.from_json(text, path)[0]
    return _parse_truth(lines, path)


def _parse_truth(lines: list[str], path: PathLike) -> list[Bicluster]:
    biclusters, declared = [], None
    for number, line in enumerate(map(str.strip, lines), start=1):
        if match := _TRUTH_LINE.fullmatch(line):
            rows, columns = (map(int, re.findall(r"\d+", listed)) for listed in match.groups())
            biclusters.append(Bicluster(rows, columns))
        elif match := re.fullmatch(r"#\s*(\d{1,9})", line):
            declared = int(match[1])
        elif not line.startswith("#") and ("[" in line or (biclusters and line.strip(",;"))):
            raise InputError(f"Line {number} of {path} is not `Bicluster([rows], [columns])`.")
    if declared is None and not biclusters:
        raise InputError(
            f"{path} holds no biclusters. Give a result folder, its {stored.FILE_NAME}, or a "
            "file with a `Bicluster([rows], [columns])` on each line."
        )
    if declared not in (None, len(biclusters)):
        raise InputError(f"{path} declares {declared} biclusters and holds {len(biclusters)}.")
    return biclusters
