"""Partial least squares, for a batch of fits: many fits of one X, each on its own training rows.

`train`, of shape (fits, samples), holds 1 for a training sample and 0 for a held-out sample. A
single fit is a batch of one. The einsum subscripts are f for fit, r for response and s for sample.
"""

from typing import NamedTuple

import numpy as np

from chemlesson.arrays import FloatArray
from chemlesson.models.predictors import RELATIVE_TOLERANCE, PredictorMatrix, reshape_by_matrix


class Components(NamedTuple):
    """Fitted models. A prediction is the sum, over components, of score × y loading.

    Component 0 is the intercept, whose score is constant. On a fit's training rows the scores are
    orthonormal, except that those beyond the rank of the data are zero.
    """

    scores: FloatArray  # (1 + components, fits, samples), held-out samples included
    y_loadings: FloatArray  # (1 + components, fits, responses)


def fit_pls(X: PredictorMatrix, Y: FloatArray, train: FloatArray, n_components: int) -> Components:
    """Extract one component at a time, for all fits at once."""
    (scores, y_loadings), residual = fit_intercept(Y, train, n_components)
    precision, rank_tolerance = X.compute_scaling(train)
    y_norm = np.sqrt(np.einsum("frs,frs->f", residual, residual))

    for component in range(1, 1 + n_components):
        # 1. Weight each variable by its covariance with the residual of y.
        weights = _compute_weights(X.values, residual, precision)

        # 2. Compute the scores of all samples, held-out ones included.
        score = scores[component]
        np.matmul(
            reshape_by_matrix(weights, X.values),
            X.values.mT,
            out=reshape_by_matrix(score, X.values),
        )

        # 3. Orthogonalize against the previous scores. The constant score 0 centers X.
        train_scores, norm = _orthogonalize(score, scores[:component], train)

        # 4. Regress the residual on the new score, unless either is only rounding error.
        product = np.vecdot(residual, train_scores[:, None])
        is_within_rank = (norm > rank_tolerance * y_norm) & (
            abs(product).max(axis=1) > RELATIVE_TOLERANCE * y_norm * norm
        )
        inverse_norm = np.divide(1, norm, out=np.zeros_like(norm), where=is_within_rank)[:, None]
        score *= inverse_norm
        y_loadings[component] = product * inverse_norm

        # 5. Deflate y.
        residual -= (y_loadings[component] * inverse_norm)[:, :, None] * train_scores[:, None]

    return Components(scores, y_loadings)


def _compute_weights(
    X: FloatArray, residual: FloatArray, precision: FloatArray | None
) -> FloatArray:
    """Return weights (fits, variables) that apply to unscaled X."""
    # The residual sums to zero over the training rows, so X needs no centering here.
    covariance = (reshape_by_matrix(residual, X) @ X).reshape(*residual.shape[:2], -1)
    if residual.shape[1] == 1:
        weights = covariance[:, 0]
    else:  # PLS2: use the combination of responses that covaries most with X
        scaled = covariance if precision is None else covariance * precision[:, None]
        y_weights = np.linalg.eigh(scaled @ covariance.mT).eigenvectors[:, :, -1]
        weights = (y_weights[:, None] @ covariance)[:, 0]
    if precision is not None:
        weights *= precision  # 1 / sd to scale the covariance, and 1 / sd to scale X in step 2
    return weights


def _orthogonalize(
    score: FloatArray, previous_scores: FloatArray, train: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Apply Gram-Schmidt to `score` in place. Return its training part and that part's norm."""
    previous_scores = previous_scores.swapaxes(0, 1)  # (fits, components, samples)
    train_scores = score * train
    for _ in range(2):
        projection = (previous_scores @ train_scores[:, :, None]).mT
        score -= (projection @ previous_scores)[:, 0]
        np.multiply(score, train, out=train_scores)
        squared_norm = np.vecdot(train_scores, train_scores)
        # A second pass is needed only after severe cancellation.
        if (squared_norm >= 1e-4 * np.vecdot(projection, projection)[:, 0]).all():
            break
    return train_scores, np.sqrt(squared_norm)


def fit_intercept(
    Y: FloatArray, train: FloatArray, n_components: int
) -> tuple[Components, FloatArray]:
    """Allocate the components, fit component 0, and return them with the residual of Y.

    Y and the residual have shape (fits, responses, samples). The residual is zero on held-out
    samples, which is what excludes their responses from the fit.
    """
    scores = np.zeros((1 + n_components, *train.shape))
    y_loadings = np.zeros((1 + n_components, len(train), Y.shape[1]))
    scores[0] = 1 / np.sqrt(train.sum(axis=1, keepdims=True))
    residual = Y * train[:, None]
    for _ in range(2):  # the second pass removes the rounding error of a large mean
        y_loading = np.einsum("frs,fs->fr", residual, scores[0])
        residual -= y_loading[:, :, None] * (scores[0] * train)[:, None]
        y_loadings[0] += y_loading
    return Components(scores, y_loadings), residual
