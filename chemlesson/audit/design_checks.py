"""Checks of the study's design and data, which no cross-validation can reveal."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from chemlesson.audit.analysis import Analysis
from chemlesson.audit.candidates import describe_imputation
from chemlesson.audit.confounding import compute_basis
from chemlesson.audit.findings import Finding, format_samples
from chemlesson.datasets.splitting import DETECTED_GROUPS_NAME
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson.model_selection.cross_validation import cross_validate

MIN_DOMINANT_R2, MAX_RUNNER_UP_R2 = 0.95, 0.8


def check_replicates(analysis: Analysis) -> Finding:
    """Report replicates that were not declared, and what ignoring them would have done."""
    inputs, specimens = analysis.inputs, analysis.specimens
    n_specimens, detected = analysis.n_specimens, inputs.replicate_indices
    if inputs.groups is not None:
        message = f"The {len(specimens)} rows form {n_specimens} groups, each kept whole."
        if inputs.groups.name == DETECTED_GROUPS_NAME:
            return Finding(
                "warning", f"{message} They were detected: check them against your records."
            )
        replicates = specimens if detected is None else detected
        is_divided = pd.Series(specimens).groupby(replicates).transform("nunique").to_numpy() > 1
        if not is_divided.any():
            return Finding("pass", message)
        return Finding(
            "warning",
            f"{message} But these rows look like replicates of rows in other groups, which would "
            f"make the errors too low: {format_samples(inputs.X.index[is_divided])}.",
        )
    if detected is None:
        return Finding("pass", "No rows look like replicates of one specimen.")
    n_components = max(1, analysis.comparison.n_components)
    model = inputs.with_n_components(n_components).model
    run = partial(cross_validate, folds=analysis.n_folds, seed=analysis.seed)
    grouped = run(model, inputs.X, inputs.y)
    ungrouped = run(model, inputs.X, inputs.y, split="shuffled")
    before, after = (format_number(cv.rmse[n_components]) for cv in (ungrouped, grouped))
    effect = f"RMSECV {before} in place of {after}"
    if inputs.classes is not None:
        before, after = (cv.balanced_accuracy[n_components] for cv in (ungrouped, grouped))
        effect = f"a balanced accuracy of {before:.0%} in place of {after:.0%}"
    example = inputs.X.index[specimens == np.bincount(specimens).argmax()]
    return Finding(
        "warning",
        f"The {len(specimens)} rows look like {n_specimens} specimens with undeclared replicates, "
        f"such as {format_list(example, 4)}. They were kept together. With "
        f"{format_count(n_components, 'component')}, folds that ignore them give {effect} "
        f"(Q² {ungrouped.q2[n_components]:z.2f} in place of {grouped.q2[n_components]:z.2f}). "
        "Check the grouping against your records, and declare it.",
    )


def check_dominant_variable(analysis: Analysis) -> Finding:
    """Find a variable that ranks the samples almost exactly as the response does."""
    if analysis.study.has_spectra:
        return Finding("skipped", "In spectra, one wavelength may well follow the response.")
    X, y = analysis.study.calibration.X, analysis.study.response
    basis = compute_basis(y, analysis.study.task == "classification")
    ranks = X.fillna(X.median()).fillna(0).rank().to_numpy() - (len(X) + 1) / 2
    r2 = ((basis.T @ ranks) ** 2).sum(axis=0) / np.maximum((ranks**2).sum(axis=0), 1e-9)
    is_code = ((X.fillna(0) % 1 == 0).all() & (X.max() - X.min() < 2 * len(X))).to_numpy()
    n_tests = np.where(is_code, is_code.sum(), len(is_code))
    is_significant = n_tests * chdtrc(basis.shape[1], (len(X) - 1) * r2) < 0.05
    if analysis.study.task == "classification":  # relative to the R² of a perfect separation
        r2 /= 1 - (y.value_counts(normalize=True) ** 3).sum()
    is_dominant = is_significant & (r2 >= MIN_DOMINANT_R2)
    if len(codes := X.columns[is_dominant & is_code]):
        return Finding(
            "fail",
            f"Alone, {format_list(codes)} predicts the response almost perfectly, and it holds "
            "only small integers, as an identifier or a code does. Remove it from the variables.",
        )
    if not is_dominant.any():
        return Finding("pass", "No single variable predicts the response almost perfectly.")
    message = (
        f"Alone, {format_list(X.columns[[r2.argmax()]])} predicts the response almost perfectly"
    )
    if np.sum(r2 >= MAX_RUNNER_UP_R2) > 1:
        return Finding("pass", f"{message}. Others come close, as real markers do.")
    return Finding(
        "warning",
        f"{message}, and no other variable comes close. If it is a second outcome, remove it from "
        "the variables. If it is a real measurement, a multivariate model may not be needed.",
    )


def check_missing_values(analysis: Analysis) -> Finding:
    """Name the samples that were imputed, set aside, or left without a response."""
    study, is_missing = analysis.study, analysis.study.all_rows.isna()
    sentences = [
        f"Set aside for having {cause}: {format_samples(names)}."
        for cause, names in study.unusable_rows.items()
    ]
    if n_cells := int(is_missing.to_numpy().sum()):
        names = is_missing.index[is_missing.any(axis=1)]
        samples = "every sample" if len(names) == len(is_missing) else format_samples(names)
        sentences.append(
            f"{n_cells:,} of {is_missing.size:,} cells {'is' if n_cells == 1 else 'are'} empty, "
            f"{describe_imputation(analysis.inputs.model)}: in {samples}."
        )
    if len(study.unknown):
        sentences.append(
            f"The response is empty for {format_samples(study.unknown.X.index)}. Such rows are "
            "predicted, and not used to calibrate. If they are replicates of other rows, give "
            "each the response of its specimen."
        )
    if sentences:
        return Finding("warning", " ".join(sentences))
    return Finding("pass", "No measurement, and no response of the calibration, is empty.")
