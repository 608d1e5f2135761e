"""Plots that show individual samples: spectra, fold assignments and outlier diagnostics."""

from collections.abc import Hashable
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from chemlesson.arrays import FloatArray, MatrixLike, VectorLike
from chemlesson.plots import style

MAX_POINT_LABELS = 12
RATIO_TICKS = (0.0001, 0.01, 0.1, 0.5, 1, 2, 10, 100, 10_000)
MIN_RATIO = 1e-6  # a statistic of exactly 0 has no position on a logarithmic axis


def spectra(
    ax: Axes,
    axis: VectorLike,
    X: MatrixLike | VectorLike,
    color: str = style.MUTED,
    alpha: float = 0.5,
) -> None:
    """Draw each row of X as a line against wavelength.

    Parameters
    ----------
    ax : Axes
        The axes to draw on.
    axis : array-like of shape (n_variables,)
        The wavelengths, in nm.
    X : array-like of shape (n_samples, n_variables) or (n_variables,)
        The spectra.
    color : str, default=MUTED
        Color of the lines.
    alpha : float, default=0.5
        Opacity of the lines, from 0 to 1.

    Examples
    --------
    >>> import chemlesson as cl
    >>> gasoline, ax = cl.load("gasoline"), cl.plots.panels()
    >>> cl.plots.spectra(ax, gasoline.axis, gasoline.X)
    >>> len(ax.collections[0].get_segments())
    60
    """
    segments = np.stack(np.broadcast_arrays(np.asarray(axis), np.atleast_2d(np.asarray(X))), -1)
    ax.add_collection(LineCollection(list(segments), colors=color, alpha=alpha, linewidths=1))
    ax.autoscale_view()
    ax.set(xlabel="Wavelength (nm)", ylabel="Absorbance")


def fold_map(ax: Axes, folds: VectorLike) -> None:
    """Draw a grid of folds by samples, with held-out samples blue and training samples gray.

    Parameters
    ----------
    ax : Axes
        The axes to draw on.
    folds : array-like of int, shape (n_samples,)
        The fold index of each sample, from 0. The plot numbers the folds from 1.

    Examples
    --------
    >>> import chemlesson as cl
    >>> ax = cl.plots.panels()
    >>> cl.plots.fold_map(ax, [0, 1, 2, 0, 1, 2])
    >>> ax.get_yticks().tolist()
    [1, 2, 3]
    """
    fold_indices = np.asarray(folds)
    rows, columns = np.indices((fold_indices.max() + 1, len(fold_indices)))
    is_held_out = rows == fold_indices
    for mask, color in ((~is_held_out, "#DDDDDD"), (is_held_out, style.CV)):
        ax.plot(columns[mask], rows[mask] + 1, "s", color=color, markersize=8)
    ax.set(xlabel="Sample", ylabel="Fold", ylim=(len(rows) + 0.6, 0.4), yticks=rows[:, 0] + 1)
    ax.set_title("Blue samples are held out, and gray ones train the model")


def probe(
    ax: Axes,
    table: pd.DataFrame,
    limits: pd.Series,
    kind: Literal["residual", "q"] = "residual",
    follow: Hashable | VectorLike = None,
) -> None:
    """Draw a cross-validated outlier statistic, divided by its limit, against robust leverage.

    Dashed lines mark both limits, and each quadrant is labeled. The y axis is logarithmic near the
    limit and compressed far from it, so that one gross outlier does not flatten the other samples.
    Flagged samples are red diamonds, labeled with their names.

    Parameters
    ----------
    ax : Axes
        The axes to draw on. If their limits are set, values are clipped to them.
    table : DataFrame
        The `table` of a result of `diagnose`, or a table from its `screen`.
    limits : Series
        The `limits` of that result.
    kind : {"residual", "q"}, default="residual"
        The statistic on the y axis: the absolute y residual, or the Q residual.
    follow : sample name or array-like of sample names, optional
        Samples to circle. If given, no sample is labeled.

    Examples
    --------
    >>> import chemlesson as cl
    >>> diagnostics, ax = cl.diagnose(cl.PLS(2), cl.simulate_mixtures()), cl.plots.panels()
    >>> cl.plots.probe(ax, diagnostics.table, diagnostics.limits, "q", follow=7)
    >>> ax.get_ylabel()
    'Q ÷ its limit'
    """
    x = table["robust_leverage"].to_numpy()
    y = abs(table[f"cv_{kind}"].to_numpy()) / (limits[kind] or 1)
    is_flagged = (table["high_leverage"] | table[f"high_{kind}"]).to_numpy()
    if ax.get_autoscalex_on():
        _set_leverage_axis(ax, x, limits["leverage"])
    y = np.maximum(y, MIN_RATIO)
    _set_ratio_axis(ax, y)
    x, y = np.clip(x, *ax.get_xlim()), np.clip(y, *ax.get_ylim())
    # Without clip_on=False, a marker on the edge of the axes is cut in half.
    plot_markers = partial(ax.plot, clip_on=False, in_layout=False)
    plot_markers(x[~is_flagged], y[~is_flagged], "o", color=style.CV, alpha=0.6)
    plot_markers(x[is_flagged], y[is_flagged], "D", color=style.ALARM)
    ax.axvline(limits["leverage"], color=style.MUTED, linestyle="--", linewidth=1)
    ax.axhline(1, color=style.MUTED, linestyle="--", linewidth=1)
    _label_quadrants(ax)

    statistic = "|Residual|" if kind == "residual" else "Q"
    ax.set(xlabel="Leverage", ylabel=f"{statistic} ÷ its limit")
    ax.set_title("Is y explained?" if kind == "residual" else "Is X explained?")
    if follow is None:
        _label_points(ax, x[is_flagged], y[is_flagged], table.index[is_flagged])
    else:
        is_followed = table.index.isin(np.asarray(follow).ravel())
        plot_markers(x[is_followed], y[is_followed], "ko", markersize=15, fillstyle="none")


