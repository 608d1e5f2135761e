"""Plots with a value for each variable: loadings, regression coefficients and VIP."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D
from sklearn.decomposition import PCA

from chemlesson.arrays import FloatArray
from chemlesson.checks import check_integer
from chemlesson.datasets.axis import has_spectra
from chemlesson.datasets.dataset import Dataset
from chemlesson.models.estimators import PCR, PLS, PLSDA
from chemlesson.models.pipelines import get_model_variables, preprocess_dataset
from chemlesson.plots import style
from chemlesson.plots.components import FittedModel, describe_components, get_final_estimator

MAX_NAMED_VARIABLES = 100
_AXIS_LABELS = {
    "nm": "Wavelength (nm)",
    "[µu]m": "Wavelength (µm)",
    "cm": "Wavenumber (cm⁻¹)",
    "ppm": "Chemical shift (ppm)",
}


def plot_loadings(
    model: FittedModel,
    dataset: Dataset,
    *,
    ax: Axes | None = None,
    components: int | Sequence[int] | None = None,
    max_variables: int = 15,
) -> Axes:
    """Draw the X loadings: along the axis for spectra, and otherwise the largest ones by name.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, scikit-learn's PCA, or a Pipeline that ends in one
        A fitted model.
    dataset : Dataset
        The calibration, which supplies the axis or the names.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.
    components : int or sequence of int, default (1, 2)
        The components, counted from 1.
    max_variables : int, default 15
        How many named variables to show, up to 100. Spectra are shown whole.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import chemlesson as cl
    >>> gasoline = cl.load("gasoline")
    >>> ax = cl.plot_loadings(cl.PLS(3).fit(gasoline.X, gasoline.y), gasoline, components=1)
    >>> ax.get_title()
    'Loadings: Component 1 (71.0% of X)'
    """
    estimator = get_final_estimator(model, dataset, (PLS, PCR, PLSDA, PCA))
    labels = describe_components(estimator, components)
    loadings = estimator.components_.T if isinstance(estimator, PCA) else estimator.loadings_
    names = [label.replace(" (", "\n(" if len(labels) > 1 else " (") for label in labels.values()]
    table = pd.DataFrame(loadings[:, list(labels)], get_model_variables(model, dataset), names)
    title = f"Loadings: {names[0]}" if len(names) == 1 else "Loadings"
    return _plot_variables(ax, table, dataset, max_variables, title, "Loading", first_style=4)


def plot_coefficients(
    model: FittedModel,
    dataset: Dataset,
    *,
    ax: Axes | None = None,
    standardize: bool = False,
    max_variables: int = 15,
) -> Axes:
    """Draw the regression coefficients, with a series for each class if there are more than two.

    Spectra are drawn along their axis, with the classes one below another. Named variables are
    ranked by the absolute coefficient times the variable's standard deviation, so that their
    units do not decide which are shown.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, or a Pipeline that ends in one
        A fitted model. In a Pipeline, the coefficients apply to the preprocessed variables.
    dataset : Dataset
        The calibration, which supplies the axis or the names, and the standard deviations.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.
    standardize : bool, default False
        Whether to draw each coefficient times the standard deviation, in place of `coef_`.
        Use it to compare variables of different units or magnitudes.
    max_variables : int, default 15
        How many named variables to show, up to 100. Spectra are shown whole.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import chemlesson as cl
    >>> gasoline = cl.load("gasoline")
    >>> cl.plot_coefficients(cl.PLS(3).fit(gasoline.X, gasoline.y), gasoline).get_title()
    'Regression coefficients'
    """
    estimator = get_final_estimator(model, dataset, (PLS, PCR, PLSDA))
    table = pd.DataFrame(estimator.coef_.T, get_model_variables(model, dataset))
    title = "Regression coefficients"
    if isinstance(estimator, PLSDA):
        class_names = [style.shorten_name(label) for label in estimator.classes_]
        if len(class_names) == 2:
            title = f"Coefficients: above 0 favors {class_names[1]}"
        else:
            table.columns = class_names
    deviations = pd.DataFrame(preprocess_dataset(model, dataset)).std().to_numpy()
    if standardize:
        table = table.mul(deviations, axis=0)
        return _plot_variables(ax, table, dataset, max_variables, title, "Coefficient × SD")
    return _plot_variables(ax, table, dataset, max_variables, title, "Coefficient", deviations)


def plot_vip(
    model: FittedModel, dataset: Dataset, *, ax: Axes | None = None, max_variables: int = 15
) -> Axes:
    """Draw the variable importance in projection (VIP), with a reference line at 1.

    The squares of VIP average 1, so some variables exceed 1 even in a model of pure noise.

    Parameters
    ----------
    model : PLS, PLSDA, or a Pipeline that ends in one
        A fitted model.
    dataset : Dataset
        The calibration, which supplies the axis or the names.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.
    max_variables : int, default 15
        How many named variables to show, up to 100. Spectra are shown whole.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import chemlesson as cl
    >>> sacurine = cl.load("sacurine")
    >>> model = cl.PLSDA(2, scale=True).fit(sacurine.X, sacurine.y)
    >>> len(cl.plot_vip(model, sacurine, max_variables=5).get_yticklabels())
    5
    """
    estimator = get_final_estimator(model, dataset, (PLS, PLSDA))
    table = pd.DataFrame(estimator.vip_, get_model_variables(model, dataset))
    title = "Variable importance in projection"
    return _plot_variables(ax, table, dataset, max_variables, title, "VIP", reference_value=1)


def _plot_variables(
    ax: Axes | None,
    table: pd.DataFrame,
    dataset: Dataset,
    max_variables: int,
    title: str,
    value_label: str,
    deviations: FloatArray | None = None,
    *,
    reference_value: float = 0,
    first_style: int = 0,
) -> Axes:
    """Draw each column of `table` (variables, series). `deviations` weight the ranking.

    A `first_style` above 1 skips the two colors that stand for classes.
    """
    series_count = table.shape[1]
    count = min(check_integer("max_variables", max_variables, 1, MAX_NAMED_VARIABLES), len(table))
    positions = _get_spectral_axis(dataset)
    is_stacked = positions is not None and series_count > 2
    rows_height = 0.26 * count if positions is None else min(0.55 * series_count, 13)
    with style.use_axes(ax, max(4.4, 1.2 + rows_height)) as ax:
        if positions is None:
            importance = abs(table.to_numpy()).max(axis=1)
            ranks = np.argsort(-importance * (1 if deviations is None else deviations), stable=True)
            handles = _draw_named_rows(ax, table.iloc[ranks[:count]])
            style.draw_reference_line(ax, x=reference_value)
            if count < len(table):
                ranking = "" if deviations is None else ", by |coefficient| × SD"
                value_label += f"\n(top {count} of {len(table):,} variables{ranking})"
            style.set_labels(ax, title, value_label, "")
        else:
            if not table.index.is_unique or not table.index.isin(positions.index).all():
                positions = pd.Series(range(1, len(table) + 1), name="Variable after preprocessing")
                table = table.reset_index(drop=True)
            handles = _draw_spectra(ax, table, positions)
            if is_stacked:
                value_label += f"\n(zero lines {_stack_spectra(ax, handles, table):g} apart)"
            else:
                style.draw_reference_line(ax, y=reference_value)
            style.set_labels(ax, title, positions.name, value_label)
        for index, line in enumerate(handles, first_style):
            color, marker, _ = style.get_series_style(index, series_count)
            line.set(color=color, marker=marker if line.get_marker() == "o" else "")
        if series_count > 1 and not is_stacked:
            style.add_legend(ax, handles, list(table.columns))
    return ax


def _get_spectral_axis(dataset: Dataset) -> pd.Series | None:
    """Return each variable's position, named by the axis label; None if X is not spectra."""
    if not has_spectra(dataset.X):
        return None
    names, positions = dataset.X.columns, dataset.axis
    labels = (text for unit, text in _AXIS_LABELS.items() if re.search(unit, str(names[0]), re.I))
    label = next(labels, "Position in the spectrum")
    if positions is None:
        parts = [re.fullmatch(r"(\D*)(\d+\.?\d*)(\D*)", str(name)) for name in names]
        if not all(parts) or len({part.group(1, 3) for part in parts if part}) > 1:
            return None
        positions = np.array([float(part[2]) for part in parts if part])
        label = f"Variable, {style.shorten_name(names[0])} to {style.shorten_name(names[-1])}"
    axis = pd.Series(positions, names, name=label)
    is_monotonic = axis.is_monotonic_increasing or axis.is_monotonic_decreasing
    return axis if is_monotonic and axis.is_unique and len(axis) > 2 else None


