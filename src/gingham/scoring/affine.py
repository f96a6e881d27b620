"""The affine model, in which entry (i, j) is aᵢ + bᵢ·pⱼ plus noise; with no b, the level model.

Offsets a and slopes b are drawn from normal distributions that the block itself sets, so a
pattern with fewer free parameters, such as a pure shift, has a lower penalty. A row may
follow the block with either sign. Each row and column has its own noise level, near the block's.
"""

import math
from typing import NamedTuple

import numpy as np

from gingham.compute.jit import jit
from gingham.scoring.covariance import N_POWER_STEPS
from gingham.scoring.entries import Entries

# In standard deviations of the background. An exact pattern scores like one this noisy.
LEAST_NOISE = 0.02
# Degrees of freedom: how closely the noise of a row or a column keeps to the block's.
NOISE_FREEDOM = 16.0

_TINY = 1e-9  # guards divisions


class Prior(NamedTuple):
    noise: float  # variances, like the spreads
    offset: float
    offset_spread: float
    slope: float
    slope_spread: float
    reversed_share: float


class RowFit(NamedTuple):
    evidence: np.ndarray
    offsets: np.ndarray
    slopes: np.ndarray
    prior: Prior


@jit
def regression_sums(
    entries: Entries, others: np.ndarray, basis: np.ndarray, shifts: np.ndarray
) -> np.ndarray:
    """Σ1, Σx, Σx², Σy, Σxy, Σy² and Σ −ln density, with x the basis and y = score − shift."""
    n_fitted = entries.scores.shape[1]
    sums = np.zeros((7, n_fitted))
    # Two at a time, as loading and storing the sums is what takes longest.
    for position in range(0, len(others), 2):
        partner = min(position + 1, len(others) - 1)
        first, second, is_pair = others[position], others[partner], 1.0 * (partner > position)
        x, shift, x_2, shift_2 = basis[position], shifts[position], basis[partner], shifts[partner]
        present, present_2 = entries.present[first], entries.present[second]
        for index in range(n_fitted):
            weight, weight_2 = present[index] * 1.0, present_2[index] * is_pair
            sums[0, index] += weight + weight_2
            sums[1, index] += weight * x + weight_2 * x_2
            sums[2, index] += weight * (x * x) + weight_2 * (x_2 * x_2)
        scores, scores_2 = entries.scores[first], entries.scores[second]
        for index in range(n_fitted):
            y = (scores[index] - shift) * present[index]
            y_2 = (scores_2[index] - shift_2) * (present_2[index] * is_pair)
            sums[3, index] += y + y_2
            sums[4, index] += y * x + y_2 * x_2
            sums[5, index] += y * y + y_2 * y_2
        density, density_2 = entries.neg_log_density[first], entries.neg_log_density[second]
        for index in range(n_fitted):
            sums[6, index] += (
                density[index] * present[index] + density_2[index] * present_2[index] * is_pair
            )
    return sums


