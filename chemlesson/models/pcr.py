"""Principal component regression, for a batch of fits."""

import numpy as np
from scipy.linalg import eigh

from chemlesson.arrays import FloatArray
from chemlesson.models.pls import Components, fit_intercept
from chemlesson.models.predictors import PredictorMatrix

# X'X squares the condition number, so it is used only above this ratio of its eigenvalues.
MIN_EIGENVALUE_RATIO = 1e-8


def fit_pcr(X: PredictorMatrix, Y: FloatArray, train: FloatArray, n_components: int) -> Components:
    """Decompose the training rows of each fit, then regress y on the scores."""
    (scores, y_loadings), residual = fit_intercept(Y, train, n_components)
    precision, rank_tolerance = X.compute_scaling(train)

    for fit in range(len(train)):
        # 1. Center and scale all samples with the statistics of the training rows.
        values, is_train = X.get_values(fit), train[fit]
        centered = values - is_train @ values / is_train.sum()
        if precision is not None:
            centered *= np.sqrt(precision[fit])

        # 2. Find the principal axes of the training rows. y is not used.
        axes, eigenvalues = _compute_principal_axes(centered[is_train > 0], n_components)
        rank = np.count_nonzero(eigenvalues > rank_tolerance[fit])

        # 3. Compute the scores of all samples, held-out ones included.
        scores[1 : 1 + rank, fit] = (centered @ axes[:, :rank] / eigenvalues[:rank] ** 0.5).T

    # 4. The scores are orthonormal, so each y loading is one inner product.
    y_loadings[1:] = np.einsum("frs,afs->afr", residual, scores[1:])
    return Components(scores, y_loadings)


def _compute_principal_axes(X: FloatArray, n_components: int) -> tuple[FloatArray, FloatArray]:
    """Return unit vectors (variables, n_components), and the sum of squares along each."""
    order = min(X.shape)
    if 0 < n_components < order:
        is_wide = len(X) == order
        gram = X @ X.T if is_wide else X.T @ X
        eigenvalues, vectors = eigh(gram, subset_by_index=(order - n_components, order - 1))
        eigenvalues, vectors = eigenvalues[::-1], vectors[:, ::-1]
        is_complete = len(eigenvalues) == n_components
        if is_complete and eigenvalues[-1] > MIN_EIGENVALUE_RATIO * eigenvalues[0]:
            return X.T @ vectors / np.sqrt(eigenvalues) if is_wide else vectors, eigenvalues
    axes, singular_values, _ = np.linalg.svd(X.T, full_matrices=False)
    return axes[:, :n_components], singular_values[:n_components] ** 2
