"""Work on a matrix a run of rows at a time: in cache, on threads, and quick to interrupt.

The runs depend on the shape alone, so the number of threads never changes the rounding.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from gingham.kernels.streams import fixed_stream
from gingham.kernels.threads import Outcome, Task, thread_map

_SLAB_CELLS, _FEWEST_ROWS, _MOST_SLABS = 1 << 17, 64, 128
_SAMPLE_CELLS = 1 << 22
# A worker starts from the default, so work within work starts no threads of its own.
_n_jobs: ContextVar[int | None] = ContextVar("n_jobs", default=1)


@contextmanager
def sharing_work(n_jobs: int | None) -> Iterator[None]:
    token = _n_jobs.set(n_jobs)
    try:
        yield
    finally:
        _n_jobs.reset(token)


def shared_jobs() -> int | None:
    return _n_jobs.get()


def shared_map(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], description: str = ""
) -> list[Outcome]:
    return thread_map(work, tasks, _n_jobs.get(), description)


def over_slabs(work: Callable[[slice], Outcome], shape: tuple[int, ...]) -> list[Outcome]:
    n_rows = shape[0]
    n_slabs = min(n_rows * shape[1] // _SLAB_CELLS, n_rows // _FEWEST_ROWS, _MOST_SLABS)
    if n_slabs < 2:
        return [work(slice(0, n_rows))]
    return shared_map(
        work, [slice(n_rows * i // n_slabs, n_rows * (i + 1) // n_slabs) for i in range(n_slabs)]
    )


def by_rows(work: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`work(*arrays)`, for work that treats each row on its own."""
    if arrays[0].size < 2 * _SLAB_CELLS:
        return work(*arrays)
    first = work(*(one[:1] for one in arrays))
    whole = np.empty((len(arrays[0]), *first.shape[1:]), dtype=first.dtype)

    def fill(rows: slice) -> None:
        whole[rows] = work(*(one[rows] for one in arrays))

    over_slabs(fill, arrays[0].shape)
    return whole


def summed(work: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`work(*arrays)`, for work that adds up over the rows."""
    first, *others = over_slabs(lambda rows: work(*(one[rows] for one in arrays)), arrays[0].shape)
    return sum(others, first)


def transposed(array: np.ndarray) -> np.ndarray:
    """A copy in C order."""
    turned = np.empty(array.shape[::-1], dtype=array.dtype)
    over_slabs(lambda rows: np.copyto(turned[:, rows], array[rows].T), array.shape)
    return turned


def sampled_rows(shape: tuple[int, ...]) -> slice | np.ndarray:
    """Enough rows to show how the values are distributed: all, unless the matrix is large."""
    enough = _SAMPLE_CELLS // shape[1] + 1
    return slice(None) if enough >= shape[0] else fixed_stream().permutation(shape[0])[:enough]
