"""Penalized Plaid's estimator, which runs the chains, keeps one, and reports its layers."""

from dataclasses import dataclass
from functools import partial
from itertools import cycle
from operator import call
from typing import Annotated, Literal

import numpy as np

from gingham.compute.parallel import LEAST_THREADED, parallel_map, threads
from gingham.core.bicluster import Bicluster
from gingham.core.progress import track
from gingham.core.ranges import Amount, Choice, Count, Range, Repeats
from gingham.core.values import dense
from gingham.methods.base import Biclusterer, Seed
from gingham.methods.penalized_plaid.chain import Chain
from gingham.methods.penalized_plaid.starts import STARTS, start_greedily
from gingham.methods.penalized_plaid.state import ESTIMATED, Model
from gingham.methods.penalized_plaid.sweep import PENALTY
from gingham.methods.published import PublishedForm
from gingham.methods.shared.scaling import Centering, standardized
from gingham.methods.shared.surroundings import HARMLESS_INFLATION, inflation
from gingham.prepare import Prepared

_USUAL_LAYERS = 10
_MOST_LAYERS = 255  # the number of layers on an entry is stored in a byte
_DISJOINT_PENALTY = 1000
_SMALLEST_SIDE = 3
_PUBLISHED_SWEEPS, _FEWEST_SWEEPS = 1000, 100
_ENTRY_SWEEPS = 3e8  # the default number of sweeps times the entries stays within this
_WORK_PER_CALL = 2e8  # entries times layers times sweeps between chances to stop
_LEAST_PENALTY_IF_CENTRED = 0.15  # or an error in its baseline draws a whole row into a layer
_HIGHEST_PENALTY = 2.0  # a layer must then shift its entries by two deviations of the noise


