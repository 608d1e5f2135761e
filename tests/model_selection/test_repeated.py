import re

import numpy as np
import pytest
from scipy.stats import gaussian_kde

import chemlesson as cl
from tests.support import make_classes

STUDY, MODEL = cl.simulate_case_control(), cl.PLSDA(6, scale=True)


def test_reported_result_is_the_mode():
    result = cl.repeated_cv(MODEL, STUDY, split="shuffled")
    assert result.n_components == result.runs["n_components"].mode()[0] == result.model.n_components
    msep = result.runs.query("n_components == @result.n_components")["msep"]
    grid = np.linspace(msep.min(), msep.max(), 2000)
    assert result.msep == pytest.approx(grid[gaussian_kde(msep)(grid).argmax()], rel=1e-3)
    assert result.convergence.loc[100, "msep_max"] == result.runs["msep"][:100].max()


def test_one_repeat_is_one_cross_validation():
    repeated = cl.repeated_cv(MODEL, STUDY, repeats=1, seed=5)
    cv = cl.cross_validate(MODEL, STUDY, seed=5, rule="minimum")
    n_components = cv.n_components
    assert (repeated.n_components, repeated.msep) == pytest.approx(
        (n_components, cv.rmse[n_components] ** 2)
    )
    assert (
        repeated.samples["misclassified"].tolist()
        == (cv.predictions[n_components] != STUDY.y).tolist()
    )
    assert repeated.samples["msep"].mean() == pytest.approx(repeated.msep)


@pytest.mark.parametrize(("rule", "other_rule"), [("minimum", "elbow"), ("elbow", "minimum")])
def test_summary_gives_the_mode_of_the_other_rule(rule, other_rule):
    result, other = (cl.repeated_cv(MODEL, STUDY, repeats=200, rule=r) for r in (rule, other_rule))
    assert result.n_components != other.n_components
    frequency = (other.runs["n_components"] == other.n_components).mean()
    expected = (
        rf"the {other_rule} rule.* chooses {other.n_components} components? \({frequency:.0%}"
    )
    assert re.search(expected, repr(result))


def test_zero_components_accuse_no_sample():
    samples = cl.repeated_cv(cl.PLSDA(0), STUDY, repeats=5).samples
    assert samples["misclassified"].tolist() == [0.5] * 40


@pytest.mark.slow
def test_auto_repeats_converge_to_the_long_run_result():
    auto, long = (cl.repeated_cv(MODEL, STUDY, repeats=count) for count in ("auto", 20_000))
    assert len(auto.runs) < 20_000
    assert (auto.n_components, auto.msep) == pytest.approx((long.n_components, long.msep), rel=0.03)


@pytest.mark.parametrize("options", [{"folds": "loo"}, {"folds": 40}, {"split": "interleaved"}])
def test_deterministic_folds_are_rejected(options):
    with pytest.raises(ValueError, match="cannot vary"):
        cl.repeated_cv(MODEL, STUDY, **options)


def test_repeats_above_the_limit_are_rejected():
    with pytest.raises(ValueError, match="1 to 1,000,000"):
        cl.repeated_cv(MODEL, STUDY, repeats=10**9)


def test_the_sample_table_assigns_unequal_and_ordered_classes_as_cross_validate_does():
    X, y = make_classes([30, 10, 10], [0, 3, 6], 0)
    samples = cl.repeated_cv(cl.PLSDA(3), X, y, repeats=1, seed=2).samples
    cv = cl.cross_validate(cl.PLSDA(3), X, y, seed=2, rule="minimum")
    assert samples["misclassified"].tolist() == (cv.predictions[cv.n_components] != y).tolist()
    assert (
        cl.repeated_cv(cl.PLSDA(3), X, y, repeats=50).samples["misclassified"][y == 1].mean() < 0.3
    )
