"""Variable names follow their columns through a pipeline."""

import numpy as np
import pandas as pd
import pytest
from chemotools.feature_selection import RangeCut
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import chemlesson as cl
from chemlesson.models.pipelines import get_model_variables, preprocess_dataset

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (30, 8)), columns=list("abcdefgh"))
y = X["c"] + X["f"]
STEPS = {
    "none": [],
    "passthrough": ["passthrough"],
    "selector": [SelectKBest(f_regression, k=2)],
    "range": [RangeCut(2, 6)],
    "ufunc": [SimpleImputer(), FunctionTransformer(np.abs), RangeCut(1, 7)],
    "nested": [make_pipeline(RangeCut(1, 7), SelectKBest(f_regression, k=3))],
    "frames": [RangeCut(1, 7), SimpleImputer().set_output(transform="pandas"), RangeCut(1, 3)],
}


@pytest.mark.parametrize("steps", STEPS.values(), ids=STEPS)
@pytest.mark.parametrize("names", [list("abcdefgh"), range(900, 908)], ids=["text", "numbers"])
def test_names_identify_the_columns_that_reach_the_estimator(steps, names):
    table = X.set_axis(names, axis=1)
    model = cl.cross_validate(make_pipeline(*steps, cl.PLS(1)), table, y).model
    reordered = cl.Dataset(table.iloc[:, ::-1])
    assert_allclose(table[get_model_variables(model, reordered)].mean(), model[-1].mean_)
    assert_allclose(np.mean(preprocess_dataset(model, reordered), axis=0), model[-1].mean_)


@pytest.mark.filterwarnings("ignore:Skipping features")
def test_imputer_drops_an_empty_column():
    table = X.assign(b=np.nan)
    model = make_pipeline(SimpleImputer(), cl.PLS(1)).fit(table, y)
    assert get_model_variables(model, cl.Dataset(table)).tolist() == list("acdefgh")


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda X: X[["f", "c"]], ["f", "c"]),
        (lambda X: X.to_numpy()[:, ::-1], [f"variable {number}" for number in range(1, 9)]),
    ],
)
def test_custom_function_keeps_names_only_in_a_data_frame(function, expected):
    model = make_pipeline(FunctionTransformer(function), cl.PLS(1)).fit(X, y)
    assert get_model_variables(model, cl.Dataset(X)).tolist() == expected


@pytest.mark.filterwarnings("error")
def test_model_fitted_to_an_array_is_matched_by_position():
    model = make_pipeline(clone(STEPS["selector"][0]), cl.PLS(1)).fit(X.to_numpy(), y)
    assert get_model_variables(model, cl.Dataset(X)).tolist() == ["c", "f"]
    assert_allclose(preprocess_dataset(model, cl.Dataset(X)), X[["c", "f"]])
    with pytest.raises(ValueError, match="dataset has 7 variables"):
        get_model_variables(model, cl.Dataset(X.iloc[:, 1:]))
