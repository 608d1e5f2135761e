"""Distributions of a result over fold assignments or permutations of y."""

import numpy as np
from matplotlib.axes import Axes

from chemlesson.arrays import BoolArray, VectorLike
from chemlesson.formatting import format_count
from chemlesson.plots import style

BACKGROUND_ALPHA = 0.35


def size_shares(
    ax: Axes,
    n_components: VectorLike,
    max_components: int,
    single_run: int | None = None,
    run_label: str = "repeats",
) -> None:
    """Draw a bar chart of the percentage of runs that selected each number of components.

    Parameters
    ----------
    ax : Axes
        The axes to draw on.
    n_components : array-like of int, shape (n_runs,)
        The number of components that each run selected. The mode is highlighted.
    max_components : int
        The largest number of components on the x axis.
    single_run : int, optional
        The selection of one run, marked with a vertical line.
    run_label : str, default="repeats"
        What the runs are called in the label of the y axis.

    Examples
    --------
    >>> import chemlesson as cl
    >>> ax = cl.plots.panels()
    >>> cl.plots.size_shares(ax, [2, 3, 3, 3], 5)
    >>> ax.get_title()
    'Most often 3 components (75%)'
    """
    positions = np.arange(max_components + 1)
    counts = np.bincount(np.asarray(n_components), minlength=len(positions))
    percentages = 100 * counts / len(n_components)
    mode = percentages.argmax()
    # One step patch with zero-height gaps draws faster than one rectangle for each bar.
    edges = (positions[:, None] + [-0.4, 0.4]).ravel()
    for heights, alpha in ((percentages, BACKGROUND_ALPHA), (percentages * (positions == mode), 1)):
        steps = np.insert(heights, positions[1:], 0)
        ax.stairs(steps, edges, fill=True, color=style.CV, alpha=alpha)
    ax.set(xlim=(-0.6, max_components + 0.6), ylim=(0, 112), ylabel=f"Share of {run_label} (%)")
    ax.set_title(f"Most often {format_count(int(mode), 'component')} ({percentages.max():.0f}%)")
    style.format_component_axis(ax, max_components)
    if single_run is not None:
        _draw_labeled_line(ax, single_run, "one run")


def distribution(
    ax: Axes,
    values: VectorLike,
    marked_value: float | None = None,
    label: str = "",
    title: str = "",
    *,
    color: str = style.CV,
    highlight: BoolArray | slice = slice(None),
) -> None:
    """Draw a histogram of MSEP values, in 60 bins and scaled to a peak of 1.

    Parameters
    ----------
    ax : Axes
        The axes to draw on. If their x limits are set, values are clipped to them.
    values : array-like of shape (n_values,)
        The values to count.
    marked_value : float, optional
        Position of a vertical line.
    label : str, default=""
        Text beside that line.
    title : str, default=""
        Title of the axes.
    color : str, default=CV
        Color of the bars.
    highlight : ndarray of bool or slice, default=all values
        The values to draw opaque. The others are translucent.

    Examples
    --------
    >>> import chemlesson as cl
    >>> ax = cl.plots.panels()
    >>> cl.plots.distribution(ax, [0.2, 0.3, 0.3, 0.5], 0.3, "one run")
    >>> ax.lines[0].get_xdata()
    [0.3, 0.3]
    """
    data = np.asarray(values, dtype=float)
    if ax.get_autoscalex_on():
        extent = np.append(data, [] if marked_value is None else marked_value)
        margin = 0.06 * np.ptp(extent) + 1e-6 * extent.max() or 1
        ax.set_xlim(extent.min() - margin, extent.max() + margin)
        ax.locator_params(axis="x", nbins=5)
    lower, upper = ax.get_xlim()
    data = np.clip(data, lower, upper)
    counts, edges = np.histogram(data, bins=60, range=(lower, upper))
    highlighted_counts, _ = np.histogram(data[highlight], edges)
    for heights, alpha in ((counts, BACKGROUND_ALPHA), (highlighted_counts, 1)):
        ax.stairs(heights / counts.max(), edges, fill=True, color=color, alpha=alpha)
    ax.set(ylim=(0, 1.12), yticks=[], xlabel="MSEP", ylabel="Frequency")
    ax.set_title(title)
    if marked_value is not None:
        _draw_labeled_line(ax, float(np.clip(marked_value, lower, upper)), label)


def null_distribution(ax: Axes, null: VectorLike, observed: float, p_value: float) -> None:
    """Draw the null distribution of a permutation test, and mark the observed statistic.

    Parameters
    ----------
    ax : Axes
        The axes to draw on.
    null : array-like of shape (n_permutations,)
        The lowest MSEP for each permutation of y.
    observed : float
        The lowest MSEP for the unpermuted y.
    p_value : float
        The p-value, shown in the title.

    Examples
    --------
    >>> import chemlesson as cl
    >>> ax = cl.plots.panels()
    >>> cl.plots.null_distribution(ax, [0.9, 1.0, 1.1], 0.4, 0.25)
    >>> ax.get_title()
    'Permutation test: p = 0.25'
    """
    title = f"Permutation test: p = {p_value:.3g}"
    distribution(ax, null, observed, "real y", title, color=style.MUTED)
    ax.set(xlabel="Lowest MSEP", ylabel="Frequency, with y permuted")


def _draw_labeled_line(ax: Axes, x: float, label: str) -> None:
    alignment = "left" if x < np.mean(ax.get_xlim()) else "right"
    ax.axvline(x, color=style.ALARM)
    transform = ax.get_xaxis_transform()
    ax.text(x, 0.99, f" {label} ", color=style.ALARM, ha=alignment, va="top", transform=transform)
