"""The claims of lesson 11."""

import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from tests.notebooks.support import find_unshown_numbers
from tools.lessons import execute_lesson


@pytest.fixture(scope="module")
def lesson():
    return execute_lesson("11")


def test_numbers_in_the_prose_appear_in_a_cell():
    # These two belong to the fictional paper of exercise 11b.
    assert find_unshown_numbers("11") <= {"97%", "0.001"}


def test_confounded_design_passes_both_checks_and_blocked_design_does_not(lesson):
    confounded, blocked = (
        pd.DataFrame([lesson["analyze_design"](count, seed) for seed in range(15, 35)])
        for count in (40, 20)
    )
    assert confounded["nested accuracy"].min() > 0.97 and (confounded["p-value"] == 0.01).all()
    assert confounded["new volunteers"].mean() == pytest.approx(0.5, abs=0.02)
    assert blocked["nested accuracy"].mean() == pytest.approx(0.5, abs=0.05)
    assert (blocked["p-value"] <= 0.05).sum() <= 2


@pytest.mark.parametrize("seed", range(5))
def test_random_test_set_and_batch_centering_do_not_rescue_a_confounded_study(lesson, seed):
    day, y = lesson["assign_days"](40), pd.Series(lesson["diagnosis"])
    X = pd.DataFrame(lesson["simulate_profiles"](day, seed))
    calibration, test = cl.split_dataset(cl.Dataset(X, y), seed=seed)
    assert cl.PLSDA(3, scale=True).fit(calibration.X, calibration.y).score(test.X, test.y) >= 0.95
    X += lesson["disease_effect"]
    centered = X - X.groupby(day).transform("mean")
    np.testing.assert_allclose(centered.groupby(y).mean(), 0, atol=1e-12)


def test_one_batch_for_each_class_cannot_be_held_out(lesson):
    day = lesson["assign_days"](40)
    X = lesson["simulate_profiles"](day, seed=0)
    with pytest.raises(ValueError, match="only one group"):
        cl.cross_validate(cl.PLSDA(3), X, lesson["diagnosis"], groups=day, folds=2)
    assert "cross_validate refuses" in lesson["stdout"]


@pytest.mark.parametrize(
    ("schedule", "expected_above_chance"),
    [
        ("alternating", [True, False, False, True]),
        ("cases first", [True, False, True, True]),
        ("blocked", [False, False, False, True]),
    ],
)
def test_accuracy_by_schedule(lesson, schedule, expected_above_chance):
    day = lesson["schedules"][schedule]
    settings = [(None, 0, False), (day, 0, False), (day, 0.25, False), (day, 0, True)]
    accuracies = [
        np.mean([lesson["compute_accuracy"](day, *setting, seed) for seed in range(20, 50)])
        for setting in settings
    ]
    for accuracy, is_above_chance in zip(accuracies, expected_above_chance, strict=True):
        assert accuracy > 0.8 if is_above_chance else 0.4 < accuracy < 0.6
    assert schedule != "blocked" or accuracies[0] < 0.5


def test_gasoline_test_spectra_share_a_residual_that_predictions_ignore(lesson):
    gasoline = cl.load("gasoline")
    diagnostics = cl.diagnose(cl.PLS(3), gasoline.calibration)
    table = diagnostics.screen(gasoline.test)
    assert table["high_q"].sum() == 8 and table["q"].min() > diagnostics.table["cv_q"].max()
    residuals = diagnostics.model.residual_spectra(gasoline.test.X)
    assert (residuals.loc[:, gasoline.axis >= 1680].mean(axis=1) < 0).all()
    assert (gasoline.axis >= 1680).sum() == 11
    assert gasoline.axis[gasoline.X.mean().argmax()] >= 1680
    np.testing.assert_allclose(residuals @ diagnostics.model.coef_.ravel(), 0, atol=1e-9)

    blocks = np.arange(1, 51).reshape(5, 10)
    pairs = [(gasoline.calibration.drop(block), gasoline.subset(block)) for block in blocks]
    assert sum(lesson["count_high_q"](*pair) for pair in pairs) == 0
    all_rows = cl.Dataset(gasoline.X, gasoline.y)
    pairs = [cl.split_dataset(all_rows, test_size=1 / 6, seed=seed) for seed in range(20, 50)]
    assert sum(lesson["count_high_q"](*pair) for pair in pairs) <= 9


def test_instrument_changes_bias_the_spectra_that_pass_screening(lesson):
    tables = {name: [] for name in lesson["instruments"]}
    for seed in range(20, 50):
        training, test = cl.split_dataset(cl.load("gasoline").calibration, seed=seed)
        diagnostics = cl.diagnose(cl.PLS(3), training)
        for name, measure in lesson["instruments"].items():
            tables[name].append(diagnostics.screen(measure(test.X), test.y))
    same, shifted, scaled = map(pd.concat, tables.values())
    same_mse, shifted_mse = (np.mean(table["residual"] ** 2) for table in (same, shifted))
    assert shifted_mse > 100 * same_mse and shifted["residual"].mean() ** 2 > 0.9 * shifted_mse
    assert not (shifted["high_q"] | shifted["high_leverage"]).all()
    is_accepted = ~(scaled["high_q"] | scaled["high_leverage"])
    assert is_accepted.mean() == pytest.approx(2 / 3, abs=0.1)
    assert np.mean(scaled["residual"][is_accepted] ** 2) > 1.4**2 * same_mse


@pytest.mark.parametrize("n_components", [10, 15, 20])
def test_only_olive_oil_is_mostly_rejected(lesson, n_components):
    mayonnaise = cl.load("mayonnaise")
    for oil in set(mayonnaise.y):
        known = mayonnaise.drop(mayonnaise.y == oil)
        diagnostics = cl.diagnose(cl.PLSDA(n_components), known.calibration)
        rate = lesson["compute_rejection_rate"](diagnostics, mayonnaise.X[mayonnaise.y == oil])
        assert rate == 1 if oil == "olive" else rate < 0.35
        assert rate == 0 or oil not in ("corn", "grapeseed")
        assert diagnostics.model.score(known.test.X, known.test.y) == 1


def test_exercise_c_rejects_exactly_the_olive_oil():
    oils = cl.load("mayonnaise").test.y.iloc[::3].to_numpy()
    assert cl.check("11c", np.flatnonzero(oils == "olive") + 1).correct


def test_audit_fails_a_confounded_study_whose_day_is_recorded(lesson):
    day = lesson["assign_days"](40)
    X = pd.DataFrame(lesson["simulate_profiles"](day, 0), columns=cl.load("sacurine").X.columns)
    meta = pd.DataFrame({"day": np.array(["Monday", "Thursday"])[day]})
    audit = cl.audit_model(cl.Dataset(X, pd.Series(lesson["diagnosis"]), meta=meta))
    assert audit.findings.at["confounding", "status"] == "fail"
