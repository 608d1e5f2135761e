"""The bulk of a calibration: the samples that remain when gross outliers are excluded.

A group of outliers masks itself, because each member is judged by a model that the others shaped.
The forward search (Hadi and Simonoff, 1993, JASA 88, 1264) avoids that: it starts from a subset
without outliers, and adds the samples that agree with it. The initial subset is chosen by
projection outlyingness, as in ROBPCA (Hubert and others, 2005, Technometrics 47, 64).
"""

import numpy as np
import pandas as pd

from chemlesson.arrays import BoolArray, FloatArray, IndexArray
from chemlesson.diagnostics.limits import compute_class_medians, compute_tail_limits
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import Folds
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.models.base import divide_or_zero
from chemlesson.models.targets import decode_classes

INITIAL_FRACTION = 0.75
MIN_GROUPS = 14  # a smaller class stays whole: 15% of it is one sample, which nothing masks
# Exclusion is familywise. Excluding every sample beyond its own 1% limit would truncate the tail
# of a clean calibration, and so lower its limits.
EXCLUSION_ALPHA = 0.01
N_DIRECTIONS, N_ITERATIONS = 100, 5
MAX_STEPS = 10


def get_class_indices(inputs: ValidatedInputs, Y: FloatArray) -> IndexArray:
    """Return each sample's class. A continuous response has a single class."""
    return np.zeros(len(Y), dtype=np.intp) if inputs.classes is None else decode_classes(Y)


def compute_residuals(Y: FloatArray, predicted: FloatArray) -> FloatArray:
    """Return reference − predicted; with several responses, that of the sample's own class."""
    return (Y - predicted)[np.arange(len(Y)), Y.argmax(axis=1)]


def compute_left_out_values(
    executor: FoldExecutor, folds: Folds, is_bulk: BoolArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Train each fold on the bulk only. Return residuals, Q, and each class's residual offset."""
    inputs = executor.inputs
    predictions = executor.predict(folds._replace(train=folds.train & is_bulk))
    order = predictions.sample.argsort()
    residuals = compute_residuals(inputs.Y, predictions.predicted[-1].T[order])
    # Predictions shrink toward the largest class, which offsets every residual of a small one.
    class_indices, offsets = get_class_indices(inputs, inputs.Y), np.zeros(1)
    if inputs.classes is not None:
        offsets = compute_class_medians(residuals[is_bulk], class_indices[is_bulk])
    return residuals - offsets[class_indices], predictions.q[order], offsets


def find_bulk(
    executor: FoldExecutor,
    folds: Folds,
    X: FloatArray,
    scores: FloatArray,
    group_indices: IndexArray,
) -> BoolArray:
    """Return a mask of whole groups. `X` is preprocessed; `scores` are of the full fit."""
    inputs = executor.inputs
    class_indices, all_samples = get_class_indices(inputs, inputs.Y), np.ones(len(scores), bool)
    is_bulk = all_samples
    for _ in range(2):  # an outlier that remains after one pass is no longer masked in the second
        residuals, q, _ = compute_left_out_values(executor, folds, is_bulk)
        is_bulk = is_bulk & _select_subset(scores, residuals, q, class_indices, group_indices)
        if not np.ptp(inputs.Y[is_bulk]):  # mostly blanks, which cannot calibrate a model
            return all_samples
    alpha = EXCLUSION_ALPHA / len(X)
    for _ in range(MAX_STEPS):
        if is_bulk.all():
            break
        residuals, q, _ = compute_left_out_values(executor, folds, is_bulk)
        residual_limit, q_limit = compute_tail_limits(
            residuals[is_bulk], q[is_bulk], X[is_bulk], class_indices[is_bulk], alpha
        )
        is_outlier = ~is_bulk & ((abs(residuals) > residual_limit) | (q > q_limit))
        is_accepted = ~np.isin(group_indices, group_indices[is_outlier])
        if (is_accepted == is_bulk).all():
            break
        is_bulk = is_accepted
    return is_bulk


def _select_subset(
    scores: FloatArray,
    residuals: FloatArray,
    q: FloatArray,
    class_indices: IndexArray,
    group_indices: IndexArray,
) -> BoolArray:
    """Keep the least outlying groups of each class."""
    is_outlying = np.zeros(len(scores), dtype=bool)
    for class_index in np.unique(class_indices):
        rows = class_indices == class_index
        if len(np.unique(group_indices[rows])) < MIN_GROUPS:
            continue
        # Outliers that the components absorb show in the scores, and others in the residual or Q.
        criteria = [_compute_outlyingness(scores[rows]), abs(residuals[rows]), np.sqrt(q[rows])]
        outlyingness = _standardize_columns(np.column_stack(criteria)).max(axis=1)
        group_maxima = pd.Series(outlyingness).groupby(group_indices[rows]).max()
        is_outlying[rows] = outlyingness > group_maxima.quantile(INITIAL_FRACTION)
    return ~np.isin(group_indices, group_indices[is_outlying])


def _compute_outlyingness(scores: FloatArray) -> FloatArray:
    """Return the largest robust z-score along a component or a direction of high skewness."""
    whitened = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False).U
    # A group of outliers skews the direction that points to it. Power iterations on the third
    # moment reach such directions from those of single samples.
    directions = whitened[:: 1 + len(scores) // N_DIRECTIONS].T
    for _ in range(N_ITERATIONS):
        directions = whitened.T @ (whitened @ directions) ** 2
        directions = divide_or_zero(directions, np.linalg.norm(directions, axis=0))
    projections = np.column_stack([scores, whitened @ directions])
    return abs(_standardize_columns(projections)).max(axis=1)


def _standardize_columns(values: FloatArray) -> FloatArray:
    deviations = values - np.median(values, axis=0)
    return divide_or_zero(deviations, np.median(abs(deviations), axis=0))
