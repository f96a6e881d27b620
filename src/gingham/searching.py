"""Running any kind of method: one of ours, someone else's estimator, or a function."""

from functools import partial
from inspect import signature
from typing import Any

from sklearn.base import clone

from gingham.bicluster import Bicluster, as_biclusters
from gingham.catalog import label_of, make_estimator
from gingham.checks import InputError
from gingham.kernels.threads import thread_count
from gingham.matrix import Matrix, dense, locate
from gingham.methods.base import Biclusterer, describe
from gingham.prepare import Prepared


def search(data: Prepared, method: Any) -> tuple[list[Bicluster], dict[str, Any]]:
    """A configured method's own output, as indices of `data.values`, and the record so far."""
    if isinstance(method, Biclusterer):
        raw = method.fit(data).result_
        return [data.narrow(one) for one in raw], raw.run | {"method": label_of(method)}
    values = dense(data.values).copy()
    if isinstance(method, partial):
        name = label_of(method)
        output, entries = (
            method(values),
            {"method": name, "seed": method.keywords.get("random_state")},
        )
    else:
        output, entries = method.fit(values), describe(method)
    places = locate(as_biclusters(output), Matrix.of_names(*map(range, values.shape)))
    return places, data.run_record() | entries


def ranks_its_output(method: Any) -> bool:
    return isinstance(method, Biclusterer) and method.ranks_its_output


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
