"""Plots of the components of a fitted model: scores and explained variance."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.base import is_classifier, is_regressor
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline

from chemlesson.arrays import FloatArray, VectorLike
from chemlesson.checks import check_choice, check_integer
from chemlesson.datasets.dataset import Dataset
from chemlesson.datasets.validation import validate_column
from chemlesson.models.estimators import PCR, PLS, PLSDA, ComponentModel
from chemlesson.models.pipelines import flatten_steps, get_model_variables, preprocess_dataset
from chemlesson.plots import style

type FittedModel = ComponentModel | PCA | Pipeline

MAX_INTEGER_CLASSES = 10
MAX_COLORED_CLASSES = 100


def plot_scores(
    model: FittedModel,
    dataset: Dataset,
    *,
    ax: Axes | None = None,
    components: int | Sequence[int] | None = None,
    color_by: Hashable | VectorLike = None,
) -> Axes:
    """Draw the scores of the samples on two components.

    PLS and PLSDA choose their components with y, so their calibration scores can separate even
    random classes. Judge a model by cross-validation, and not by this plot.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, scikit-learn's PCA, or a Pipeline that ends in one
        A fitted model.
    dataset : Dataset
        The samples to draw: the calibration, or new ones.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.
    components : int or pair of int, default (1, 2)
        The components, counted from 1. A single one is drawn against the row number.
    color_by : column name or array-like of shape (n_samples,), default `dataset.y`
        A column of `dataset.meta`, or a value for each sample. Text, and integers with up to 10
        distinct values, are drawn as classes. Other numbers get a colorbar.

    Returns
    -------
    Axes
        Its labels give the share of the calibration's variance in X that a component explains.

    Examples
    --------
    >>> import chemlesson as cl
    >>> octane = cl.load("octane")
    >>> ax = cl.plot_scores(cl.PLS(2).fit(octane.X, octane.y), octane, color_by="alcohol")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['no', 'yes']
    """
    estimator = get_final_estimator(model, dataset, (PLS, PCR, PLSDA, PCA))
    labels = describe_components(estimator, components)
    if len(labels) > 2:
        raise ValueError(f"components={components!r} must be one or two components, as in (1, 3).")
    values = _get_color_values(dataset, color_by)
    scores = np.asarray(estimator.transform(preprocess_dataset(model, dataset)))[:, list(labels)]
    axis_labels = list(labels.values())
    if len(labels) == 1:
        scores = np.column_stack([np.arange(1, len(scores) + 1), scores])
        axis_labels.insert(0, "Sample, in row order")
    with style.use_axes(ax) as ax:
        if values is None:
            ax.scatter(*scores.T, color=style.DEFAULT_COLOR, alpha=0.8)
        else:
            is_continuous = _is_continuous(values)
            if color_by is None and (is_regressor(estimator) or is_classifier(estimator)):
                is_continuous = is_regressor(estimator) and values.dtype.kind in "iuf"
            _draw_colored_points(ax, scores, values, is_continuous=is_continuous)
        style.draw_reference_line(ax, y=0)
        if len(labels) == 2:
            style.draw_reference_line(ax, x=0)
        ax.locator_params(axis="x", nbins=6, integer=len(labels) == 1)
        model_name = type(estimator).__name__.replace("DA", "-DA")
        style.set_labels(ax, f"{model_name} scores", *axis_labels)
    return ax


def _get_color_values(dataset: Dataset, color_by: Hashable | VectorLike) -> pd.Series | None:
    values = dataset.y if color_by is None else color_by
    if values is None:
        return None
    if pd.api.types.is_scalar(values):
        columns = dict(dataset.meta.items())
        if (target_name := getattr(dataset.y, "name", None)) is not None:
            columns[target_name] = dataset.y
        values = columns[check_choice("color_by", color_by, list(columns))]
    column = validate_column(values, "color_by", dataset.X, "dataset", allow_missing=True)
    if not _is_continuous(column) and column.nunique() > MAX_COLORED_CLASSES:
        raise ValueError(
            f"color_by has {column.nunique():,} distinct labels, and the limit is "
            f"{MAX_COLORED_CLASSES}. Pass fewer classes, or numbers for a colorbar."
        )
    return column


def _is_continuous(values: pd.Series) -> bool:
    if values.dtype.kind not in "iuf":
        return False
    return values.nunique() > MAX_INTEGER_CLASSES or bool((values.dropna() % 1 != 0).any())


def _draw_colored_points(
    ax: Axes, points: FloatArray, values: pd.Series, *, is_continuous: bool
) -> None:
    name = "" if values.name is None else style.shorten_name(values.name)
    size = np.clip(8000 / len(points), 12, 55)
    x, y = points.T
    is_missing, handles, labels = values.isna().to_numpy(), [], []
    if is_continuous:
        colors = values[~is_missing].to_numpy(dtype=float)
        collection = ax.scatter(x[~is_missing], y[~is_missing], size, colors, cmap="viridis")
        colorbar = ax.figure.colorbar(collection, ax=ax)
        colorbar.set_label(name, **style.get_literal_text_options())
    else:
        class_indices, classes = pd.factorize(values, sort=True)
        for index, label in enumerate(classes):
            color, marker, _ = style.get_series_style(index, len(classes))
            rows = class_indices == index
            handles.append(ax.scatter(x[rows], y[rows], size, color, marker=marker, linewidths=0))
            labels.append(style.shorten_name(label))
    if is_missing.any():
        handles.append(ax.scatter(x[is_missing], y[is_missing], size, style.MUTED, marker="x"))
        labels.append("no value")
    if is_continuous and handles:
        ax.legend(handles, labels, loc="best")  # the colorbar is to the right of the axes
    elif handles:
        style.add_legend(ax, handles, labels, name, marker_scale=np.sqrt(70 / size))


def plot_explained_variance(
    model: FittedModel, dataset: Dataset, *, ax: Axes | None = None
) -> Axes:
    """Draw the cumulative explained variance of X and of y against the number of components.

    These describe the fit to the calibration, so they rise with every component. Choose the number
    of components by cross-validation.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, scikit-learn's PCA, or a Pipeline that ends in one
        A fitted model. PCA has no curve for y. X is taken after preprocessing and scaling.
    dataset : Dataset
        The calibration. It is only checked against the variables of the model.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import chemlesson as cl
    >>> gasoline = cl.load("gasoline")
    >>> ax = cl.plot_explained_variance(cl.PLS(3).fit(gasoline.X, gasoline.y), gasoline)
    >>> ax.lines[0].get_ydata().round().tolist()
    [0.0, 71.0, 79.0, 86.0]
    """
    estimator = get_final_estimator(model, dataset, (PLS, PCR, PLSDA, PCA))
    fractions = {"X": _get_explained_x(estimator)}
    if not isinstance(estimator, PCA):
        fractions["y"] = estimator.explained_y_
    count = len(fractions["X"])
    with style.use_axes(ax) as ax:
        curves = []
        for name, values in fractions.items():
            color, marker = (style.DEFAULT_COLOR, "o") if name == "X" else (style.CALIBRATION, "s")
            percentages = 100 * np.append(0, values).cumsum()
            ax.plot(percentages, color=color, marker=marker, markersize=6, label=name)
            curves.append((percentages[-1], f"{name}: {percentages[-1]:.1f}%", color))
        style.format_component_axis(ax, count)
        ax.set(xlim=(-0.03 * count, 1.22 * count), ylim=(0, 108))
        ax.set(title="Variance explained in the calibration", ylabel="Cumulative variance (%)")
        style.label_curves(ax, count, curves)
    return ax


def get_final_estimator(
    model: FittedModel, dataset: Dataset, accepted_types: tuple[type, ...]
) -> ComponentModel | PCA:
    """Return the final estimator, after checking its type, its fit, and the data set."""
    estimator = flatten_steps(model)[-1]
    if not isinstance(estimator, accepted_types):
        names = ", ".join(accepted.__name__ for accepted in accepted_types)
        hint = " For a result, pass its .model." * hasattr(type(estimator), "model")
        raise TypeError(
            f"model must be a fitted {names}, or a Pipeline that ends in one; "
            f"got {type(estimator).__name__}.{hint}"
        )
    get_model_variables(model, dataset)
    if len(_get_explained_x(estimator)) == 0:
        raise ValueError(
            "model has n_components=0, so it predicts the mean and there is nothing to plot. "
            "Fit it with n_components=1 or more."
        )
    return estimator


def describe_components(
    estimator: ComponentModel | PCA, components: int | Sequence[int] | None
) -> dict[int, str]:
    """Map the index of each selected component, by default the first two, to its label."""
    explained = _get_explained_x(estimator)
    numbers = [1, 2][: len(explained)] if components is None else np.ravel(components).tolist()
    if not numbers or len(set(numbers)) < len(numbers):
        raise ValueError(f"components={components!r} must list distinct components, as in (1, 2).")
    indices = [check_integer("components", number, 1, len(explained)) - 1 for number in numbers]
    return {index: f"Component {index + 1} ({explained[index]:.1%} of X)" for index in indices}


def _get_explained_x(estimator: ComponentModel | PCA) -> FloatArray:
    is_pca = isinstance(estimator, PCA)
    return estimator.explained_variance_ratio_ if is_pca else estimator.explained_x_
