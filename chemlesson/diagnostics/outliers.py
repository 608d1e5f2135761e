"""Outlier diagnostics: leverage, y residual and Q residual, for calibration and new samples."""

import numpy as np
import pandas as pd

import chemlesson.plots as plots
from chemlesson.arrays import MatrixLike, VectorLike
from chemlesson.checks import check_fraction
from chemlesson.datasets.dataset import Dataset
from chemlesson.diagnostics.bulk import CalibrationFits
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.models.pipelines import Model, describe_estimator
from chemlesson.result import PlotFunctions, Result, SummaryParts

QUADRANTS = np.array(["ordinary", "extreme", "misfit", "extreme misfit"])
FLAG_LABELS = {
    "high_leverage": "High leverage",
    "high_residual": "High residual",
    "high_q": "High Q",
}
MAX_SUMMARY_ROWS = 12


def diagnose(
    model: Model,
    X: Dataset | MatrixLike,
    y: VectorLike | None = None,
    *,
    alpha: float = 0.01,
    groups: VectorLike | None = None,
) -> Diagnosis:
    """Flag samples with a high leverage, a high y residual or a high Q residual.

    Samples are judged against the bulk of the calibration, which excludes gross outliers. So a
    group of up to 15% of the samples, or of a class, does not mask itself.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, or a Pipeline that ends in one
        A copy is fitted with its own `n_components`.
    X : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        A Dataset supplies `y` and `groups` too.
    y : Series or array of shape (n_samples,), optional
        The reference values or classes, unless X is a Dataset.
    alpha : float, default 0.01
        The false-positive rate of the residual flag, and of the Q flag.
    groups : Series or array of shape (n_samples,), optional
        Samples with the same label are left out together, as likely replicates are by default.

    Returns
    -------
    Diagnosis
        With a `table` of all samples, the `flagged` ones, the `limits`, the fitted `model`, and
        `screen` for new samples.

    Examples
    --------
    >>> import chemlesson as cl
    >>> diagnostics = cl.diagnose(cl.PLS(3), cl.load("octane"))
    >>> diagnostics.table.query("high_q").index.tolist()  # the samples with added alcohol
    [25, 26, 36, 37, 38, 39]
    """
    check_fraction("alpha", alpha, inclusive=False)
    inputs = ValidatedInputs(model, X, y, groups)
    if len(inputs.y) < 4:
        raise ValueError(f"X must have at least 4 samples to set limits; got {len(inputs.y)}.")
    fits = CalibrationFits(inputs)
    limits = fits.compute_limits(alpha)
    return Diagnosis(_flag_outliers(fits.statistics, limits), limits, fits.model, alpha, fits)


def _flag_outliers(statistics: pd.DataFrame, limits: pd.Series) -> pd.DataFrame:
    high_leverage = statistics["robust_leverage"].to_numpy() > limits["leverage"]
    high_residual = abs(statistics["cv_residual"].to_numpy()) > limits["residual"]
    high_q = statistics["cv_q"].to_numpy() > limits["q"]
    flags = dict(zip(FLAG_LABELS, (high_leverage, high_residual, high_q), strict=True))
    quadrant = QUADRANTS[high_leverage + 2 * (high_residual | high_q)]
    return pd.DataFrame(dict(statistics.items()) | flags | {"quadrant": quadrant}, statistics.index)


class Diagnosis(Result):
    """The result of `diagnose`.

    Attributes
    ----------
    table : DataFrame
        For each sample: `leverage`, `residual`, `q` and `t2` under `model`; `robust_leverage` and
        the left-out `cv_residual` and `cv_q` under the fit to the bulk; a flag for each of those
        three; and the `quadrant`.
    limits : Series
        `leverage`, `residual` and `q`: the limits of `robust_leverage`, `cv_residual` and `cv_q`.
    model : PLS, PCR, PLSDA or Pipeline
        Fitted to all samples.
    alpha : float
    """

    table: pd.DataFrame
    limits: pd.Series
    model: Model
    alpha: float
    _fits: CalibrationFits

    @property
    def flagged(self) -> pd.DataFrame:
        """The rows of `table` that have any flag."""
        return self.table[self.table["quadrant"] != "ordinary"]

    def screen(
        self, X_new: Dataset | MatrixLike, y_new: VectorLike | float | None = None
    ) -> pd.DataFrame:
        """Compare new samples with the limits of the calibration.

        Parameters
        ----------
        X_new : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        y_new : Series or array of shape (n_samples,), optional
            Without reference values, the residuals are NaN and only leverage and Q can flag.

        Returns
        -------
        DataFrame
            With the columns of `table`. If the bulk is all of the calibration, `cv_q` equals `q`.
        """
        samples = self._fits.inputs.validate_new_samples(X_new, y_new)
        return _flag_outliers(self._fits.compute_statistics(samples), self.limits)

    def compute_limits(self, alpha: float) -> pd.Series:
        """Compute `limits` for another false-positive rate.

        Parameters
        ----------
        alpha : float
            With `0.01 / len(table)`, the residual and Q limits are familywise: few studies
            without outliers have any sample beyond them, even if the data are skewed.

        Returns
        -------
        Series
        """
        check_fraction("alpha", alpha, inclusive=False)
        return self._fits.compute_limits(alpha)

    @property
    def cautions(self) -> list[str]:
        """Warnings about the folds and the limits."""
        return self._fits.generator.get_warnings() + self._get_limit_warnings()

    def _get_limit_warnings(self) -> list[str]:
        """Among few samples, one gross error in y inflates every other left-out residual."""
        inputs, errors = self._fits.inputs, self.table["cv_residual"].abs()
        y_mad = np.median(abs(inputs.target - np.median(inputs.target)))
        if inputs.classes is not None or not 0 < 2 * y_mad < errors.median():
            return []
        return [
            "Most samples are predicted far worse than by the median of y, so the residual limit "
            f"means little. Check sample {format_list([errors.idxmax()])}, which is missed by most."
        ]

    def _get_summary_parts(self) -> SummaryParts:
        inputs, flagged, limits = self._fits.inputs, self.flagged, self.limits.map(format_number)
        parts: SummaryParts = [
            f"{describe_estimator(inputs.model)} with "
            f"{format_count(inputs.estimator.n_components, 'component')} on "
            f"{format_count(len(self.table), 'sample')}. Limits: leverage {limits['leverage']}, "
            f"left-out residual ±{limits['residual']}, left-out Q {limits['q']}.",
            *self.cautions,
        ]
        if n_excluded := int((~self._fits.is_bulk).sum()):
            parts.append(
                f"The limits and flags come from a fit without {format_count(n_excluded, 'sample')}"
                " that could distort it. .model is fitted to all samples."
            )
        if flagged.empty:
            return [*parts, "No sample is flagged."]
        causes = [
            f"{label}: {format_list(flagged.index[flagged[flag]], MAX_SUMMARY_ROWS)}."
            for flag, label in FLAG_LABELS.items()
            if flagged[flag].any()
        ]
        return [
            *parts,
            " ".join(causes),
            flagged[["robust_leverage", "cv_residual", "cv_q", "quadrant"]].head(MAX_SUMMARY_ROWS),
            *([f"All {len(flagged)} are in .flagged."] if len(flagged) > MAX_SUMMARY_ROWS else []),
            f"The residual and Q flags each mark about {100 * self.alpha:g}% of good samples by "
            "chance. Investigate before you delete.",
        ]

    def _get_plot_functions(self) -> PlotFunctions:
        return [
            lambda ax: plots.probe(ax, self.table, self.limits, "residual"),
            lambda ax: plots.probe(ax, self.table, self.limits, "q"),
        ]
