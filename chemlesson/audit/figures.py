"""The figures of the audit's report, as PNG data URIs with captions."""

import base64
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import chemlesson as cl
import chemlesson.plots as plots
from chemlesson.audit.analysis import Analysis
from chemlesson.datasets.axis import find_segments
from chemlesson.plots.style import get_literal_text_options, get_rc_params

MAX_SPECTRA = 300


class ReportFigure(NamedTuple):
    """A rendered figure."""

    uri: str
    caption: str


def _render_figure(caption: str, *plot_functions: Callable[[Axes], object]) -> ReportFigure:
    with rc_context(get_rc_params()):
        figure, buffer = Figure(figsize=(9.4, 3.9)), BytesIO()
        for plot, ax in zip(
            plot_functions, np.ravel(figure.subplots(1, len(plot_functions))), strict=True
        ):
            plot(ax)
        figure.savefig(buffer, format="png", dpi=140, metadata={"Software": None})
    return ReportFigure(
        f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}", caption
    )


def _plot_spectra(ax: Axes, analysis: Analysis) -> None:
    data = analysis.study.calibration
    axis = np.arange(1, data.X.shape[1] + 1) if data.axis is None else data.axis
    X = data.X.to_numpy()[:: 1 + len(data) // MAX_SPECTRA]
    for segment in find_segments(data.X.columns):
        plots.spectra(ax, axis[segment], X[:, segment], alpha=0.3)
    ax.set(xlabel="Variable number" if data.axis is None else "Spectral axis", ylabel="Signal")


def _plot_predictions(ax: Axes, analysis: Analysis) -> None:
    sets = {"RMSECV": (analysis.nested.reference.to_numpy(), analysis.nested.predicted.to_numpy())}
    if (evaluation := analysis.evaluation) is not None:
        sets["RMSEP"] = (evaluation.reference.to_numpy(), evaluation.predicted.to_numpy())
    plots.agreement(ax, sets, analysis.study.response.name)


def _plot_error_curves(ax: Axes, analysis: Analysis) -> None:
    comparison = analysis.comparison
    for name, rmse in comparison.rmse.items():
        is_best = name == comparison.best
        ax.plot(rmse, color=plots.CV if is_best else plots.MUTED, linewidth=2.5 if is_best else 1)
    ax.plot(*comparison.table.loc[comparison.best, ["n_components", "RMSECV"]], "D", color=plots.CV)
    ax.set(
        xlabel="Number of components", ylabel="RMSECV", ylim=(0, 1.15 * comparison.rmse.iat[0, 0])
    )
    ax.locator_params(axis="x", integer=True)
    ax.set_title(f"Blue: {comparison.best!s:.30}", **get_literal_text_options())


def render_figures(analysis: Analysis) -> dict[str, ReportFigure]:
    """Return the figures that apply to this study, by name."""
    nested, data, figures = analysis.nested, analysis.study.calibration, {}
    if analysis.study.has_spectra:
        figures["data"] = _render_figure(
            "The calibration spectra. Look for one that is flat, spiked or far from the rest.",
            lambda ax: _plot_spectra(ax, analysis),
        )
    if analysis.inputs.classes is None:
        figures["performance"] = _render_figure(
            "Left: predictions from nested cross-validation, and of any test set. Good ones lie on "
            "the line. Right: the nested residuals, which should scatter evenly about zero.",
            lambda ax: _plot_predictions(ax, analysis),
            lambda ax: cl.plot_residuals(nested, ax=ax),
        )
    else:
        figures["performance"] = _render_figure(
            "Nested cross-validation. Left: correct classifications lie on the diagonal. Right: "
            "a good ROC curve comes close to the upper left corner, and the diagonal is chance.",
            lambda ax: plots.confusion(ax, nested.confusion),
            lambda ax: cl.plot_roc(nested, ax=ax),
        )
    figures["selection"] = _render_figure(
        "Left: the cross-validated error of each candidate, with a diamond at the final model. "
        "Right: a candidate is clearly worse than the lowest if its interval excludes zero.",
        lambda ax: _plot_error_curves(ax, analysis),
        analysis.comparison.plot,
    )
    figures["chance"] = _render_figure(
        "Left: the lowest error with permuted responses; a real result among them could be noise. "
        "Right: how often each number of components was selected, over the fold assignments.",
        lambda ax: plots.null_distribution(
            ax, analysis.null_msep, analysis.observed_msep, analysis.p_value
        ),
        analysis.repeated.plot,
    )
    table, limits = analysis.diagnosis.table, analysis.diagnosis.limits
    figures["outliers"] = _render_figure(
        "Left-out residuals (left) and Q residuals (right) against leverage. Red diamonds lie "
        "beyond a dashed limit, and those at the upper right deserve the first look.",
        lambda ax: plots.probe(ax, table, limits, "residual"),
        lambda ax: plots.probe(ax, table, limits, "q"),
    )
    if analysis.comparison.n_components > 0:
        figures["scores"] = _render_figure(
            "The scores of the calibration. They show the fit, which separates even pure noise.",
            lambda ax: cl.plot_scores(analysis.model, data, ax=ax),
        )
        plot_importance = (
            cl.plot_vip
            if hasattr(type(analysis.inputs.estimator), "vip_")
            else cl.plot_coefficients
        )
        figures["variables"] = _render_figure(
            "The contribution of the variables. It ranks them within this model, and is no test of "
            "significance.",
            lambda ax: plot_importance(analysis.model, data, ax=ax),
        )
    return figures
