"""The plot of paired differences between candidate models."""

from __future__ import annotations

from textwrap import fill
from typing import TYPE_CHECKING

import pandas as pd

from chemlesson.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
