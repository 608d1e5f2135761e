from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from chemotools.feature_selection import IndexSelector
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import chemlesson as cl
from chemlesson.model_selection import executor, inputs
from tests.support import make_classes, make_regression_data


@pytest.mark.parametrize("rule", ["elbow", "minimum"])
@pytest.mark.parametrize("seed", range(4))
def test_nested_cv_equals_two_loops(rule, seed):
    X, y = make_regression_data(31, 20, seed)
    options = {"split": "interleaved", "rule": rule}
    predicted, sizes = np.empty(31), []
    for is_test in np.arange(31) % 4 == np.arange(4)[:, None]:
        inner = cl.cross_validate(cl.PLS(6), X[~is_test], y[~is_test], folds=3, **options)
        predicted[is_test] = inner.model.predict(X[is_test])
        sizes.append(inner.n_components)
    nested = cl.nested_cv(cl.PLS(6), X, y, folds=4, inner_folds=3, **options)
    assert nested.sizes.tolist() == sizes
    assert nested.rmse == pytest.approx(np.sqrt(np.mean((y - predicted) ** 2)))


def test_inner_folds_above_the_limit_are_rejected():
    with pytest.raises(ValueError, match="inner_folds gives 15,000 folds"):
        cl.nested_cv(cl.PLS(), *make_regression_data(20_000, 20), inner_folds=15_000)


@pytest.mark.parametrize("class_sizes", [[15, 20], [12, 12, 12]])
def test_the_auc_is_that_of_the_decision_values(class_sizes):
    X, y = make_classes(class_sizes, np.arange(len(class_sizes)) / 2, 0)
    nested = cl.nested_cv(cl.PLSDA(3), X, y)
    values = pd.DataFrame(nested.decision_values)
    expected = np.mean([roc_auc_score(y == label, values[label]) for label in values])
    assert nested.auc == pytest.approx(expected)


def make_subset_candidates():
    steps = (IndexSelector(np.arange(start, 200, 10)) for start in range(10))
    return {index: make_pipeline(step, cl.PLS(3)) for index, step in enumerate(steps)}


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0.85, 1000])
def test_nested_rmse_includes_the_cost_of_the_choice(noise):
    candidates, rows = make_subset_candidates(), []
    for seed in range(20):
        study = cl.simulate_mixtures(530, noise=noise, seed=seed)
        calibration, new = study.subset(range(30)), study.subset(range(30, 530))
        comparison = cl.compare_models(candidates, calibration, repeats=2)
        true_rmse = np.sqrt(np.mean((new.y - comparison.model.predict(new.X)) ** 2))
        nested = cl.nested_cv(candidates, calibration, inner_repeats=2)
        rows.append([comparison.table["RMSECV"].min(), nested.rmse, true_rmse])
    lowest_rmsecv, nested_rmse, true_rmse = np.mean(rows, axis=0)
    assert lowest_rmsecv < 0.9 * true_rmse
    assert nested_rmse == pytest.approx(true_rmse, rel=0.07)


def test_the_block_size_does_not_change_the_choices(monkeypatch):
    arguments = make_subset_candidates(), cl.simulate_mixtures(30, noise=0.85)
    expected = cl.nested_cv(*arguments, inner_repeats=3)
    monkeypatch.setattr(executor, "BLOCK_PREDICTIONS", 60)  # two runs in each block
    actual = cl.nested_cv(*arguments, inner_repeats=3)
    assert expected.choices.nunique() > 1 and actual.choices.equals(expected.choices)
    assert actual.rmse == pytest.approx(expected.rmse)


@pytest.mark.parametrize("validate", [cl.compare_models, cl.nested_cv])
def test_replicates_are_detected_once_for_all_candidates(validate, monkeypatch):
    detect_replicates = Mock(return_value=None)
    monkeypatch.setattr(inputs, "detect_replicates", detect_replicates)
    repr(validate({"PLS": cl.PLS(2), "PCR": cl.PCR(2)}, *make_regression_data()))
    detect_replicates.assert_called_once()
