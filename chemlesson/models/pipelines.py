"""The parts of a model, and the variables of a data set on their way through its steps.

`sklearn.pipeline` is slow to import, so it is reached as an attribute, which loads it at first use.
"""

import sys

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from chemlesson.arrays import MatrixLike
from chemlesson.datasets.dataset import Dataset, check_dataset
from chemlesson.datasets.validation import check_variable_count, match_variables
from chemlesson.models.estimators import ComponentModel

type Model = ComponentModel | sklearn.pipeline.Pipeline


class ArrayStep:
    """Marks a transformer that gives the same values for a float array as for a DataFrame.

    Once fitted, it must transform each row independently of the others. Cross-validation passes
    it arrays, which are much faster to validate. The mark applies to the class that lists it as a
    base, and not to its subclasses, which may override anything.
    """


class RowWiseStep(ArrayStep):
    """Marks an `ArrayStep` whose output row depends only on the same input row.

    It learns nothing from the values of X or y, so at the start of a pipeline it runs only once.
    """


def is_pipeline(model: object) -> bool:
    """Return whether `model` is a Pipeline, without importing that class."""
    return "sklearn.pipeline" in sys.modules and isinstance(model, sklearn.pipeline.Pipeline)


def flatten_steps(model: BaseEstimator) -> list[BaseEstimator]:
    """Return the steps of nested pipelines in order, without "passthrough" and None."""
    if not is_pipeline(model):
        return [] if model in (None, "passthrough") else [model]
    return [leaf for _, step in model.steps for leaf in flatten_steps(step)]


def split_model(model: Model) -> tuple[sklearn.pipeline.Pipeline | None, ComponentModel]:
    """Return the preprocessing steps, or None if there are none, and the final estimator."""
    steps, estimator = None, model
    if is_pipeline(model):
        steps, estimator = model[:-1] if len(model) > 1 else None, model[-1]
    if not isinstance(estimator, ComponentModel):
        is_class = isinstance(estimator, type)
        actual = f"the class {estimator.__name__}" if is_class else type(estimator).__name__
        raise TypeError(
            "model, the first argument, must be PLS(n), PCR(n), PLSDA(n) or a Pipeline that ends "
            f"in one of them; got {actual}."
        )
    return steps, estimator


def apply_steps(model: Model, X: MatrixLike) -> tuple[ComponentModel, MatrixLike]:
    """Return the final estimator of a fitted model, and X after the preprocessing steps."""
    steps, estimator = split_model(model)
    return estimator, X if steps is None else steps.transform(X)


def describe_estimator(model: Model) -> str:
    """Return a short name such as "StandardNormalVariate + scaled PLS"."""
    *steps, estimator = flatten_steps(model)
    names = [type(s).__name__ for s in steps if getattr(s, "func", None) is not match_variables]
    return " + ".join([*names, ("scaled " if estimator.scale else "") + type(estimator).__name__])


def get_model_variables(model: BaseEstimator, dataset: Dataset) -> pd.Index:
    """Return the names of the variables that reach the final estimator of a fitted model.

    Parameters
    ----------
    model : estimator or Pipeline
        A model that was fitted to the variables of `dataset`.
    dataset : Dataset

    Returns
    -------
    Index
        One name for each input of the final estimator, in the order of its `coef_`. If a step
        does not report which columns it returns, the names are "variable 1", "variable 2", ...

    Examples
    --------
    >>> from sklearn.feature_selection import SelectKBest, f_regression
    >>> from sklearn.pipeline import make_pipeline
    >>> import chemlesson as cl
    >>> X = pd.DataFrame({"noise": [1, 0, 0, 1], "signal": [1, 2, 3, 5]})
    >>> model = make_pipeline(SelectKBest(f_regression, k=1), cl.PLS(1)).fit(X, [1, 2, 3, 4])
    >>> get_model_variables(model, cl.Dataset(X)).tolist()
    ['signal']
    """
    *steps, estimator = flatten_steps(model)
    variables = _match_dataset(model, dataset).columns
    for step, next_step in zip(steps, [*steps, estimator][1:], strict=True):
        variables = _get_output_variables(step, variables)
        if variables is None:
            variables = _get_fitted_variables(next_step)
    if variables is None or len(variables) != estimator.n_features_in_:
        return pd.Index([f"variable {i + 1}" for i in range(estimator.n_features_in_)])
    return variables


def preprocess_dataset(model: BaseEstimator, dataset: Dataset) -> MatrixLike:
    """Return `dataset.X` as it reaches the final estimator of a fitted model."""
    steps, X = flatten_steps(model), _match_dataset(model, dataset)
    is_unnamed = hasattr(steps[0], "n_features_in_") and _get_fitted_variables(steps[0]) is None
    if is_unnamed and X.columns.inferred_type == "string":
        X = X.to_numpy()  # scikit-learn warns about names that it has not seen
    for step in steps[:-1]:
        X = step.transform(X)
    return X


def _match_dataset(model: BaseEstimator, dataset: Dataset) -> pd.DataFrame:
    """Return `dataset.X` with its columns in the order of the calibration."""
    steps = flatten_steps(model)
    message = "model is not fitted. Call model.fit(dataset.X, dataset.y), or use a result's .model."
    check_is_fitted(steps[-1], msg=message)
    check_dataset(dataset)
    X = pd.DataFrame(match_variables(dataset.X, _get_fitted_variables(steps[0])))
    check_variable_count("dataset", X, getattr(steps[0], "n_features_in_", X.shape[1]))
    return X


def _get_fitted_variables(step: BaseEstimator) -> pd.Index | None:
    """Return the column labels that `step` recorded when it was fitted, if any."""
    if getattr(step, "func", None) is match_variables:
        return step.kw_args["variables"]
    names = getattr(step, "variables_", None)
    if not isinstance(names, pd.Index):
        names = getattr(step, "feature_names_in_", None)
    return None if names is None else pd.Index(names)


def _get_output_variables(step: BaseEstimator, variables: pd.Index | None) -> pd.Index | None:
    """Return the names of the columns that `step` returns, or None if they are unknown."""
    if variables is None or len(variables) != getattr(step, "n_features_in_", len(variables)):
        return None
    if isinstance(step, sklearn.preprocessing.FunctionTransformer) and (
        step.func in (None, match_variables) or isinstance(step.func, np.ufunc)
    ):
        return variables
    if not hasattr(step, "get_feature_names_out"):
        return None
    # scikit-learn's names are strings, so map them back to the labels of the data set.
    input_names = list(getattr(step, "feature_names_in_", map(str, variables)))
    labels = dict(zip(input_names, variables, strict=True))
    return pd.Index([labels.get(name, name) for name in step.get_feature_names_out(input_names)])
