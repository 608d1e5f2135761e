"""The claims of lesson 11."""

import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from tests.notebooks.support import find_unshown_numbers
from tools.lessons import LESSONS, execute_lesson, execute_notebook


@pytest.fixture(scope="module")
def lesson():
    return execute_notebook(LESSONS["11"], "setup", "panel")


def test_numbers_in_the_prose_appear_in_a_cell():
    # These two belong to the fictional paper of exercise 11b.
    assert find_unshown_numbers("11") <= {"97%", "0.001"}


@pytest.mark.slow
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
def test_random_test_set_does_not_expose_a_confounded_study(lesson, seed):
    day, y = lesson["assign_days"](40), pd.Series(lesson["diagnosis"])
    X = pd.DataFrame(lesson["simulate_profiles"](day, seed))
    calibration, test = cl.split_dataset(cl.Dataset(X, y), seed=seed)
    assert cl.PLSDA(3, scale=True).fit(calibration.X, calibration.y).score(test.X, test.y) >= 0.95


@pytest.mark.slow
def test_batch_centering_keeps_the_disease_effect_only_in_a_blocked_design():
    expected = [2 + 1.5, 0, 2]  # the standard error of each difference is 0.11
    assert execute_lesson("11")["class_differences"] == pytest.approx(expected, abs=0.3)


def test_one_batch_for_each_class_cannot_be_held_out(lesson):
    day = lesson["assign_days"](40)
    X = lesson["simulate_profiles"](day, seed=0)
    with pytest.raises(ValueError, match="only one group"):
        cl.cross_validate(cl.PLSDA(3), X, lesson["diagnosis"], groups=day, folds=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schedule", "expected_above_chance"),
    [("cases first", [True, False, True]), ("both classes each day", [False, False, False])],
)
def test_accuracy_by_schedule(schedule, expected_above_chance):
    namespace = execute_lesson("11")
    day, settings = namespace["schedules"][schedule], namespace["settings"].values()
    for setting, is_above_chance in zip(settings, expected_above_chance, strict=True):
        accuracy = namespace["compute_mean_accuracy"](day, *setting, range(20, 50))
        assert accuracy > 0.8 if is_above_chance else 0.4 < accuracy < 0.6


def test_gasoline_test_spectra_share_a_residual_that_predictions_ignore():
    gasoline = cl.load("gasoline")
    diagnostics = cl.diagnose(cl.PLS(3), gasoline.calibration)
    table = diagnostics.screen(gasoline.test)
    assert table["high_q"].sum() == 8 and table["q"].min() > diagnostics.table["cv_q"].max()
    # The figure plots `q` against the limit, which is valid only if the bulk is the calibration.
    np.testing.assert_allclose(table["q"], table["cv_q"])
    residuals = diagnostics.model.residual_spectra(gasoline.test.X)
    assert (residuals.loc[:, gasoline.axis >= 1680].mean(axis=1) < 0).all()
    np.testing.assert_allclose(residuals @ diagnostics.model.coef_.ravel(), 0, atol=1e-9)


@pytest.mark.slow
def test_random_test_sets_rarely_have_a_high_q():
    gasoline = cl.load("gasoline")
    all_rows, high_q_count = cl.Dataset(gasoline.X, gasoline.y), 0
    for seed in range(20, 50):
        training, test = cl.split_dataset(all_rows, test_size=1 / 6, seed=seed)
        high_q_count += cl.diagnose(cl.PLS(3), training).screen(test)["high_q"].sum()
    assert high_q_count <= 9


@pytest.mark.slow
def test_instrument_changes_bias_the_spectra_that_pass_screening():
    instruments = execute_lesson("11")["instruments"]
    tables = {name: [] for name in instruments}
    for seed in range(20, 50):
        training, test = cl.split_dataset(cl.load("gasoline").calibration, seed=seed)
        diagnostics = cl.diagnose(cl.PLS(3), training)
        for name, measure in instruments.items():
            tables[name].append(diagnostics.screen(measure(test.X), test.y))
    same, scaled, shifted = map(pd.concat, tables.values())
    same_mse, shifted_mse = (np.mean(table["residual"] ** 2) for table in (same, shifted))
    assert shifted_mse > 100 * same_mse and shifted["residual"].mean() ** 2 > 0.9 * shifted_mse
    assert not (shifted["high_q"] | shifted["high_leverage"]).all()
    is_accepted = ~(scaled["high_q"] | scaled["high_leverage"])
    assert is_accepted.mean() == pytest.approx(2 / 3, abs=0.1)
    assert np.mean(scaled["residual"][is_accepted] ** 2) > 1.4**2 * same_mse
    assert scaled["residual"][is_accepted].mean() > 0.2


@pytest.mark.slow
@pytest.mark.parametrize("n_components", [10, 20])
def test_only_olive_oil_is_mostly_flagged(n_components):
    compute_flag_rate = execute_lesson("11")["compute_flag_rate"]
    mayonnaise = cl.load("mayonnaise")
    for oil in set(mayonnaise.y):
        known = mayonnaise.drop(mayonnaise.y == oil)
        diagnostics = cl.diagnose(cl.PLSDA(n_components), known.calibration)
        rate = compute_flag_rate(diagnostics, mayonnaise.X[mayonnaise.y == oil])
        assert rate == 1 if oil == "olive" else rate < 0.35
        assert rate == 0 or oil not in ("corn", "grapeseed")
        assert diagnostics.model.score(known.test.X, known.test.y) == 1


def test_exercise_c_rejects_exactly_the_olive_oil():
    oils = cl.load("mayonnaise").test.y.iloc[::3].to_numpy()
    assert cl.check("11c", np.flatnonzero(oils == "olive") + 1).correct


@pytest.mark.slow
def test_audit_fails_a_confounded_file_with_a_numeric_batch_column(lesson, tmp_path):
    day = lesson["assign_days"](40)
    X = pd.DataFrame(lesson["simulate_profiles"](day, 0), columns=cl.load("sacurine").X.columns)
    X.assign(batch=day + 1, diagnosis=lesson["diagnosis"]).to_csv(tmp_path / "a.csv", index=False)
    audit = cl.audit_model(cl.read_table(tmp_path / "a.csv", target="diagnosis"))
    assert audit.findings.at["confounding", "status"] == "fail"
