"""The headline and the cautions of an audit, for its summary and its report."""

import numpy as np

from chemlesson.audit.analysis import Analysis
from chemlesson.diagnostics.intervals import (
    average_rates,
    estimate_proportion,
    estimate_regression_metrics,
)
from chemlesson.formatting import format_count, format_estimate, format_list
from chemlesson.model_selection.curves import get_limit_warnings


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
    advice = "It may not be the lowest possible."
    advice += "" if analysis.has_default_candidates else " Give that candidate more."
    cautions = comparison.curves.get_baseline_warnings(comparison.n_components)
    cautions += comparison.generator.get_warnings()
    cautions += get_limit_warnings(comparison.curves.msep[0], analysis.inputs, advice)
    cautions += analysis.diagnosis.cautions + analysis.permutation_cautions
    if analysis.evaluation is not None:
        cautions += analysis.evaluation.cautions
    return list(dict.fromkeys(cautions))
