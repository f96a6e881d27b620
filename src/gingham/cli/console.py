"""Results go to standard output; progress, notes and errors to standard error."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from gingham import progress
from gingham.checks import InputError, counted

if TYPE_CHECKING:
    from gingham.report.words import Nouns
    from gingham.result import Biclustering

_SUMMARY_LINES = 20


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Run a command with progress bars, and turn bad input into a message and status 2."""

    @wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # not every terminal can show every name
        token = progress.display.set(_progress_bar if sys.stderr.isatty() else None)
        try:
            command(*args, **kwargs)
        except BrokenPipeError:
            raise
        except (InputError, OSError, MemoryError) as error:
            cause = "There is not enough memory. " if isinstance(error, MemoryError) else ""
            note(f"Error: {cause}{error}")
            raise typer.Exit(2) from error
        finally:
            progress.display.reset(token)

    return run


def explaining_compilation(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        from gingham.kernels.jit import on_first_compilation

        message = "Compiling for this machine. It takes up to half a minute, and is then cached."
        with on_first_compilation(lambda: note(message)):
            command(*args, **kwargs)

    return run


def _progress_bar(items: Iterable[Any], description: str, total: int) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import track

    yield from track(items, description, total, console=Console(stderr=True), transient=True)


def printable(text: object) -> str:
    """Names come from files, and must not steer the terminal."""
    return "".join(c if c.isprintable() else "?" for c in str(text))


def note(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def print_table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*header, box=None, pad_edge=False, show_header=any(header))
    for line in lines:
        table.add_row(*(Text(printable(cell)) for cell in line))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def print_summary(result: "Biclustering", folder: Path) -> None:
    from gingham.report import words

    nouns = words.nouns_of(result.run, words.Nouns("row", "column"))
    n_rows, n_columns = result.run["input"]["shape"]
    found = counted(len(result), "bicluster") if result else "No bicluster"
    page = printable(Path(folder, "report.html"))
    print(f"{found} in {n_rows:,} {nouns.row}s × {n_columns:,} {nouns.column}s. See {page}.")
    if result:
        _print_biclusters(result, nouns)


def _print_biclusters(result: "Biclustering", nouns: "Nouns") -> None:
    from gingham.report import words
    from gingham.views.families import by_family

    # In a long list, a head stands for its family.
    is_short = len(result) <= _SUMMARY_LINES
    listing = [kin for kin in by_family(result) if is_short or kin.is_head][:_SUMMARY_LINES]
    shown = [result[kin.number - 1] for kin in listing]
    order = result.run["ranking"].get("order") or ""
    wanted = [order, *order.split("+"), "evidence", "support", "stability"]
    table: dict[str, list[Any]] = {
        "#": [kin.number for kin in listing],
        "name": [one.name or "" for one in shown],
        "family": [kin.label for kin in listing],
        f"{nouns.row}s": [len(one.rows) for one in shown],
        f"{nouns.column}s": [len(one.columns) for one in shown],
        "kind": [words.kind_label(one) for one in shown],
        "pattern": [one.pattern or "" for one in shown],
        **{
            name: [_rounded(one.scores[name]) for one in shown]
            for name in wanted
            if all(name in one.scores for one in shown)
        },
        f"top {nouns.row}s": [
            ", ".join(one.names_by_weight()[:3]) + ", ..." * (len(one.rows) > 3) for one in shown
        ],
    }
    table = {title: column for title, column in table.items() if any(column)}
    print_table(list(table), zip(*table.values(), strict=True))
    if len(result) > len(shown):
        print(f"{len(result) - len(shown):,} more are in biclusters.tsv.")
    remarks = [
        words.order_sentence(result),
        *words.kind_sentences(shown, nouns),
    ]
    if not words.is_tested(result):
        remarks.append("These biclusters were not tested against chance.")
    for remark in filter(None, remarks):
        print(remark)


def _rounded(score: float) -> str:
    return f"{score:,.0f}" if abs(score) >= 100 else f"{score:.3g}"
