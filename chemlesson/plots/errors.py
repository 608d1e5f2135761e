"""Plots of prediction error: error curves, paired differences, predictions and confusion."""

from collections.abc import Hashable, Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chemlesson.arrays import VectorLike
from chemlesson.formatting import format_count
from chemlesson.plots import style

MAX_ANNOTATED_CLASSES = 12
_COLORS_AND_MARKERS = {
    "RMSEC": (style.CALIBRATION, "s"),
    "RMSECV": (style.CV, "o"),
    "RMSEP": (style.TEST, "^"),
    "": (style.DEFAULT_COLOR, "o"),
}


def error_curves(ax: Axes, errors: pd.DataFrame, n_components: int | None = None) -> None:
    """Draw RMSE against the number of components, with one labeled curve for each column.

    Parameters
    ----------
    ax : Axes
        The axes to draw on. Unless their y limits are set, the y axis becomes logarithmic when
        the highest error exceeds four times the lowest RMSECV or RMSEP.
    errors : DataFrame
        Indexed by the number of components, with any of the columns "RMSEC", "RMSECV" and "RMSEP".
    n_components : int, optional
        The selected number of components. It gets a vertical line, and its RMSECV the title.

    Examples
    --------
    >>> import pandas as pd
    >>> import chemlesson as cl
    >>> ax = cl.plots.panels()
    >>> cl.plots.error_curves(ax, pd.DataFrame({"RMSECV": [1.0, 0.5, 0.6]}), 1)
    >>> ax.get_title()
    '1 component: RMSECV 0.5'
    """
    max_components, curves = errors.index.max(), []
    for metric in errors.columns:
        color, marker = _COLORS_AND_MARKERS[metric]
        rmse = errors[metric].to_numpy()
        ax.plot(errors.index.to_numpy(), rmse, color=color, marker=marker, markersize=5)
        curves.append((rmse[-1], metric, color))
    if ax.get_autoscaley_on():
        validation_errors = errors.drop(columns="RMSEC", errors="ignore").to_numpy()
        lowest, highest = validation_errors.min(initial=np.inf), errors.to_numpy().max()
        if 0 < 4 * lowest < highest:  # a linear axis would flatten the curves near the minimum
            ax.set_ylim(max(errors.to_numpy().min(), lowest / 100) / 1.5, highest * 1.5)
            style.log_scale(ax)
        else:
            ax.set_ylim(0, highest * 1.1)
    ax.set_xlim(-0.4, 1.32 * max_components + 0.4)
    style.format_component_axis(ax, max_components)
    ax.set_ylabel("Error (units of y" + (", log scale)" if ax.get_yscale() == "log" else ")"))
    style.label_curves(ax, max_components, curves)
    if n_components is not None:
        ax.axvline(n_components, color=style.MUTED, linestyle=":", zorder=0)
        rmsecv = errors.at[n_components, "RMSECV"]
        ax.set_title(f"{format_count(n_components, 'component')}: RMSECV {rmsecv:.3g}")


def plot_differences(ax: Axes, table: pd.DataFrame, best: str) -> None:
    """Draw each candidate's `difference` in RMSECV, from `lower` to `upper`, and mark the best."""
    for row, (name, values) in enumerate(table.iterrows()):
        color, marker = (style.CV, "D") if name == best else (style.MUTED, "o")
        ax.plot(values[["lower", "upper"]], [row, row], color=color)
        ax.plot(values["difference"], row, marker, color=color, markersize=9)
    ax.axvline(0, color=style.MUTED, linestyle=":", linewidth=1, zorder=0)
    text_options = style.get_literal_text_options()
    labels = [fill(f"{name!s:.30}", width=17) for name in table.index]
    ax.set_yticks(range(len(table)), labels, **text_options)
    ax.set(ylim=(len(table) - 0.5, -0.5), xlabel="RMSECV minus the lowest RMSECV")
    ax.locator_params(axis="x", nbins=5)
    ax.set_title(f"Best: {best!s:.30}", **text_options)


def agreement(
    ax: Axes,
    predictions: Mapping[str, tuple[VectorLike, VectorLike]],
    target_name: Hashable = None,
    title: str | None = None,
) -> None:
    """Draw predicted values (y axis) against reference values (x axis), with the identity line.

    Parameters
    ----------
    ax : Axes
        The axes to draw on.
    predictions : dict of str to (array-like, array-like)
        Pairs of (reference, predicted). The key "RMSEC", "RMSECV" or "RMSEP" selects the color and
        legend entry of that set. The key "" draws in dark gray, without a legend.
    target_name : str, optional
        Name of the response, for the axis labels.
    title : str, default="Predicted against reference"
        Title of the axes.

    Examples
    --------
    >>> import chemlesson as cl
    >>> ax = cl.plots.panels()
    >>> cl.plots.agreement(ax, {"RMSEP": ([1, 2, 3], [1.1, 1.9, 3.2])}, "fat")
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('Reference fat', 'Predicted fat')
    """
    for metric, pair in predictions.items():
        reference, predicted = map(np.asarray, pair)
        color, marker = _COLORS_AND_MARKERS[metric]
        label = style.LEDGERS.get(metric, "").removeprefix("the ")
        ax.plot(reference, predicted, marker, color=color, alpha=0.8, markersize=6, label=label)
    center = float(np.nanmean(reference))
    ax.axline((center, center), slope=1, color=style.MUTED, linewidth=1, zorder=0)
    name = "value" if target_name is None else target_name
    ax.set_xlabel(f"Reference {name}", **style.get_literal_text_options())
    ax.set_ylabel(f"Predicted {name}", **style.get_literal_text_options())
    ax.set_title(title or "Predicted against reference")
    if "" not in predictions:
        ax.legend(loc="upper left", borderaxespad=0, handlelength=1)


def confusion(ax: Axes, counts: pd.DataFrame) -> None:
    """Draw a confusion matrix, with each cell shaded by its fraction of the row total.

    Parameters
    ----------
    ax : Axes
        The axes to draw on.
    counts : DataFrame of shape (n_classes, n_classes)
        True classes in rows and predicted classes in columns, in the same order. The counts are
        printed in the cells for up to 12 classes.

    Examples
    --------
    >>> import pandas as pd
    >>> import chemlesson as cl
    >>> ax = cl.plots.panels()
    >>> classes = ["case", "control"]
    >>> cl.plots.confusion(ax, pd.DataFrame([[8, 2], [1, 9]], classes, classes))
    >>> [text.get_text() for text in ax.texts]
    ['8', '2', '1', '9']
    """
    matrix = counts.to_numpy()
    row_fractions = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    ax.imshow(row_fractions, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if len(matrix) <= MAX_ANNOTATED_CLASSES:
        for (row, column), count in np.ndenumerate(matrix):
            color = "white" if row_fractions[row, column] > 0.55 else "black"
            ax.text(column, row, str(count), ha="center", va="center", color=color)
    class_names, positions = [str(name) for name in counts.index], range(len(matrix))
    ax.set_xticks(positions, class_names, **style.get_literal_text_options())
    ax.set_yticks(positions, class_names, **style.get_literal_text_options())
    if len("".join(class_names)) > 24:
        ax.tick_params(axis="x", labelrotation=35, labelrotation_mode="xtick")
    ax.set(xlabel="Predicted class", ylabel="True class", title="Held-out samples")
