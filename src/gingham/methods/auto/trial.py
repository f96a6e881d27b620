"""Where most rows correlate, membership fades out, and blocks would swallow the matrix."""

import numpy as np

from gingham.bicluster import Bicluster
from gingham.methods.auto.cover import Cover

_TRIAL_ROUNDS = 3
_BLURRED, _SHARP = 0.6, 0.2  # borderline rows per member


class Trial:
    """In correlated data, blocks stay if taking them out ends the correlation.

    Otherwise only those with a sharp border do. In other data every block is admitted.
    """

    def __init__(self, cover: Cover) -> None:
        self.cover = cover
        self.is_needed = cover.judge.is_correlated
        self.is_lost = False

    def admits(self, block: Bicluster) -> bool:
        if not self.is_needed:
            return True
        n_rows, n_columns = self.cover.values.shape
        if len(block.rows) > 0.3 * n_rows and len(block.columns) > 0.6 * n_columns:
            return False  # it is the broad trend itself
        if self.is_lost or not self.cover.leaves_background(block):
            return self._blur(block) < _SHARP
        return not self.is_hopeless() or self._blur(block) < _BLURRED

    def review(self, n_rounds: int, has_grown: bool) -> None:
        """After a round: once the blocks have had their chance, keep only the sharp ones."""
        is_due = not has_grown or n_rounds >= _TRIAL_ROUNDS
        if not self.is_needed or not (is_due or self.is_hopeless()) or self.is_cleared():
            return
        self.is_lost = True
        blocks = list(self.cover.blocks)
        # Judged against a background that holds them all, as blurred ones flatter each other.
        for block in blocks:
            self.cover.remove(block)
        if blocks:
            self.cover.refit(ties_too=True)
        for block in filter(self.admits, blocks):
            self.cover.add(block)
        if self.cover.blocks:
            self.cover.refit(ties_too=True)

    def is_cleared(self) -> bool:
        """Have the blocks ended the correlation, and not just by covering much of the matrix?"""
        covered_share = int(np.count_nonzero(self.cover.n_covering)) / self.cover.values.size
        return self.cover.judge.correlation <= 1.03 and covered_share < 0.3

    def is_hopeless(self) -> bool:
        """Is a full trial too costly for its chance of success?"""
        return self.cover.values.size > 40_000 and self.cover.judge.correlation > 2.5

    def _blur(self, block: Bicluster) -> float:
        """The number of rows that are neither clearly in nor clearly out, per member."""
        evidence = self.cover.affine_fit(block)[0].evidence
        typical = np.median(evidence[block.rows])
        if typical < 0.3 * len(block.columns):
            return np.inf
        is_borderline = (evidence < typical / 2) & (evidence > -min(typical / 2, 10))
        return float(is_borderline.sum() / len(block.rows))
