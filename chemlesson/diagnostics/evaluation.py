"""Evaluation of a fitted model on a test set, with confidence intervals."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

import chemlesson.plots as plots
from chemlesson.arrays import IndexArray
from chemlesson.checks import check_fraction
from chemlesson.datasets.replicates import detect_replicates
from chemlesson.datasets.validation import (
    has_labels,
    match_variables,
    validate_column,
    validate_table_and_target,
)
from chemlesson.diagnostics.intervals import (
    COLUMNS,
    average_rates,
    estimate_auc,
    estimate_proportion,
    estimate_regression_metrics,
)
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson.model_selection.inputs import TestSet, unpack_test_set
from chemlesson.model_selection.metrics import label_decision_values, tabulate_confusion
from chemlesson.models.targets import (
    choose_positive_class,
    decode_classes,
    encode_target,
    validate_continuous,
)
from chemlesson.result import PlotFunctions, Result, SummaryParts

MIN_TEST_GROUPS = 10  # with fewer, the intervals rest mostly on their assumptions


def evaluate_model(
    model: BaseEstimator,
    test: TestSet,
    *,
    confidence: float = 0.95,
    positive_class: Hashable | None = None,
) -> Evaluation:
    """Measure a fitted model's performance on a test set, with confidence intervals.

    The intervals describe this fitted model on new specimens like those of the test set. They
    count each group once or, if no groups are declared, each set of detected replicates.

    Parameters
    ----------
    model : fitted PLS, PCR, PLSDA, Pipeline, or scikit-learn regressor or classifier
        It is not fitted again.
    test : Dataset or (X, y)
        Samples that took no part in fitting or choosing the model. A Dataset supplies groups.
    confidence : float, default 0.95
        The confidence level of each interval.
    positive_class : class label, optional
        The class that sensitivity, specificity and AUC refer to, against all others. With two
        classes the default is the second in sorted order, unless its label denotes the controls.
        With more, the default is to average over the classes.

    Returns
    -------
    Evaluation
        With `reference`, `predicted`, `cautions`, and `table`, whose columns are "value",
        "lower" and "upper". Its rows are "RMSEP", "bias", "SEP", "slope", "R2" and "RPD", or
        "balanced accuracy", "sensitivity", "specificity" and "AUC". What cannot be estimated is
        NaN. For classes also `confusion`, `sensitivities`, `decision_values` and `positive_class`.

    Examples
    --------
    >>> import chemlesson as cl
    >>> gasoline = cl.load("gasoline")
    >>> model = cl.PLS(3).fit(gasoline.calibration.X, gasoline.calibration.y)
    >>> round(float(cl.evaluate_model(model, gasoline.test).table.loc["RMSEP", "value"]), 3)
    0.234
    """
    confidence = check_fraction("confidence", confidence, inclusive=False)
    _check_model(model, positive_class)
    X, y_test, declared_groups = unpack_test_set(test)
    table, y = validate_table_and_target(X, y_test, allow_missing=True)
    X = table if has_labels(X) else table.to_numpy()
    if hasattr(model, "feature_names_in_"):
        X = match_variables(X, pd.Index(model.feature_names_in_))
    predicted = validate_column(np.asarray(model.predict(X)), "model.predict(X)", y, "test")
    predicted = predicted.rename(y.name)
    if not is_classifier(model):
        y_true = validate_continuous(y)
        groups, cautions = _find_groups(table, y_true, declared_groups)
        metrics = estimate_regression_metrics(y_true, predicted.to_numpy(float), groups, confidence)
        cautions += _get_regression_cautions(metrics)
        reference, n_groups = pd.Series(y_true, y.index, name=y.name), int(groups.max()) + 1
        return Evaluation(metrics, reference, predicted, confidence, n_groups, cautions)

    classes, target = pd.Index(model.classes_), decode_classes(encode_target(y, model.classes_))
    groups, cautions = _find_groups(table, target, declared_groups)
    positive_class = choose_positive_class(classes, positive_class)
    if hasattr(model, "decision_function"):
        values = model.decision_function(X)
    else:
        values = model.predict_proba(X)
        values = values[:, 1] - values[:, 0] if len(classes) == 2 else values
    # With two classes, the scores of the first are the negated scores of the second.
    scores = np.column_stack([-values, values]) if len(classes) == 2 else values
    assigned = classes.get_indexer(predicted)
    indices, present = range(len(classes)), sorted(set(map(int, target)))
    averaged = present if len(present) > 1 else indices  # one class alone has no balanced accuracy
    selected = averaged if positive_class is None else [classes.get_loc(positive_class)]
    recalls = [estimate_proportion(assigned == k, target == k, groups, confidence) for k in indices]
    rates = {
        "balanced accuracy": [recalls[k] for k in averaged],
        "sensitivity": [recalls[k] for k in selected],
        "specificity": [
            estimate_proportion(assigned != k, target != k, groups, confidence) for k in selected
        ],
        "AUC": [estimate_auc(scores[:, k], target == k, groups, confidence) for k in selected],
    }
    if len(absent := classes.delete(present)):
        note = f" Means are over the other {len(present)} classes." if len(present) > 1 else ""
        cautions.append(
            f"The test set has no sample of class {format_list(absent)}, so the results say "
            f"nothing about how well that class is recognized.{note}"
        )
    return ClassEvaluation(
        table=pd.DataFrame(map(average_rates, rates.values()), list(rates), COLUMNS),
        reference=y.copy(),
        predicted=predicted,
        confidence=confidence,
        n_groups=int(groups.max()) + 1,
        cautions=cautions,
        confusion=tabulate_confusion(target, assigned, classes),
        sensitivities=pd.DataFrame([rate[:3] for rate in recalls], classes, COLUMNS),
        decision_values=label_decision_values(values, y.index, classes),
        positive_class=positive_class,
    )


def _check_model(model: BaseEstimator, positive_class: Hashable | None) -> None:
    if not (isinstance(model, BaseEstimator) and (is_classifier(model) or is_regressor(model))):
        raise TypeError(
            f"model must be a fitted regressor or classifier; got {type(model).__name__}. "
            "Pass PLS(n).fit(X, y), or the .model of a result."
        )
    check_is_fitted(
        model,
        msg="model is an unfitted %(name)s. Call model.fit(calibration.X, calibration.y) first, "
        "or pass the .model of a cross-validation result.",
    )
    if positive_class is not None and not is_classifier(model):
        raise ValueError(
            f"positive_class={positive_class!r} needs a classifier, but model predicts a "
            "continuous response. Omit positive_class, or use PLSDA."
        )


def _find_groups(
    X: pd.DataFrame, target: np.ndarray, declared_groups: pd.Series | None
) -> tuple[IndexArray, list[str]]:
    """Return each row's group index, and the cautions about the groups."""
    groups, cautions = np.arange(len(X)), []
    if declared_groups is not None:
        groups = pd.factorize(validate_column(declared_groups, "groups", X))[0]
    elif (replicates := detect_replicates(X, target)) is not None:
        groups = replicates
        cautions.append(
            f"The {len(X):,} test samples look like replicates of {groups.max() + 1:,} "
            "specimens, so the intervals count specimens. Declare the groups if you know them."
        )
    if (n_groups := int(groups.max()) + 1) < MIN_TEST_GROUPS:
        cautions.append(
            f"The test set has only {format_count(n_groups, 'independent specimen')}, so its "
            "figures are imprecise."
        )
    return groups, cautions


