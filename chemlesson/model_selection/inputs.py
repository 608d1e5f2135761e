"""The arguments that all validation functions share, validated once."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import clone

from chemlesson.arrays import BoolArray, FloatArray, IndexArray, MatrixLike, VectorLike
from chemlesson.datasets.dataset import Dataset
from chemlesson.datasets.replicates import detect_replicates
from chemlesson.datasets.validation import (
    check_variable_count,
    has_labels,
    match_variables,
    validate_column,
    validate_table,
    validate_table_and_target,
)
from chemlesson.formatting import format_count, format_list
from chemlesson.models.estimators import PLSDA, ComponentModel
from chemlesson.models.pipelines import (
    Model,
    describe_estimator,
    is_pipeline,
    split_model,
)
from chemlesson.models.targets import decode_classes, encode_calibration, encode_target

type TestSet = Dataset | tuple[MatrixLike, VectorLike]
type UnpackedTestSet = tuple[MatrixLike, VectorLike, pd.Series | None]


class NewSamples(NamedTuple):
    """Samples outside the calibration, in the form that the fitted model takes."""

    X: pd.DataFrame | FloatArray
    names: pd.Index
    Y: FloatArray  # (samples, responses), NaN where the reference value is unknown


class ValidatedInputs:
    """A model and its calibration samples, copied so that later changes do not affect a result."""

    def __init__(
        self, model: Model, X: Dataset | MatrixLike, y: VectorLike | None, groups: VectorLike | None
    ) -> None:
        steps, estimator = split_model(model)
        estimator.check_parameters()
        if isinstance(X, Dataset):
            if y is not None:
                raise ValueError(
                    "y must be None if X is a Dataset. Pass (dataset) or (dataset.X, y)."
                )
            X, y, groups = X.X, X.y, X.groups if groups is None else groups
        if isinstance(X, pd.Series):
            X = X.to_frame()
        elif isinstance(X, list | tuple | np.ndarray) and len(X) and np.isscalar(X[0]):
            X = np.reshape(X, (-1, 1))
        table, column = validate_table_and_target(X, y, allow_missing=steps is not None)
        self.model, self.X, self.y = clone(model), table.copy(), column.copy()
        self._has_variable_names = has_labels(X)
        self._has_sample_names = has_labels(X) or has_labels(y)

        # Y is the encoded y, (samples, responses). `classes` is None for a continuous response.
        self.Y, self.classes = encode_calibration(self.y, isinstance(estimator, PLSDA))
        self.y_variance = float(self.Y.var(axis=0).mean())
        # The continuous response, or the index of each sample's class.
        self.target: np.ndarray = self.Y[:, 0] if self.classes is None else decode_classes(self.Y)

        if isinstance(groups, str):
            raise ValueError(
                f"groups={groups!r} must have one value for each sample. "
                f"Pass data.meta[{groups!r}]."
            )
        self.groups, self.group_indices = None, np.arange(len(table))  # each sample is a group
        if groups is not None:
            self.groups = self.align_column(groups, "groups")
            self.group_indices = pd.factorize(self.groups)[0]
        self.unit_name = "sample" if groups is None else "group"  # what is held out, for messages
        self._check_group_counts()

    def _check_group_counts(self) -> None:
        """Every class must remain in the training rows when any one group is held out."""
        if self.group_indices.max() == 0:
            raise ValueError("groups has only one distinct value. Validation needs at least two.")
        if self.classes is None:
            return
        n_classes, unit = len(self.classes), self.unit_name
        pairs = np.unique(self.group_indices * n_classes + self.target)
        if len(singletons := self.classes[np.bincount(pairs % n_classes) < 2]):
            raise ValueError(
                f"Class {format_list(singletons[:1])} has only one {unit}, so it cannot be both "
                f"learned and tested. Each class needs two {unit}s or more: check the spelling of "
                f"the labels, or add {unit}s."
            )

    @property
    def estimator(self) -> ComponentModel:
        """The PLS, PCR or PLSDA at the end of the model."""
        return split_model(self.model)[1]

    @cached_property
    def replicate_indices(self) -> IndexArray | None:
        """The index of each sample's specimen if X holds replicates, and otherwise None."""
        return detect_replicates(self.X, self.target)

    @property
    def specimen_indices(self) -> IndexArray:
        """`group_indices` or, if no groups were declared, those of any detected replicates."""
        detected = self.replicate_indices if self.groups is None else None
        return self.group_indices if detected is None else detected

    @property
    def description(self) -> str:
        """The model and the sample count, as in "scaled PLS on 40 samples"."""
        return f"{describe_estimator(self.model)} on {format_count(len(self.y), 'sample')}"

    @property
    def model_input(self) -> pd.DataFrame | FloatArray:
        """X as the first step of the model receives it."""
        return self.X if self._has_variable_names else self.X.to_numpy()

    def align_column(self, values: VectorLike, name: str) -> pd.Series:
        """Return one value for each sample, aligned by label if the samples have names."""
        return validate_column(values, name, self.X if self._has_sample_names else self.Y)

    def with_n_components(self, n_components: int) -> ValidatedInputs:
        """Return the same samples with a copy of the model that has `n_components`."""
        inputs = copy(self)
        inputs.model = clone(self.model)
        inputs.estimator.n_components = n_components
        return inputs

    def fit_model(
        self, n_components: int, group_indices: IndexArray, rows: BoolArray | slice = slice(None)
    ) -> Model:
        """Return a copy of the model with `n_components`, fitted to `rows`."""
        model = self.with_n_components(n_components).model
        prefix = f"{model.steps[-1][0]}__" if is_pipeline(model) else ""
        # scikit-learn accepts numeric column labels in any order, so a first step orders them.
        has_numeric_labels = self._has_variable_names and self.X.columns.inferred_type != "string"
        has_steps = split_model(model)[0] is not None
        if has_numeric_labels and has_steps and "match_variables" not in model.named_steps:
            arguments = {"variables": self.X.columns}
            step = sklearn.preprocessing.FunctionTransformer(match_variables, kw_args=arguments)
            model = sklearn.pipeline.Pipeline([("match_variables", step), *model.steps])
        parameters = {} if self.classes is None else {f"{prefix}groups": group_indices[rows]}
        return model.fit(self.model_input[rows], self.y.to_numpy()[rows], **parameters)

    def validate_new_samples(
        self, X: Dataset | MatrixLike, y: VectorLike | float | None = None
    ) -> NewSamples:
        """Check that X has the calibration's variables. A vector is one sample or one variable."""
        n_variables = self.X.shape[1]
        if isinstance(X, Dataset):
            X, y = X.X, X.y if y is None else y
        if isinstance(X, pd.Series):
            X = X.to_frame() if n_variables == 1 < len(X) else X.to_frame().T
        elif not has_labels(X) and np.ndim(X) == 1:
            X = np.reshape(X, (-1, 1) if n_variables == 1 else (1, -1))
        X = match_variables(X, self.X.columns if self._has_variable_names else None)
        table = validate_table(X, allow_missing=is_pipeline(self.model))
        check_variable_count("X", table, n_variables)
        Y = np.full((len(table), self.Y.shape[1]), np.nan)
        if y is not None:
            values = [y] if isinstance(y, str | float | int | np.generic) else y
            column = validate_column(values, "y", table if has_labels(X) else Y, allow_missing=True)
            table, is_known = table.set_axis(column.index), column.notna().to_numpy()
            Y[is_known] = encode_target(column[is_known], self.classes)
        if self._has_variable_names:
            return NewSamples(table.set_axis(self.X.columns, axis=1), table.index, Y)
        return NewSamples(table.to_numpy(), table.index, Y)


def unpack_test_set(test: TestSet, *, require_y: bool = True) -> UnpackedTestSet:
    """Return the X, the y and the declared groups of a test set."""
    pair = (test.X, test.y) if isinstance(test, Dataset) else test
    if not (isinstance(pair, tuple | list) and len(pair) == 2):
        raise TypeError(f"test must be a Dataset or a pair (X, y); got {type(test).__name__}.")
    if require_y and pair[1] is None:
        raise ValueError(
            "test has no reference values (y is None). Name their column with "
            "read_table(..., target=...), or use model.predict(test.X) for predictions alone."
        )
    return pair[0], pair[1], getattr(test, "groups", None)
