"""The audit's own preprocessing: imputation, and derivatives that stop at gaps in the axis."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.ndimage import binary_erosion
from scipy.signal import savgol_filter
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import validate_data

from chemlesson.arrays import BoolArray, FloatArray, MatrixLike
from chemlesson.datasets.axis import find_segments
from chemlesson.models.pipelines import ArrayStep, RowWiseStep

MAX_GAP = 5  # consecutive empty cells that are interpolated
MAX_RANK, ITERATIONS_PER_RANK = 10, 4


class _Step(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Record the variables."""
        self._copy_values(X, reset=True)
        return self

    def _copy_values(self, X: MatrixLike, *, reset: bool) -> FloatArray:
        validate_data(self, X, reset=reset, skip_check_array=True)
        values = np.array(X, dtype=float)
        if np.isnan(values).all(axis=1).any():
            raise ValueError("X has a row with no measurements. Drop that row.")
        return values


def choose_window(n_variables: int) -> int:
    """Return the length of the derivative's filter: a tenth of the spectrum, from 5 to 15."""
    return min(max(n_variables // 20 * 2 + 1, 5), 15)


class SegmentDerivative(RowWiseStep, _Step):
    """A Savitzky-Golay derivative of each segment alone. Under three columns give zeros."""

    def __init__(self, order: int, segments: list[slice]) -> None:
        self.order, self.segments = order, segments

    def transform(self, X: MatrixLike) -> FloatArray:
        """Return the derivative of each row."""
        values = self._copy_values(X, reset=False)
        for segment in self.segments:
            length = segment.stop - segment.start
            window = min(choose_window(values.shape[1]), length - 1 + length % 2)
            values[:, segment] = (
                savgol_filter(values[:, segment], window, 2, self.order) if window >= 3 else 0
            )
        return values


def find_incomplete_spectra(is_missing: BoolArray, segments: list[slice]) -> BoolArray:
    """Return which rows are empty at the end of a segment, or in over MAX_GAP adjacent cells."""
    ends = [index for segment in segments for index in (segment.start, segment.stop - 1)]
    has_long_gap = binary_erosion(is_missing, np.ones((1, MAX_GAP + 1))).any(axis=1)
    return is_missing[:, ends].any(axis=1) | has_long_gap


class SpectrumInterpolator(RowWiseStep, _Step):
    """Fill short interior gaps with a cubic spline through the rest of their segment."""

    def __init__(self, segments: list[slice]) -> None:
        self.segments = segments

    def transform(self, X: MatrixLike) -> FloatArray:
        """Return a copy of X without missing values."""
        values = self._copy_values(X, reset=False)
        if find_incomplete_spectra(np.isnan(values), self.segments).any():
            raise ValueError(
                f"X has a spectrum that is empty at one end, or in over {MAX_GAP} consecutive "
                "cells. That cannot be interpolated: drop that row."
            )
        for segment in self.segments:
            for row in np.flatnonzero(np.isnan(values[:, segment]).any(axis=1)):
                spectrum = values[row, segment]
                is_missing = np.isnan(spectrum)
                spline = CubicSpline(np.flatnonzero(~is_missing), spectrum[~is_missing])
                spectrum[is_missing] = spline(np.flatnonzero(is_missing))
        return values


class MedianImputer(ArrayStep, _Step):
    """Fill each gap with the median of its column, ten times as fast as SimpleImputer does."""

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Learn the medians. A column without any value gets 0."""
        values = np.sort(self._copy_values(X, reset=True), axis=0)  # NaN sorts last
        counts, columns = (~np.isnan(values)).sum(axis=0), np.arange(values.shape[1])
        middle = values[(counts - 1) // 2, columns] + values[counts // 2, columns]
        self.medians_ = np.nan_to_num(middle / 2)
        return self

    def transform(self, X: MatrixLike) -> FloatArray:
        """Return a copy of X without missing values."""
        values = self._copy_values(X, reset=False)
        return np.where(np.isnan(values), self.medians_, values)


def impute_table(X: pd.DataFrame, has_spectra: bool) -> pd.DataFrame:
    """Interpolate spectra. Fill other gaps by iterative PCA, of logarithms if all are positive.

    A median ignores the correlations between variables, so it would raise the Q residual of its
    sample. The outlier diagnostics use this estimate instead. No error estimate does.
    """
    is_missing, is_positive = X.isna().to_numpy(), not (X <= 0).any(axis=None)
    if not is_missing.any():
        return X
    if has_spectra:
        interpolator = SpectrumInterpolator(find_segments(X.columns))
        return X.mask(is_missing, interpolator.fit_transform(X.to_numpy()))
    table = np.log(X) if is_positive else X
    mean, sd = table.mean().fillna(0), table.std().replace(0, 1).fillna(1)
    values = np.nan_to_num(((table - mean) / sd).to_numpy())
    # The rank grows gradually, or else a spare component would fit the errors of the first guess.
    max_rank = max(1, min(MAX_RANK, min(X.shape) // 2))
    for rank in np.arange(1, max_rank + 1).repeat(ITERATIONS_PER_RANK):
        U, s, Vt = randomized_svd(values, rank, n_iter=2, random_state=0)
        values[is_missing] = (U * s @ Vt)[is_missing]
    estimates = pd.DataFrame(values, X.index, X.columns) * sd + mean
    return X.mask(is_missing, (np.exp(estimates) if is_positive else estimates).to_numpy())
