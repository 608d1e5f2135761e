import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ttest_1samp
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import chemlesson as cl
from chemlesson.models.pipelines import RowWiseStep
from tests.support import make_classes, make_regression_data


class ColumnSlice(RowWiseStep, FunctionTransformer):
    pass


def make_equivalent_candidates(count):
    steps = [ColumnSlice(lambda X, start=start: X[:, start::10]) for start in range(count)]
    return {f"from {start}": make_pipeline(step, cl.PLS(3)) for start, step in enumerate(steps)}


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 10])
def test_equivalent_candidates_are_rarely_called_clearly_worse(count):
    candidates, false_alarm_count = make_equivalent_candidates(count), 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = rng.normal(size=40)
        X = y[:, None] + rng.normal(0, 3, (40, 200))
        table = cl.compare_models(candidates, X, y, repeats=3).table
        false_alarm_count += (table["lower"] > 0).any()
    assert false_alarm_count <= 4


@pytest.mark.parametrize("seed", range(5))
def test_a_far_lower_error_wins_on_few_samples(seed):
    result = cl.compare_models(
        {"1": cl.PLS(1), "4": cl.PLS(4)}, cl.simulate_mixtures(14, seed=seed)
    )
    assert result.best == "4"
    assert "Every other candidate is clearly worse." in repr(result)


def test_the_candidate_with_twice_the_wavelengths_usually_wins():
    candidates = {
        step: make_pipeline(ColumnSlice(lambda X, step=step: X[:, ::step]), cl.PLS(5))
        for step in (8, 4)
    }
    studies = (cl.simulate_mixtures(60, noise=0.5, seed=seed) for seed in range(50))
    assert np.mean([cl.compare_models(candidates, data).best == 4 for data in studies]) >= 0.9


def test_the_earlier_candidate_wins_a_tie_within_a_thousandth():
    result = cl.compare_models({"PCR": cl.PCR(4), "PLS": cl.PLS(4)}, cl.simulate_mixtures(14))
    assert 1 < result.table.at["PCR", "RMSECV"] / result.table.at["PLS", "RMSECV"] < 1.001
    assert result.best == "PCR"
    assert "first within 0.1% of the lowest RMSECV. Not clearly worse: 'PLS'." in repr(result)


def test_a_clearly_better_candidate_wins():
    for seed in range(10):
        X, y = make_regression_data(60, 12, seed)
        X[:, 1:6] *= 100
        result = cl.compare_models({"raw": cl.PLS(3), "scaled": cl.PLS(3, scale=True)}, X, y)
        assert result.best == "scaled" and result.model.scale
        assert result.model.n_components == result.table.at["scaled", "n_components"]


def test_the_interval_is_a_paired_t_interval_of_the_log_ratio_with_doubled_variance():
    (X, y), candidates = make_regression_data(14), {"PCR": cl.PCR(3), "PLS": cl.PLS(3)}
    table = cl.compare_models(candidates, X, y, split="interleaved").table
    runs = [cl.cross_validate(model, X, y, split="interleaved") for model in candidates.values()]
    losses = [(cv.predicted - y) ** 2 for cv in runs]
    rmse = np.sqrt(np.mean(losses, axis=1))
    assert table["n_components"].tolist() == [cv.n_components for cv in runs]
    assert_allclose(table[["RMSECV", "difference"]].T, [rmse, rmse - rmse[1]], atol=1e-12)
    influence = losses[0] / losses[0].mean() - losses[1] / losses[1].mean()
    log_margins = np.array(ttest_1samp(influence, 0).confidence_interval()) * 2**0.5
    expected = rmse[0] * np.exp(log_margins / 2) - rmse[1]
    assert_allclose(table[["lower", "upper"]], [expected, [0, 0]], atol=1e-12)


def test_one_very_bad_prediction_does_not_excuse_a_worse_candidate():
    log = FunctionTransformer(np.log)
    candidates = {"raw": cl.PLS(3, scale=True), "log": make_pipeline(log, cl.PLS(3, scale=True))}
    for seed in range(10):
        X, y = make_regression_data(80, 3, seed)
        X[0, 0], y[0] = 4, 8 + X[0, -1]
        assert cl.compare_models(candidates, np.exp(1.5 * X), y).best == "log"


def test_replicates_do_not_narrow_the_intervals():
    (X, y), candidates = make_regression_data(), {"PCR": cl.PCR(1), "PLS": cl.PLS(1)}
    groups, options = np.arange(30).repeat(3), {"split": "interleaved", "rule": "minimum"}
    single = cl.compare_models(candidates, X, y, **options)
    grouped = cl.compare_models(candidates, X[groups], y[groups], groups=groups, **options)
    assert_allclose(grouped.table, single.table, atol=1e-9)


def test_identical_candidates_get_the_same_folds_without_a_seed():
    result = cl.compare_models({"a": cl.PLS(3), "b": cl.PLS(3)}, *make_regression_data(), seed=None)
    assert result.best == "a" and not result.table[["difference", "lower", "upper"]].any(axis=None)


def test_the_plot_shows_the_intervals():
    result = cl.compare_models({"$a$": cl.PCR(2), "b": cl.PLS(2)}, *make_regression_data())
    ax = result.plot()
    assert_allclose(ax.lines[0].get_xdata(), result.table.loc["$a$", ["lower", "upper"]])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$a$", "b"]


@pytest.mark.parametrize(
    ("candidates", "message"),
    [
        ([cl.PLS()], "dict of named models"),
        ({}, "from 1 to 100"),
        ({"a": cl.PLS(), "b": cl.PLSDA()}, "mixes"),
    ],
)
def test_invalid_candidates_are_rejected(candidates, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cl.compare_models(candidates, *make_classes([10, 10], [0, 1], 0))


@pytest.mark.parametrize("model_type", [cl.PLS, cl.PLSDA])
@pytest.mark.parametrize("seed", range(3))
def test_nested_cv_chooses_as_compare_models_does(model_type, seed):
    X, y = make_regression_data(48, 10, seed)
    X[:, 1:3] *= 30
    y = y if model_type is cl.PLS else y > 1
    candidates = {"raw": model_type(2), "scaled": model_type(4, scale=True)}
    predicted, choices = np.empty_like(y), []
    for is_test in np.arange(48) % 4 == np.arange(4)[:, None]:
        inner = cl.compare_models(
            candidates, X[~is_test], y[~is_test], folds=5, split="interleaved"
        )
        predicted[is_test] = inner.model.predict(X[is_test])
        choices.append((inner.best, inner.n_components))
    nested = cl.nested_cv(candidates, X, y, folds=4, split="interleaved")
    assert list(zip(nested.choices, nested.sizes, strict=True)) == choices
    assert_allclose(nested.predicted, predicted)
    if model_type is cl.PLS:
        assert nested.q2 == pytest.approx(1 - np.mean((y - predicted) ** 2) / y.var())
    assert "Candidates on 48 samples" in repr(nested)
