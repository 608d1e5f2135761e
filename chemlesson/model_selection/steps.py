"""Preprocessing for many folds, with the result of a refit of every step in every fold.

A step is identified by its exact type and its parameters. A subclass may override anything, and a
trial on data proves nothing: `SelectKBest` can select the same variables from two sets of rows.
An unlisted step is refitted in every fold on the user's table, which is always correct.
"""

import math
from copy import copy, deepcopy

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator, clone

from chemlesson.arrays import BoolArray, FloatArray, IndexArray, MatrixLike
from chemlesson.datasets.validation import match_variables, validate_table
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.models.pipelines import ArrayStep, RowWiseStep, split_model


def _qualify_names(package: str, names: str) -> set[str]:
    return {f"{package}.{name}" for name in names.split()}


# Types are listed by name, so that chemotools is not imported.
ROW_WISE_TYPES = _qualify_names("sklearn", "Binarizer Normalizer") | _qualify_names(
    "chemotools",
    """BandScaler ConstantBaselineCorrection CubicSplineCorrection IndexSelector LinearCorrection
    MeanFilter MedianFilter MinMaxScaler NonNegative NormScaler NorrisWilliams PointScaler
    PolynomialCorrection RangeCut RobustNormalVariate RubberbandCorrection SavitzkyGolay
    StandardNormalVariate SubtractReference WhittakerSmooth""",
)
FILTER_TYPES = _qualify_names("chemotools", "ModifiedSincFilter SavitzkyGolayFilter")
SCATTER_TYPES = _qualify_names(
    "chemotools", "ExtendedMultiplicativeScatterCorrection MultiplicativeScatterCorrection"
)
IMPUTER_TYPES = _qualify_names("sklearn", "KNNImputer SimpleImputer")
FITTED_TYPES = _qualify_names(
    "sklearn",
    """MaxAbsScaler MinMaxScaler RobustScaler SelectKBest SelectPercentile StandardScaler
    VarianceThreshold""",
    # These three baseline corrections start from the weights of the first training row.
) | _qualify_names("chemotools", "AirPls ArPls AsLs ParetoScaler")


def _flatten_exact_pipelines(step: BaseEstimator) -> list[BaseEstimator]:
    """Like `flatten_steps`, but a subclass of Pipeline remains one step."""
    if type(step) is sklearn.pipeline.Pipeline:
        return [leaf for _, child in step.steps for leaf in _flatten_exact_pipelines(child)]
    return [] if step in (None, "passthrough") else [step]


def is_row_wise(step: BaseEstimator, X: MatrixLike) -> bool:
    """Return whether the output for each row of X is the same for any training rows."""
    name = _get_type_name(step)
    if name in IMPUTER_TYPES:  # an imputer returns a table without missing values unchanged
        imputes_nan = isinstance(step.missing_values, float) and math.isnan(step.missing_values)
        is_complete = not pd.isna(np.asarray(X)).any()
        return imputes_nan and is_complete and not callable(getattr(step, "strategy", None))
    if name in SCATTER_TYPES:
        return step.reference is not None
    if name == "sklearn.FunctionTransformer" and step.func is match_variables:
        return True
    return _is_stateless(step)


def is_array_step(step: BaseEstimator) -> bool:
    """Return whether `step` ignores labels and, once fitted, transforms each row separately."""
    return (
        _get_type_name(step) in FITTED_TYPES | IMPUTER_TYPES | SCATTER_TYPES
        or ArrayStep in type(step).__bases__
        or _is_stateless(step)
    )


def _is_autoscaler(step: BaseEstimator) -> bool:
    return _get_type_name(step) == "sklearn.StandardScaler" and step.with_std is True


def _is_stateless(step: BaseEstimator) -> bool:
    name = _get_type_name(step)
    if name == "sklearn.FunctionTransformer":
        function = step.func
        if isinstance(function, np.ufunc) and function is vars(np).get(function.__name__):
            return step.func.nargs == 2 and not step.kw_args
        return function is None
    if name in FILTER_TYPES:
        return step.axis in (1, -1)  # axis=0 smooths across samples
    return name in ROW_WISE_TYPES or RowWiseStep in type(step).__bases__


def _get_type_name(step: BaseEstimator) -> str:
    return f"{type(step).__module__.partition('.')[0]}.{type(step).__qualname__}"


class FoldPreprocessor:
    """Applies the leading row-wise steps once, and keeps the other steps in `fold_steps`.

    A final StandardScaler is left out: `has_scaler` is True, and the kernel scales instead.
    """

    def __init__(self, inputs: ValidatedInputs) -> None:
        self._table, pipeline, steps = inputs.X, split_model(inputs.model)[0], []
        X, y = inputs.model_input, inputs.y.to_numpy()
        if pipeline is not None:  # copy X, because a step may have copy=False
            steps, X = _flatten_exact_pipelines(clone(pipeline)), deepcopy(X)
        while True:
            # Labels make validation ten times slower, but an unlisted step may need them.
            self._uses_arrays = all(map(is_array_step, steps))
            if self._uses_arrays and isinstance(X, pd.DataFrame):
                X = X.to_numpy()
            if not steps or not is_row_wise(steps[0], X):
                break
            X = steps.pop(0).fit_transform(X, y)
        self.has_scaler = bool(steps) and _is_autoscaler(steps[-1])
        self.fold_steps = steps[:-1] if self.has_scaler else steps
        self.X = X if self.fold_steps else self._validate_output(X, np.arange(len(y)))

    def transform_fold(self, y: np.ndarray, train: BoolArray, test: BoolArray) -> FloatArray:
        """Fit `fold_steps` to the training rows, and return the transformed X."""
        rows, n_train = np.concatenate([np.flatnonzero(train), np.flatnonzero(test)]), train.sum()
        X = self.X.iloc[rows] if isinstance(self.X, pd.DataFrame) else self.X[rows]
        if self._uses_arrays:
            for step in self.fold_steps:
                X = np.asarray(copy(step).fit(X[:n_train].copy(), y[train]).transform(X))
        else:
            steps = sklearn.pipeline.make_pipeline(*map(clone, self.fold_steps))
            X_train = steps.fit_transform(X[:n_train], y[train])
            X = np.vstack([X_train, steps.transform(X[n_train:])])
        positions = np.zeros(len(y), dtype=np.intp)  # a row outside this fold gets a placeholder
        positions[rows] = np.arange(len(rows))
        return self._validate_output(X, rows)[positions]

    def _validate_output(self, X: MatrixLike, rows: IndexArray) -> FloatArray:
        """Return X as floats, or raise an error that names the first invalid cell."""
        values = np.asarray(X)
        if values.dtype == float and values.size and np.isfinite(values).all():
            return values
        columns = self._table.columns if values.shape[1:] == self._table.shape[1:] else None
        return validate_table(pd.DataFrame(values, self._table.index[rows], columns)).to_numpy()
