"""Base classes that give every result a text summary, an HTML summary and a plot."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, dataclass_transform

import numpy as np
import pandas as pd

from chemlesson.formatting import format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type SummaryParts = list[str | pd.DataFrame]
type PlotFunctions = list[Callable[[Axes], object]]


class Summary(ABC):
    """An object that displays as paragraphs and tables, in a terminal or a notebook."""

    @abstractmethod
    def _get_summary_parts(self) -> SummaryParts:
        """Return the paragraphs and tables, in display order."""

    def __repr__(self) -> str:
        return "\n".join(
            part if isinstance(part, str) else part.to_string(float_format=format_number)
            for part in self._get_summary_parts()
        )

    def _repr_html_(self) -> str:
        body = "".join(
            f"<p>{escape(part, quote=False)}</p>"
            if isinstance(part, str)
            else part.to_html(float_format=format_number)
            for part in self._get_summary_parts()
        )
        # These classes stop MathJax from typesetting a name that contains dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


@dataclass_transform(eq_default=False, frozen_default=True)
class Result(Summary):
    """A summary that can also be plotted. Every subclass is a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, eq=False, repr=False)

    @abstractmethod
    def _get_plot_functions(self) -> PlotFunctions:
        """Return one function for each subplot, the main plot first."""

    def plot(self, ax: Axes | Sequence[Axes] | np.ndarray | None = None) -> Axes | np.ndarray:
        """Plot the result.

        Parameters
        ----------
        ax : Axes or sequence of Axes, optional
            One Axes gets the main plot, and several get one plot each. By default, a new
            figure gets all the plots.

        Returns
        -------
        Axes or ndarray of Axes
            The axes that were drawn on.
        """
        from chemlesson.plots import style  # matplotlib is slow to import

        functions = self._get_plot_functions()
        ax = style.panels(len(functions)) if ax is None else ax
        for plot, subplot in zip(functions, np.ravel(np.asarray(ax)), strict=False):
            with style.use_axes(subplot):
                plot(subplot)
        return np.asarray(ax) if isinstance(ax, Sequence) else ax
