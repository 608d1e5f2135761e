"""Pipelines, compared with a refit of every step in every fold."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from chemotools import baseline, derivative, feature_selection, scale, scatter, smooth
from numpy.testing import assert_allclose
from sklearn import config_context, preprocessing
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectKBest, SelectPercentile, VarianceThreshold, f_regression
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import chemlesson as cl
from chemlesson.datasets.validation import match_variables
from chemlesson.model_selection import steps as step_types
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import Folds
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.model_selection.steps import FoldPreprocessor
from chemlesson.models.pipelines import ArrayStep, RowWiseStep, flatten_steps
from tests.support import VALIDATION_FUNCTIONS

# These warnings concern the constant column of `make_table`.
pytestmark = pytest.mark.filterwarnings("ignore:The scale for", "ignore:Skipping features")

N_SAMPLES, N_VARIABLES = 12, 24
COLUMNS = pd.Index([f"v{index}" for index in range(N_VARIABLES)])
REFERENCE = 5 + np.sin(np.arange(N_VARIABLES) / 3)
SNV, MSC = scatter.StandardNormalVariate, scatter.MultiplicativeScatterCorrection
EMSC = scatter.ExtendedMultiplicativeScatterCorrection


class UnlistedPipeline(Pipeline):
    """A subclass, which is therefore refitted as a whole in every fold."""


class StandardNormalVariate(SNV):
    """Has the name of a row-wise step, but learns from the training rows."""

    def fit(self, X, y=None):
        self.maximum_ = np.asarray(X).max(axis=0)
        return super().fit(X)

    def transform(self, X, y=None):
        return super().transform(X) / self.maximum_


class Square(RowWiseStep, TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.maximum_ = np.asarray(X).max(axis=0)
        return self

    def transform(self, X):
        return np.asarray(X) ** 2


class SquareSubclass(Square):
    def transform(self, X):
        return super().transform(X) / self.maximum_


class MaximumScaler(SquareSubclass, ArrayStep):
    pass


def select_by_name():
    return ColumnTransformer([("selected", "passthrough", ["v3", "v9", "v1", "v20"])])


ROW_WISE_STEPS = [
    *[baseline.ConstantBaselineCorrection(), baseline.CubicSplineCorrection()],
    *[baseline.LinearCorrection(), baseline.NonNegative(), baseline.PolynomialCorrection()],
    *[baseline.RubberbandCorrection(), baseline.SubtractReference(REFERENCE, scale_reference=True)],
    *[derivative.NorrisWilliams(), derivative.SavitzkyGolay(), SNV()],
    *[feature_selection.IndexSelector(np.arange(5)), feature_selection.RangeCut(2, 15)],
    *[scale.BandScaler(), scale.MinMaxScaler(), scale.NormScaler(), scale.PointScaler()],
    *[smooth.MeanFilter(), smooth.MedianFilter(), smooth.ModifiedSincFilter()],
    *[smooth.SavitzkyGolayFilter(), smooth.WhittakerSmooth(lam=1), scatter.RobustNormalVariate()],
    *[MSC(reference=REFERENCE), EMSC(reference=REFERENCE), Square(), "passthrough"],
    *[preprocessing.Binarizer(threshold=5), preprocessing.Normalizer(copy=False)],
    *[FunctionTransformer(np.log), FunctionTransformer(), SimpleImputer(), KNNImputer()],
    FunctionTransformer(match_variables, kw_args={"variables": COLUMNS[::-1]}),
    Pipeline([("a", make_pipeline(SNV(), Square())), ("b", None), ("c", smooth.MeanFilter())]),
]
SCALER_STEPS = [
    *[StandardScaler(), StandardScaler(with_mean=False, copy=False)],
    make_pipeline(FunctionTransformer(np.log), SimpleImputer(), StandardScaler()),
]
SCATTER_AND_SCALER = make_pipeline(SNV(), MSC(), StandardScaler())
FOLD_STEPS = [
    *[baseline.AirPls(), baseline.ArPls(), baseline.AsLs(), MSC(), EMSC(), MaximumScaler()],
    *[scale.ParetoScaler(copy=False), preprocessing.MaxAbsScaler(), preprocessing.RobustScaler()],
    *[preprocessing.MinMaxScaler(copy=False), StandardScaler(with_std=False)],
    *[SelectKBest(f_regression, k=5), SelectPercentile(f_regression, percentile=30)],
    *[VarianceThreshold(0.2), SimpleImputer(missing_values=5.0)],
    make_pipeline(StandardScaler(), SNV()),
    SCATTER_AND_SCALER,
    # These resemble row-wise steps, or need column names.
    *[StandardNormalVariate(), SquareSubclass(), smooth.SavitzkyGolayFilter(axis=0)],
    *[FunctionTransformer(lambda X: X - X.mean(axis=0)), select_by_name()],
    FunctionTransformer(np.cumsum, kw_args={"axis": 0}),
    make_pipeline(FunctionTransformer(np.log), select_by_name()),
    make_pipeline(SNV(), StandardScaler(), select_by_name()).set_output(transform="pandas"),
]
ALL_STEPS = [*ROW_WISE_STEPS, *SCALER_STEPS, *FOLD_STEPS]


def format_step(step):
    return "+".join(type(leaf).__name__ for leaf in flatten_steps(step))


def make_table(seed=0, missing_fraction=0):
    rng = np.random.default_rng(seed)
    X = REFERENCE + rng.normal(size=(N_SAMPLES, N_VARIABLES)) * rng.uniform(0.2, 1, N_VARIABLES)
    y = X[:, 3] + X[:, 9] + rng.normal(0, 0.1, N_SAMPLES)
    X[1:, 7] = 5.0  # constant whenever sample 0 is held out
    X[rng.random(X.shape) < missing_fraction] = np.nan
    return pd.DataFrame(X, [f"s{index}" for index in range(N_SAMPLES)], COLUMNS), y


def assert_equals_refit(model, X, y):
    """Compare predictions, Q and decision values, on folds that leave two samples unused."""
    inputs, original = ValidatedInputs(model, X, y, None), X.copy()
    labels = np.where(np.arange(N_SAMPLES) < 10, np.arange(N_SAMPLES) % 3, -1)
    test = labels == np.arange(3)[:, None]
    folds = Folds(~test & (labels >= 0), test, np.zeros(3, dtype=int))
    with FoldExecutor(inputs, 3, class_groups=inputs.group_indices, compute_q=True) as executor:
        actual = executor.predict(folds)
    pd.testing.assert_frame_equal(X, original)
    pd.testing.assert_frame_equal(inputs.X, original)
    for train, test in zip(folds.train, folds.test, strict=True):
        fitted, rows = clone(model).fit(X[train], y[train]), test[actual.sample]
        estimator, X_test = fitted[-1], fitted[:-1].transform(X[test])
        expected = estimator.predict_responses(X_test).mT
        assert_allclose(actual.predicted[..., rows], expected, atol=1e-8)
        q = (np.asarray(estimator.residual_spectra(X_test)) ** 2).sum(axis=1)
        assert_allclose(actual.q[rows], q, atol=1e-8)
        if inputs.classes is not None:
            expected = estimator.decision_function(X_test).reshape(test.sum(), -1).T
            assert_allclose(actual.decision_values[-1][:, rows], expected, atol=1e-8)


def test_every_listed_type_is_tested():
    tested = {
        f"{type(leaf).__module__.partition('.')[0]}.{type(leaf).__name__}"
        for step in ALL_STEPS
        for leaf in flatten_steps(step)
    }
    tables = [names for name, names in vars(step_types).items() if name.endswith("_TYPES")]
    assert tables and set().union(*tables) <= tested


@pytest.mark.parametrize("step", ALL_STEPS, ids=format_step)
def test_only_steps_that_learn_are_fitted_in_each_fold(step):
    inputs = ValidatedInputs(make_pipeline(step, cl.PLS()), *make_table(), None)
    preprocessor = FoldPreprocessor(inputs)
    assert bool(preprocessor.fold_steps) == (step in FOLD_STEPS)
    assert preprocessor.has_scaler == (step in [*SCALER_STEPS, SCATTER_AND_SCALER])


@pytest.mark.parametrize("step", ALL_STEPS, ids=format_step)
def test_predictions_and_q_equal_a_refit(step):
    estimator = [cl.PLS(2), cl.PCR(2), cl.PLS(2, scale=True)][ALL_STEPS.index(step) % 3]
    if step in ROW_WISE_STEPS:  # scaling would amplify rounding in the columns that become zero
        estimator.scale = False
    assert_equals_refit(make_pipeline(step, estimator), *make_table())


@pytest.mark.slow
@pytest.mark.parametrize(
    "step", [*ROW_WISE_STEPS[::11], *SCALER_STEPS, *FOLD_STEPS[::4]], ids=format_step
)
def test_validation_functions_equal_a_refit(step):
    X, y = make_table(seed=1)
    steps = [("step", step), ("last", FunctionTransformer()), ("model", cl.PLS(2))]
    options = {"diagnose": {}, "repeated_cv": {"folds": 3, "repeats": 2}}
    options["permutation_test"] = {"folds": 3, "permutations": 2}
    for name, (function, get_errors) in VALIDATION_FUNCTIONS.items():
        actual, expected = (
            get_errors(function(model, X, y, **options.get(name, {"folds": 3})))
            for model in (Pipeline(steps[::2]), UnlistedPipeline(steps))
        )
        assert_allclose(actual, expected, atol=1e-8, err_msg=name)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    "step", [StandardScaler(), SNV(), SCATTER_AND_SCALER, VarianceThreshold(0.2)], ids=format_step
)
def test_scaling_and_class_rules_equal_a_refit(step, scale, seed):
    X, y = make_table(seed)
    assert_equals_refit(make_pipeline(step, (cl.PLS, cl.PCR)[seed % 2](3, scale=scale)), X, y)
    classes = np.arange(N_SAMPLES) // 3 % 2 if seed % 2 else np.arange(N_SAMPLES) // 3 % 3
    assert_equals_refit(make_pipeline(step, cl.PLSDA(2, scale=scale)), X, classes)


@pytest.mark.filterwarnings("ignore:When `set_output`")
@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize(
    "imputer", [SimpleImputer(copy=False), SimpleImputer(add_indicator=True), KNNImputer()], ids=str
)
def test_imputation_equals_a_refit(imputer, output):
    model = make_pipeline(FunctionTransformer(np.log), imputer, StandardScaler(), cl.PLS(2))
    with config_context(transform_output=output):
        assert_equals_refit(model, *make_table(missing_fraction=0.05))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("value", "noun"), [(0, "infinite value"), (-1, "NaN value")])
@pytest.mark.parametrize(
    "steps",
    [
        [FunctionTransformer(np.log)],
        [FunctionTransformer(np.log), StandardScaler()],
        [preprocessing.MaxAbsScaler(), FunctionTransformer(np.log)],
        [FunctionTransformer(lambda X: np.log(X))],
    ],
)
def test_invalid_step_output_names_the_sample_and_variable(steps, value, noun):
    X, y = make_table()
    X.loc["s4", "v11"] = value
    with pytest.raises(ValueError, match=f"1 {noun}, the first at sample '?s4'?, variable '?v11"):
        cl.cross_validate(make_pipeline(*steps, cl.PLS()), X, y, folds=3)


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame.copy])
@pytest.mark.parametrize("name", ["cross_validate", "ledger", "diagnose"])
def test_steps_with_copy_false_modify_neither_the_input_nor_the_result(name, convert):
    (table, y), (test_table, y_test) = make_table(), make_table(seed=1)
    X, X_test, errors = convert(table), convert(test_table), []
    function, get_errors = VALIDATION_FUNCTIONS[name]
    options = {"test": (X_test, y_test)} if name == "ledger" else {}
    for copy in (False, True):
        steps = preprocessing.Normalizer(copy=copy), preprocessing.MinMaxScaler(copy=copy)
        errors.append(get_errors(function(make_pipeline(*steps, cl.PLS(2)), X, y, **options)))
    assert_allclose(*errors)
    assert np.array_equal(X, table) and np.array_equal(X_test, test_table)


@pytest.mark.slow
def test_classifying_steps_does_not_import_chemotools():
    code = (
        "import sys, chemlesson as cl, sklearn.pipeline as p, sklearn.preprocessing as s\n"
        "cl.cross_validate(p.make_pipeline(s.RobustScaler(), cl.PLS()), cl.simulate_mixtures())\n"
        "assert 'chemotools' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
