"""Error curves from out-of-fold predictions, and the number of components chosen on them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray, IndexArray
from chemlesson.model_selection.executor import OutOfFoldPredictions

type Rule = Literal["elbow", "minimum"]

RULES: tuple[Rule, ...] = get_args(Rule.__value__)
MSEP_TIE_RATIO = 1.001  # an MSEP within 0.1% of the lowest ties with it
RMSECV_TIE_RATIO = 1.001  # likewise for the RMSECVs of candidates


class ErrorCurves(NamedTuple):
    """Both arrays have shape (runs, 1 + components), starting from 0 components."""

    msep: FloatArray
    tolerance: FloatArray  # sd(residuals) / √n, as in the onesigma heuristic of R's pls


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


def select_n_components(curves: ErrorCurves, rule: Rule) -> IndexArray:
    """Return the number of components that `rule` selects in each run."""
    msep, tolerance = curves
    lowest = msep.min(axis=1, keepdims=True)
    if rule == "minimum":
        is_acceptable = msep <= MSEP_TIE_RATIO * lowest
    else:
        is_acceptable = msep**0.5 - tolerance <= lowest**0.5
    is_acceptable &= msep * (1 + 1e-12) < msep[:, :1]  # a model must beat the mean
    return is_acceptable.argmax(axis=1)  # 0 if none is acceptable


def select_candidates(
    candidates: Sequence[ErrorCurves], rule: Rule
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Return the index of the candidate with the lowest RMSECV in each run; the first on a tie.

    Also return each candidate's number of components and its RMSECV there, (candidates, runs).
    """
    sizes = np.array([select_n_components(curves, rule) for curves in candidates])
    runs = np.arange(sizes.shape[1])
    rmse = np.sqrt([curves.msep[runs, n] for curves, n in zip(candidates, sizes, strict=True)])
    return np.argmax(rmse <= RMSECV_TIE_RATIO * rmse.min(axis=0), axis=0), sizes, rmse


def index_by_n_components(values: FloatArray, name: str) -> pd.Series:
    """Label a curve with its numbers of components, from 0."""
    return pd.Series(values, pd.RangeIndex(len(values), name="n_components"), name=name)
