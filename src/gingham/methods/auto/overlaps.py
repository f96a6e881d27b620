"""Proposing the lines that a block lost where another block lies across it."""

import numpy as np

from gingham.bicluster import Bicluster
from gingham.evidence.background import Cells
from gingham.methods.auto.cover import Cover

_CLEAN = 0.6  # the share of a shared line's cells that are expected to fit


def extensions(cover: Cover, block: Bicluster, others: list[Bicluster]) -> list[Bicluster]:
    """The block with those rows, or columns, of the others that fit it in most of their cells."""
    rows, columns = block.rows, block.columns
    fit, profile = cover.affine_fit(block)
    prior = fit.prior

    new_columns = np.setdiff1d(np.concatenate([one.columns for one in others]), columns)
    cells = cover.by_row.at(new_columns, rows)
    basis = fit.slopes[rows, None]
    fits = _mostly_fit(cells, fit.offsets[rows], basis, np.ones(1), prior.noise)
    wider = Bicluster(rows, [*columns, *new_columns[fits]])

    new_rows = np.setdiff1d(np.concatenate([one.rows for one in others]), rows)
    cells = cover.by_column.at(new_rows, columns)
    basis = np.column_stack([np.ones(len(columns)), profile])
    spreads = np.array([prior.offset_spread, prior.slope_spread])
    usual = basis @ [prior.offset, prior.slope]
    fits = _mostly_fit(cells, usual, basis, spreads, prior.noise)
    if prior.reversed_share > 0.1:
        fits |= _mostly_fit(cells, -usual, basis, spreads, prior.noise)
    taller = Bicluster([*rows, *new_rows[fits]], columns)
    return [one for one in (wider, taller) if one != block]


def _mostly_fit(
    lines: Cells, usual: np.ndarray, basis: np.ndarray, spreads: np.ndarray, noise: float
) -> np.ndarray:
    """Fit each line to `usual` plus the basis, by reweighting, letting some cells miss."""
    residuals = left = lines.scores - usual
    weights = lines.present
    products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
    for tolerance in np.geomspace(max(1.0, noise), noise, 8):
        gram = (weights @ products).reshape(-1, len(spreads), len(spreads)) + np.diag(
            noise / spreads
        )
        terms = np.linalg.solve(gram, ((weights * left) @ basis)[:, :, None])[:, :, 0]
        residuals = left - terms @ basis.T
        weights = lines.present / (1 + residuals**2 / (2 * tolerance)) ** 2
    ratios = lines.surprise - residuals**2 / (2 * noise) - np.log(2 * np.pi * noise) / 2
    evidence = (np.logaddexp(ratios + np.log(_CLEAN), np.log(1 - _CLEAN)) * lines.present).sum(
        axis=1
    )
    cost = (terms**2 / spreads + np.log1p(spreads * _CLEAN * (basis**2).sum(axis=0) / noise)).sum(
        axis=1
    ) / 2
    return evidence - cost > 0
