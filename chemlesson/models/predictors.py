"""X, prepared once for any number of fits."""

import numpy as np

from chemlesson.arrays import FloatArray

RELATIVE_TOLERANCE = 1e-14  # variation below this fraction of the values is rounding error


class PredictorMatrix:
    """X in the form that the kernels take.

    `values` is one matrix (samples, variables) for all fits or, if preprocessing differs between
    folds, a stack (matrices, samples, variables). Each matrix serves equally many consecutive fits.
    """

    def __init__(self, X: FloatArray, *, scale: bool, compress: bool = False) -> None:
        # Each fit centers on its own training rows, so this shift changes no result. It limits
        # cancellation, and a median does so even if a held-out sample is an extreme outlier.
        row_count = min(X.shape[-2], 31)
        rows = np.arange(row_count) * (X.shape[-2] // row_count)
        origin = np.sort(X[..., rows, :], axis=-2)[..., [row_count // 2], :]
        self.values: FloatArray = np.subtract(X, origin, order="C")
        self.scale, self._origin_squared = scale, origin**2
        self._squares = self.values**2 if scale else np.vecdot(self.values, self.values)[..., None]
        if compress and not scale and X.shape[1] > len(X):
            # n samples span at most n dimensions, and a rotation changes no prediction.
            self.values = np.transpose(np.linalg.qr(self.values.T, mode="r")).copy()

    def get_values(self, fit: int) -> FloatArray:
        """Return the matrix of one fit, (samples, variables)."""
        return self.values if self.values.ndim == 2 else self.values[fit]

    def compute_scaling(self, train: FloatArray) -> tuple[FloatArray | None, FloatArray]:
        """Return the precision of each variable and the rank tolerance, for each fit.

        The precision, (fits, variables), is 1 / variance, or 0 for a constant column; it is None
        without scaling. The rank tolerance, (fits,), is the sum of squares in X that rounding
        alone could produce. A component below it lies beyond the rank.
        """
        n_train, tolerance = train.sum(axis=1, keepdims=True), RELATIVE_TOLERANCE**2
        row_weights = reshape_by_matrix(train / n_train, self.values)
        mean_square = row_weights @ self._squares
        if not self.scale:
            mean_square += self._origin_squared.sum(axis=-1, keepdims=True)
            return None, tolerance * n_train[:, 0] * mean_square.ravel()
        variance = mean_square - (row_weights @ self.values) ** 2
        # That difference cancels where the training rows are far from the origin.
        is_imprecise = variance < 1e-4 * mean_square
        for fit in map(tuple, np.argwhere(is_imprecise.any(axis=-1))):
            cells = np.ix_(row_weights[fit] > 0, is_imprecise[fit])
            variance[fit][is_imprecise[fit]] = self.values[fit[:-1]][cells].var(axis=0)
        mean_square += self._origin_squared
        variance[variance <= tolerance * mean_square] = np.inf
        precision = (n_train - 1) / n_train / variance.reshape(len(train), -1)
        scaled_squares = np.vecdot(precision, mean_square.reshape(precision.shape))
        return precision, tolerance * n_train[:, 0] * scaled_squares


class StandardScaledMatrix(PredictorMatrix):
    """A scaled X as a StandardScaler leaves it after a fit to each row of `train`.

    The predictions equal those of scale=True, but the Q residuals and the class rule do not: the
    scaler divides by n, leaves a constant column unscaled, and is not refitted in inner folds.
    """

    def __init__(self, X: PredictorMatrix, train: FloatArray) -> None:
        self.values, self.scale = X.values, True
        precision, self._rank_tolerance = X.compute_scaling(train)
        assert precision is not None
        n_train = train.sum(axis=1, keepdims=True)
        self._precision = np.where(precision > 0, precision * n_train / (n_train - 1).clip(1), 1)

    def compute_scaling(self, train: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the stored scaling. `train` has equally many consecutive rows for each fit."""
        count = len(train) // len(self._precision)
        return self._precision.repeat(count, axis=0), self._rank_tolerance.repeat(count)


def reshape_by_matrix(rows: FloatArray, X: FloatArray) -> FloatArray:
    """Return a view of `rows` as one matrix, or as one for each matrix of a stacked X."""
    return rows.reshape(*X.shape[:-2], -1, rows.shape[-1])
