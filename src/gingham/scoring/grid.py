"""Matrices that are a grid of flat tiles, such as checkerboards and textbook examples.

There the blocks are all the structure there is, and would pass for levels and factors.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from gingham.compute.chunks import sampled_rows
from gingham.core.bicluster import Bicluster
from gingham.scoring.affine import LEAST_NOISE
from gingham.scoring.chance import choice_cost
from gingham.scoring.covariance import EDGE_MARGIN, leading_axis
from gingham.scoring.findings import Finding, as_mask, direction, untested
from gingham.scoring.noise import CLEAR_Z
from gingham.scoring.splits import best_splits

_FEWEST_ROWS = 4  # of a tile: fewer are flat in any pattern


class Grid(NamedTuple):
    values: np.ndarray
    row_groups: np.ndarray  # a mask for each group
    column_groups: np.ndarray
    is_empty: np.ndarray  # for each tile: is it at the level that surrounds the blocks?
    empty_level: float
    mean: float  # of the whole matrix
    spread: float

    @classmethod
    def of(cls, values: np.ndarray) -> Grid | None:
        """None unless both rows and columns fall into groups that leave nothing but noise."""
        sample = values[sampled_rows(values.shape)]
        if len(sample) < len(values) and cls._fitted(sample) is None:
            return None
        return cls._fitted(values)

    @classmethod
    def _fitted(cls, values: np.ndarray) -> Grid | None:
        largest = np.fmax.reduce(np.abs(values), None)
        values = (values / (largest or 1)).astype(np.float32)
        is_observed = ~np.isnan(values)
        filled = np.where(is_observed, values, np.nanmean(values))
        rows = _groups(filled, _FEWEST_ROWS)
        if rows is None or (columns := _groups(filled.T, 1)) is None:
            return None
        counts = np.maximum(rows @ is_observed.astype(float) @ columns.T, 1)
        levels = rows @ np.nan_to_num(values).astype(float) @ columns.T / counts
        residuals = np.nan_to_num(values - rows.T @ levels @ columns)
        tiles = (residuals[np.ix_(*tile)] for tile in product(rows, columns))
        if any(_leading_component(tile) is not None for tile in tiles):
            return None  # a tile with a pattern in it is a piece of another kind of block
        noise = max(residuals.std(), np.finfo(np.float32).eps)
        whole = np.nanmean(values), np.nanstd(values)
        # The level that surrounds the blocks is met in every group of rows and of columns.
        for tile in np.argsort(np.abs(levels), None):
            errors = noise * np.sqrt(1 / counts + 1 / counts.flat[tile])
            is_same = np.abs(levels - levels.flat[tile]) < CLEAR_Z * errors
            if is_same.any(axis=0).all() and is_same.any(axis=1).all():
                return cls(values, rows, columns, is_same, levels.flat[tile], *whole)
        return cls(values, rows, columns, np.zeros(levels.shape, dtype=bool), np.nan, *whole)

    def blocks(self) -> list[Bicluster]:
        """The fewest largest blocks of the tiles that are not empty; in a checkerboard, each."""
        if not self.is_empty.any():
            return [Bicluster(r, c) for r in self.row_groups for c in self.column_groups]
        filled = ~self.is_empty
        spans = [
            np.outer((filled >= columns).all(axis=1), columns)
            for columns in np.unique(filled[filled.any(axis=1)], axis=0)
        ]
        blocks = [
            Bicluster(span.any(axis=1) @ self.row_groups, span.any(axis=0) @ self.column_groups)
            for span in spans
        ]
        n_covering, needed = np.sum(spans, axis=0), []
        for span, block in sorted(zip(spans, blocks, strict=True), key=lambda pair: pair[1].area):
            if (n_covering[span] > 1).all():
                n_covering -= span
            else:
                needed.append(block)
        return needed

    def finding(self, block: Bicluster) -> Finding:
        """A normal fitted to the block's entries, against one fitted to the whole matrix."""
        tiles = (
            self.row_groups[:, block.rows].sum(axis=1),
            self.column_groups[:, block.columns].sum(axis=1),
        )
        inside = self.values[np.ix_(block.rows, block.columns)]
        entries = inside[~np.isnan(inside)]
        if 2 * (tiles[0] @ self.is_empty @ tiles[1]) > block.area or len(entries) < 2:
            return untested(block)
        scores = (entries - self.mean) / self.spread
        variance = scores.var() + LEAST_NOISE**2
        gain = len(scores) / 2 * (np.mean(scores**2) - 1 - np.log(variance))
        evidence = gain - choice_cost(self.values.shape, block.shape) - np.log(len(scores))
        if not self.is_empty.any():
            return Finding(evidence, "block", "constant", np.ones(len(block.rows)))
        rises = np.nansum(inside - self.empty_level, axis=1)
        return Finding(evidence, "block", direction(rises), rises)


def _groups(values: np.ndarray, fewest: int) -> np.ndarray | None:
    """Halve the rows until each group is noise. None if they do not fall into groups."""
    unsplit, groups = [np.arange(len(values))], []
    while unsplit:
        rows = unsplit.pop()
        centred = values[rows]
        centred -= centred.mean(axis=0)
        coordinates = _leading_component(centred)
        if coordinates is None:
            groups.append(as_mask(rows, len(values)))
            continue
        side = _side_of_gap(coordinates)
        if side is None and len(rows) < len(values):
            side = _side_of_touching_groups(coordinates)
        if side is None or (len(groups) + len(unsplit)) ** 2 > len(values):
            return None
        if min(side.sum(), (~side).sum()) < fewest:
            return None
        unsplit += [rows[~side], rows[side]]
    return np.array(groups) if len(groups) > 1 else None


def _side_of_gap(coordinates: np.ndarray) -> np.ndarray | None:
    ranked = np.sort(coordinates)
    gaps = np.diff(ranked)[1:-1]
    return coordinates > ranked[1 + gaps.argmax()] if gaps.max(initial=0) > 1 else None


def _side_of_touching_groups(coordinates: np.ndarray) -> np.ndarray | None:
    """Two groups may be too alike to leave a gap. Unlike a gradient's halves, each is noise."""
    side = best_splits(coordinates[None], fewest=len(coordinates) // 4)[0]
    return side if max(coordinates[side].std(), coordinates[~side].std()) < EDGE_MARGIN else None


def _leading_component(centred: np.ndarray) -> np.ndarray | None:
    """The rows' z-scores on the first principal component, or None if that is only noise."""
    n_rows, n_columns = centred.shape
    coordinates = centred @ leading_axis(centred)
    left = max(np.sum(centred**2, dtype=float) - coordinates @ coordinates, 0)
    freedom = max((n_rows - 2) * (n_columns - 1), 1)
    noise = np.sqrt(max(left / freedom, np.finfo(np.float32).eps))
    # The largest singular value of noise, with room for the error in a small matrix's noise.
    edge = EDGE_MARGIN * (np.sqrt(n_rows) + np.sqrt(n_columns)) * (1 + 2 / np.sqrt(freedom))
    return (
        coordinates / noise if n_rows > 2 and np.linalg.norm(coordinates) > edge * noise else None
    )