@dataclass(eq=False, repr=False, kw_only=True)
class PenalizedPlaid(Biclusterer):
    """Additive layers with a penalty on their overlap, sampled by MCMC.

    Parameters
    ----------
    n_biclusters : int or None, default=None
        K, the most layers in the model, up to 255. None is 10.
    criterion : {"dic", "aic"} or None, default=None
        Fit every K up to `n_biclusters`, and keep the best by this criterion.
    sampler : {"gibbs", "metropolis"}, default="gibbs"
        How the memberships are drawn.
    overlap_penalty : float or None, default=None
        λ. None estimates it. 1000 or more forbids overlap, and gives each layer its own variance.
    n_burn_in, n_sweeps : int or None, default=None
        The numbers of sweeps that are dropped, and then retained. None is 1000, or fewer on a
        matrix of over 300,000 entries.
    membership_prior : float or None, default=None
        The prior probability that a row or column is in a layer. None estimates it for each layer
        and axis, and 0.5 is the published model.
    cell_penalty : float or None, default=None
        The penalty for each entry of a layer, in log odds. Higher values give smaller layers. None
        is 0 where the noise is independent and up to 2 where it is correlated. 0 is the published
        model.
    effects : {"free", "zero-sum"}, default="free"
        "free" integrates a row's or column's effect out when its membership is drawn. "zero-sum"
        is the published update.
    effect_variance : float, default=0.5
        τ, the prior variance of means and effects, where that of the data is 1.
    center : {"auto", "overall", "rows", "columns", "both"}, default="auto"
        Which levels are subtracted. "auto" centres the rows, or the columns, if most have a
        baseline of their own.
    init : {"greedy", "kmeans"}, default="greedy"
        How a chain starts. "kmeans" is the published start.
    n_init : int, default=2
        The number of independent chains, of which the likeliest is kept.
    random_state : int, Generator, RandomState or None, default=None
        The seed. One seed gives one result.
    n_jobs : int or None, default=None
        The number of threads. None uses every core.

    Attributes
    ----------
    row_memberships_, column_memberships_ : ndarray
        Posterior probabilities, with a column per bicluster.
    overlap_penalty_ : float
        The posterior mean of λ.
    cell_penalty_ : float
        The penalty per entry that was used.
    n_layers_ : int
        The number of layers in the chain that was kept, whether reported or not.
    dic_, aic_ : dict
        Each criterion, by the number of layers fitted.

    References
    ----------
    Chekouo and Murua (2015). The penalized biclustering model and related algorithms. Journal of
    Applied Statistics.

    Examples
    --------
    >>> matrix, truth = gingham.datasets.make_biclusters(
    ...     (100, 40), 1, size=(20, 10), pattern="up", strength=5, random_state=0
    ... )
    >>> model = gingham.PenalizedPlaid(random_state=0).fit(matrix)
    >>> int(np.sum(model.row_memberships_[:, 0] > 0.5))
    20
    """

    published_form = PublishedForm(
        {
            "layers start from sparse singular vectors": {"init": "kmeans"},
            "a row's or column's effect is integrated out": {"effects": "zero-sum"},
            "rows and columns are not members at even odds": {"membership_prior": 0.5},
            "each entry of a layer has a penalty": {"cell_penalty": 0},
            "rows and columns may be centred": {"center": "overall"},
        },
        settings={"n_biclusters": 20, "n_init": 1, "n_burn_in": 1000, "n_sweeps": 1000},
    )

    n_biclusters: Annotated[int, Range(1, _MOST_LAYERS)] | None = None
    criterion: Literal["dic", "aic"] | None = None
    sampler: Literal["gibbs", "metropolis"] = "gibbs"
    overlap_penalty: Amount | None = None
    n_burn_in: Annotated[int, Range(0)] | None = None
    n_sweeps: Count | None = None
    membership_prior: Annotated[float, Range(1e-6, 1 - 1e-6)] | None = None
    cell_penalty: Annotated[float, Range(0, 1e6)] | None = None
    effects: Literal["free", "zero-sum"] = "free"
    effect_variance: Annotated[float, Range(1e-6, 1e6)] = 0.5
    center: Centering = "auto"
    init: Annotated[str, Choice(STARTS)] = "greedy"
    n_init: Repeats = 2
    random_state: Seed = None
    n_jobs: int | None = None

    def _most_layers(self) -> int:
        return self.n_biclusters or _USUAL_LAYERS

    def _memory_needed(self, data: Prepared) -> float:
        n_rows, n_columns = data.values.shape
        per_chain = (
            24 * n_rows * n_columns
            + (24 * self._most_layers() + 800) * (n_rows + n_columns)
            + 96 * max(self.n_burn_in or 0, self.n_sweeps or 0)
        )
        return 40 * n_rows * n_columns + (self.n_init + 2) * per_chain

    def _search(
        self, data: Prepared, rng: np.random.Generator, notes: list[str]
    ) -> list[Bicluster]:
        values, unit, centered = standardized(dense(data.values), self.center)
        notes += [f"Each {axis} was centred, as the model has one background." for axis in centered]
        if self.cell_penalty is None:
            self.cell_penalty_ = self._entry_penalty(values, bool(centered), rng)
        else:
            self.cell_penalty_ = float(self.cell_penalty)
        most = self._most_layers()
        self.dic_: dict[int, float] = {}
        self.aic_: dict[int, float] = {}
        lowest = np.inf
        for capacity in range(1 if self.criterion else most, most + 1):
            chain = self._best_chain(values, capacity, rng)
            if chain.n_layers in self.dic_:  # the start finds no further layer
                break
            criteria = chain.criteria()
            self.dic_[chain.n_layers], self.aic_[chain.n_layers] = criteria["dic"], criteria["aic"]
            if (score := criteria[self.criterion or "dic"]) < lowest:
                lowest, best = score, chain
        self.n_layers_ = best.n_layers
        self.overlap_penalty_ = float(best.trace[:, PENALTY].mean())
        return self._report(best, data, unit)

    def _entry_penalty(
        self, values: np.ndarray, is_centred: bool, rng: np.random.Generator
    ) -> float:
        """Correlated noise gives nearly every gene some support for any layer, so layers swell.

        Only the correlation that is left under a pilot chain's layers counts as the noise's.
        """
        pilot = Chain(
            values, _USUAL_LAYERS, self._model(0.0)._replace(penalty=0.0, is_disjoint=False), rng
        )
        excess = inflation(pilot.residual(), rng) - HARMLESS_INFLATION
        if excess > 0:
            with threads(None if values.size >= LEAST_THREADED else 1):
                start_greedily(pilot)
            excess = inflation(pilot.residual(), rng) - HARMLESS_INFLATION
        return float(np.clip(2 * excess, is_centred * _LEAST_PENALTY_IF_CENTRED, _HIGHEST_PENALTY))

    def _model(self, entry_penalty: float) -> Model:
        penalty, share = self.overlap_penalty, self.membership_prior
        return Model(
            effect_variance=float(self.effect_variance),
            penalty=ESTIMATED if penalty is None else float(penalty),
            membership_prior=ESTIMATED if share is None else float(share),
            entry_penalty=entry_penalty,
            is_disjoint=bool((penalty or 0) >= _DISJOINT_PENALTY),
            is_metropolis=self.sampler == "metropolis",
            is_zero_sum=self.effects == "zero-sum",
        )

    def _best_chain(self, values: np.ndarray, capacity: int, rng: np.random.Generator) -> Chain:
        """Labels mean nothing across chains, so one chain is chosen, and none are averaged."""
        model = self._model(self.cell_penalty_)
        chains = [Chain(values, capacity, model, stream) for stream in rng.spawn(self.n_init)]
        starts = [partial(start, chain) for start, chain in zip(cycle(STARTS[self.init]), chains)]
        parallel_map(call, starts, "Starting chains")
        usual = int(np.clip(_ENTRY_SWEEPS / values.size, _FEWEST_SWEEPS, _PUBLISHED_SWEEPS))
        batch = int(np.clip(_WORK_PER_CALL / (values.size * capacity), 1, _PUBLISHED_SWEEPS))
        for description, asked in [("Burning in", self.n_burn_in), ("Sampling", self.n_sweeps)]:
            n_sweeps = usual if asked is None else asked
            for chain in chains:
                chain.forget()
            firsts = range(0, n_sweeps, batch)
            for first in track(firsts, description, len(firsts)):
                advance = partial(Chain.advance, n_sweeps=min(batch, n_sweeps - first))
                parallel_map(advance, chains)
        return max(chains, key=Chain.penalized_fit)

    def _report(self, chain: Chain, data: Prepared, unit: float) -> list[Bicluster]:
        posterior = chain.posterior_means()
        layers: dict[Bicluster, int] = {}
        for layer in np.argsort(-posterior.log_odds):
            rows, columns = posterior.rows[layer] >= 0.5, posterior.columns[layer] >= 0.5
            scores = {
                "log_odds": float(posterior.log_odds[layer]),
                "level": float(posterior.means[layer] * unit),
            }
            bicluster = Bicluster(
                rows, columns, signs=np.ones(rows.sum(), int), pattern="shift", scores=scores
            )
            if scores["log_odds"] > 0 and min(bicluster.shape) >= _SMALLEST_SIDE:
                layers.setdefault(bicluster, layer)
        kept = list(layers.values())
        self.row_memberships_ = data.scattered(posterior.rows[kept], "rows").T
        self.column_memberships_ = data.scattered(posterior.columns[kept], "columns").T
        return list(layers)
