"""Partial least squares, for a batch of fits.

The einsum subscripts are f for fit, r for response, s for sample and v for variable.
"""

import numpy as np

from chemlesson.arrays import FloatArray
from chemlesson.models.components import Components, fit_intercept
from chemlesson.models.predictors import RELATIVE_TOLERANCE, PredictorMatrix, group_rows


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
        np.matmul(group_rows(weights, X.values), X.values.mT, out=group_rows(score, X.values))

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
    covariance = (group_rows(residual, X) @ X).reshape(*residual.shape[:2], -1)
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
