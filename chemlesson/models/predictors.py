"""X, prepared once for any number of fits."""

import numpy as np

from chemlesson.arrays import FloatArray

RELATIVE_TOLERANCE = 1e-14  # variation below this fraction of the values is rounding error


class PredictorMatrix:
    """X in the form that the kernels take. `values` has shape (samples, variables)."""

    def __init__(self, X: FloatArray, *, scale: bool, compress: bool = False) -> None:
        # Each fit centers on its own training rows, so this shift changes no result. It limits
        # cancellation, and a median does so even if a held-out sample is an extreme outlier.
        row_count = min(len(X), 31)
        origin = np.sort(X[:: len(X) // row_count][:row_count], axis=0)[row_count // 2]
        self.values: FloatArray = np.subtract(X, origin, order="C")
        self.scale = scale
        self._origin_squared = origin**2
        self._squares = self.values**2 if scale else np.einsum("sv,sv->s", *[self.values] * 2)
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
        n_train, tolerance = train.sum(axis=1), RELATIVE_TOLERANCE**2
        if not self.scale:
            return None, tolerance * (train @ self._squares + n_train * self._origin_squared.sum())
        row_weights = train / n_train[:, None]
        mean_square = row_weights @ self._squares
        variance = mean_square - (row_weights @ self.values) ** 2
        # That difference cancels where the training rows are far from the origin.
        is_imprecise = variance < 1e-4 * mean_square
        for fit in np.flatnonzero(is_imprecise.any(axis=1)):
            columns = is_imprecise[fit]
            variance[fit, columns] = self.values[np.ix_(train[fit] > 0, columns)].var(axis=0)
        mean_square += self._origin_squared
        variance[variance <= tolerance * mean_square] = np.inf
        precision = ((n_train - 1) / n_train)[:, None] / variance
        return precision, tolerance * n_train * np.einsum("fv,fv->f", precision, mean_square)


class StackedMatrices(PredictorMatrix):
    """A different X for each fit. `values` has shape (fits, samples, variables)."""

    def __init__(self, matrices: list[FloatArray], *, scale: bool) -> None:
        # Steps may keep more variables in one fold than in another. Zero columns change no result.
        width = max(X.shape[1] for X in matrices)
        self.values, self.scale = np.zeros((len(matrices), len(matrices[0]), width)), scale
        self._matrices = []
        for values, X in zip(self.values, matrices, strict=True):
            values[:, : X.shape[1]] = X
            self._matrices.append(PredictorMatrix(values, scale=scale))
            values[:] = self._matrices[-1].values

    def compute_scaling(self, train: FloatArray) -> tuple[FloatArray | None, FloatArray]:
        """Scale each matrix. `train` has equally many consecutive rows for each."""
        blocks = train.reshape(len(self._matrices), -1, train.shape[1])
        scalings = map(PredictorMatrix.compute_scaling, self._matrices, blocks, strict=True)
        precisions, rank_tolerances = zip(*scalings, strict=True)
        return np.concatenate(precisions) if self.scale else None, np.concatenate(rank_tolerances)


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


def group_rows(rows: FloatArray, X: FloatArray) -> FloatArray:
    """Return a view of `rows` as one matrix, or as one for each matrix of a stacked X."""
    return rows.reshape(*X.shape[:-2], -1, rows.shape[-1])