def _get_regression_cautions(table: pd.DataFrame) -> list[str]:
    cautions = []
    if table.loc["bias", "lower"] > 0 or table.loc["bias", "upper"] < 0:
        cautions.append(
            "The interval of the bias excludes 0: the predictions are offset. RMSEP includes "
            "that offset, but SEP and RPD do not."
        )
    if table.isna().any(axis=None):
        cautions.append(
            "Some figures or intervals cannot be estimated. They need at least 3 specimens, and "
            "variation in both the reference values and the errors."
        )
    return cautions


class Evaluation(Result):
    """The result of `evaluate_model`.

    Attributes
    ----------
    table : DataFrame
        A row for each figure of merit, with its "value" and the limits "lower" and "upper".
    reference, predicted : Series
        The true and the predicted value or class of each test sample.
    confidence : float
    n_groups : int
        The number of independent groups, or of samples if there are no groups.
    cautions : list of str
    """

    table: pd.DataFrame
    reference: pd.Series
    predicted: pd.Series
    confidence: float
    n_groups: int
    cautions: list[str]

    def _describe_headline(self) -> str:
        name, (value, lower, upper) = self.table.index[0], self.table.iloc[0]
        samples, estimate = format_count(len(self.reference), "test sample"), format_number(value)
        if self.n_groups < len(self.reference):
            samples += f" in {format_count(self.n_groups, 'group')}"
        if lower < upper:
            interval = f"{format_number(lower)} to {format_number(upper)}"
            estimate += f" ({100 * self.confidence:g}% confidence interval {interval})"
        return f"On {samples}: {name} {estimate}."

    def _get_summary_parts(self) -> SummaryParts:
        return [self._describe_headline(), *self.cautions, self.table]

    def _get_plot_functions(self) -> PlotFunctions:
        sets = {"RMSEP": (self.reference.to_numpy(), self.predicted.to_numpy())}
        title = f"Test set: RMSEP {self.table.loc['RMSEP', 'value']:.3g}"
        return [lambda ax: plots.agreement(ax, sets, self.reference.name, title)]


class ClassEvaluation(Evaluation):
    """The result of `evaluate_model` for a classifier.

    Attributes
    ----------
    confusion : DataFrame
        Counts of samples, with the true class in rows.
    sensitivities : DataFrame
        The sensitivity of each class, with the columns of `table`.
    decision_values : Series or DataFrame
        A column for each class or, with two, a Series that is positive for the class that it is
        named after. That is the second in sorted order, whatever `positive_class` is.
    positive_class : class label or None
        None if `table` averages over three classes or more.
    """

    confusion: pd.DataFrame
    sensitivities: pd.DataFrame
    decision_values: pd.Series | pd.DataFrame
    positive_class: Hashable | None

    def _get_summary_parts(self) -> SummaryParts:
        parts: SummaryParts = [
            self._describe_headline(),
            "Sensitivity, specificity and AUC are means over each class against the rest."
            if self.positive_class is None
            else f"The positive class is {format_list([self.positive_class])}.",
            *self.cautions,
            self.table,
            self.confusion,
        ]
        if len(self.confusion) > 2:
            parts.append(self.sensitivities.rename_axis(columns="sensitivity"))
        return parts

    def _get_plot_functions(self) -> PlotFunctions:
        return [lambda ax: plots.confusion(ax, self.confusion)]
