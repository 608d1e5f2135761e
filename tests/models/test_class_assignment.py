import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import chemlesson as cl
from tests.support import make_classes


@pytest.mark.parametrize(
    ("sizes", "shifts", "n_components", "minimum"),
    [([48, 12], [0, 1.5], 1, 0.78), ([20, 20, 20], [0, 4, 8], 3, 0.97)],
    ids=["unequal", "ordered"],
)
def test_balanced_accuracy_on_new_samples(sizes, shifts, n_components, minimum):
    scores = []
    for seed in range(40):
        model = cl.PLSDA(n_components).fit(*make_classes(sizes, shifts, seed))
        X, y = make_classes([100] * len(sizes), shifts, 1000 + seed)
        scores.append(balanced_accuracy_score(y, model.predict(X)))
    assert np.mean(scores) >= minimum


def test_the_middle_iris_is_not_masked():
    assert cl.cross_validate(cl.PLSDA(3), *load_iris(return_X_y=True)).accuracy[3] >= 0.93


@pytest.mark.parametrize("seed", range(5))
def test_two_equal_classes_have_threshold_zero(seed):
    X, y = make_classes([6, 6], [0, 0.5], seed)
    model = cl.PLSDA(2).fit(X, y)
    assert_allclose(model.decision_function(X), X @ model.coef_ + model.intercept_, atol=1e-12)


@pytest.mark.parametrize("shift", [1, 2])
def test_equal_unordered_classes_do_as_well_as_the_largest_response(shift):
    def simulate(size, seed):
        y = np.arange(3).repeat(size)
        noise = np.random.default_rng(seed).normal(size=(len(y), 200))
        return noise + shift * (np.arange(200) // 4 == y[:, None]), y

    differences = []
    for seed in range(30):
        model, (X, y) = cl.PLSDA(2).fit(*simulate(10, seed)), simulate(100, 1000 + seed)
        largest = (X @ model.coef_.T + model.intercept_).argmax(axis=1)
        differences.append(model.score(X, y) - np.mean(largest == y))
    assert np.mean(differences) > -0.01


@pytest.mark.parametrize("sizes", [[25, 8], [15, 10, 8]])
@pytest.mark.parametrize("has_steps", [False, True])
def test_cross_validation_equals_a_refit_on_the_training_rows(sizes, has_steps):
    X, y = make_classes(sizes, [0, 2, 4], 0, 30)
    model = make_pipeline(SelectKBest(k=12), cl.PLSDA(2)) if has_steps else cl.PLSDA(2, scale=True)
    splitter = KFold(4, shuffle=True, random_state=0)
    cv = cl.cross_validate(model, X, y, folds=splitter)
    assert_array_equal(cv.predictions[2], cross_val_predict(model, X, y, cv=splitter))
    expected = cross_val_predict(cv.model, X, y, cv=splitter, method="decision_function")
    assert_allclose(cv.decision_values, expected, atol=1e-9)
    indicators = y == 1 if len(sizes) == 2 else pd.get_dummies(y)
    assert cv.auc == pytest.approx(roc_auc_score(indicators, expected))


@pytest.mark.parametrize("seed", range(6))
def test_no_decision_uses_a_held_out_sample(seed):
    X, y = make_classes([20, 8, 8][: 2 + seed % 2], [0, 2, 4], seed, 20)
    folds, changed_X, changed_y = np.arange(len(y)) % 4, X.copy(), y.copy()
    changed_X[4], changed_y[[0, 4]] = 50, 1
    before, after = (
        cl.cross_validate(cl.PLSDA(3), *data, folds=folds)
        for data in ((X, y), (changed_X, changed_y))
    )
    others = np.flatnonzero((folds == 0) & (np.arange(len(y)) != 4))
    assert_array_equal(before.predictions.loc[others], after.predictions.loc[others])


def test_inner_folds_keep_groups_together():
    X, y = make_classes([24, 6], [0, 1.5], 0)
    groups = np.arange(30).repeat(3)
    single, grouped = cl.PLSDA(2).fit(X, y), cl.PLSDA(2).fit(X[groups], y[groups], groups)
    assert_allclose(grouped.decision_function(X), single.decision_function(X), atol=1e-9)
    cv = cl.cross_validate(cl.PLSDA(2), X[groups], y[groups], groups=groups, folds="loo")
    assert (
        cv.predictions[2][::3].tolist()
        == cl.cross_validate(cl.PLSDA(2), X, y, folds="loo").predictions[2].tolist()
    )


@pytest.mark.parametrize("seed", range(3))
def test_fit_without_groups_keeps_detected_replicates_together(seed):
    X, y = make_classes([24, 6], [0, 1.5], seed)
    groups = np.arange(30).repeat(3)
    X, y = np.random.default_rng(seed).normal(X[groups], 0.3), y[groups]
    detected, declared, ungrouped = (
        cl.PLSDA(2).fit(X, y, labels).decision_function(X) for labels in (None, groups, range(90))
    )
    assert_allclose(detected, declared)
    assert not np.allclose(detected, ungrouped)


@pytest.mark.parametrize("sizes", [[20, 20], [30, 10], [12, 12, 12]])
def test_zero_components_are_at_chance(sizes):
    cv = cl.cross_validate(cl.PLSDA(0), *make_classes(sizes, [0, 0, 0], 1), folds="loo")
    assert (cv.auc, cv.sensitivity.mean()) == pytest.approx((0.5, 1 / len(sizes)))
    assert "every sample is assigned to the first class" in repr(cv)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_class_without_training_samples_is_never_assigned(n_classes):
    X, y = make_classes([6] * n_classes, [0, 3, 6], 0, 12)
    cv = cl.cross_validate(cl.PLSDA(2), X, y, folds=y)
    assert not (cv.predictions[2] == y).any()
