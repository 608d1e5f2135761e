"""The figures of the audit's report, as PNG data URIs."""

import base64
from io import BytesIO

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import chemlesson as cl
import chemlesson.plots as plots
from chemlesson.audit.analysis import Analysis
from chemlesson.datasets.axis import find_segments
from chemlesson.plots.style import get_literal_text_options, get_rc_params
from chemlesson.result import PlotFunctions

MAX_SPECTRA = 300


def _render_figure(plot_functions: PlotFunctions) -> str:
    with rc_context(get_rc_params()):
        figure, buffer = Figure(figsize=(9.4, 3.9)), BytesIO()
        for index, plot in enumerate(plot_functions, 1):
            plot(figure.add_subplot(1, len(plot_functions), index))
        figure.savefig(buffer, format="png", dpi=140, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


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


def render_figures(analysis: Analysis) -> dict[str, str]:
    """Return the figures that apply to this study, by name."""
    nested, data, model = analysis.nested, analysis.study.calibration, analysis.model
    permutations = analysis.null_msep, analysis.observed_msep, analysis.p_value
    table, limits = analysis.diagnosis.table, analysis.diagnosis.limits
    figures: dict[str, PlotFunctions] = {
        "selection": [lambda ax: _plot_error_curves(ax, analysis), analysis.comparison.plot],
        "chance": [lambda ax: plots.null_distribution(ax, *permutations), analysis.repeated.plot],
        "outliers": [
            lambda ax: plots.probe(ax, table, limits, "residual"),
            lambda ax: plots.probe(ax, table, limits, "q"),
        ],
    }
    if analysis.study.has_spectra:
        figures["data"] = [lambda ax: _plot_spectra(ax, analysis)]
    if analysis.inputs.classes is None:
        figures["performance"] = [lambda ax: _plot_predictions(ax, analysis)]
        figures["performance"].append(lambda ax: cl.plot_residuals(nested, ax=ax))
    else:
        figures["performance"] = [lambda ax: plots.confusion(ax, nested.confusion)]
        figures["performance"].append(lambda ax: cl.plot_roc(nested, ax=ax))
    if analysis.comparison.n_components > 0:
        is_pcr = isinstance(analysis.inputs.estimator, cl.PCR)
        plot_importance = cl.plot_coefficients if is_pcr else cl.plot_vip
        figures["scores"] = [lambda ax: cl.plot_scores(model, data, ax=ax)]
        figures["variables"] = [lambda ax: plot_importance(model, data, ax=ax)]
    return {name: _render_figure(functions) for name, functions in figures.items()}
