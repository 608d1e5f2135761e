"""Plots of the held-out predictions in a result: ROC curves and residuals."""

from collections.abc import Hashable
from typing import Protocol, cast

import pandas as pd
import sklearn
from matplotlib.axes import Axes

from chemlesson.formatting import format_list
from chemlesson.models.targets import choose_positive_class
from chemlesson.plots import style
from chemlesson.result import Result


class _Predictions(Protocol):
    """A result with held-out predictions. For classes it has `decision_values` too."""

    reference: pd.Series
    predicted: pd.Series


def plot_roc(result: Result, *, ax: Axes | None = None, positive_class: Hashable = None) -> Axes:
    """Draw the receiver operating characteristic (ROC) curve of held-out predictions.

    Parameters
    ----------
    result : result of `cross_validate`, `nested_cv`, `evaluate_model` or `ledger`
        A result for classes. For `ledger`, the curve is that of its cross-validation.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.
    positive_class : class label, optional
        The class that sensitivity refers to. With two classes, the default is the same as in
        `evaluate_model`. With more, the default is a curve for each class against the rest.

    Returns
    -------
    Axes
        It states the area under each curve (AUC).

    Examples
    --------
    >>> import chemlesson as cl
    >>> cv = cl.cross_validate(cl.PLSDA(3, scale=True), cl.load("sacurine"))
    >>> cl.plot_roc(cv, positive_class="F").get_title()
    'ROC curve, positive class: F'
    """
    predictions = _get_predictions(result)
    values = getattr(predictions, "decision_values", None)
    if values is None:
        raise ValueError(
            "result is for a continuous response, and a ROC curve needs classes. "
            "Use plot_residuals(result), or validate a PLSDA model."
        )
    reference = predictions.reference
    reference, values = reference.dropna(), values[reference.notna().to_numpy()]
    classes = pd.factorize(reference.to_numpy(), sort=True)[1]
    if len(classes) < 2:
        raise ValueError(
            f"result has samples of only one class, {format_list(classes)}. "
            "A ROC curve needs two or more."
        )
    if positive_class is None:
        positive_class = getattr(predictions, "positive_class", None)
    if isinstance(values, pd.Series):
        scores = {label: values if label == values.name else -values for label in classes}
    else:
        scores = {label: values[label] for label in classes}
    # A multiclass model has no default positive class, even if its test set has only two.
    if positive_class is not None or values.ndim == 1:
        positive_class = choose_positive_class(classes, positive_class)
        scores = {positive_class: scores[positive_class]}

    with style.use_axes(ax) as ax:
        handles, labels = [], []
        for index, (label, score) in enumerate(scores.items()):
            x, y, _ = sklearn.metrics.roc_curve((reference == label).to_numpy(dtype=bool), score)
            color, _, line_style = style.get_series_style(index, len(scores))
            handles += ax.plot(x, y, color=color, linestyle=line_style, linewidth=2.5)
            area = sklearn.metrics.auc(x, y)
            labels.append(f"{style.shorten_name(label)}: AUC {area:.3f}")
        ax.plot([0, 1], [0, 1], ":", color=style.MUTED, linewidth=1.5, zorder=0)
        ax.text(0.6, 0.58, "chance", color=style.MUTED, va="top")
        if len(scores) == 1:
            ax.text(1, 0.04, f"AUC {area:.3f}", ha="right", fontsize="x-large")
        else:
            style.add_legend(ax, handles, labels)
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        title = f"ROC curve, positive class: {style.shorten_name(positive_class)}"
        if positive_class is None:
            title = "ROC curves, each class against the rest"
        style.set_labels(ax, title, "1 − specificity", "Sensitivity")
    return ax


def plot_residuals(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw the signed residuals, reference − predicted, against the predicted values.

    Parameters
    ----------
    result : result of `cross_validate`, `nested_cv`, `evaluate_model` or `ledger`
        A result for a continuous response. For `ledger`, the residuals are cross-validated.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import chemlesson as cl
    >>> cl.plot_residuals(cl.cross_validate(cl.PLS(6), cl.load("gasoline"))).get_ylabel()
    'Reference − predicted'
    """
    predictions = _get_predictions(result)
    if getattr(predictions, "decision_values", None) is not None:
        raise ValueError(
            "result is for classes, and residuals need a continuous response. "
            "Use plot_roc(result), or result.plot() for the confusion matrix."
        )
    predicted = predictions.predicted.to_numpy(dtype=float)
    residuals = predictions.reference.to_numpy(dtype=float) - predicted
    name = predictions.reference.name
    with style.use_axes(ax) as ax:
        ax.plot(predicted, residuals, "o", color=style.DEFAULT_COLOR, alpha=0.7)
        style.draw_reference_line(ax, y=0)
        limit = max(map(abs, ax.get_ylim()))
        ax.set_ylim(-limit, limit)  # symmetric, so that a bias shows as an offset
        xlabel = f"Predicted {'value' if name is None else style.shorten_name(name, 40)}"
        style.set_labels(ax, "Residuals of held-out samples", xlabel, "Reference − predicted")
    return ax


def _get_predictions(result: Result) -> _Predictions:
    predictions = result if hasattr(result, "predicted") else getattr(result, "cv", None)
    if not hasattr(predictions, "reference"):
        raise TypeError(
            "result must come from cross_validate, nested_cv, evaluate_model or ledger; "
            f"got {type(result).__name__}."
        )
    return cast(_Predictions, predictions)
