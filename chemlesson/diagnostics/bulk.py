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
from chemlesson.model_selection.folds import FoldGenerator, Folds
from chemlesson.model_selection.inputs import NewSamples, ValidatedInputs
from chemlesson.models.estimators import divide_or_zero
from chemlesson.models.pipelines import Model, apply_steps, split_model
from chemlesson.models.targets import decode_classes

INITIAL_FRACTION = 0.75
MIN_GROUPS = 14  # a smaller class stays whole: 15% of it is one sample, which nothing masks
# Exclusion is familywise. Excluding every sample beyond its own 1% limit would truncate the tail
# of a clean calibration, and so lower its limits.
EXCLUSION_ALPHA = 0.01
N_DIRECTIONS, N_ITERATIONS = 100, 5
MAX_LEAVE_ONE_OUT = 250  # with more samples or groups than this, N_FOLDS folds are used
N_FOLDS = 50
N_SEARCH_FOLDS = 10  # the search for the bulk cross-validates at each step
MAX_STEPS = 10


class CalibrationFits:
    """The model fitted to all samples, and the model fitted to the bulk."""

    def __init__(self, inputs: ValidatedInputs) -> None:
        n_groups, n_components = int(inputs.group_indices.max()) + 1, inputs.estimator.n_components
        n_folds = n_groups if n_groups <= MAX_LEAVE_ONE_OUT else N_FOLDS
        generator, search_generator = (
            FoldGenerator(inputs, count, "shuffled", 0, detect_replicates=True)
            for count in (n_folds, min(n_groups, N_SEARCH_FOLDS))
        )
        self.inputs, self.generator, folds = inputs, generator, generator.generate()
        self.model = self.bulk_model = generator.fit_model(n_components)
        estimator, preprocessed = apply_steps(self.model, inputs.model_input)
        self.X = np.asarray(preprocessed, dtype=float)
        with FoldExecutor(inputs, generator.n_folds, compute_q=True) as executor:
            self.is_bulk = find_bulk(executor, search_generator, self.X, estimator.scores_)
            residuals, q, self.offsets = compute_left_out_values(executor, folds, self.is_bulk)
        if not self.is_bulk.all():
            self.bulk_model = inputs.fit_model(n_components, generator.group_indices, self.is_bulk)
        samples = NewSamples(inputs.model_input, inputs.X.index, inputs.Y)
        self.statistics = self.compute_statistics(samples).assign(cv_residual=residuals, cv_q=q)

    def compute_statistics(self, samples: NewSamples) -> pd.DataFrame:
        """Compute the statistics as for new samples, which neither model was fitted to."""
        class_indices = get_class_indices(self.inputs, self.inputs.Y)
        fitted = robust = _compute_statistics(self.model, class_indices, samples)
        if self.bulk_model is not self.model:
            robust = _compute_statistics(self.bulk_model, class_indices[self.is_bulk], samples)
        offsets = self.offsets[get_class_indices(self.inputs, samples.Y)]
        columns = {
            "leverage": fitted["leverage"],
            "robust_leverage": robust["leverage"],
            "residual": fitted["residual"],
            "cv_residual": robust["residual"] - offsets,
            "q": fitted["q"],
            "cv_q": robust["q"],
            "t2": (len(class_indices) - 1) * fitted["leverage"],
        }
        return pd.DataFrame(columns, samples.names)

    def compute_limits(self, alpha: float) -> pd.Series:
        """Compute the limits from the statistics of the calibration samples in the bulk."""
        estimator, Y = split_model(self.bulk_model)[1], self.inputs.Y[self.is_bulk]
        residuals, q = self.statistics[["cv_residual", "cv_q"]].to_numpy()[self.is_bulk].T
        residual_limit, q_limit = compute_tail_limits(
            residuals, q, self.X[self.is_bulk], get_class_indices(self.inputs, Y), alpha
        )
        explained = (estimator.scores_**2).sum(axis=0) @ (estimator.loadings_**2).sum(axis=0)
        limits = {
            "leverage": 3 * estimator.scores_.any(axis=0).sum() / len(Y),
            # The lower bounds keep noise-free data from being flagged for rounding error.
            "residual": max(residual_limit, 1e-9 * Y.std()),
            "q": max(q_limit, 1e-18 * explained),
        }
        return pd.Series(limits, name="limit")


def _compute_statistics(
    model: Model, class_indices: IndexArray, samples: NewSamples
) -> dict[str, FloatArray]:
    """Return leverage, residual and Q. `class_indices` are those of the model's training rows."""
    estimator, X = apply_steps(model, samples.X)
    # Leverage is measured from the nearest class centroid, or else a small class would be extreme.
    norms = np.linalg.norm(estimator.scores_, axis=0)
    centroids = pd.DataFrame(estimator.scores_).groupby(class_indices).mean().to_numpy()
    scores = np.asarray(estimator.transform(X))
    distances = [np.square(divide_or_zero(scores - row, norms)).sum(axis=1) for row in centroids]
    return {
        "leverage": np.min(distances, axis=0),
        "residual": compute_residuals(samples.Y, estimator.predict_responses(X)[-1]),
        "q": (np.asarray(estimator.residual_spectra(X)) ** 2).sum(axis=1),
    }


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
    executor: FoldExecutor, generator: FoldGenerator, X: FloatArray, scores: FloatArray
) -> BoolArray:
    """Return a mask of whole groups. `X` is preprocessed; `scores` are of the full fit."""
    inputs, folds, group_indices = executor.inputs, generator.generate(), generator.group_indices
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
