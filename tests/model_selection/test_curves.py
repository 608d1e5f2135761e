import numpy as np
import pytest

import chemlesson as cl
from chemlesson.model_selection.curves import RULES, ErrorCurves
from tests.support import make_regression_data


def test_elbow_skips_a_model_that_loses_to_the_mean():
    curves = ErrorCurves(np.array([[1.332, 1.363, 1.304, 1.075]]) ** 2, np.full((1, 4), 0.3))
    assert curves.select_n_components("elbow").tolist() == [2]


@pytest.mark.parametrize("rule", RULES)
def test_the_selected_model_is_below_the_baseline_whenever_any_is(rule):
    rng = np.random.default_rng(0)
    msep = 1 + rng.normal(size=(5000, 5)) * rng.choice([1e-4, 0.1], (5000, 1))
    selected = ErrorCurves(msep, rng.random(msep.shape)).select_n_components(rule)
    is_below_baseline = msep[np.arange(5000), selected] < msep[:, 0]
    assert (is_below_baseline == (msep.argmin(axis=1) > 0)).all()
    assert (selected[~is_below_baseline] == 0).all()


def test_no_more_components_are_suggested_than_there_are_variables():
    cv = cl.cross_validate(cl.PCR(2), *make_regression_data(n_variables=2))
    assert cv.rmse.idxmin() == 2 and cv.cautions == []


@pytest.mark.parametrize("validate", [cl.cross_validate, cl.nested_cv])
@pytest.mark.parametrize("seed", range(4))
def test_an_error_that_falls_near_the_limit_is_reported(validate, seed):
    assert "still falling" in repr(validate(cl.PLSDA(15), cl.load("mayonnaise"), seed=seed))
