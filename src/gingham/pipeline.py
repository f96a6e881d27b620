"""The one way through: read, prepare, search, rank."""

from functools import partial
from inspect import signature
from typing import Any

from sklearn.base import clone

from gingham.bicluster import Bicluster, as_biclusters
from gingham.catalog import DEFAULT_METHOD, make_estimator, method_name
from gingham.checks import InputError
from gingham.io.biclusters import read_biclusters
from gingham.kernels.threads import running_kernels, thread_count
from gingham.matrix import Matrix, dense, locate
from gingham.methods.base import Biclusterer, describe
from gingham.prepare import Prepared, prepare
from gingham.ranking import RankBy, rank_biclusters, ranking_name, ranking_notes
from gingham.result import Biclustering


def discover(
    data: Any,
    method: Any = DEFAULT_METHOD,
    *,
    rank_by: RankBy = "combined",
    top: int | None = None,
    normalize: str = "auto",
    top_variable: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Biclustering:
    """Find biclusters and rank them, best first.

    Parameters
    ----------
    data : genes by samples, as a DataFrame, Matrix, dense or sparse array, or path;
        or an AnnData, which is transposed
    method : a name from `gingham methods`, a bicluster estimator, which is not changed, or a
        function from an array to biclusters
    rank_by : "combined", a measure's name, "asr+vet", "none", or a function from a block
        of values to a score that is higher for better blocks
    top : how many to keep at most
    normalize : "auto", "none", "log", "counts", "rows" or "columns"
    top_variable : search only this many rows, those that vary the most
    random_state : the seed; by default the estimator's own if it has one, otherwise 0
    n_jobs : threads; by default the estimator's own number, otherwise every core
    """
    ranking_name(rank_by, top)
    estimator = configure(method, random_state, n_jobs)
    keep_constant = getattr(estimator, "uses_constant_lines", False)
    prepared = prepare(data, normalize, top_variable=top_variable, keep_constant=keep_constant)
    return _ranked(prepared, *search(prepared, estimator), rank_by, top)


def rank(
    data: Any,
    biclusters: Any,
    by: RankBy = "combined",
    top: int | None = None,
    *,
    normalize: str = "auto",
    top_variable: int | None = None,
) -> Biclustering:
    """Score and order any tool's biclusters, on data prepared as `discover` would.

    `biclusters` may be a result, a list of biclusters or of (rows, columns) pairs, a fitted
    estimator or a path. They are joined to the matrix by name where both have names.
    """
    ranking_name(by, top)
    is_path = isinstance(biclusters, str) or hasattr(biclusters, "__fspath__")
    given = read_biclusters(biclusters) if is_path else as_biclusters(biclusters)
    prepared = prepare(data, normalize, top_variable=top_variable)
    located = locate(given, prepared.matrix)
    found = [prepared.narrow(one).replace(scores={}) for one in located]
    run = prepared.run_record()
    if n_cut := sum(a.shape != b.shape for a, b in zip(located, found, strict=True)):
        run["notes"].append(f"{n_cut} of the biclusters lost members that were set aside.")
    return _ranked(prepared, found, run, by, top)


def search(data: Prepared, method: Any) -> tuple[list[Bicluster], dict[str, Any]]:
    """A configured method's own output, as indices of `data.values`, and the record so far."""
    if isinstance(method, Biclusterer):
        raw = method.fit(data).result_
        return [data.narrow(one) for one in raw], raw.run | {"method": method_name(method)}
    values = dense(data.values).copy()
    if isinstance(method, partial):
        name = getattr(method.func, "__name__", "a function")
        output, entries = (
            method(values),
            {"method": name, "seed": method.keywords.get("random_state")},
        )
    else:
        output, entries = method.fit(values), describe(method)
    places = locate(as_biclusters(output), Matrix.of_names(*map(range, values.shape)))
    return places, data.run_record() | entries


def configure(method: Any, random_state: Any, n_jobs: int | None) -> Any:
    """A fresh estimator, or a function, with the seed and the threads set."""
    thread_count(n_jobs)
    if isinstance(method, str):
        method = make_estimator(method, {})
    elif isinstance(method, type) or not (hasattr(method, "get_params") or callable(method)):
        raise InputError(f"method must be a name or an estimator, such as ROCC(); got {method!r}.")
    elif not hasattr(method, "get_params"):
        is_seeded = "random_state" in signature(method).parameters
        return partial(method, **{"random_state": random_state or 0} if is_seeded else {})
    estimator = clone(method)
    own = estimator.get_params(deep=False)
    if "random_state" in own and (random_state is not None or own["random_state"] is None):
        estimator.set_params(random_state=0 if random_state is None else random_state)
    if "n_jobs" in own and n_jobs is not None:
        estimator.set_params(n_jobs=n_jobs)
    return estimator


def _ranked(
    prepared: Prepared, found: list[Bicluster], run: dict[str, Any], by: RankBy, top: int | None
) -> Biclustering:
    with running_kernels():
        ranked, record = rank_biclusters(prepared.values, found, by, top)
    run = run | {"ranking": record, "notes": run["notes"] + ranking_notes(record)}
    return Biclustering(map(prepared.restore, ranked), run)
