"""Matrices with known answers: read from a folder, or generated."""

import re
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gingham.bicluster import Bicluster, as_biclusters
from gingham.checks import InputError, check_count, some_of
from gingham.datasets import make_biclusters
from gingham.io.biclusters import read_biclusters
from gingham.io.files import PathLike
from gingham.matrix import Matrix, Values, locate, submatrix
from gingham.progress import track

_TRUTH_NAME = re.compile(r"(.*?)[._-]?(hiddenbics|truth)", re.IGNORECASE)
_SUFFIX = re.compile(
    r"(\.(txt|tsv|csv|tab|json|gct|pcl|xlsx|npy|parquet|h5ad|blocks))(\.(gz|bz2|xz|zst|zip))?$",
    re.I,
)

# The shape, count and side of the published benchmark's square biclusters, and its six types.
_SQUARES = [((150, 100), 3, 15), ((200, 150), 4, 20), ((300, 200), 5, 25)]
_PATTERNS = ["trend", "column-constant", "row-constant", "shift-scale", "shift", "scale"]
_SWEEPS: dict[str, list[float]] = {
    "noise": [0, 0.1, 0.25, 0.5],
    "overlap": [0, 3, 6, 9],
    "missing": [0, 0.05, 0.1, 0.2],
}


class Dataset(NamedTuple):
    """`level` places a matrix along a sweep of its family."""

    name: str
    values: Values
    truth: list[Bicluster]
    family: str
    level: float | None = None

    @classmethod
    def of(cls, name: str, data: Any, truth: Any) -> "Dataset":
        """The family is the words of the name that hold no digit."""
        matrix = Matrix.of(data)
        try:
            places = [
                Bicluster(one.rows, one.columns) for one in locate(as_biclusters(truth), matrix)
            ]
        except InputError as error:
            raise InputError(f"The truth of {name} does not fit its matrix. {error}") from error
        if not places:
            raise InputError(
                f"The truth of {name} is empty, so nothing could be scored against it."
            )
        words = [word for word in re.split(r"[_/ ]", name) if not re.search(r"\d", word)]
        return cls(name, matrix.values, places, " ".join(words) or "all")

    def shuffled(self, seed: int) -> "Dataset":
        rng = np.random.default_rng([seed, *self.values.shape])
        rows, columns = (rng.permutation(n) for n in self.values.shape)
        truth = [
            Bicluster(np.isin(rows, one.rows), np.isin(columns, one.columns)) for one in self.truth
        ]
        return self._replace(values=submatrix(self.values, rows, columns), truth=truth)


def read_suite(folder: PathLike, match: str = "*") -> list[Dataset]:
    """Each NAME.* beside a NAME_truth.* or NAME_hiddenBics.*, and each matrix.* beside a truth.*.

    Subfolders are read too. `match` is a shell pattern for the names.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    stems: dict[Path, list[Path]] = {}
    for path in sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]):
        if path.is_file() and _SUFFIX.search(path.name):
            stems.setdefault(path.with_name(_SUFFIX.sub("", path.name)), []).append(path)
    pairs = {}
    for stem, truths in stems.items():
        if named := _TRUTH_NAME.fullmatch(stem.name):
            matrices = stems.get(stem.with_name(named[1] or "matrix"), [])
            if len(matrices) != 1 or len(truths) != 1:
                listed = some_of([path.name for path in truths + matrices])
                raise InputError(
                    f"A truth file needs exactly one matrix of its name; found {listed}."
                )
            name = (stem.parent / named[1]).relative_to(folder).as_posix()
            pairs[folder.absolute().name if name == "." else name] = matrices[0], truths[0]
    chosen = [name for name in pairs if Path(name).match(match)]
    if not chosen:
        raise InputError(
            f"{folder} has no matrix{f' called {match}' * (match != '*')} with a truth file. "
            "Beside NAME.tsv, that is NAME_truth.json or NAME_hiddenBics.txt."
        )
    return [
        Dataset.of(name, pairs[name][0], read_biclusters(pairs[name][1]))
        for name in track(chosen, "Reading", len(chosen))
    ]


def generate_suite(per_setting: int = 3, random_state: int = 0) -> list[Dataset]:
    """The design of the published benchmark, with sweeps over noise, overlap and missing cells."""
    check_count("per_setting", per_setting)
    exact: dict[str, Any] = {"noise": 0, "pattern": "trend", "n_biclusters": 3}
    settings: list[tuple[str, float, dict[str, Any]]] = []
    for pattern, (shape, count, side) in product(_PATTERNS, _SQUARES):
        design = {"shape": shape, "n_biclusters": count, "size": (side, side), "pattern": pattern}
        settings.append((pattern, side, exact | design))
    for width in (10, 20, 30):
        settings.append(("narrow", width, exact | {"shape": (1000, 100), "size": (100, width)}))
    swept = exact | {"shape": (200, 150), "size": (20, 20), "pattern": "shift"}
    for family, levels in _SWEEPS.items():
        for level in levels:
            change = {"overlap": (level, level), "overlap_mode": "agree"}
            settings.append(
                (family, level, swept | (change if family == "overlap" else {family: level}))
            )
    suite = []
    for (index, (family, level, design)), copy in product(enumerate(settings), range(per_setting)):
        rng = np.random.default_rng([random_state, index, copy])
        frame, truth = make_biclusters(**design, shuffle=False, random_state=rng)
        dataset = Dataset.of(f"{family}_{level}_data{copy + 1}", frame, truth)
        suite.append(dataset._replace(level=level if family in _SWEEPS else None))
    return suite