@jit
def leading_profile(by_row: Entries, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The profile that the block's rows follow best, by alternating least squares."""
    scores, present = np.empty((2, len(rows), len(columns)))
    for j, column in enumerate(columns):
        for i, row in enumerate(rows):
            scores[i, j], present[i, j] = by_row.scores[column, row], by_row.present[column, row]
    profile = np.empty(len(columns))
    for j in range(len(columns)):
        profile[j] = math.sin(j * j + 1)  # any start that is not orthogonal to the answer
    for _ in range(N_POWER_STEPS):
        gradients, weights = np.zeros((2, len(columns)))
        for i in range(len(rows)):
            n = sx = sxx = sy = sxy = _TINY
            for j in range(len(columns)):
                x, y = profile[j] * present[i, j], scores[i, j] * present[i, j]
                n, sx, sxx, sy, sxy = n + present[i, j], sx + x, sxx + x * x, sy + y, sxy + x * y
            slope = (sxy - sx * sy / n) / (sxx - sx * sx / n + LEAST_NOISE)
            offset = (sy - slope * sx) / n
            for j in range(len(columns)):
                gradients[j] += present[i, j] * slope * (scores[i, j] - offset)
                weights[j] += present[i, j] * slope * slope
        for j in range(len(columns)):
            profile[j] = gradients[j] / (weights[j] + _TINY**2)
        standardize(profile)
    return profile


@jit
def standardize(profile: np.ndarray) -> None:
    mean, squares = 0.0, _TINY**4
    for value in profile:  # a call of sum() is slow to compile
        mean += value
    mean /= len(profile)
    for value in profile:
        squares += (value - mean) ** 2
    for j in range(len(profile)):
        profile[j] = (profile[j] - mean) / math.sqrt(squares / len(profile))


@jit
def _fit_prior(sums: np.ndarray, members: np.ndarray, has_slope: bool) -> Prior:
    """Moments of the members' least-squares fits, under the best way to assign their signs."""
    fits = np.zeros((2, len(members)))
    n_rows, n_entries, log_noise, freedom = 0, 0.0, 0.0, 0.0
    for row in members:
        n, sx, sxx = sums[0, row], sums[1, row], sums[2, row]
        sy, sxy, syy = sums[3, row], sums[4, row], sums[5, row]
        spare = n - 1 - has_slope
        if spare < 1:
            continue
        slope = (sxy - sx * sy / n) / (sxx - sx * sx / n + _TINY) if has_slope else 0.0
        offset = (sy - slope * sx) / n
        residual = max(syy - offset * sy - slope * sxy, 0) / spare
        # A geometric mean, corrected for its bias, resists a few rows that do not belong.
        unbiased = math.log(residual + LEAST_NOISE**2) + 1 / spare + 1 / (3 * spare**2)
        log_noise += spare * unbiased
        freedom += spare
        fits[0, n_rows], fits[1, n_rows] = offset, slope
        n_rows += 1
        n_entries += n
    if n_rows < 2:
        return Prior(1.0, 0.0, 1.0, 0.0, 1.0 * has_slope, 1 / 2)
    noise = math.exp(log_noise / freedom) * (n_rows / (n_rows - 1) if has_slope else 1.0)
    sampling = noise * n_rows / n_entries

    best, least_cost = Prior(noise, 0.0, 0.0, 0.0, 0.0, 0.0), np.inf
    for rule in range(-1, 1 + has_slope):  # all alike; by the offset's sign; by the slope's
        offset = slope = offset_squares = slope_squares = n_reversed = 0.0
        for i in range(n_rows):
            sign = -1.0 if rule >= 0 and fits[rule, i] < 0 else 1.0
            n_reversed += sign < 0
            offset += sign * fits[0, i] / n_rows
            slope += sign * fits[1, i] / n_rows
            offset_squares += fits[0, i] ** 2 / n_rows
            slope_squares += fits[1, i] ** 2 / n_rows
        share = (n_reversed + 1 / 2) / (n_rows + 1)
        offset_spread = max(offset_squares - offset**2 - sampling, sampling / 4)
        slope_spread = max(slope_squares - slope**2 - sampling, sampling / 4) * has_slope
        cost = math.log((offset_spread + sampling) * (slope_spread + sampling)) / 2
        cost -= share * math.log(share) + (1 - share) * math.log(1 - share)
        # Rows near 0 are the first to be missed, which makes any offsets look like two signs.
        cost += (rule == 0) / 2
        if cost < least_cost:
            best, least_cost = Prior(noise, offset, offset_spread, slope, slope_spread, share), cost
    return best


@jit
def _noise_terms(most_entries: int, noise: float) -> np.ndarray:
    """The constant of a multivariate t density, for each number of entries."""
    terms = np.empty(most_entries + 2)
    unit = math.log(math.pi * NOISE_FREEDOM * noise)
    terms[0] = 0
    terms[1] = math.lgamma((NOISE_FREEDOM + 1) / 2) - math.lgamma(NOISE_FREEDOM / 2) - unit / 2
    for n in range(2, most_entries + 1):
        terms[n] = terms[n - 2] + math.log((NOISE_FREEDOM + n - 2) / 2) - unit
    return terms


def fit_rows(
    by_row: Entries, members: np.ndarray, columns: np.ndarray, profile: np.ndarray, has_slope: bool
) -> RowFit:
    """Every row's log likelihood ratio for the block, with its offset and slope integrated out.

    `profile` is standardised in place.
    """
    terms, prior = _row_terms(by_row, members, columns, profile, has_slope)
    # In single precision NumPy's logarithm is vectorised, and many times as fast as a kernel's.
    logs = np.log(terms[4:], dtype=np.float32)
    return RowFit(terms[2] - logs[0] / 2 - terms[3] * logs[1], terms[0], terms[1], prior)


@jit
def _row_terms(
    by_row: Entries, members: np.ndarray, columns: np.ndarray, profile: np.ndarray, has_slope: bool
) -> tuple[np.ndarray, Prior]:
    """Each row's offset and slope; and its t density's constant, power, determinant and misfit."""
    standardize(profile)
    sums = regression_sums(by_row, columns, profile, np.zeros(len(columns)))
    prior = _fit_prior(sums, members, has_slope)
    n_rows, constants = sums.shape[1], _noise_terms(len(columns), prior.noise)
    terms = np.empty((6, n_rows))
    u, v = prior.offset_spread / prior.noise, prior.slope_spread / prior.noise
    log_shares = math.log(1 - prior.reversed_share), math.log(prior.reversed_share)
    scale, a, b = NOISE_FREEDOM * prior.noise, prior.offset, prior.slope
    for row in range(n_rows):
        n, sx, sxx = sums[0, row], sums[1, row], sums[2, row]
        sy, sxy, syy = sums[3, row], sums[4, row], sums[5, row]
        determinant = (1 + u * n) * (1 + v * sxx) - u * v * sx * sx
        # The posterior covariance of offset and slope, in units of the noise.
        caa, cbb = u * (1 + v * sxx) / determinant, v * (1 + u * n) / determinant
        cab = -u * v * sx / determinant
        # Fit the data, and the prior mean: with either sign of that, the row's fit is their sum.
        data_a, data_b = caa * sy + cab * sxy, cab * sy + cbb * sxy
        mean_y, mean_xy = a * n + b * sx, a * sx + b * sxx
        prior_a, prior_b = a - caa * mean_y - cab * mean_xy, b - cab * mean_y - cbb * mean_xy
        squares = syy - data_a * sy - data_b * sxy + prior_a * mean_y + prior_b * mean_xy
        cross = 2 * (prior_a * sy + prior_b * sxy)
        along, against = scale + max(squares - cross, 0), scale + max(squares + cross, 0)
        # 2(x − y)/(x + y) is near enough to ln(x/y) for choosing the sign.
        gain = (NOISE_FREEDOM + n) * (along - against)
        is_reversed = gain > (log_shares[0] - log_shares[1]) * (along + against)
        sign = -1.0 if is_reversed else 1.0
        terms[0, row], terms[1, row] = data_a + sign * prior_a, data_b + sign * prior_b
        terms[2, row] = log_shares[1] if is_reversed else log_shares[0]
        terms[4, row], terms[5, row] = determinant, (against if is_reversed else along) / scale
    for row in range(n_rows):
        terms[2, row] += sums[6, row] + constants[int(sums[0, row])]
        terms[3, row] = (NOISE_FREEDOM + sums[0, row]) / 2
    return terms, prior


def fit_block(by_row: Entries, rows: np.ndarray, columns: np.ndarray, has_slope: bool) -> RowFit:
    """Estimate the block's profile, and fit every row to it."""
    profile = leading_profile(by_row, rows, columns) if has_slope else np.zeros(len(columns))
    return fit_rows(by_row, rows, columns, profile, has_slope)


@jit
def fit_columns(
    by_column: Entries, rows: np.ndarray, members: np.ndarray, fit: RowFit
) -> tuple[np.ndarray, np.ndarray]:
    """Every column's log likelihood ratio, given the rows' fit, and its value in the profile."""
    offsets, slopes = np.empty(len(rows)), np.empty(len(rows))
    for position, row in enumerate(rows):
        offsets[position], slopes[position] = fit.offsets[row], fit.slopes[row]
    sums = regression_sums(by_column, rows, slopes, offsets)
    # The rows were fitted to the member columns, so those columns' residuals are too small.
    prior, k = fit.prior, len(members)
    fitted = prior.offset_spread / (prior.offset_spread + prior.noise / k)
    leverage = min(
        (fitted + prior.slope_spread / (prior.slope_spread + prior.noise / k)) / k, 1 / 2
    )
    noise = prior.noise * (1 + leverage)
    inflation = np.zeros(sums.shape[1])
    for column in members:
        inflation[column] = 2 * leverage / (1 - leverage)

    constants = _noise_terms(len(rows), noise)
    evidence, profile = np.empty(sums.shape[1]), np.empty(sums.shape[1])
    for column in range(sums.shape[1]):
        n, sxx, sxy, syy = sums[0, column], sums[2, column], sums[4, column], sums[5, column]
        profile[column] = sxy / (sxx + noise)
        misfit = max(syy - profile[column] * sxy, 0) * (1 + inflation[column])
        loss = (NOISE_FREEDOM + n) / 2 * math.log(1 + misfit / (NOISE_FREEDOM * noise))
        evidence[column] = (
            sums[6, column] + constants[int(n)] - math.log(1 + sxx / noise) / 2 - loss
        )
    return evidence, profile


@jit
def block_evidence(fit: RowFit, rows: np.ndarray, n_columns: int, has_slope: bool) -> float:
    """The rows' evidence, less the cost of the profile and of the block's own parameters."""
    total = squares = 0.0
    for row in rows:
        total += fit.evidence[row]
        squares += fit.slopes[row] ** 2
    profile_cost = has_slope * n_columns / 2 * (1 + math.log(1 + squares / fit.prior.noise))
    return total - profile_cost - (3 + 2 * has_slope) / 2 * math.log(len(rows) * n_columns)