def _set_leverage_axis(ax: Axes, leverage: FloatArray, limit: float) -> None:
    """Set x limits on both sides of the limit, on a log scale if a leverage is far beyond it."""
    if 0 < 3 * limit < leverage.max():
        ax.set_xlim(np.clip(leverage.min() / 2, limit / 1e4, limit / 10), 2 * leverage.max())
        style.log_scale(ax, "x")
    else:
        ax.set_xlim(0, max(1.15 * leverage.max(), 1.5 * limit) or 1)
        ax.locator_params(axis="x", nbins=5)


def _transform_ratio(ratio: ArrayLike) -> FloatArray:
    return np.arcsinh(2 * np.log(np.maximum(ratio, 1e-300)))


def _invert_ratio_transform(position: ArrayLike) -> FloatArray:
    return np.exp(np.sinh(np.clip(position, -7, 7)) / 2)  # exp overflows beyond 7.9


def _set_ratio_axis(ax: Axes, ratios: FloatArray) -> None:
    """Scale the y axis by asinh(2 ln ratio), with margins for the labels of the quadrants."""
    y_limits = ax.get_ylim()
    if ax.get_autoscaley_on():
        lower, upper = _transform_ratio([min(ratios.min(), 0.5), max(ratios.max(), 2)])
        margins = (upper - lower) * np.array([-0.14, 0.32])
        y_limits = tuple(_invert_ratio_transform(np.array([lower, upper]) + margins))
    ax.set_yscale("function", functions=(_transform_ratio, _invert_ratio_transform))
    ax.set_yticks(RATIO_TICKS)
    ax.set_ylim(*y_limits)
    ax.yaxis.set_major_formatter("{x:g}")


def _label_quadrants(ax: Axes) -> None:
    for name, x, y in [
        ("ordinary", 0.02, 0.01),
        ("extreme", 0.99, 0.01),
        ("misfit", 0.02, 0.99),
        ("extreme\nmisfit", 0.99, 0.99),
    ]:
        label = ax.text(x, y, name, color=style.MUTED, fontsize=11, transform=ax.transAxes)
        label.set(ha="left" if x < 0.5 else "right", va="bottom" if y < 0.5 else "top")


def _label_points(ax: Axes, x: FloatArray, y: FloatArray, names: pd.Index) -> None:
    """Label the points in order of decreasing y, skipping a label that would overlap another."""
    labeled_positions: list[FloatArray] = []
    text_options = style.get_literal_text_options()
    for index in np.argsort(-y)[:MAX_POINT_LABELS]:
        position = ax.transLimits.transform(ax.transScale.transform((x[index], y[index])))
        name = str(names[index])
        label_size = (0.03 * (len(name) + 1), 0.06)  # in axes coordinates, like position
        if all((abs(position - other) > label_size).any() for other in labeled_positions):
            labeled_positions.append(position)
            alignment = "left" if position[0] < 0.75 else "right"
            ax.text(x[index], y[index], f" {name} ", ha=alignment, va="bottom", **text_options)
