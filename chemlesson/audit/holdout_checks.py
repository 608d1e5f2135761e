"""Checks of the test set."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc, fdtrc, stdtrit
from scipy.stats import fisher_exact
from sklearn.neighbors import NearestNeighbors

from chemlesson.arrays import BoolArray
from chemlesson.audit.analysis import Analysis
from chemlesson.audit.findings import Finding, format_samples
from chemlesson.audit.model_checks import find_extreme_samples
from chemlesson.audit.study import add_prefix
from chemlesson.datasets.replicates import detect_replicates
from chemlesson.diagnostics.bias import reconcile
from chemlesson.formatting import format_estimate, format_number
from chemlesson.model_selection.ledger import find_copied_rows

MAX_OVERLAP = 0.2  # a larger fraction of the test set fails
CLOSE_FRACTION = 0.05  # of the distances between nearest calibration specimens
MAX_FLAG_RATE = 0.1  # of Q or leverage, among new samples like a small or skewed calibration
WARNING_ALPHA, FAIL_ALPHA = 0.01, 0.001
WARNING_ERROR_RATIO, FAIL_ERROR_RATIO = 1.5, 2

_NO_TEST_SET = Finding("skipped", "There is no test set.")
_NO_RESPONSES = Finding("skipped", "There is no test set with responses.")


def check_test_overlap(analysis: Analysis) -> Finding:
    """Find test samples that copy, replicate or share a group with calibration samples."""
    calibration, test = analysis.study.calibration, analysis.study.labeled_test
    if len(test) == 0:
        return _NO_RESPONSES
    is_copy = find_copied_rows(calibration.X, test.X)
    is_replicate = _find_replicates(analysis) & ~is_copy
    is_shared = np.zeros_like(is_copy)
    if calibration.groups is not None and test.groups is not None:
        is_shared = test.groups.isin(calibration.groups).to_numpy() & ~is_copy & ~is_replicate
    names = add_prefix(analysis.study.test_prefix, test.X.index)
    sentences = [
        f"{description} ({mask.sum()} of {len(test)}): {format_samples(names[mask])}."
        for description, mask in (
            ("Exact copies of calibration samples", is_copy),
            ("Likely replicates of calibration samples", is_replicate),
            ("With a group label that the calibration also uses", is_shared),
        )
        if mask.any()
    ]
    if not sentences:
        return Finding("pass", "No test sample repeats a calibration sample.")
    return Finding(
        "fail" if np.mean(is_copy | is_replicate) > MAX_OVERLAP else "warning",
        " ".join(sentences) + " A specimen that is in both sets makes the test error too low.",
    )


def _find_replicates(analysis: Analysis) -> BoolArray:
    """Return which test samples with a response seem to repeat a calibration specimen."""
    study, n_calibration = analysis.study, len(analysis.specimens)
    X = pd.concat([study.calibration.X, study.labeled_test.X])
    y = pd.concat([study.response, study.labeled_test.y])
    target = y.to_numpy(float) if study.task == "regression" else y.factorize()[0]
    groups = detect_replicates(X, target)
    groups = np.arange(len(X)) if groups is None else groups
    is_replicate = np.isin(groups[n_calibration:], groups[:n_calibration])

    # New specimens lie as far from their nearest calibration specimen as those do from each other.
    values = ((X - X.mean()) / X.std()).fillna(0).to_numpy()
    neighbors = NearestNeighbors(n_neighbors=1)
    neighbors.fit(values[np.unique(analysis.specimens, return_index=True)[1]])
    limit = np.quantile(neighbors.kneighbors()[0], CLOSE_FRACTION) / 2
    is_close = neighbors.kneighbors(values[n_calibration:])[0][:, 0] < limit
    n_close = len(np.unique(groups[n_calibration:][is_close]))
    is_excess = bdtrc(n_close - 1, len(is_close), CLOSE_FRACTION / 2) < FAIL_ALPHA
    return is_replicate | (is_close & is_excess)


def check_test_domain(analysis: Analysis) -> Finding:
    """Report test samples that lie outside the calibration, by leverage or Q."""
    table = analysis.screening[: len(analysis.study.test)]
    if table.empty:
        return _NO_TEST_SET
    is_flagged = table["high_q"] | table["high_leverage"]
    is_extreme = find_extreme_samples(analysis.diagnosis, table)[["q", "leverage"]].any(axis=1)
    n_specimens = len(table) if analysis.evaluation is None else analysis.evaluation.n_groups
    n_flagged = round(is_flagged.mean() * n_specimens)  # replicates are flagged together
    if is_flagged.mean() > 0.5 and bdtrc(n_flagged - 1, n_specimens, MAX_FLAG_RATE) < FAIL_ALPHA:
        return Finding(
            "fail" if is_extreme.mean() > 0.5 else "warning",
            f"By Q or leverage, {is_flagged.sum()} of {len(table)} test samples are unlike the "
            "calibration, so their predictions are extrapolations, even if they turn out well. "
            "Look for a change between the two batches, such as instrument drift.",
        )
    if is_extreme.any():
        names = format_samples(table.index[is_extreme])
        return Finding(
            "warning",
            f"Far outside the calibration by Q or leverage: {names}. "
            "Such predictions are extrapolations, even if they turn out well.",
        )
    return Finding("pass", "No test sample lies far outside the calibration.")


def check_test_bias(analysis: Analysis) -> Finding:
    """Test the predictions of a continuous response for an offset."""
    evaluation = analysis.evaluation
    if evaluation is None:
        return _NO_RESPONSES
    if analysis.study.task == "classification":
        return Finding("skipped", "Classes have no bias. An offset shows in the test error.")
    if evaluation.n_groups < 3:
        return Finding("skipped", "There are too few test specimens to detect an offset.")
    bias, lower, upper = evaluation.table.loc["bias"]
    message = f"The bias on the test set is {format_estimate(bias, lower, upper, '95% interval')}"
    # The intercept of the calibration has a sampling error of its own.
    n_test, sep = evaluation.n_groups, evaluation.table.at["SEP", "value"]
    standard_error = sep * np.sqrt(1 / n_test + 1 / analysis.n_specimens)
    warning_limit, fail_limit = (
        stdtrit(n_test - 1, 1 - alpha / 2) * standard_error for alpha in (WARNING_ALPHA, FAIL_ALPHA)
    )
    if abs(bias) <= warning_limit or reconcile(evaluation.reference, evaluation.predicted).ok:
        return Finding(
            "pass", f"{message}: small, or within the sampling error of the two sets together."
        )
    return Finding(
        "fail" if abs(bias) > fail_limit else "warning",
        f"{message}: the predictions are too {'high' if bias > 0 else 'low'}. Look for drift in "
        "the instrument, or a change in the reference method.",
    )


def check_test_error(analysis: Analysis) -> Finding:
    """Compare the test error with the nested estimate, allowing for the sampling error of both."""
    evaluation, nested = analysis.evaluation, analysis.nested
    if evaluation is None:
        return _NO_RESPONSES
    actual, sizes = evaluation.table.iat[0, 0], (evaluation.n_groups, analysis.n_specimens)
    if np.isnan(actual):
        return Finding("skipped", "The test set has only one class.")
    if (accuracy := getattr(nested, "balanced_accuracy", None)) is not None:
        message = f"Balanced accuracy is {actual:.0%} on the test set, and {accuracy:.0%}"
        errors = np.array([1 - actual, 1 - accuracy])
        counts = np.rint([errors * sizes, (1 - errors) * sizes])
        p_value = fisher_exact(counts, alternative="greater").pvalue
    else:
        test_rmse, nested_rmse = (format_number(value, 3) for value in (actual, nested.rmse))
        message = f"RMSE is {test_rmse} on the test set, and {nested_rmse}"
        errors = np.array([actual, nested.rmse])
        squares = (nested.predicted - nested.reference) ** 2
        # An F-test, with fewer degrees of freedom if the errors have heavier tails than normal.
        relative_variance = max(2, squares.var() / squares.mean() ** 2) if squares.any() else 2
        ratio = actual / max(nested.rmse, 1e-9 * nested.reference.std())
        p_value = fdtrc(*(2 * np.array(sizes) / relative_variance), ratio**2)
    message += " in nested cross-validation"
    if p_value >= WARNING_ALPHA or errors[0] <= WARNING_ERROR_RATIO * errors[1]:
        return Finding("pass", f"{message}. The test error is not clearly higher.")
    is_failure = p_value < FAIL_ALPHA and errors[0] > FAIL_ERROR_RATIO * errors[1]
    return Finding(
        "fail" if is_failure else "warning",
        f"{message}: more than chance explains. Check that each test sample has its own response, "
        "and whether the two sets were measured alike.",
    )
