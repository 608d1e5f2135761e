"""Robust limits for left-out residuals, which the outliers themselves barely affect."""

import numpy as np
from scipy.special import exprel, ndtri, stdtrit

from chemlesson.arrays import FloatArray, IndexArray
from chemlesson.models.estimators import divide_or_zero

MAD_EFFICIENCY = 0.37  # a MAD of n values is as precise as a standard deviation of 0.37 n
MAX_SKEW_FACTOR = 2  # the most by which skewness raises the Q limit
MIN_CLASS_SIZE = 4  # the median of a smaller class may itself be an outlier
TAIL_ALPHA = 0.01  # a limit for a smaller alpha is extrapolated along a Pareto tail
NORMAL_TAIL_INDEX = 0.21  # what `_estimate_tail_index` returns for normal variables
Q_MARGIN = 1.5  # left-out Q has a longer tail than chi-square, even for normal variables


def compute_class_medians(values: FloatArray, class_indices: IndexArray) -> FloatArray:
    """Return the median of each class, or that of all values for a very small class."""
    subsets = (values[class_indices == index] for index in range(class_indices.max() + 1))
    return np.array([np.median(v if len(v) >= MIN_CLASS_SIZE else values) for v in subsets])


def compute_residual_limit(residuals: FloatArray, alpha: float) -> float:
    """Return the two-sided limit from the median error or, if it is larger, from the tail."""
    median, tail = np.quantile(abs(residuals), [0.5, 0.85])
    t = stdtrit(MAD_EFFICIENCY * len(residuals), 1 - alpha / 2)
    return max(
        t * median / ndtri(0.75),
        ndtri(1 - alpha / 2) * tail / ndtri(0.925),
    )


def compute_q_limit(q: FloatArray, class_indices: IndexArray, alpha: float) -> float:
    """Return the one-sided limit of Q, which holds for the class with the highest median."""
    log_q = np.log(np.maximum(q, np.finfo(float).tiny))
    medians = compute_class_medians(log_q, class_indices)
    deviations = log_q - medians[class_indices]
    lower, upper = abs(np.quantile(deviations, [0.25, 0.75]))
    sd = max(np.median(abs(deviations)), upper) / ndtri(0.75)
    # Even log Q is skewed for raw intensities. Tukey's g distribution extends the upper tail to
    # (exp(g t) − 1) / g. The quartiles estimate g imprecisely, so its effect is damped.
    skew = np.log(upper / lower) / ndtri(0.75) if upper > lower > 0 else 0
    t = stdtrit(MAD_EFFICIENCY * len(q), 1 - alpha)
    skew_term = min(sd * t * (exprel(skew / 2 * t) - 1), np.log(MAX_SKEW_FACTOR))
    return float(np.exp(min(medians.max() + sd * t + skew_term, 700)))


def compute_tail_limits(
    residuals: FloatArray, q: FloatArray, X: FloatArray, class_indices: IndexArray, alpha: float
) -> tuple[float, float]:
    """Return the residual and Q limits, allowing for heavy tails if `alpha` < `TAIL_ALPHA`.

    Such a limit is extrapolated along a Pareto tail (Weissman, 1978, JASA 73, 812). Residuals are
    linear in X and Q is quadratic, so both inherit the tail of X, whose many cells estimate it
    more precisely than one value for each sample does.
    """
    residual_limit = compute_residual_limit(residuals, max(alpha, TAIL_ALPHA))
    q_limit = compute_q_limit(q, class_indices, max(alpha, TAIL_ALPHA))
    if alpha >= TAIL_ALPHA:
        return residual_limit, q_limit
    tail_index, ratio = _estimate_tail_index(X), TAIL_ALPHA / alpha
    q_factor = Q_MARGIN * ratio ** (2 * (tail_index - NORMAL_TAIL_INDEX))
    return (
        residual_limit * ratio**tail_index,
        max(q_limit, q_factor * _compute_chi_square_limit(q, class_indices, alpha)),
    )


def _compute_chi_square_limit(q: FloatArray, class_indices: IndexArray, alpha: float) -> float:
    """Return the limit of Q for normal X, whose cube root is nearly normal (Wilson–Hilferty)."""
    roots = np.cbrt(q)
    medians = compute_class_medians(roots, class_indices)
    sd = np.median(abs(roots - medians[class_indices])) / ndtri(0.75)
    return float(medians.max() + stdtrit(MAD_EFFICIENCY * len(q), 1 - alpha) * sd) ** 3


def _estimate_tail_index(X: FloatArray) -> float:
    """Return Hill's estimate from the largest tenth of the standardized cells of X."""
    deviations = abs(X - np.median(X, axis=0))
    cells = divide_or_zero(deviations, deviations.mean(axis=0))
    threshold = max(np.quantile(cells, 0.9), 1)  # in sparse data, the quantile can be 0
    log_excess = np.log(cells[cells > threshold] / threshold)
    return max(float(log_excess.sum()) / max(len(log_excess), 1), NORMAL_TAIL_INDEX)
