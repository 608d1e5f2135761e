"""Confidence intervals for the figures of merit of a test set.

The independent unit is the group, so `groups` gives each row's group index, from 0. Every
function works on sums by group, which keeps the time linear in the number of rows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv, stdtrit

from chemlesson.arrays import BoolArray, FloatArray, IndexArray

COLUMNS = ["value", "lower", "upper"]
MIN_GROUPS = 3  # the jackknife of a variance leaves one out, and needs two more


class Rate(NamedTuple):
    """An estimate from 0 to 1, its confidence limits, and each group's weight in it."""

    value: float
    lower: float
    upper: float
    weights: FloatArray


def estimate_regression_metrics(
    reference: FloatArray, predicted: FloatArray, groups: IndexArray, confidence: float
) -> pd.DataFrame:
    """Return RMSEP, bias, SEP, slope, R2 and RPD, with leave-one-group-out jackknife intervals."""
    errors = predicted - reference
    tolerance = 1e-12 * abs(reference).max()  # anything smaller is rounding error
    bias = errors.mean() * (abs(errors.mean()) > tolerance)
    e, y = (
        (values - values.mean()) * (np.ptp(values) > tolerance) for values in (errors, reference)
    )

    # 1. Moments of all rows (column 0), and of the rows outside each group (other columns).
    sums = np.array([np.bincount(groups, v) for v in (np.ones(len(y)), e, y, e * e, y * y, e * y)])
    sums = sums.sum(axis=1, keepdims=True) - np.pad(sums, ((0, 0), (1, 0)))
    with np.errstate(all="ignore"):
        n, (mean_e, mean_y, mean_ee, mean_yy, mean_ey) = sums[0], sums[1:] / sums[0]
        error_variance, y_variance = mean_ee - mean_e**2, mean_yy - mean_y**2
        error_variance[error_variance <= 1e-12 * error_variance[0]] = 0
        y_variance[y_variance <= 1e-12 * y_variance[0]] = np.nan
        mse = error_variance + (bias + mean_e) ** 2

        # 2. Each statistic on a scale where it is nearly normal, and the inverse transform.
        statistics: dict[str, tuple[FloatArray, Callable[[FloatArray], FloatArray]]] = {
            "RMSEP": (np.log(mse) / 2, np.exp),
            "bias": (bias + mean_e, np.positive),
            "SEP": (np.log(error_variance * n / (n - 1)) / 2, np.exp),
            "slope": (1 + (mean_ey - mean_e * mean_y) / y_variance, np.positive),
            "R2": (np.log(y_variance / mse), lambda x: 1 - np.exp(-x)),
            "RPD": (np.log(y_variance / error_variance) / 2, np.exp),
        }

        # 3. Student's t interval. Groups of unequal size give fewer degrees of freedom.
        n_groups = groups.max() + 1
        quantile = stdtrit(_count_effective_groups(np.bincount(groups)) - 1, (1 + confidence) / 2)
        rows = {}
        for name, (values, invert) in statistics.items():
            margin, shift = quantile * np.sqrt((n_groups - 1) * values[1:].var()), 0
            if invert is not np.positive:
                # With few groups, a log variance is biased and its standard error is too small.
                # Widen the interval, and extend one limit by the jackknife's estimate of the bias.
                margin *= n_groups / (n_groups - 1)
                shift = (n_groups - 1) * (values[0] - values[1:].mean())
            has_variation = error_variance[0] > 0 and np.ptp(values) > 1e-12 * abs(values[0])
            margin = margin if has_variation and n_groups >= MIN_GROUPS else np.nan
            offsets = np.array([0, min(shift, 0) - margin, max(shift, 0) + margin])
            rows[name] = invert(values[0] + offsets)
    return pd.DataFrame(rows, COLUMNS).T.replace([np.inf, -np.inf], np.nan)


def estimate_proportion(
    is_success: BoolArray, is_included: BoolArray, groups: IndexArray, confidence: float
) -> Rate:
    """Return the fraction of successes among the included rows, with a Clopper-Pearson interval.

    A group counts as one trial, which is exact if its rows agree and conservative otherwise.
    """
    if not is_included.any():
        return Rate(np.nan, np.nan, np.nan, np.ones(groups.max() + 1))
    value, weights = is_success[is_included].mean(), _compute_weights(is_included, groups)
    n_trials = _count_effective_groups(weights)
    return Rate(value, *_compute_binomial_limits(value, n_trials, confidence), weights)


def estimate_auc(
    scores: FloatArray, is_positive: BoolArray, groups: IndexArray, confidence: float
) -> Rate:
    """Return the area under the ROC curve, with a binomial interval of matching variance."""
    if is_positive.all() or not is_positive.any():
        return Rate(np.nan, np.nan, np.nan, np.ones(groups.max() + 1))
    # A row's placement is the fraction of the other class that it is correctly ordered against.
    series = pd.Series(scores)
    n_lower = (series.rank() - series.groupby(is_positive).rank()).to_numpy()
    n_other = np.where(is_positive, (~is_positive).sum(), is_positive.sum())
    placements = np.where(is_positive, n_lower, n_other - n_lower) / n_other
    auc = placements[is_positive].mean()
    weights = [_compute_weights(mask, groups) for mask in (is_positive, ~is_positive)]
    m, n = map(_count_effective_groups, weights)
    if min(map(np.count_nonzero, weights)) < 2:
        return Rate(auc, np.nan, np.nan, np.add(*weights))

    # DeLong's variance, by group, is 0 for separated classes. Hanley and McNeil's sets a floor.
    n_trials = m * n / (1 + ((m + n) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc)))
    influence = np.bincount(groups, (placements - auc) / (len(scores) - n_other))
    if 0 < auc < 1 and (variance := influence @ influence * min(m, n) / (min(m, n) - 1)) > 0:
        n_trials = min(n_trials, auc * (1 - auc) / variance)
    return Rate(auc, *_compute_binomial_limits(auc, n_trials, confidence), np.add(*weights))


def average_rates(rates: list[Rate]) -> tuple[float, float, float]:
    """Return the mean and its limits, by the method of variance estimates recovery (MOVER).

    Rates that share groups are taken to be as correlated as the overlap of their weights allows.
    """
    values, lower, upper, weights = map(np.array, zip(*rates, strict=True))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    margins = np.linalg.norm(np.array([values - lower, upper - values]) @ weights, axis=1)
    mean, (below, above) = values.mean(), margins / len(rates)
    return mean, mean - below, mean + above


def _compute_weights(is_included: BoolArray, groups: IndexArray) -> FloatArray:
    return np.bincount(groups, is_included) / is_included.sum()


def _count_effective_groups(weights: FloatArray | IndexArray) -> float:
    """Return Kish's effective sample size, which is the number of groups if they are equal."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _compute_binomial_limits(
    rate: float, n_trials: float, confidence: float
) -> tuple[float, float]:
    """Return Clopper-Pearson limits. Unlike scipy's binomtest, this accepts fractional counts."""
    successes, failures, tail = rate * n_trials, (1 - rate) * n_trials, (1 - confidence) / 2
    return (
        betaincinv(successes, failures + 1, tail) if successes else 0.0,
        betaincinv(successes + 1, failures, 1 - tail) if failures else 1.0,
    )
