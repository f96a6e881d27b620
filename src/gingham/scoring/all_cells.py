"""From biclusters of a sample to all the cells of an atlas."""

from functools import partial

import numpy as np
from scipy import sparse

from gingham.atlas import over_parts, parts_of
from gingham.bicluster import Bicluster
from gingham.kernels.discriminant import reassigned
from gingham.matrix import Values, column_totals, row_variances
from gingham.prepare import Prepared
from gingham.prepare.normalize import Record, transformed
from gingham.scoring.activity import DECIMALS
from gingham.scoring.findings import as_mask
from gingham.scoring.noise import N_ROUNDS


def in_all_cells(data: Prepared, found: list[Bicluster]) -> list[Bicluster]:
    """`found` index `data.values` and have weights. Their genes and scores stay as tested.

    Every cell gets the activities, and is put with the sampled cells whose activities are alike.
    """
    if not found:
        return []
    activities = _activities(data, found)
    filled = np.delete(np.arange(len(activities)), data.sample.empty_columns)
    activities = activities[filled]
    activities -= activities.mean(axis=0, dtype=float)
    activities /= np.maximum(activities.std(axis=0, dtype=float), np.finfo(np.float32).tiny)
    members = _members(activities, found, filled.searchsorted(data.columns))
    whole, names = [], np.array(data.matrix.column_names, dtype=object)
    for one, own, is_member in zip(found, activities.T, members, strict=True):
        activity, columns = np.full(len(names), np.nan), filled[is_member]
        activity[filled] = own.astype(float).round(DECIMALS - 1) + 0.0
        changes = {"columns": columns, "column_names": names[columns], "activity": activity}
        whole += [data.restore(one.replace(activity=None)).replace(**changes)] * bool(len(columns))
    return whole


def _activities(data: Prepared, found: list[Bicluster]) -> np.ndarray:
    """Cells by biclusters, up to a level and a scale."""
    genes = np.unique(np.concatenate([one.rows for one in found]))
    weights = np.zeros((len(genes), len(found)))
    for column, one in zip(weights.T, found, strict=True):
        column[genes.searchsorted(one.rows)] = one.weights
    values = data.values[genes]
    weights /= np.sqrt(np.maximum(row_variances(values), np.finfo(float).tiny))[:, None]
    means = np.nansum(values.toarray(), axis=1) / values.shape[1] if data.sample.n_missing else None
    record = data.record | {"size_factors": None, "sample": None}
    work = partial(
        _scored, record, data.record["sample"]["total"], data.rows[genes], weights, means
    )
    return np.vstack(list(over_parts(parts_of(data.matrix), work, "Scoring every cell")))


def _scored(
    record: Record,
    usual_total: float,
    genes: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray | None,
    values: Values,
) -> np.ndarray:
    sizes = np.maximum(column_totals(values) / usual_total, np.finfo(float).tiny)
    logs = transformed(sparse.csr_array(values[genes]), record | {"size_factors": sizes})
    if means is not None:
        entries = logs.tocoo()
        logs.data = np.where(np.isnan(entries.data), means[entries.row], entries.data)
    return (logs.T @ weights).astype(np.float32)


def _members(activities: np.ndarray, found: list[Bicluster], sampled: np.ndarray) -> np.ndarray:
    """Identities are decided together, so that they stay nested or apart."""
    known = np.array([as_mask(one.columns, len(sampled)) for one in found])
    members = np.empty((len(found), len(activities)), dtype=bool)
    is_identity = np.array([one.kind == "sample group" for one in found])
    if is_identity.any():
        patterns, types = np.unique(known[is_identity], axis=1, return_inverse=True)
        # Further rounds undo the sample's preference for rare types, and for clear cases of them.
        members[is_identity] = patterns[:, reassigned(activities, types, N_ROUNDS, sampled)]
    for index in np.flatnonzero(~is_identity):
        members[index] = reassigned(activities, known[index], 1, sampled)
    return members
