"""Principal component regression, for a batch of fits."""

import numpy as np
from scipy.linalg import eigh

from chemlesson.arrays import BoolArray, FloatArray
from chemlesson.models.components import Components, fit_intercept
from chemlesson.models.lanczos import compute_eigenpairs
from chemlesson.models.predictors import PredictorMatrix, group_rows

# scipy can compute only the leading eigenvectors, but unlike numpy it blocks the other threads.
MAX_FULL_DECOMPOSITION = 150
# X'X squares the condition number, so it is used only above this ratio of its eigenvalues.
MIN_EIGENVALUE_RATIO = 1e-8


def is_iteration_faster(shape: tuple[int, ...], n_components: int) -> bool:
    """Return whether the Lanczos method beats a direct decomposition of an X of this shape."""
    order, length = sorted(shape[-2:])
    order_per_component = 60 if length > 10 * order else 15  # these limits are empirical
    return 0 < n_components <= 40 and order >= max(60, order_per_component * n_components)


def fit_pcr(X: PredictorMatrix, Y: FloatArray, train: FloatArray, n_components: int) -> Components:
    """Decompose the training rows of each fit, then regress y on the scores."""
    (scores, y_loadings), residual = fit_intercept(Y, train, n_components)
    precision, rank_tolerance = X.compute_scaling(train)

    is_solved = np.zeros(len(train), bool)
    if is_iteration_faster(X.values.shape, n_components):
        is_solved = _iterate_scores(X.values, train, precision, rank_tolerance, out=scores[1:])

    for fit in np.flatnonzero(~is_solved).tolist():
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
        if order <= MAX_FULL_DECOMPOSITION:
            eigenvalues, vectors = np.linalg.eigh(gram)
        else:
            eigenvalues, vectors = eigh(gram, subset_by_index=(order - n_components, order - 1))
        eigenvalues, vectors = eigenvalues[::-1][:n_components], vectors[:, ::-1][:, :n_components]
        is_complete = len(eigenvalues) == n_components
        if is_complete and eigenvalues[-1] > MIN_EIGENVALUE_RATIO * eigenvalues[0]:
            return X.T @ vectors / np.sqrt(eigenvalues) if is_wide else vectors, eigenvalues
    axes, singular_values, _ = np.linalg.svd(X.T, full_matrices=False)
    return axes[:, :n_components], singular_values[:n_components] ** 2


def _iterate_scores(
    X: FloatArray,
    train: FloatArray,
    precision: FloatArray | None,
    rank_tolerance: FloatArray,
    out: FloatArray,
) -> BoolArray:
    """Do steps 1 to 3 for all fits at once, and return for which ones `out` was filled in."""
    n_components, n_fits, n_samples = out.shape
    inverse_scale = 1.0 if precision is None else np.sqrt(precision[:, None])
    mask, row_weights = train[:, None], (train / train.sum(axis=1, keepdims=True))[:, None]
    is_wide, order = n_samples < X.shape[-1], min(X.shape[-2:])

    def center(scores: FloatArray) -> FloatArray:
        return scores - np.vecdot(scores, row_weights)[..., None]

    def project(axes: FloatArray) -> FloatArray:
        """Map (fits, vectors, variables) to the scores of all samples."""
        return center((group_rows(axes * inverse_scale, X) @ X.mT).reshape(n_fits, -1, n_samples))

    def backproject(scores: FloatArray) -> FloatArray:
        """Apply the transpose of `project`, restricted to the training samples."""
        axes = group_rows(center(scores) * mask, X) @ X
        return axes.reshape(n_fits, -1, X.shape[-1]) * inverse_scale

    def multiply_by_gram(vectors: FloatArray) -> FloatArray:
        rows = vectors[:, None]
        return (project(backproject(rows)) * mask if is_wide else backproject(project(rows)))[:, 0]

    max_steps = min(2 * order // 3, 100 + 20 * n_components)
    eigenvalues, vectors, is_solved = compute_eigenpairs(
        multiply_by_gram, (n_fits, order), n_components, max_steps
    )
    threshold = np.maximum(MIN_EIGENVALUE_RATIO * eigenvalues[:, 0], rank_tolerance)
    is_solved &= eigenvalues[:, -1] > threshold
    scores = project(backproject(vectors) if is_wide else vectors)[is_solved]
    norms = eigenvalues[is_solved] ** (1 if is_wide else 0.5)
    out[:, is_solved] = (scores / norms[:, :, None]).swapaxes(0, 1)
    return is_solved
