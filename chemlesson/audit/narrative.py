"""The paragraphs of the audit's report."""

import platform
from importlib.metadata import version

import numpy as np
from sklearn.base import BaseEstimator

from chemlesson.audit.analysis import N_PERMUTATIONS, Analysis
from chemlesson.audit.candidates import describe_imputation
from chemlesson.audit.steps import choose_window
from chemlesson.datasets.axis import find_segments
from chemlesson.diagnostics.intervals import (
    average_rates,
    estimate_proportion,
    estimate_regression_metrics,
)
from chemlesson.formatting import format_count, format_estimate, format_list
from chemlesson.model_selection.curves import is_decreasing_at_limit
from chemlesson.models.pipelines import flatten_steps, split_model


def describe_task(analysis: Analysis) -> str:
    """State the task, the samples and the final model."""
    study, comparison = analysis.study, analysis.comparison
    noun = "spectral variable" if study.has_spectra else "variable"
    name = "the response" if study.response.name is None else format_list([study.response.name])
    return (
        f"{study.task.capitalize()} of {name} from "
        f"{format_count(study.calibration.X.shape[1], noun)}, "
        f"calibrated on {format_count(len(study.calibration), 'sample')}. The final model is "
        f"{type(analysis.inputs.estimator).__name__.replace('DA', '-DA')} ({comparison.best}) with "
        f"{format_count(comparison.n_components, 'component')}."
    )


def describe_performance(analysis: Analysis) -> str:
    """State the nested estimate, and the result on the test set if there is one."""
    nested, classes, specimens = analysis.nested, analysis.inputs.classes, analysis.specimens
    reference, predicted = nested.reference.to_numpy(), nested.predicted.to_numpy()
    # The errors of different folds are not independent, so these intervals are only rough.
    if classes is None:
        label, factor, unit = "RMSEP", 1, ""
        table = estimate_regression_metrics(analysis.inputs.target, predicted, specimens, 0.95)
        value, lower, upper = table.loc["RMSEP"]
        rmse = format_estimate(value, lower, upper, "rough 95% interval")
        estimate = f"RMSE {rmse} and Q² {nested.q2:z.2f}"
    else:
        label, factor, unit = "balanced accuracy", 100, "%"
        is_correct = predicted == reference
        rates = [estimate_proportion(is_correct, reference == c, specimens, 0.95) for c in classes]
        value, lower, upper = factor * np.array(average_rates(rates))
        accuracy = format_estimate(value, lower, upper, "rough 95% interval", unit)
        estimate = f"a balanced accuracy of {accuracy}, where guessing gives {1 / len(classes):.0%}"
    text = f"Nested cross-validation of the whole choice of model gives {estimate}."
    if (evaluation := analysis.evaluation) is not None:
        value, lower, upper = factor * evaluation.table.iloc[0]
        text += (
            f" On {format_count(len(evaluation.reference), 'test sample')}, the {label} is "
            f"{format_estimate(value, lower, upper, '95% interval', unit)}."
        )
    return text


def collect_cautions(analysis: Analysis) -> list[str]:
    """Return the cautions of every analysis, each once."""
    comparison = analysis.comparison
    cautions = comparison.curve_cautions + comparison.fold_cautions
    msep = comparison.rmse[comparison.best].dropna().to_numpy() ** 2
    if len(msep) - 1 < analysis.inputs.X.shape[1] and is_decreasing_at_limit(msep):
        advice = "" if analysis.has_default_candidates else " Give that candidate more."
        cautions.append(
            f"The error is still falling near {format_count(len(msep) - 1, 'component')}, the most "
            f"that were tried, so it may not be the lowest possible.{advice}"
        )
    cautions += analysis.diagnosis.cautions + analysis.permutation_cautions
    if analysis.evaluation is not None:
        cautions += analysis.evaluation.cautions
    return list(dict.fromkeys(cautions))


def _describe_steps(model: BaseEstimator) -> str:
    """Return each step as the user wrote it."""
    return ", ".join(" ".join(repr(step).split()) for step in flatten_steps(model))


def _describe_candidates(analysis: Analysis) -> list[str]:
    if not analysis.has_default_candidates:
        models = (f"{name}: {_describe_steps(m)}" for name, m in analysis.candidates.items())
        return [f"The candidates were {'; '.join(models)}."]
    X, limit = analysis.study.all_rows, split_model(analysis.inputs.model)[1].n_components
    sentences = [
        f"The candidates, each with up to {format_count(limit, 'component')}, were: "
        f"{'; '.join(analysis.candidates)}."
    ]
    if any("derivative" in name for name in analysis.candidates):
        n_segments = len(find_segments(X.columns))
        scope = f", on each of the {n_segments} segments of the axis alone" * (n_segments > 1)
        sentences.append(
            f"Derivatives used Savitzky-Golay filters of {choose_window(X.shape[1])} points and "
            f"order 2{scope}."
        )
    if not analysis.study.has_spectra and (is_nonpositive := (X <= 0).any()).any():
        sentences.append(
            "A logarithm was not tried, because of zero or negative values in "
            f"{format_list(X.columns[is_nonpositive])}."
        )
    return sentences


def describe_methods(analysis: Analysis) -> str:
    """Return a methods paragraph from which the analysis can be repeated."""
    study, comparison = analysis.study, analysis.comparison
    sentences = [describe_task(analysis)]
    if study.all_rows.isna().any(axis=None):
        estimate = "interpolated" if study.has_spectra else "estimated by iterative PCA"
        sentences.append(
            f"Empty cells were {describe_imputation(analysis.inputs.model)}. For the permutation "
            f"test and the outlier diagnostics they were {estimate} once, ignoring y."
        )
    rule = (
        "whose RMSECV was within sd(residuals)/√n of its lowest"
        if study.task == "regression"
        else "whose MSEP was within 0.1% of its lowest, with classes coded as −1 and +1"
    )
    sentences += [
        *_describe_candidates(analysis),
        f"They were compared on {format_count(comparison.repeats, 'repeat')} of "
        f"{comparison.fold_description}, with centering and preprocessing fitted in each fold.",
        f"Each candidate took the fewest components {rule}, and the candidate with the lowest "
        "RMSECV was chosen.",
    ]
    if study.task == "classification":
        sentences.append(
            "Classes were assigned by linear discriminant analysis of the predicted responses, "
            "with equal priors."
        )
    packages = [f"{name} {version(name)}" for name in ("chemlesson", "scikit-learn", "chemotools")]
    sentences += [
        f"The error of that whole choice was estimated by nested cross-validation, with "
        f"{analysis.n_folds} outer and {analysis.n_inner_folds} inner folds.",
        f"The lowest MSEP over all candidates was compared with that of {N_PERMUTATIONS} "
        "permutations of the response.",
        "Outliers were judged against a fit to the bulk of the samples, at limits that hold for "
        "the whole study. None was removed.",
        "There was no test set with responses."
        if analysis.evaluation is None
        else "The test set was evaluated once, on the final model.",
        f"Calculations used {', '.join(packages)} and Python {platform.python_version()}, with "
        f"seed {analysis.seed}.",
    ]
    return " ".join(sentences)
