import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import chemlesson as cl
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
