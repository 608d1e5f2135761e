"""The bias test: the mean of the predictions, compared with that of the reference values."""

from collections.abc import Hashable

import numpy as np
from scipy.special import stdtrit

import chemlesson.plots as plots
from chemlesson.arrays import FloatArray, VectorLike
from chemlesson.datasets.validation import has_labels, validate_column
from chemlesson.formatting import format_number
from chemlesson.models.targets import validate_continuous
from chemlesson.result import PlotFunctions, Result, SummaryParts

MAX_BIAS_SD_RATIO = 0.6  # a smaller bias, relative to the residuals' sd, is of no practical concern


def reconcile(y: VectorLike, predicted: VectorLike) -> BiasTest:
    """Test predictions for a constant offset, which a correlation cannot detect.

    Parameters
    ----------
    y : Series or array of shape (n_samples,)
        The reference values.
    predicted : Series or array of shape (n_samples,)
        Aligned with `y` by label if both have labels.

    Returns
    -------
    BiasTest
        With `bias`, `rmse`, the correlation `r`, the `slope`, and `ok`.

    Examples
    --------
    >>> result = reconcile([1, 2, 3, 4], [3, 4, 5, 6])
    >>> result.bias, round(result.r, 6), result.ok
    (2.0, 1.0, False)
    """
    column = validate_column(y, "y")
    aligned = validate_column(
        predicted, "predicted", column if has_labels(y) else column.to_numpy(), "y"
    )
    y_true, y_pred = validate_continuous(column), validate_continuous(aligned, "predicted")
    n_samples = len(y_true)
    if n_samples < 3:
        raise ValueError(f"y must have at least 3 samples; got {n_samples}.")

    errors = y_pred - y_true
    bias, error_sd = errors.mean(), errors.std(ddof=1)
    tolerance = 1e-10 * abs(y_true).max()
    is_significant = abs(bias) > stdtrit(n_samples - 1, 0.975) * error_sd / np.sqrt(n_samples)
    (true_variance, covariance), (_, predicted_variance) = np.cov(y_true, y_pred)
    slope = covariance / true_variance if np.ptp(y_true) else np.nan
    r = slope * np.sqrt(true_variance / predicted_variance) if np.ptp(y_pred) else np.nan
    return BiasTest(
        bias=float(bias) if abs(bias) > tolerance else 0.0,
        rmse=float(np.sqrt(np.mean(errors**2))),
        r=float(r),
        slope=float(slope),
        ok=not (is_significant and abs(bias) > max(MAX_BIAS_SD_RATIO * error_sd, tolerance)),
        _reference=y_true.copy(),
        _predicted=y_pred.copy(),
        _target_name=column.name,
    )


class BiasTest(Result):
    """The result of `reconcile`.

    Attributes
    ----------
    bias : float
        Mean predicted − mean reference.
    rmse, r : float
    slope : float
        Of the regression of predicted on reference.
    ok : bool
        False if the bias is significant (t-test, 5%) and above 0.6 times the residuals' sd.
    """

    bias: float
    rmse: float
    r: float
    slope: float
    ok: bool
    _reference: FloatArray
    _predicted: FloatArray
    _target_name: Hashable

    def _get_summary_parts(self) -> SummaryParts:
        reference_mean = float(self._reference.mean())
        predicted_mean = reference_mean + self.bias
        if abs(predicted_mean) <= 1e-10 * abs(reference_mean):
            predicted_mean = 0.0
        parts: SummaryParts = [
            f"Mean reference {format_number(reference_mean)}, mean predicted "
            f"{format_number(predicted_mean)}: bias {format_number(self.bias)}. RMSE "
            f"{format_number(self.rmse)}, r {self.r:.6f}, slope {self.slope:.3f}.",
            "The means agree as well as the scatter lets one tell."
            if self.ok
            else "The means do NOT agree: the predictions are offset. Check that y's mean is added "
            "back, that new samples are centered on the calibration's mean, and that the "
            "instrument has not drifted.",
        ]
        if self.r > 0.9 and not 0.7 < self.slope < 1.4:
            parts.append("The slope is far from 1. Check that both are in the same units.")
        return parts

    def _get_plot_functions(self) -> PlotFunctions:
        sets = {"": (self._reference, self._predicted)}
        title = f"Bias {self.bias:.3g}, r = {self.r:.4f}"
        return [lambda ax: plots.agreement(ax, sets, self._target_name, title)]
