"""Error curves from out-of-fold predictions, and the number of components chosen on them."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from chemlesson.arrays import FloatArray, IndexArray
from chemlesson.formatting import format_count
from chemlesson.model_selection.executor import OutOfFoldPredictions
from chemlesson.model_selection.folds import FoldGenerator
from chemlesson.model_selection.inputs import ValidatedInputs

type Rule = Literal["elbow", "minimum"]

RULES: tuple[Rule, ...] = get_args(Rule.__value__)
MSEP_TIE_RATIO = 1.001  # an MSEP within 0.1% of the lowest ties with it


class ErrorCurves(NamedTuple):
    """Both arrays have shape (runs, 1 + components), starting from 0 components."""

    msep: FloatArray
    tolerance: FloatArray  # sd(residuals) / √n, as in the onesigma heuristic of R's pls

    def select_n_components(self, rule: Rule) -> IndexArray:
        """Return the number of components that `rule` selects in each run."""
        msep, tolerance = self
        lowest = msep.min(axis=1, keepdims=True)
        if rule == "minimum":
            is_acceptable = msep <= MSEP_TIE_RATIO * lowest
        else:
            is_acceptable = msep**0.5 - tolerance <= lowest**0.5
        is_acceptable &= msep * (1 + 1e-12) < msep[:, :1]  # a model must beat the mean
        return is_acceptable.argmax(axis=1)  # 0 if none is acceptable

    def get_baseline_warnings(self, n_components: int) -> list[str]:
        """Compare the first run's error at `n_components` with that of the mean."""
        rmse = np.sqrt(self.msep[0])
        is_below_baseline = rmse[0] - rmse > self.tolerance[0]
        if n_components == 0:
            return ["No model beats the mean: the error is lowest with 0 components."]
        if not is_below_baseline.any():
            return ["No model clearly beats the mean: the gain is within the tolerance, sd/√n."]
        if not is_below_baseline[n_components]:
            return [
                "The chosen model's gain over the mean is within the tolerance, sd/√n, though "
                f"that of {format_count(int(is_below_baseline.argmax()), 'component')} is not."
            ]
        return []

    def get_warnings(self, n_components: int, generator: FoldGenerator) -> list[str]:
        """Return the warnings about the first curve, its component limit and its folds."""
        messages = self.get_baseline_warnings(n_components)
        messages += get_limit_warnings(self.msep[0], generator.inputs)
        return messages + generator.get_warnings()


def compute_error_curves(predictions: OutOfFoldPredictions, n_samples: int) -> ErrorCurves:
    """Pool each run's residuals over its folds and responses."""
    residual = predictions.reference - predictions.predicted
    starts = np.flatnonzero(np.diff(predictions.run, prepend=-1))
    n_predictions = np.diff(starts, append=len(predictions.run))
    n_values = n_predictions * residual.shape[1]
    mean = np.add.reduceat(residual, starts, axis=2).sum(axis=1) / n_values
    msep = np.add.reduceat(np.square(residual, out=residual), starts, axis=2).sum(axis=1) / n_values
    variance = (msep - mean**2).clip(0) * n_values / np.maximum(n_values - 1, 1)
    # A splitter may hold a sample out more than once, which does not add to the sample size.
    return ErrorCurves(msep.T, np.sqrt(variance / np.minimum(n_predictions, n_samples)).T)


class LossAccumulator:
    """The mean error curve and each sample's mean squared error, over all runs added so far."""

    def __init__(self, inputs: ValidatedInputs) -> None:
        n_samples, n_models = len(inputs.y), inputs.estimator.n_components + 1
        self._n_runs, self._curve_sums = 0, np.zeros((2, 1, n_models))
        self._test_counts, self._squares = np.zeros(n_samples), np.zeros((n_models, n_samples))

    def add_runs(self, predictions: OutOfFoldPredictions) -> ErrorCurves:
        """Add the runs to the totals, and return their own error curves."""
        n_samples, sample = len(self._test_counts), predictions.sample
        curves = compute_error_curves(predictions, n_samples)
        self._n_runs += len(curves.msep)
        self._curve_sums += np.sum(curves, axis=1, keepdims=True)
        self._test_counts += np.bincount(sample, minlength=n_samples) * len(predictions.reference)
        for totals, predicted in zip(self._squares, predictions.predicted, strict=True):
            residual = predictions.reference - predicted
            totals += np.bincount(sample, np.einsum("rp,rp->p", residual, residual), n_samples)
        return curves

    @property
    def mean_curves(self) -> ErrorCurves:
        """The mean over the runs, as a single run."""
        return ErrorCurves(*self._curve_sums / self._n_runs)

    def get_sample_losses(self, n_components: int) -> FloatArray:
        """Return each sample's mean squared error, or NaN if it was never held out."""
        return self._squares[n_components] / np.where(self._test_counts, self._test_counts, np.nan)


def is_decreasing_at_limit(msep: FloatArray) -> bool:
    """Return whether the lowest error lies in the last fifth of the numbers of components."""
    n_last = -(-(len(msep) - 1) // 5)
    return n_last > 0 and bool(msep[:-n_last].min() > MSEP_TIE_RATIO * msep[-n_last:].min())


def get_limit_warnings(
    msep: FloatArray, inputs: ValidatedInputs, advice: str = "Try more."
) -> list[str]:
    """Check whether more components should have been tried."""
    if len(msep) > inputs.X.shape[1] or not is_decreasing_at_limit(msep):
        return []
    limit = format_count(len(msep) - 1, "component")
    return [f"The error is still falling near {limit}, the most that were tried. {advice}"]
