"""Robust limits for left-out residuals, which the outliers themselves barely affect."""

import numpy as np
from scipy.special import exprel, ndtri, stdtrit

from chemlesson.arrays import FloatArray, IndexArray

MAD_EFFICIENCY = 0.37  # a MAD of n values is as precise as a standard deviation of 0.37 n
MAX_SKEW_FACTOR = 2  # the most by which skewness raises the Q limit
MIN_CLASS_SIZE = 4  # the median of a smaller class may itself be an outlier
TAIL_ALPHA = 0.01  # a limit for a smaller alpha is extrapolated along a Pareto tail
MAX_RESIDUAL_TAIL_INDEX = 0.4  # below 0.5, at which the variance is infinite


def compute_class_medians(values: FloatArray, class_indices: IndexArray) -> FloatArray:
    """Return the median of each class, or that of all values for a very small class."""
    subsets = (values[class_indices == index] for index in range(class_indices.max() + 1))
    return np.array([np.median(v if len(v) >= MIN_CLASS_SIZE else values) for v in subsets])


def compute_residual_limit(residuals: FloatArray, alpha: float) -> float:
    """Return the two-sided limit from the median error or, if it is larger, from the tail."""
    median, tail = np.quantile(abs(residuals), [0.5, 0.85])
    t = stdtrit(MAD_EFFICIENCY * len(residuals), 1 - alpha / 2)
    return max(t * median / ndtri(0.75), ndtri(1 - alpha / 2) * tail / ndtri(0.925))


def compute_q_limit(q: FloatArray, class_indices: IndexArray, alpha: float) -> float:
    """Return the one-sided limit of Q, which holds for the class with the highest median."""
    log_q = np.log(np.maximum(q, np.finfo(float).tiny))
    medians = compute_class_medians(log_q, class_indices)
    deviations = log_q - medians[class_indices]
    lower, upper = abs(np.quantile(deviations, [0.25, 0.75]))
    sd = max(np.median(abs(deviations)), upper) / ndtri(0.75)
    # Even log Q is skewed for raw intensities. Tukey's g distribution stretches the upper tail to
    # (exp(g t) − 1) / g. The quartiles estimate g imprecisely, so its effect is damped.
    skew = np.log(upper / lower) / ndtri(0.75) if upper > lower > 0 else 0
    t = stdtrit(MAD_EFFICIENCY * len(q), 1 - alpha)
    stretch = min(sd * t * (exprel(skew / 2 * t) - 1), np.log(MAX_SKEW_FACTOR))
    return float(np.exp(min(medians.max() + sd * t + stretch, 700)))


def compute_tail_limits(
    residuals: FloatArray,
    q: FloatArray,
    leverage: FloatArray,
    class_indices: IndexArray,
    alpha: float,
) -> tuple[float, float]:
    """Return the residual and Q limits, allowing for heavy tails if `alpha` < `TAIL_ALPHA`.

    Such a limit is at least the extreme quantile of Weissman (1978, JASA 73, 812), which
    extrapolates the limit at `TAIL_ALPHA` along a Pareto tail.
    """
    residual_limit = compute_residual_limit(residuals, alpha)
    q_limit = compute_q_limit(q, class_indices, alpha)
    if alpha >= TAIL_ALPHA:
        return residual_limit, q_limit
    # Errors grow with a left-out sample's distance from the center, and inherit its tail.
    left_out_leverage = leverage / np.maximum(1 - leverage, 1 / len(leverage))
    distance_index = _estimate_tail_index(np.sqrt(left_out_leverage))
    # This estimate is reduced, because it is about 0.3 even for normal errors, whose index is 0.
    residual_index = max(distance_index, 2 / 3 * _estimate_tail_index(residuals))
    residual_factor = (TAIL_ALPHA / alpha) ** min(residual_index, MAX_RESIDUAL_TAIL_INDEX)
    q_factor = (TAIL_ALPHA / alpha) ** min(max(distance_index, _estimate_tail_index(q)), 1)
    return (
        max(residual_limit, residual_factor * compute_residual_limit(residuals, TAIL_ALPHA)),
        max(q_limit, q_factor * compute_q_limit(q, class_indices, TAIL_ALPHA)),
    )


def _estimate_tail_index(values: FloatArray) -> float:
    """Return Hill's estimate from the largest quarter of the absolute values."""
    threshold, *largest = np.sort(abs(values))[-max(1, len(values) // 4) - 1 :]
    return float(np.log(np.divide(largest, threshold)).mean()) if threshold > 0 else 0
