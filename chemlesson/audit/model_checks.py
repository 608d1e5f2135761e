"""Checks of the model on the calibration samples."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from chemlesson.audit.analysis import N_PERMUTATIONS, Analysis
from chemlesson.audit.findings import Finding, format_samples
from chemlesson.diagnostics.outliers import Diagnosis
from chemlesson.formatting import format_count
from chemlesson.model_selection.cross_validation import cross_validate

N_LABEL_FOLDS = 10
LABEL_ALPHA = 0.05  # for the whole study
MAX_LEVERAGE_RATIO = 3  # to its limit, which skewed concentrations always pass
MAX_SAFE_LEVERAGE = 0.2  # below this, no sample has much influence on its own prediction


def check_chance(analysis: Analysis) -> Finding:
    """Compare the lowest MSEP over all candidates with that for permuted responses."""
    n_extreme = round(analysis.p_value * (N_PERMUTATIONS + 1)) - 1
    evidence = (
        f"{n_extreme} of {N_PERMUTATIONS} permuted responses did as well as the real one "
        f"(p = {analysis.p_value:.2f})"
    )
    if analysis.p_value > 0.05:
        return Finding("fail", f"The model is no better than chance: {evidence}. Do not use it.")
    if not analysis.has_signal or analysis.nested.q2 <= 0:
        return Finding(
            "warning",
            f"There is some signal: {evidence}. But it is too weak to use, as the model does not "
            "reliably beat predicting the mean.",
        )
    return Finding(
        "pass",
        f"The model is better than chance: {evidence}. That does not make it good enough.",
    )


def check_label_noise(analysis: Analysis) -> Finding:
    """Name the misclassified samples whose decision value is an outlier within their class."""
    if analysis.study.task == "regression":
        return Finding(
            "skipped", "There are no class labels. A wrong reference value is an outlier."
        )
    if not analysis.has_signal:
        return Finding("skipped", "A model that is no better than chance cannot judge labels.")
    inputs, classes = analysis.inputs, analysis.inputs.target
    values = cross_validate(
        analysis.model,
        inputs.X,
        inputs.y,
        folds=min(N_LABEL_FOLDS, analysis.n_specimens),
        groups=analysis.specimens,
        seed=analysis.seed,
        rule="minimum",
    ).decision_values.to_numpy()
    values = np.column_stack([-values, values]) if values.ndim == 1 else values
    margins = pd.Series(values[np.arange(len(classes)), classes])  # negative if misclassified
    margins = margins.groupby([analysis.specimens, classes]).transform("mean")  # one label each
    deviations = margins - margins.groupby(classes).transform("median")
    # The MAD of a small class may be low by chance, so that of all classes is a lower bound.
    mad = deviations.abs().groupby(classes).transform("median").clip(deviations.abs().median())
    n_specimens = analysis.n_specimens
    t = stdtrit(n_specimens - 1, LABEL_ALPHA / n_specimens)
    is_flagged = ((margins < 0) & (deviations < t * mad / ndtri(0.75))).to_numpy()
    if not is_flagged.any():
        return Finding("pass", "No misclassified sample lies far outside its own class.")
    return Finding(
        "warning",
        f"Misclassified, and far outside the rest of their class: "
        f"{format_samples(inputs.X.index[is_flagged])}. Check their labels against your "
        "records, and do not delete them on this evidence.",
    )


def find_extreme_samples(diagnosis: Diagnosis, table: pd.DataFrame) -> pd.DataFrame:
    """Return which rows of `table` pass limits that hold for all of them at once."""
    limits = diagnosis.compute_limits(diagnosis.alpha / len(table))
    leverage_limit = max(MAX_LEVERAGE_RATIO * limits["leverage"], MAX_SAFE_LEVERAGE)
    columns = {
        "q": table["cv_q"] > limits["q"],
        "residual": table["cv_residual"].abs() > limits["residual"],
        "leverage": table["robust_leverage"] > leverage_limit,
    }
    return pd.DataFrame({name: column.to_numpy() for name, column in columns.items()}, table.index)


def check_outliers(analysis: Analysis) -> Finding:
    """Name the samples that lie farther out than any sample of a clean study would."""
    is_extreme = find_extreme_samples(analysis.diagnosis, analysis.diagnosis.table)
    if analysis.study.task == "classification":  # label_noise judges the responses
        is_extreme["residual"] = False
    is_extreme.loc[is_extreme["q"], ["residual", "leverage"]] = False  # Q explains those
    if (raw := analysis.raw_diagnosis) is not None:
        is_extreme["raw"] = find_extreme_samples(raw, raw.table)["q"] & ~is_extreme["q"]
    descriptions = {
        "raw": "The raw spectrum has a feature that the others lack",
        "q": "Far beyond the limit of Q, so the measurements are unusual",
        "residual": "Far beyond the limit of the residual, so check the response",
        "leverage": "Far beyond the limit of leverage, so the model leans on them",
    }
    sentences = [
        f"{descriptions[name]}: {format_samples(column.index[column])}."
        for name, column in is_extreme.items()
        if column.any()
    ]
    if sentences:
        return Finding("warning", f"{' '.join(sentences)} None was removed. Find the cause first.")
    return Finding("pass", "No sample lies farther out than a clean study of this size explains.")


def check_stability(analysis: Analysis) -> Finding:
    """Report the spread over fold assignments, and warn if it changes the conclusion."""
    runs = analysis.repeated.runs
    lower, upper = (1 - runs["msep"] / analysis.inputs.y_variance).quantile([0.025, 0.975])
    min_count, max_count = runs.n_components.quantile([0.025, 0.975], interpolation="nearest")
    counts = f"{min_count} to " * (min_count < max_count) + format_count(max_count, "component")
    values = " to ".join(dict.fromkeys([f"{lower:z.2f}", f"{upper:z.2f}"]))
    message = f"Of {len(runs)} fold assignments, 95% give Q² {values}, and 95% select {counts}."
    if lower <= 0 and check_chance(analysis).status == "pass":
        return Finding(
            "warning", f"Whether the model beats the mean depends on the folds. {message}"
        )
    return Finding("pass", message)
