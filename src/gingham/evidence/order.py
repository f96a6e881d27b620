"""Which bicluster to read first. In real data nearly all are beyond chance, so that cannot decide."""

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.contrast import indicator, row_profiles, unit_rows, whitened

PW, G1, G2, NOV, NOVW, HEAD = .5, 0, 0, 2, 0, 10


def best_first(values, found, cache=None):
    if len(found) < 2: return found
    profiles = row_profiles(values, ~np.isnan(values))
    points = whitened(profiles)
    n = values.shape[1]
    tight, clear, groups, centres = [], [], [], []
    for one in found:
        signs = one.signs.astype(np.float32)
        members = points[one.rows] * signs[:, None]
        total = members.sum(axis=0)
        rho = np.einsum("ij,ij->i", members, unit_rows(total - members))
        tight.append(-np.log1p(-np.clip(rho, 0, .99) ** 2).sum() / len(rho) ** PW)
        group = indicator(one.columns, n)
        c = profiles @ group; mk = np.argsort(-np.abs(c))[:30]
        clear.append((-np.log1p(-min(.99, (unit_rows(c[mk] @ profiles[mk]) @ group) ** 2)), -np.log1p(-min(.99, (unit_rows(signs @ profiles[one.rows]) @ group) ** 2)), -np.log1p(-np.minimum(c[mk] ** 2, .99)).mean()))
        groups.append(group); centres.append(unit_rows(total))
    f = np.array(tight), np.array(clear), np.array(groups), np.array(centres)
    if cache is not None: cache.append(f)
    return [found[i] for i in np.argsort(-f[0])]