def _draw_spectra(ax: Axes, table: pd.DataFrame, positions: pd.Series) -> list[Line2D]:
    """Draw lines with gaps at the dropped variables, and a marker where a line is one point."""
    is_kept = np.pad(positions.index.isin(table.index), 1)
    is_isolated = is_kept[1:-1] & ~is_kept[:-2] & ~is_kept[2:]
    x, y = positions.to_numpy(), table.reindex(positions.index).to_numpy()
    ax.xaxis.set_inverted(x[0] > x[-1])
    return ax.plot(x, y, "o-" if is_isolated.any() else "-", markersize=5, markevery=is_isolated)


def _stack_spectra(ax: Axes, lines: list[Line2D], table: pd.DataFrame) -> float:
    """Shift each line to its own labeled zero line, on one scale. Return their spacing."""
    spacing = float(f"{1.7 * abs(table.to_numpy()).max():.2g}") or 1
    offsets = [-spacing * index for index in range(len(lines))]
    for line, offset in zip(lines, offsets, strict=True):
        line.set(transform=Affine2D().translate(0, offset) + ax.transData, linewidth=1.5)
        style.draw_reference_line(ax, y=offset)
    ax.set_yticks(offsets, table.columns, **style.get_literal_text_options())
    ax.set_ylim(offsets[-1] - 0.7 * spacing, 0.7 * spacing)
    return spacing


def _draw_named_rows(ax: Axes, table: pd.DataFrame) -> list[Line2D]:
    """Draw a row for each variable, from the top, with a stem and a marker for each series."""
    rows, values = np.arange(len(table)), table.to_numpy()
    stem_ends = values.min(axis=1, initial=0), values.max(axis=1, initial=0)
    ax.hlines(rows, *stem_ends, color="#BBBBBB", linewidth=1.5, zorder=1)
    names = [style.shorten_name(name, 32) for name in table.index]
    ax.set_yticks(rows, names, **style.get_literal_text_options())
    ax.set_ylim(len(table) - 0.4, -0.6)
    ax.locator_params(axis="x", nbins=5)
    return ax.plot(values, rows, "o", markersize=8)
