"""The models that an audit compares."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from chemotools.scatter import StandardNormalVariate
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from chemlesson.audit.steps import MedianImputer, SegmentDerivative, SpectrumInterpolator
from chemlesson.audit.study import Study
from chemlesson.checks import check_choice
from chemlesson.datasets.axis import find_segments
from chemlesson.models.estimators import PLS, PLSDA
from chemlesson.models.pipelines import Model, flatten_steps, split_model

type Candidates = Mapping[str, Model] | Sequence[str] | None


def create_candidates(
    study: Study, X: pd.DataFrame, candidates: Candidates, n_components: int
) -> dict[str, Model]:
    """Return the user's candidates or the default ones, each able to predict every row of X."""
    imputers = [_create_imputer(study, X.columns)] if X.isna().any(axis=None) else []
    if isinstance(candidates, Mapping):
        return {name: _adapt_model(name, m, study, imputers) for name, m in candidates.items()}
    steps = (_get_spectrum_steps if study.has_spectra else _get_variable_steps)(X, imputers)
    if candidates is not None:
        names = [candidates] if isinstance(candidates, str) else candidates
        steps = {name: steps[check_choice("candidates", name, list(steps))] for name in names}
    model_type = PLS if study.task == "regression" else PLSDA
    model = model_type(n_components, scale=not study.has_spectra)
    return {name: clone(make_pipeline(*s, model) if s else model) for name, s in steps.items()}


def _create_imputer(study: Study, variables: pd.Index) -> BaseEstimator:
    return SpectrumInterpolator(find_segments(variables)) if study.has_spectra else MedianImputer()


def _get_spectrum_steps(
    X: pd.DataFrame, imputers: list[BaseEstimator]
) -> dict[str, list[BaseEstimator]]:
    segments = find_segments(X.columns)
    first, second = (SegmentDerivative(order, segments) for order in (1, 2))
    steps = {
        "raw": [],
        "SNV": [StandardNormalVariate()],
        "first derivative": [first],
        "second derivative": [second],
        "second derivative + SNV": [second, StandardNormalVariate()],
    }
    curvature = make_pipeline(*imputers, second).fit_transform(X.to_numpy())
    if (np.ptp(curvature, axis=1) <= 1e-12 * X.abs().max(axis=1)).any():  # SNV would divide by 0
        del steps["second derivative + SNV"]
    if (X.max(axis=1) == X.min(axis=1)).any():
        del steps["SNV"]
    return {name: [*imputers, *chain] for name, chain in steps.items()}


def _get_variable_steps(
    X: pd.DataFrame, imputers: list[BaseEstimator]
) -> dict[str, list[BaseEstimator]]:
    if (X <= 0).any(axis=None):
        return {"autoscaling": imputers}
    log = FunctionTransformer(np.log, feature_names_out="one-to-one")
    return {"autoscaling": imputers, "log + autoscaling": [log, *imputers]}


def _adapt_model(name: str, model: Model, study: Study, imputers: list[BaseEstimator]) -> Model:
    """Check a user's candidate against the task, and give it an imputer if it has none."""
    estimator = split_model(model)[1]
    if isinstance(estimator, PLSDA) != (study.task == "classification"):
        raise ValueError(
            f"candidates[{name!r}] is a {type(estimator).__name__}, which does not suit "
            f'task="{study.task}". Use PLSDA for classes, and PLS or PCR otherwise.'
        )
    if not imputers or _can_impute(model, study):
        return model
    imputer = clone(imputers[0])
    if study.calibration.X.columns.inferred_type == "string":
        imputer.set_output(transform="pandas")  # later steps may need the names
    steps = model.steps if isinstance(model, Pipeline) else [("model", model)]
    return Pipeline([("imputation", imputer), *steps])


def _can_impute(model: Model, study: Study) -> bool:
    """Return whether the model's own steps, however they are nested, fill every empty cell."""
    if (steps := split_model(model)[0]) is None:
        return False
    try:
        X = clone(steps).fit(study.calibration.X, study.response).transform(study.all_rows)
    except ValueError:  # scikit-learn's refusal of NaN; any other cause recurs in the folds
        return False
    return not pd.isna(np.asarray(X)).any()


def describe_imputation(model: Model) -> str:
    """Say how a candidate fills empty cells."""
    step_types = set(map(type, flatten_steps(model)))
    if SpectrumInterpolator in step_types:
        return "interpolated along the spectrum by a cubic spline"
    method = "the median" if MedianImputer in step_types else "the model's own steps"
    return f"imputed within each fold, by {method}"
