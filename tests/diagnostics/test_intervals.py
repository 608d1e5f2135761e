"""Coverage of the 95% intervals in simulation, and agreement with reference implementations."""

import numpy as np
import pytest
from scipy.stats import binomtest, norm, ttest_1samp

from chemlesson.diagnostics.intervals import (
    average_rates,
    estimate_auc,
    estimate_proportion,
    estimate_regression_metrics,
)

N_STUDIES = 500


def compute_coverage(tables, expected):
    _, lower, upper = np.moveaxis(tables, 2, 0)
    return ((lower <= expected) & (expected <= upper)).mean(axis=0)


def draw_grouped_noise(rng, groups):
    """Standard normal values with a correlation of 0.8 within each group."""
    shared = rng.normal(size=groups.max() + 1)[groups]
    return 0.8**0.5 * shared + 0.2**0.5 * rng.normal(size=len(groups))


@pytest.mark.slow
@pytest.mark.parametrize("bias", [0, 1])
@pytest.mark.parametrize("sizes", [[1] * 10, [2] * 5, [3] * 10, [1] * 6 + [3, 3, 8, 12], [1] * 60])
def test_regression_coverage(sizes, bias):
    rng, groups, tables = np.random.default_rng(0), np.arange(len(sizes)).repeat(sizes), []
    for _ in range(N_STUDIES):
        y = rng.normal(size=len(sizes))[groups]
        predicted = 0.9 * y + bias + 0.3 * draw_grouped_noise(rng, groups)
        tables.append(estimate_regression_metrics(y, predicted, groups, 0.95).to_numpy())
    variance = 0.1**2 + 0.3**2
    mse = variance + bias**2
    coverage = compute_coverage(
        tables, [mse**0.5, bias, variance**0.5, 0.9, 1 - mse, variance**-0.5]
    )
    assert coverage.min() >= 0.9 and coverage[0] <= 0.99


@pytest.mark.parametrize(
    ("n_cases", "n_controls", "group_size", "shift", "case_sd"),
    [(5, 5, 1, 1, 1), (2, 8, 1, 4, 1), (10, 90, 1, 5, 3), (5, 10, 3, 2, 1), (50, 50, 4, 1, 1)],
)
def test_classification_coverage(n_cases, n_controls, group_size, shift, case_sd):
    rng, groups = np.random.default_rng(0), np.arange(n_cases + n_controls).repeat(group_size)
    is_case, tables = groups < n_cases, []
    for _ in range(N_STUDIES):
        noise = draw_grouped_noise(rng, groups)
        scores = np.where(is_case, shift / 2 + case_sd * noise, noise - shift / 2)
        is_correct = (scores > 0) == is_case
        rates = [
            estimate_proportion(is_correct, mask, groups, 0.95) for mask in (is_case, ~is_case)
        ]
        auc = estimate_auc(scores, is_case, groups, 0.95)
        tables.append([average_rates(rates), *(rate[:3] for rate in (*rates, auc))])
    recalls = norm.cdf([shift / 2 / case_sd, shift / 2])
    expected = [recalls.mean(), *recalls, norm.cdf(shift / np.hypot(1, case_sd))]
    assert compute_coverage(tables, expected).min() >= 0.9


def test_ungrouped_intervals_match_scipy():
    (y, errors), groups = np.random.default_rng(0).normal(size=(2, 12)), np.arange(12)
    actual = estimate_regression_metrics(y, y + errors, groups, 0.9).loc["bias"].iloc[1:]
    assert actual.tolist() == pytest.approx(ttest_1samp(errors, 0).confidence_interval(0.9))
    for count in (0, 5, 12):
        actual = estimate_proportion(groups < count, groups >= 0, groups, 0.9)[1:3]
        assert actual == pytest.approx(tuple(binomtest(count, 12).proportion_ci(0.9)))
